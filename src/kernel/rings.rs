//! Between lists of cells and the rings that kernels work on.

use super::{FinishedMesh, Ring, Slot, Vertex};
use crate::geometry::{Cells, Surface, Vec3};
use nalgebra::Point3;

impl Slot {
    /// From closed outlines, or from a closed, oriented manifold mesh.
    pub fn of_cells((points, cells): (Vec<Vec3>, Cells)) -> Self {
        let rings = match &cells {
            Cells::Triangles(triangles) => rings_of_triangles(points.len(), triangles),
            Cells::Segments(segments) => rings_of_segments(points.len(), segments),
        };
        Self::new(points.into_iter().map(Vertex::at).collect(), rings)
    }

    /// Its mesh or outline, in its own space.
    pub fn surface(&self) -> Surface {
        self.placed_surface(|position| position.cast().into())
    }

    /// The same with each position passed through `place`.
    pub fn placed_surface(&self, place: impl Fn(Vec3) -> Point3<f64>) -> Surface {
        let points = self.vertices.iter().map(|vertex| place(vertex.position)).collect();
        Surface { points, cells: self.cells() }
    }

    pub fn cells(&self) -> Cells {
        match self.is_outline() {
            true => Cells::Segments(segments(self.rings.len(), |vertex| {
                self.rings[vertex].neighbours[0]
            })),
            false => Cells::Triangles(self.triangles()),
        }
    }

    /// Each face once, counter-clockwise from outside.
    pub fn triangles(&self) -> Vec<[u32; 3]> {
        let corners: usize = self.rings.iter().map(|ring| ring.degree as usize).sum();
        let (mut triangles, mut count) = (vec![[0; 3]; corners / 3 + 1], 0);
        for (a, ring) in (0..).zip(&self.rings) {
            for (b, c) in ring.fan().map(|(b, c)| (b as u32, c as u32)) {
                // Each is written, and kept at its lowest corner: a branch would be mispredicted.
                triangles[count.min(corners / 3)] = [a, b, c];
                count += usize::from((a < b) & (a < c));
            }
        }
        triangles.truncate(count);
        triangles
    }
}

impl FinishedMesh {
    /// Its surface, with each position passed through `place`.
    pub fn into_surface(self, place: impl Fn(Vec3) -> Point3<f64>) -> Surface {
        Surface { points: self.points.into_iter().map(place).collect(), cells: self.cells }
    }
}

/// The segments of an outline, loop by loop, given the vertex that follows each.
pub fn segments(count: usize, next: impl Fn(usize) -> u32) -> Vec<[u32; 2]> {
    let (mut visited, mut segments) = (vec![false; count], Vec::with_capacity(count));
    for mut vertex in 0..count {
        while visited.get_mut(vertex).is_some_and(|seen| !std::mem::replace(seen, true)) {
            segments.push([vertex as u32, next(vertex)]);
            vertex = next(vertex) as usize;
        }
    }
    segments
}

fn rings_of_triangles(count: usize, triangles: &[[u32; 3]]) -> Vec<Ring> {
    // Each vertex's faces, as the neighbour they begin at and the one they end at.
    let mut fans = vec![[Ring::ZERO; 2]; count];
    for &[a, b, c] in triangles {
        for [vertex, from, to] in [[a, b, c], [b, c, a], [c, a, b]] {
            for (list, neighbour) in fans[vertex as usize].iter_mut().zip([from, to]) {
                list.push(neighbour);
            }
        }
    }
    let ring = |[from, to]: &[Ring; 2]| {
        let next = |now: &u32| Some(to.neighbours[from.as_slice().iter().position(|v| v == now)?]);
        Ring::new(std::iter::successors(Some(from.neighbours[0]), next).take(from.degree as usize))
    };
    fans.iter().map(ring).collect()
}

fn rings_of_segments(count: usize, segments: &[[u32; 2]]) -> Vec<Ring> {
    let mut rings = vec![Ring::new([0, 0]); count];
    for &[from, to] in segments {
        rings[from as usize].neighbours[0] = to;
        rings[to as usize].neighbours[1] = from;
    }
    rings
}
