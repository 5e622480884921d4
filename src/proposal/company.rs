//! The other starts of a job, which lie outside an object.

use crate::geometry::{Bounds, SpatialGrid, Vec3};
use crate::start::{Kind, PlacedStart};

pub struct Company<'a> {
    pub targets: &'a [PlacedStart],
    middles: SpatialGrid,
}

impl<'a> Company<'a> {
    pub fn of(targets: &'a [PlacedStart]) -> Self {
        let middle = |target: &PlacedStart| match &target.kind {
            Kind::Around(_) => Bounds::empty(),
            // The middle of a ring, or of a crescent, is no part of it.
            Kind::Mesh(mesh) if !mesh.holds_middle => Bounds::empty(),
            _ => target.space.in_image(target.ellipsoid.bounds(0.0)),
        };
        Self { targets, middles: SpatialGrid::of(targets.iter().map(middle)) }
    }

    /// The middles of the others within some bounds, in a target's space, nearest first. A start that
    /// is nested in its own, or holds it, is no rival.
    pub fn within(&self, index: usize, bounds: Bounds) -> Vec<Vec3> {
        let own = &self.targets[index];
        let others = self.middles.meeting(own.space.in_image(bounds)).into_iter();
        let rivals = others
            .map(|other| &self.targets[other])
            .filter(|other| !own.encloses(other) && !other.encloses(own));
        let mut middles: Vec<Vec3> = rivals
            .map(|other| other.ellipsoid.centre + other.space.offset_to(&own.space))
            .collect();
        let distance = |point: &Vec3| (point - own.ellipsoid.centre).norm();
        middles.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        middles
    }
}
