//! Where an object probably is.

use super::Lattice;
use super::shared::shared_structs;
use crate::geometry::{Index3, Vec3};

/// The probability that each point of a lattice lies in the object, x fastest. Beyond the lattice
/// it goes on unchanged.
#[derive(Clone, Debug, PartialEq)]
pub struct Map {
    pub lattice: Lattice,
    pub values: Vec<f32>,
}

shared_structs! {
    /// Where a map lies in object space, and among the values of a batch's maps.
    pub struct MapPlace {
        pub origin: Vec3,
        pub first_value: u32,
        pub cells_per_unit: Vec3,
        pub padding: u32,
        /// Zero if the object has no map.
        pub size: Index3,
        pub more_padding: u32,
    }
}

impl Map {
    pub fn place(&self, first_value: usize) -> MapPlace {
        let Lattice { origin, size, .. } = self.lattice;
        let (first_value, cells_per_unit) = (first_value as u32, self.lattice.points_per_unit());
        MapPlace { origin, first_value, cells_per_unit, size, ..MapPlace::ZERO }
    }

    /// The value at the lattice's point that is nearest to one.
    pub fn at(&self, point: Vec3) -> f32 {
        self.values[self.lattice.nearest(point)]
    }

    /// The line from a point to the nearest of some cells.
    pub fn line_to(&self, from: Vec3, is_wanted: impl Fn(usize) -> bool) -> Option<Vec3> {
        let wanted = self.lattice.indices().enumerate().filter(|&(cell, _)| is_wanted(cell));
        let lines = wanted.map(|(_, index)| self.lattice.point(index) - from);
        lines.min_by(|a, b| a.norm_squared().total_cmp(&b.norm_squared()))
    }

    /// Multiplies the odds at each point by a factor.
    pub fn scale_odds(&mut self, factor: impl Fn(Vec3) -> f32) {
        for (index, value) in self.lattice.indices().zip(&mut self.values) {
            let inside = *value * factor(self.lattice.point(index));
            *value = inside / (inside + (1.0 - *value).max(0.0));
        }
    }
}

impl MapPlace {
    #[inline(always)]
    pub fn exists(&self) -> bool {
        self.size.x > 0
    }
}
