//! The lines in which a plane cuts a surface or a mask.

use super::subject::Figure;
use crate::geometry::{Cells, Surface};
use crate::image::Mask;
use crate::report::upright::{Upright, in_plane};
use nalgebra::Point3;
use std::collections::{BTreeMap, BTreeSet};

/// A closed one ends on its first point.
pub(super) type Line = Vec<Point3<f32>>;

/// An outline lies in its picture's only plane, so it is returned whole.
pub(super) fn of_figure(figure: &Figure, normal: usize, position: f32) -> Vec<Line> {
    let point = |index: u32| figure.points[index as usize];
    match figure.cells {
        Cells::Segments(segments) => {
            let lines = segments.chunk_by(|[_, end], [start, _]| end == start);
            lines.map(|line| Surface::corners_of(line).map(point).collect()).collect()
        }
        Cells::Triangles(_)
            if !(figure.bounds.low[normal]..=figure.bounds.high[normal]).contains(&position) =>
        {
            Vec::new()
        }
        Cells::Triangles(triangles) => {
            let mut crossings = Crossings::default();
            for &triangle in triangles {
                crossings.add(triangle, triangle.map(|corner| point(corner)[normal] > position));
            }
            crossings.into_lines(|ends| {
                let [from, to] = ends.map(point);
                from + (to - from) * ((position - from[normal]) / (to[normal] - from[normal]))
            })
        }
    }
}

/// Marching squares on the slice `index` across `normal`.
pub(super) fn of_mask(mask: &Mask, upright: &Upright, normal: usize, index: usize) -> Vec<Line> {
    let [across, down] = in_plane(normal).map(|axis| upright.axes[axis].source);
    let through = upright.axes[normal].source;
    let planes = mask.inside.view().permuted_axes([through, down, across].map(|axis| 2 - axis));
    let Some(plane) = planes.into_outer_iter().nth(index.wrapping_sub(mask.corner[through])) else {
        return Vec::new();
    };
    // Corners count from 1, so that a ring of background closes the lines.
    let is_inside = |[row, column]: [usize; 2]| {
        plane.get([row.wrapping_sub(1), column.wrapping_sub(1)]) == Some(&true)
    };
    let mut crossings = Crossings::default();
    for (row, column) in ndarray::indices((plane.nrows() + 1, plane.ncols() + 1)) {
        let square = [[row, column], [row, column + 1], [row + 1, column + 1], [row + 1, column]];
        crossings.add(square, square.map(is_inside));
    }
    crossings.into_lines(|[from, to]| {
        let mut voxel = mask.corner.map(|index| index as f64);
        voxel[down] += (from[0] + to[0]) as f64 / 2.0 - 1.0;
        voxel[across] += (from[1] + to[1]) as f64 / 2.0 - 1.0;
        upright.place(voxel)
    })
}

/// For each side that the contour crosses, the side that it crosses next. A side is named by its
/// outer corner, then its inner one.
#[derive(Default)]
struct Crossings<C>(BTreeMap<[C; 2], [C; 2]>);

impl<C: Copy + Ord> Crossings<C> {
    fn add<const N: usize>(&mut self, corners: [C; N], is_inside: [bool; N]) {
        if is_inside == [is_inside[0]; N] {
            return;
        }
        for outer in (0..N).filter(|&corner| !is_inside[corner] && is_inside[(corner + 1) % N]) {
            let exit =
                (outer + 2..outer + N).find(|corner| !is_inside[corner % N]).unwrap_or(outer + N);
            self.0.insert(
                [corners[outer], corners[(outer + 1) % N]],
                [corners[exit % N], corners[(exit - 1) % N]],
            );
        }
    }

    fn into_lines(mut self, point_on: impl Fn([C; 2]) -> Point3<f32>) -> Vec<Line> {
        // An open line is followed from its beginning, which no side leads to.
        let reached: BTreeSet<_> = self.0.values().copied().collect();
        let mut beginnings: Vec<_> =
            self.0.keys().filter(|side| !reached.contains(*side)).copied().collect();
        let mut lines = Vec::new();
        while let Some(first) = beginnings.pop().or_else(|| self.0.keys().next().copied()) {
            lines.push(
                std::iter::successors(Some(first), |side| self.0.remove(side))
                    .map(&point_on)
                    .collect(),
            );
        }
        lines
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::image::Grid;
    use ndarray::array;

    #[test]
    fn a_lone_voxel_is_ringed_through_the_middles_of_its_sides() {
        let upright = Upright::new(&Grid::new([9; 3], [1.0; 3]).unwrap());
        let mask = Mask { corner: [2, 3, 4], inside: array![[[false, true]]] };
        let lines = of_mask(&mask, &upright, 2, 4);
        assert_eq!(lines.iter().map(Vec::len).collect::<Vec<_>>(), [5]);
        assert!(lines[0].iter().all(|point| (point - Point3::new(3.0, 3.0, 4.0)).norm() == 0.5));
        assert!(of_mask(&mask, &upright, 2, 3).is_empty());
    }
}
