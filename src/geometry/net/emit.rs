//! From a net to a manifold mesh or outline.

use super::block::{Edge, SHAPES, Sheets};
use super::{Net, Quad, Vec4, across};
use crate::geometry::{Cells, Surface, Vec3};
use nalgebra::{Affine3, Point3};
use std::hint::select_unpredictable;

/// How far sheets that pass through one block are drawn apart, in voxels. Programs that merge equal
/// points would join them again.
const PARTING: f32 = 0.02;

impl Net {
    pub(super) fn into_surface(self, spacing: Vec3, placing: &Affine3<f64>) -> Surface {
        let (turn, shift) =
            (placing.matrix().fixed_view::<3, 3>(0, 0).into_owned(), placing * Point3::origin());
        let middle = Vec3::new(0.5, 0.5, if self.is_flat { 0.0 } else { 0.5 }).cast::<f64>();
        let place = |index: usize, offset: Vec3| {
            shift
                + turn
                    * (nalgebra::Vector3::from(self.nodes[index].block).cast::<f64>() - middle
                        + offset.cast::<f64>())
        };
        let mut points = Vec::with_capacity(self.nodes.len() + 3 * self.pinched.len());
        points.extend(
            self.offsets.iter().enumerate().map(|(index, offset)| place(index, offset.xyz())),
        );

        // A pinched node's first sheet has its point, and the others have new ones.
        let mut pinches = Vec::with_capacity(self.pinched.len());
        for index in self.pinched.iter().map(|&index| index as usize) {
            let sheets = Sheets::of(self.nodes[index].pattern, self.nodes[index].joined);
            let point =
                |sheet| place(index, self.offsets[index].xyz() + sheets.direction(sheet) * PARTING);
            let second = points.len() as u32;
            if sheets.count > 1 {
                points[index] = point(0);
                points.extend((1..sheets.count).map(point));
            }
            pinches.push((sheets, second));
        }
        let shapes = &*SHAPES;
        let corners = |quad: &Quad, axis: usize| {
            if self.pinched.is_empty()
                || !quad.iter().fold(false, |any, &node| {
                    any | shapes[usize::from(self.nodes[node as usize].pattern)].is_pinched
                })
            {
                return *quad;
            }
            let [u, v] = across(axis).map(|axis| 1 << axis);
            std::array::from_fn(|corner| {
                let Ok(pinch) = self.pinched.binary_search(&quad[corner]) else {
                    return quad[corner];
                };
                let (sheets, second) = &pinches[pinch];
                match sheets.through(Edge { voxel: [0, u, u | v, v][corner], axis }) {
                    0 => quad[corner],
                    sheet => second + sheet as u32 - 1,
                }
            })
        };
        let cells = if self.is_flat {
            self.segments(points.len(), corners)
        } else {
            self.triangles(spacing, turn.determinant().signum() as f32, corners)
        };
        Surface { points, cells }
    }

    /// Cuts each quad along its shorter diagonal, as does the object on its other side.
    fn triangles(
        &self,
        spacing: Vec3,
        handedness: f32,
        corners: impl Fn(&Quad, usize) -> Quad,
    ) -> Cells {
        let mut triangles = Vec::with_capacity(2 * self.quads.iter().map(Vec::len).sum::<usize>());
        let spacing = spacing.push(0.0);
        for (axis, quads) in self.quads.iter().enumerate() {
            let [along_u, along_v] = across(axis);
            let [u, v] = [along_u, along_v].map(|axis| Vec4::ith(axis, 1.0));
            let halves = |quad: &Quad| {
                let [first, second] = self.diagonals(quad, u, v);
                let length = |diagonal: Vec4| diagonal.component_mul(&spacing).norm_squared();
                let [a, b, c, d] = corners(quad, axis);
                let [b, d] = select_unpredictable(self.facing(quad) == handedness, [b, d], [d, b]);
                // Seen along its axis it may be a dart, which only one diagonal lies within.
                let side = self.offsets[quad[0] as usize] - self.offsets[quad[1] as usize] + u;
                let turn = |from: Vec4, to: Vec4| {
                    from[along_u] * to[along_v] - from[along_v] * to[along_u]
                };
                let splits = |diagonal: Vec4| {
                    (turn(side, diagonal) > 0.0) & (turn(side, diagonal) < turn(first, second))
                };
                let is_first =
                    !splits(second) | (splits(first) & (length(first) <= length(second)));
                [
                    [a, b, select_unpredictable(is_first, c, d)],
                    [select_unpredictable(is_first, a, b), c, d],
                ]
            };
            quads.iter().for_each(|quad| triangles.extend(halves(quad)));
        }
        Cells::Triangles(triangles)
    }

    /// Each outline's segments, one after another.
    fn segments(&self, count: usize, corners: impl Fn(&Quad, usize) -> Quad) -> Cells {
        let mut next = vec![None; count];
        for (axis, quads) in self.quads.iter().enumerate() {
            for quad in quads {
                let [a, _, b, _] = corners(quad, axis);
                let [from, to] =
                    if (self.facing(quad) > 0.0) == (axis == 0) { [b, a] } else { [a, b] };
                next[from as usize] = Some(to);
            }
        }
        let mut segments = Vec::with_capacity(count);
        for mut from in 0..count as u32 {
            while let Some(to) = next[from as usize].take() {
                segments.push([from, to]);
                from = to;
            }
        }
        Cells::Segments(segments)
    }
}
