//! Starts from what ImageJ and QuPath draw.

use super::Target;
use super::placement::Placement;
use super::surfaces::closed;
use crate::geometry::{Bounds, Surface};
use crate::io::mesh::drawing::{Drawing, Figure, Ring, polygons};
use crate::io::{ErrorKind, Space};
use crate::job::{Hint, Start};
use nalgebra::Point2;

/// Points are seeds, a line is a line and a rectangle is a box. Any other area is an outline in a picture, and in
/// a volume gives the bounds on its slice.
pub(super) fn starts(drawings: Vec<Drawing>, target: &Target) -> Result<Vec<Start>, ErrorKind> {
    let (placement, is_flat) =
        (Placement::new(target.grid, Space::Voxel)?, target.grid.dimensions() == 2);
    let mut starts = Vec::new();
    for Drawing { figure, slice, label, name, colour } in drawings {
        let z = if is_flat { Some(0) } else { slice }.ok_or_else(|| {
            ErrorKind::unsuitable("an ROI names no slice of the volume; in the ROI Manager, give it a position under Properties")
        })? as f64;
        let inside = |points: Vec<Point2<f64>>| -> Result<Vec<_>, _> {
            points
                .iter()
                .map(|point| placement.point(&[point.x, point.y, z]).map_err(ErrorKind::unsuitable))
                .collect()
        };
        let around = |points: &[Point2<f64>]| {
            Hint::Box(
                Bounds::around(points.iter().map(|point| [point.x, point.y, z]))
                    .corners()
                    .map(Into::into),
            )
        };
        let is_empty = match &figure {
            Figure::Points(_) | Figure::Rectangle(_) => false,
            Figure::Line(points) => points.is_empty(),
            Figure::Area(rings) => rings.iter().all(|ring| ring.len() < 3),
        };
        if is_empty {
            return Err(ErrorKind::unsuitable(
                "a line or an area has too few points; draw it again, or delete it",
            ));
        }
        let hints = match figure {
            Figure::Points(points) => inside(points)?
                .into_iter()
                .map(|centre| Hint::Seed { centre, radius: None })
                .collect(),
            Figure::Line(points) => vec![Hint::Line { points: inside(points)?, radius: None }],
            Figure::Rectangle(corners) => vec![around(&corners)],
            Figure::Area(rings) if is_flat => {
                vec![Hint::Surface(outlines(polygons(rings).concat()))]
            }
            Figure::Area(rings) => vec![around(&rings.concat())],
        };
        let label = label.filter(|_| hints.len() == 1);
        starts.extend(hints.into_iter().map(|hint| Start {
            label,
            name: name.clone(),
            colour,
            ..hint.into()
        }));
    }
    Ok(starts)
}

fn outlines(rings: Vec<Ring>) -> Surface {
    let lift = |ring: Ring| Vec::from_iter(ring.iter().map(|point| point.coords.push(0.0).into()));
    closed(rings.into_iter().map(lift))
}
