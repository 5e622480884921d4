//! An array of voxels on its grid.

use crate::memory::{self, OutOfMemory};
use crate::{Bounds, Error, Grid, Result, Voxel, Voxels, with_voxels};
use ndarray::{Array3, CowArray, Ix3};
use rayon::prelude::*;
use std::ops::RangeInclusive;

/// Voxels that one thread takes at a time.
const BLOCK: usize = 1 << 16;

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
    pub fn or_none(self) -> Self {
        if self.slope.is_normal() && self.intercept.is_finite() { self } else { Self::NONE }
    }
}

/// One channel of one frame, owned or borrowed, in its own voxel type.
///
/// NaN and infinite voxels are missing data, and so is any [padding](Self::padded).
#[derive(Clone, Debug)]
pub struct Image<'a> {
    voxels: Voxels<'a>,
    grid: Grid,
    rescale: Rescale,
    padding: Option<RangeInclusive<f64>>,
    known: Bounds<usize>,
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
        Ok(Self {
            voxels: T::wrap(array),
            known: grid.bounds(),
            grid,
            rescale: Rescale::NONE,
            padding: None,
        })
    }

    /// The same voxels, standing for other real values. A slope that is zero or not finite means
    /// no scaling, as it does in NIfTI.
    pub fn rescaled(self, rescale: Rescale) -> Self {
        Self { rescale: rescale.or_none(), ..self }
    }

    /// The same voxels, of which those with a stored value in this range are missing data, as
    /// around the circle of a CT scan.
    pub fn padded(self, padding: Option<RangeInclusive<f64>>) -> Self {
        Self { padding, ..self }
    }

    /// The same voxels, of which only these have been read.
    pub fn known_within(self, part: Bounds<usize>) -> Self {
        Self { known: part.intersection(self.grid.bounds()), ..self }
    }

    /// The voxels that have been read: all, unless the image is a part of a large store.
    pub fn known(&self) -> Bounds<usize> {
        self.known
    }

    /// Whether a stored value is padding.
    #[inline]
    pub fn is_padding(&self, stored: f64) -> bool {
        self.padding.as_ref().is_some_and(|padding| padding.contains(&stored))
    }

    /// The same image with NaN in place of its padding. If there is any, this is a copy in single
    /// precision.
    pub fn unpadded(self) -> Result<Self, OutOfMemory> {
        let count = |_| {
            with_voxels!(&self.voxels, array => {
                let blocks = array.as_slice().unwrap_or_default().par_chunks(BLOCK);
                blocks.map(|block| block.iter().filter(|voxel| self.is_padding(voxel.to_f64())).count()).sum()
            })
        };
        let padded: usize = self.padding.as_ref().map_or(0, count);
        if 2 * padded > self.grid.voxel_count() {
            log::warn!("most of the image is marked as padding, and shows no boundary");
        }
        if padded > 0 { self.mapped(|stored| stored) } else { Ok(self) }
    }

    /// The real values, with NaN for padding. Unless those are the stored ones, this is a copy in
    /// single precision.
    pub fn into_real(self) -> Result<Self, OutOfMemory> {
        if self.rescale == Rescale::NONE {
            return self.unpadded();
        }
        let real = self.mapped(|stored| self.rescale.apply(stored))?;
        Ok(real.rescaled(Rescale::NONE))
    }

    /// A copy in single precision of what a function makes of the values that are no padding.
    fn mapped(&self, map: impl Fn(f64) -> f64 + Sync) -> Result<Self, OutOfMemory> {
        memory::ensure((self.grid.voxel_count() * size_of::<f32>()) as u64)?;
        let value = |stored| if self.is_padding(stored) { f32::NAN } else { map(stored) as f32 };
        let mut values = Array3::zeros(self.grid.shape());
        let blocks = values.as_slice_mut().unwrap_or_default().par_chunks_mut(BLOCK);
        with_voxels!(&self.voxels, array => {
            blocks.zip(array.as_slice().unwrap_or_default().par_chunks(BLOCK)).for_each(|(values, voxels)| {
                values.iter_mut().zip(voxels).for_each(|(place, voxel)| *place = value(voxel.to_f64()));
            });
        });
        let (voxels, grid) = (Voxels::F32(values.into()), self.grid.clone());
        Ok(Image { voxels, grid, rescale: self.rescale, padding: None, known: self.known })
    }

    /// The same voxels with another voxel size.
    pub fn with_spacing(self, spacing: [f64; 3]) -> Result<Self> {
        Ok(Self { grid: self.grid.with_spacing(spacing)?, ..self })
    }

    /// The same image, borrowed.
    pub fn view(&self) -> Image<'_> {
        let (grid, padding) = (self.grid.clone(), self.padding.clone());
        Image {
            voxels: self.voxels.view(),
            grid,
            rescale: self.rescale,
            padding,
            known: self.known,
        }
    }

    /// The stored values, in standard layout.
    pub fn voxels(&self) -> &Voxels<'a> {
        &self.voxels
    }

    /// The same without a copy.
    pub fn into_voxels(self) -> Voxels<'a> {
        self.voxels
    }

    /// Where the voxels lie.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// What the stored values stand for.
    pub fn rescale(&self) -> Rescale {
        self.rescale
    }

    /// The real value at `[x, y, z]`: NaN for padding and what is not known, and `None` outside the image.
    pub fn value(&self, [x, y, z]: [usize; 3]) -> Option<f64> {
        let stored = with_voxels!(&self.voxels, array => array.get([z, y, x])?.to_f64());
        let is_missing = self.is_padding(stored) || !self.known.contains([x, y, z].into());
        Some(if is_missing { f64::NAN } else { self.rescale.apply(stored) })
    }
}
