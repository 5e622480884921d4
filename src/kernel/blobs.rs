//! The field at ever coarser resolutions, and the blobs that each shows.

use super::field::gaussian;
use super::{Field, ObjectSpace};
use crate::geometry::{Bounds, Index3, Vec3};
use std::f32::consts::SQRT_2;

/// The blur of an octave's first scale, in its cells. The second's is root two times that.
const FIRST_BLUR: f32 = 0.8;
/// The standard deviation of a cell's own box.
const BOX_BLUR: f32 = 0.3;

/// The field in cells that are each the mean of some voxels.
#[derive(Clone, Copy, Debug)]
pub struct Octave {
    pub size: [usize; 3],
    /// The cells of the octave before in one of its own.
    pub shrinkage: [usize; 3],
    /// Its origin is the first cell, and its unit the field's.
    pub space: ObjectSpace,
    /// The middle of its first cell, from that of the crop's first voxel.
    pub origin: Vec3,
}

/// A peak of the difference between two blurs of an octave.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Blob {
    /// Its place among the cells, x fastest.
    pub cell: u32,
    /// Negative for a dark one.
    pub height: f32,
}

/// A search of one octave for blobs.
#[derive(Clone, Copy, Debug)]
pub struct Sieve {
    pub octave: usize,
    /// At each of its two scales, the heights between which a peak is no blob.
    pub noise: [[f32; 2]; 2],
}

impl Octave {
    /// The crop itself.
    pub fn of(field: &Field<'_>) -> Self {
        let whole = ObjectSpace::at(Index3::from(field.corner.map(|at| at as i32)), field.grid);
        let last = Vec3::from(field.size.map(|side| side as f32 - 1.0));
        let space = ObjectSpace { first: Vec3::zeros(), last, ..whole };
        Self { size: field.size, shrinkage: [1; 3], space, origin: Vec3::zeros() }
    }

    /// The next: halved along the axes on which its cells are shortest.
    pub fn halved(&self) -> Self {
        let is_fine = |axis: usize| {
            self.size[axis] > 1 && self.space.voxels_per_unit[axis] * self.cell() * 1.42 >= 1.0
        };
        self.shrunk([0, 1, 2].map(|axis| 1 + usize::from(is_fine(axis))))
    }

    /// The next, as a picture: the mean of its slices.
    pub fn flattened(&self) -> Self {
        let mut flat = self.shrunk([1, 1, self.size[2]]);
        (flat.space.dimensions, flat.origin.z) = (2, 0.0);
        flat
    }

    fn shrunk(&self, shrinkage: [usize; 3]) -> Self {
        let (factors, own) = (Vec3::from(shrinkage.map(|factor| factor as f32)), &self.space);
        // The last cell may reach beyond the image, but the space does not.
        let last =
            own.last.zip_map(&factors, |last, factor| ((last + 1.0) / factor - 1.0).max(0.0));
        let voxels_per_unit = own.voxels_per_unit.component_div(&factors);
        Self {
            size: [0, 1, 2].map(|axis| self.size[axis].div_ceil(shrinkage[axis])),
            shrinkage,
            space: ObjectSpace { origin: Index3::zeros(), voxels_per_unit, last, ..*own },
            origin: self.origin
                + factors.add_scalar(-1.0).component_div(&own.voxels_per_unit) / 2.0,
        }
    }

    pub fn count(&self) -> usize {
        self.size.iter().product()
    }

    /// The shortest side of a cell, along the axes that have several.
    pub fn cell(&self) -> f32 {
        let axes = (0..3).filter(|&axis| self.size[axis] > 1);
        let finest = axes.map(|axis| self.space.voxels_per_unit[axis]).reduce(f32::max);
        finest.unwrap_or(1.0).recip()
    }

    /// The box that it fills, from the middle of the crop's first voxel.
    pub fn bounds(&self) -> Bounds {
        self.space.bounds().map(|corner| corner + self.origin)
    }

    /// The middle of a cell, from the same.
    pub fn centre(&self, cell: u32) -> Vec3 {
        let (cell, [width, height, _]) = (cell as usize, self.size);
        let index = Vec3::from(
            [cell % width, cell / width % height, cell / (width * height)].map(|at| at as f32),
        );
        self.origin + index.component_div(&self.space.voxels_per_unit)
    }

    /// The Gaussians that follow each other, to give the three blurs around its two scales.
    pub fn taps(&self) -> [[Vec<f32>; 3]; 3] {
        [1.0, 1.0, SQRT_2].map(|factor| {
            [0, 1, 2].map(|axis| {
                let cells = factor * FIRST_BLUR * self.cell() * self.space.voxels_per_unit[axis];
                gaussian(cells.into(), self.size[axis] - 1)
            })
        })
    }

    /// The finer blur of a scale, in all. The coarser is that of the next scale.
    pub fn blur(&self, scale: usize) -> f32 {
        self.cell() * (FIRST_BLUR * SQRT_2.powi(scale as i32)).hypot(BOX_BLUR)
    }

    /// The radius of the ball that makes the highest blob at a scale.
    pub fn blob_radius(&self, scale: usize) -> f32 {
        self.blur(scale) * (SQRT_2 * self.space.dimensions as f32).sqrt()
    }
}
