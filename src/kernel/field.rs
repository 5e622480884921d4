//! The part of an image that kernels read, and how it is prepared.

use super::constants::{LARGEST_VALUE, MISSING};
use crate::image::{Image, Voxel};
use crate::{Error, Result, with_voxels};

/// The line that takes stored values to a standard range: about 0 to 1, bright side up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Window {
    /// The stored value that becomes 0.
    pub offset: f64,
    /// Multiplies the difference from it.
    pub scale: f64,
}

impl Window {
    /// Leaves values as they are.
    pub const IDENTITY: Self = Self { offset: 0.0, scale: 1.0 };

    /// Spans the 1st to the 99th percentile of the voxels, leaving out padding.
    pub fn of(image: &Image<'_>) -> Result<Self> {
        let (low, high) = with_voxels!(image.voxels(), array => {
            array.as_slice().and_then(robust_range).ok_or(Error::BlankImage)?
        });
        let (low, high) = if image.rescale().slope < 0.0 { (high, low) } else { (low, high) };
        Ok(Self { offset: low, scale: 0.5 / (high / 2.0 - low / 2.0) })
    }

    /// The standard value of a stored one.
    #[inline(always)]
    pub fn apply<T: Voxel>(self, stored: T) -> f32 {
        if size_of::<T>() < 4 {
            return (stored.to_f32() - self.offset as f32) * self.scale as f32;
        }
        let value = ((stored.to_f64() - self.offset) * self.scale) as f32;
        let finite = stored.to_f64().is_finite();
        if finite { value.clamp(-LARGEST_VALUE, LARGEST_VALUE) } else { MISSING }
    }
}

fn robust_range<T: Voxel>(voxels: &[T]) -> Option<(f64, f64)> {
    const SAMPLES: usize = 1 << 13;
    // Golden-ratio steps, since a fixed stride can fall in step with the rows.
    let spread = (0..SAMPLES).map(|i| (i as f64 * 0.618_033_988_749_895).fract());
    let picked = sorted(spread.map(|share| voxels[(share * voxels.len() as f64) as usize]));
    let picked = without_padding(&picked);
    percentiles(picked).filter(|(low, high)| low < high).or_else(|| {
        // Nearly all voxels have one value, so the others tell the range.
        let all = || voxels.iter().map(|voxel| voxel.to_f64()).filter(|value| value.is_finite());
        let usual = picked.get(picked.len() / 2).copied().or_else(|| all().next())?;
        let others = sorted(all().filter(|&value| value != usual).chain([usual]));
        let (low, high) = percentiles(without_padding(&others))?;
        Some((low.min(usual), high.max(usual))).filter(|(low, high)| low < high)
    })
}

/// Drops a lowest or highest value that lies far beyond all others, such as -32768 around a CT scan.
fn without_padding(sorted: &[f64]) -> &[f64] {
    let [lowest, .., highest] = *sorted else { return sorted };
    let above = &sorted[sorted.partition_point(|&value| value == lowest)..];
    let below = &sorted[..sorted.partition_point(|&value| value < highest)];
    let is_alone = |rest: &&[f64]| matches!(**rest, [first, .., last] if first < last && highest - lowest > 300.0 * (last - first));
    [above, below].into_iter().find(is_alone).unwrap_or(sorted)
}

fn sorted<T: Voxel>(voxels: impl Iterator<Item = T>) -> Vec<f64> {
    let mut values: Vec<f64> = voxels.map(T::to_f64).filter(|value| value.is_finite()).collect();
    values.sort_unstable_by(f64::total_cmp);
    values
}

fn percentiles(sorted: &[f64]) -> Option<(f64, f64)> {
    let tail = sorted.len() / 100;
    Some((*sorted.get(tail)?, sorted[sorted.len() - 1 - tail]))
}

/// A crop of an image, and how to turn it into the field that kernels sample.
#[derive(Clone, Debug)]
pub struct Field<'a> {
    /// The whole image.
    pub image: Image<'a>,
    /// The crop's first voxel, x first.
    pub corner: [usize; 3],
    /// The crop's size. Smoothing repeats the voxels of its faces.
    pub size: [usize; 3],
    /// Normalises the voxels.
    pub window: Window,
    /// The Gaussian's width, in units of the voxel size.
    pub sigma: f64,
    /// Whether the slices are frames in time, which are not blended.
    pub framewise: bool,
    /// Whether the gradient volume is needed too.
    pub gradient: bool,
}

impl<'a> Field<'a> {
    /// The whole of an image, without its gradient.
    pub fn whole(image: &'a Image<'_>, window: Window, sigma: f64) -> Self {
        Self {
            image: image.view(),
            corner: [0; 3],
            size: image.grid().size(),
            window,
            sigma,
            framewise: false,
            gradient: false,
        }
    }

    /// Voxels per unit of object space, along each axis.
    pub fn voxels_per_unit(&self) -> [f64; 3] {
        let grid = self.image.grid();
        grid.spacing().map(|spacing| grid.voxel_size() / spacing)
    }

    /// The Gaussian's weights along an axis. Their number is odd and their sum is 1.
    pub fn taps(&self, axis: usize) -> Vec<f32> {
        let sigma = self.sigma * self.voxels_per_unit()[axis];
        let longest = self.image.grid().size()[axis] - 1;
        let radius = ((3.0 * sigma + 0.25) as usize).min(longest) as isize;
        if radius == 0 || (axis == 2 && self.framewise) {
            return vec![1.0];
        }
        let weights = (-radius..=radius).map(|i| (-0.5 * (i as f64 / sigma).powi(2)).exp());
        let total: f64 = weights.clone().sum();
        weights.map(|weight| (weight / total) as f32).collect()
    }

    /// Fills `out` with the standard values of a row of the crop.
    #[inline(always)]
    pub fn normalise_row(&self, y: usize, z: usize, out: &mut [f32]) {
        let window = self.window;
        with_voxels!(self.image.voxels(), array => {
            let stored = &array.as_slice().unwrap_or_default()[self.row_start(y, z)..];
            for (value, &stored) in out.iter_mut().zip(stored) {
                *value = window.apply(stored);
            }
        });
    }

    /// Where a row of the crop starts among the image's voxels.
    pub fn row_start(&self, y: usize, z: usize) -> usize {
        let [width, height, _] = self.image.grid().size();
        ((self.corner[2] + z) * height + self.corner[1] + y) * width + self.corner[0]
    }
}
