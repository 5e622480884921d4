//! Voxels, the grid that places them in the world, and labels.
//!
//! Arrays are indexed `[z, y, x]`. Sizes and coordinates are written x first, with integers at
//! voxel centres. A picture is a volume of one slice.

mod grid;
mod labels;
mod mask;
mod voxels;

pub use grid::{Grid, MAX_VOXELS};
pub use labels::Labels;
pub use mask::Mask;
pub use voxels::{Voxel, Voxels};

use crate::{Error, Result};
use ndarray::{CowArray, Ix3};

/// The line that takes stored values to real ones, such as Hounsfield units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rescale {
    /// Multiplies the stored value. Finite and not zero.
    pub slope: f64,
    /// Is added afterwards.
    pub intercept: f64,
}

impl Rescale {
    /// Stored values are the real ones.
    pub const NONE: Self = Self { slope: 1.0, intercept: 0.0 };

    /// The real value of a stored one.
    pub fn apply(self, stored: f64) -> f64 {
        stored * self.slope + self.intercept
    }

    /// A slope that is zero or not finite means no scaling.
    pub(crate) fn or_none(self) -> Self {
        if self.slope.is_normal() && self.intercept.is_finite() { self } else { Self::NONE }
    }
}

/// One channel of one frame, owned or borrowed, in its own voxel type.
///
/// NaN and infinite voxels are missing data.
#[derive(Clone, Debug)]
pub struct Image<'a> {
    voxels: Voxels<'a>,
    grid: Grid,
    rescale: Rescale,
}

impl<'a> Image<'a> {
    /// Places an array or a view, indexed `[z, y, x]`, on a grid. Only an array that is not in
    /// standard layout is copied.
    pub fn new<T: Voxel>(array: impl Into<CowArray<'a, T, Ix3>>, grid: Grid) -> Result<Self> {
        let mut array = array.into();
        let (z, y, x) = array.dim();
        if [x, y, z] != grid.size() {
            return Err(Error::GridMismatch { array: [x, y, z], grid: grid.size() });
        }
        if !array.is_standard_layout() {
            array = array.as_standard_layout().into_owned().into();
        }
        Ok(Self { voxels: T::wrap(array), grid, rescale: Rescale::NONE })
    }

    /// The same voxels, standing for other real values. A slope that is zero or not finite means
    /// no scaling, as it does in NIfTI.
    pub fn rescaled(self, rescale: Rescale) -> Self {
        Self { rescale: rescale.or_none(), ..self }
    }

    /// The same voxels with another voxel size.
    pub fn with_spacing(self, spacing: [f64; 3]) -> Result<Self> {
        Ok(Self { grid: self.grid.with_spacing(spacing)?, ..self })
    }

    /// The same image, borrowed.
    pub fn view(&self) -> Image<'_> {
        Image { voxels: self.voxels.view(), grid: self.grid.clone(), rescale: self.rescale }
    }

    /// The stored values, in standard layout.
    pub fn voxels(&self) -> &Voxels<'a> {
        &self.voxels
    }

    /// Where the voxels lie.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// What the stored values stand for.
    pub fn rescale(&self) -> Rescale {
        self.rescale
    }

    /// The real value at `[x, y, z]`, or `None` outside the image.
    pub fn value(&self, [x, y, z]: [usize; 3]) -> Option<f64> {
        let stored = crate::with_voxels!(&self.voxels, array => array.get([z, y, x])?.to_f64());
        Some(self.rescale.apply(stored))
    }
}
