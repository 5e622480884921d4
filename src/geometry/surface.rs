//! The boundary of an object.

use nalgebra::{Affine3, Point3};
use rayon::prelude::*;

/// How a [`Surface`]'s points are joined.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cells {
    /// A mesh. Seen from outside, each triangle runs counter-clockwise.
    Triangles(Vec<[u32; 3]>),
    /// One or more outlines, or an open curve. Each one's segments follow each other, and a loop
    /// runs counter-clockwise in the image's x and y indices.
    Segments(Vec<[u32; 2]>),
}

impl Cells {
    /// The corners of every cell, one cell after another.
    pub fn corners(&self) -> &[u32] {
        match self {
            Self::Triangles(triangles) => triangles.as_flattened(),
            Self::Segments(segments) => segments.as_flattened(),
        }
    }
}

/// The boundary of an object: a triangle mesh in 3D, an outline in 2D.
#[derive(Clone, Debug, PartialEq)]
pub struct Surface {
    /// The vertices.
    pub points: Vec<Point3<f64>>,
    /// Indices into `points`.
    pub cells: Cells,
}

impl Surface {
    /// Whether every point is finite and every cell's corners exist.
    pub fn is_valid(&self) -> bool {
        self.cells.corners().iter().all(|&corner| (corner as usize) < self.points.len())
            && self.points.iter().all(|point| point.iter().all(|coordinate| coordinate.is_finite()))
    }

    /// The segments of each outline or open curve.
    pub fn lines(&self) -> impl Iterator<Item = &[[u32; 2]]> {
        let segments = match &self.cells {
            Cells::Segments(segments) => segments.as_slice(),
            Cells::Triangles(_) => &[],
        };
        segments.chunk_by(|[_, end], [start, _]| end == start)
    }

    /// The points along one of the [`lines`](Self::lines). A loop ends on its first one.
    pub fn corners_of(line: &[[u32; 2]]) -> impl Iterator<Item = u32> {
        line.first().map(|&[from, _]| from).into_iter().chain(line.iter().map(|&[_, to]| to))
    }

    /// For each of some places, the index of the nearest of its points, of which it has some.
    pub(crate) fn nearest_points(&self, places: &[Point3<f64>]) -> Vec<usize> {
        let mut by_x = Vec::from_iter(self.points.iter().copied().zip(0..));
        by_x.sort_by(|a, b| a.0.x.total_cmp(&b.0.x));
        let nearest = |place: &Point3<f64>| {
            let (left, right) = by_x.split_at(by_x.partition_point(|(point, _)| point.x < place.x));
            let mut best = (f64::MAX, 0);
            let sides: [&mut dyn Iterator<Item = _>; 2] =
                [&mut left.iter().rev(), &mut right.iter()];
            for side in sides {
                for &(point, index) in side {
                    if (point.x - place.x).powi(2) >= best.0 {
                        break;
                    }
                    let square = (point - place).norm_squared();
                    best = if square < best.0 { (square, index) } else { best };
                }
            }
            best.1
        };
        places.par_iter().map(nearest).collect()
    }

    /// The same surface in another space. Triangles still face outward under a mirroring map.
    pub fn transformed(mut self, map: &Affine3<f64>) -> Self {
        self.points.iter_mut().for_each(|point| *point = map * *point);
        if let Cells::Triangles(triangles) = &mut self.cells
            && map.matrix().determinant() < 0.0
        {
            triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
        }
        self
    }
}
