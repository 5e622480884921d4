//! Regular sets of points in object space, and one bit for each.

use super::ObjectSpace;
use super::shared::shared_structs;
use crate::geometry::{Bounds, Index3, Vec3};

shared_structs! {
    /// Points at regular steps along the axes of object space.
    pub struct Lattice {
        /// The first point.
        pub origin: Vec3,
        /// How far the surface is moved inward before it is rasterised.
        pub inset: f32,
        /// The distance between points along each axis.
        pub step: Vec3,
        pub padding: u32,
        /// Points along each axis.
        pub size: Index3,
        pub more_padding: u32,
    }
}

impl Lattice {
    /// The centres of the cells that divide a box.
    pub fn filling(Bounds { low, high }: Bounds, size: Index3) -> Self {
        let step = (high - low).component_div(&size.cast());
        Self { origin: low + step / 2.0, step, size, ..Self::ZERO }
    }

    /// The centres of the voxels of a space that lie within some bounds.
    pub fn of_voxels(space: &ObjectSpace, Bounds { low, high }: Bounds) -> Self {
        let first = low.component_mul(&space.voxels_per_unit).map(f32::ceil).sup(&space.first);
        let last = high.component_mul(&space.voxels_per_unit).map(f32::floor).inf(&space.last);
        let (size, step) = (
            (last - first).map(|span| (span as i32 + 1).max(0)),
            space.voxels_per_unit.map(f32::recip),
        );
        Self { origin: first.component_mul(&step), step, size, ..Self::ZERO }
    }

    /// Where a point lies.
    #[inline(always)]
    pub fn point(&self, index: Index3) -> Vec3 {
        self.origin + self.step.component_mul(&index.map(|i| i as f32))
    }

    /// The index of the point at a place among them all, x fastest.
    #[inline(always)]
    pub fn index_of(&self, place: usize) -> Index3 {
        let (place, [width, height, _]) = (place as i32, self.size.into());
        Index3::new(place % width, place / width % height, place / (width * height))
    }

    /// The place among them all of the point that is nearest to one.
    pub fn nearest(&self, point: Vec3) -> usize {
        let index = (point - self.origin).component_mul(&self.points_per_unit());
        let [x, y, z] =
            index.zip_map(&self.size, |at, side| (at.round() as i32).clamp(0, side - 1)).into();
        ((z * self.size.y + y) * self.size.x + x) as usize
    }

    /// Zero across a picture.
    pub fn points_per_unit(&self) -> Vec3 {
        self.step.map(|step| if step == 0.0 { 0.0 } else { step.recip() })
    }

    /// The box that the cells around its points fill.
    pub fn bounds(&self) -> Bounds {
        Bounds::around(
            [Index3::zeros(), self.size].map(|index| self.point(index) - self.step / 2.0),
        )
    }

    /// Every point's index, x fastest.
    pub fn indices(&self) -> impl Iterator<Item = Index3> + use<> {
        let [width, height, depth]: [i32; 3] = self.size.into();
        let rows = (0..depth).flat_map(move |z| (0..height).map(move |y| (y, z)));
        rows.flat_map(move |(y, z)| (0..width).map(move |x| Index3::new(x, y, z)))
    }

    /// The number of rows along x.
    pub fn rows(&self) -> usize {
        self.size.y as usize * self.size.z as usize
    }

    /// The number of points.
    pub fn count(&self) -> usize {
        self.size.x as usize * self.rows()
    }

    /// The words of [`Bits`] that one row takes.
    pub fn row_words(&self) -> usize {
        (self.size.x as usize).div_ceil(32)
    }
}

/// One bit per lattice point, x fastest from the lowest bit. Each row begins a new word, and the
/// bits past its end are clear.
pub type Bits = Vec<u32>;
