//! Ellipsoids that can be looked up by place.

use super::raster::CellGrid;
use crate::geometry::{Ellipsoid, SpatialGrid};

/// A growing set of ellipsoids, which count as near when they meet once scaled by a reach.
pub struct Packing {
    pub ellipsoids: Vec<Ellipsoid>,
    grid: SpatialGrid,
    reach: f32,
}

impl Packing {
    /// For ellipsoids of about a radius.
    pub fn new(image: &CellGrid, radius: f32, reach: f32) -> Self {
        let side = 4.0 * radius.max(1.0);
        let count = image.extent().map(|extent| (extent / side).ceil()).product() as usize;
        Self { ellipsoids: Vec::new(), grid: SpatialGrid::new(side, count), reach }
    }

    pub fn add(&mut self, ellipsoid: Ellipsoid) {
        self.grid.insert(ellipsoid.bounds(self.reach));
        self.ellipsoids.push(ellipsoid);
    }

    /// The indices of those near one, in order.
    pub fn near(&self, ellipsoid: &Ellipsoid) -> Vec<usize> {
        self.grid.meeting(ellipsoid.bounds(self.reach))
    }
}
