//! What ImageJ and QuPath draw on an image. Both count pixels from the corner of the first one.

use super::Part;
use crate::geometry::Surface;
use nalgebra::{Affine3, Point2};

/// Its last point joins its first, and is not the same.
pub(crate) type Ring = Vec<Point2<f64>>;

/// A figure, in voxel coordinates.
pub(crate) enum Figure {
    Points(Vec<Point2<f64>>),
    Line(Vec<Point2<f64>>),
    /// Two opposite corners.
    Rectangle([Point2<f64>; 2]),
    /// What lies within an odd number of the rings.
    Area(Vec<Ring>),
}

/// A figure, and what a file says of it.
pub(crate) struct Drawing {
    pub figure: Figure,
    /// From 0.
    pub slice: Option<usize>,
    pub label: Option<u32>,
    pub name: String,
    pub colour: Option<[u8; 3]>,
}

impl Part<'_> {
    /// Its outlines as an area, or its open curve as a line.
    pub(super) fn figure(&self, to_voxel: &Affine3<f64>) -> Figure {
        let (mut rings, point) =
            (Vec::new(), |corner: u32| (to_voxel * self.surface.points[corner as usize]).xy());
        for line in self.surface.lines() {
            let mut points = Vec::from_iter(Surface::corners_of(line).map(point));
            if points.first() != points.last() {
                return Figure::Line(points);
            }
            points.pop();
            rings.push(points);
        }
        Figure::Area(rings)
    }
}

fn sides(ring: &Ring) -> impl Iterator<Item = (&Point2<f64>, &Point2<f64>)> {
    ring.iter().zip(ring.iter().cycle().skip(1))
}

/// Positive if the ring runs counter-clockwise in x and y.
pub(crate) fn signed_area(ring: &Ring) -> f64 {
    sides(ring).map(|(a, b)| a.coords.perp(&b.coords)).sum::<f64>() / 2.0
}

fn holds(ring: &Ring, point: &Point2<f64>) -> bool {
    let crosses = |(a, b): &(&Point2<f64>, &Point2<f64>)| {
        (a.y > point.y) != (b.y > point.y)
            && point.x < a.x + (point.y - a.y) / (b.y - a.y) * (b.x - a.x)
    };
    sides(ring).filter(crosses).count() % 2 == 1
}

/// Each outer ring, counter-clockwise, followed by its holes, clockwise.
pub(crate) fn polygons(mut rings: Vec<Ring>) -> Vec<Vec<Ring>> {
    rings.retain(|ring| ring.len() > 2);
    rings.sort_by(|a, b| signed_area(b).abs().total_cmp(&signed_area(a).abs()));
    let mut polygons: Vec<Vec<Ring>> = Vec::new();
    for mut ring in rings {
        let is_solid_at_ring = |polygon: &&mut Vec<Ring>| {
            polygon.iter().filter(|own| holds(own, &ring[0])).count() % 2 == 1
        };
        let around = polygons.iter_mut().find(is_solid_at_ring);
        if (signed_area(&ring) > 0.0) == around.is_some() {
            ring.reverse();
        }
        match around {
            Some(polygon) => polygon.push(ring),
            None => polygons.push(vec![ring]),
        }
    }
    polygons
}
