//! Cells as files list them: in any order, with points repeated, and not yet checked.

use crate::io::{ErrorKind, Space};
use nalgebra::Point3;
use std::collections::BTreeMap;

/// The most points in a mesh file that is read.
pub const MAX_MESH_POINTS: usize = 50_000_000;

/// What a mesh file holds. Every index names a point, and every point is finite.
#[derive(Debug, Default)]
pub(crate) struct Soup {
    pub points: Vec<Point3<f64>>,
    /// The cells of each label. Those of no label are under 0.
    pub groups: BTreeMap<u32, Group>,
    /// The space that the file declares.
    pub space: Option<Space>,
}

/// The cells that share a label.
#[derive(Debug, Default)]
pub(crate) struct Group {
    pub name: String,
    pub triangles: Vec<[u32; 3]>,
    pub segments: Vec<[u32; 2]>,
}

/// How a list of points is joined up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CellKind {
    Line,
    Polygon,
    Strip,
}

impl Soup {
    /// Appends points from their coordinates, three each, and returns the index of the first.
    pub fn add_points(&mut self, coordinates: &[f64]) -> Result<u32, ErrorKind> {
        let (first, (points, rest)) = (self.points.len(), coordinates.as_chunks::<3>());
        if !rest.is_empty() || !coordinates.iter().all(|coordinate| coordinate.is_finite()) {
            return Err(ErrorKind::damaged("a point is not three finite numbers"));
        }
        if first + points.len() > MAX_MESH_POINTS {
            return Err(too_large());
        }
        self.points.extend(points.iter().map(|&point| Point3::from(point)));
        Ok(first as u32)
    }

    /// Appends a cell, as segments or triangles.
    pub fn add_cell(
        &mut self,
        cell: CellKind,
        label: u32,
        corners: &[u32],
    ) -> Result<(), ErrorKind> {
        if let Some(corner) = corners.iter().find(|&&corner| corner as usize >= self.points.len()) {
            return Err(ErrorKind::damaged(format!("a cell uses the missing point {corner}")));
        }
        let group = self.groups.entry(label).or_default();
        let threes = corners.array_windows();
        match cell {
            CellKind::Line => group.segments.extend(corners.array_windows::<2>()),
            CellKind::Polygon => {
                group.triangles.extend(threes.map(|&[_, b, c]| [corners[0], b, c]))
            }
            CellKind::Strip => group.triangles.extend(
                threes
                    .enumerate()
                    .map(|(index, &[a, b, c])| if index % 2 == 0 { [a, b, c] } else { [b, a, c] }),
            ),
        }
        Ok(())
    }
}

/// An index, a count or a label, from whichever number type the file stores it in.
pub(super) fn whole(value: f64) -> Result<u32, ErrorKind> {
    Some(value as u32)
        .filter(|&whole| f64::from(whole) == value)
        .ok_or_else(|| ErrorKind::damaged(format!("{value} stands where an index or label should")))
}

pub(super) fn too_large() -> ErrorKind {
    ErrorKind::unsupported(format!(
        "the mesh exceeds the limit of {MAX_MESH_POINTS} points; decimate it"
    ))
}
