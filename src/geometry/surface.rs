//! The boundary of an object.

use nalgebra::{Affine3, Point3};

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
