//! The part of an image that kernels read, and how it is prepared.

use super::constants::{LARGEST_VALUE, MISSING};
use crate::image::{Bounds, Grid, Image, Rescale, Voxel, Voxels};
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
        with_voxels!(image.voxels(), array => {
            let [x, y, z] = image.known().ranges();
            let known = array.slice_each_axis(|axis| [&z, &y, &x][axis.axis.0].clone().into());
            let known = known.as_standard_layout();
            let (voxels, rescale) = (known.as_slice().unwrap_or_default(), image.rescale());
            let picked = sorted(Self::picks(voxels.len()).map(|index| voxels[index]));
            Self::of_picked(&picked, rescale)
                .map_or_else(|| Self::of_rare(&picked, voxels, rescale), Ok)
        })
    }

    /// The voxels that stand for an image of this many.
    pub(crate) fn picks(count: usize) -> impl Iterator<Item = usize> {
        const SAMPLES: usize = 1 << 13;
        // In a large image they lie in runs, since each place may cost a read from the disk.
        let run = if count > 1 << 27 { 16 } else { 1 };
        // Golden-ratio steps, since a fixed stride can fall in step with the rows.
        let place =
            move |i: usize| ((i as f64 * 0.618_033_988_749_895).fract() * count as f64) as usize;
        (0..SAMPLES).map(move |i| (place(i / run) + i % run * 61) % count)
    }

    /// The window of their finite values, in order; `None` if nearly all are the same.
    pub(crate) fn of_picked(picked: &[f64], rescale: Rescale) -> Option<Self> {
        Self::spanning(percentiles(without_padding(picked))?, rescale)
    }

    /// The window of an image in which nearly all voxels have one value: the others tell the range.
    pub(crate) fn of_rare<T: Voxel>(
        picked: &[f64],
        voxels: &[T],
        rescale: Rescale,
    ) -> Result<Self> {
        let picked = without_padding(picked);
        let all = || voxels.iter().map(|voxel| voxel.to_f64()).filter(|value| value.is_finite());
        let usual = picked.get(picked.len() / 2).copied().or_else(|| all().next());
        let window = usual.and_then(|usual| {
            let others = sorted(all().filter(|&value| value != usual).chain([usual]));
            let (low, high) = percentiles(without_padding(&others))?;
            Self::spanning((low.min(usual), high.max(usual)), rescale)
        });
        window.ok_or(Error::BlankImage)
    }

    fn spanning((low, high): (f64, f64), rescale: Rescale) -> Option<Self> {
        let (dark, bright) = if rescale.slope < 0.0 { (high, low) } else { (low, high) };
        (low < high).then(|| Self { offset: dark, scale: 0.5 / (bright / 2.0 - dark / 2.0) })
    }

    /// Whether single precision can apply it.
    pub(crate) fn suits_f32(self) -> bool {
        (1e-30..1e30).contains(&self.scale.abs())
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

/// The weights of a Gaussian, out to at most so many cells on either side.
pub fn gaussian(sigma: f64, longest: usize) -> Vec<f32> {
    let radius = ((3.0 * sigma + 0.25) as usize).min(longest) as isize;
    if radius == 0 {
        return vec![1.0];
    }
    let weights = (-radius..=radius).map(|i| (-0.5 * (i as f64 / sigma).powi(2)).exp());
    let total: f64 = weights.clone().sum();
    weights.map(|weight| (weight / total) as f32).collect()
}

/// A crop of an image, and how to turn it into the field that kernels sample.
#[derive(Clone, Debug)]
pub struct Field<'a> {
    /// The whole image's grid.
    pub grid: &'a Grid,
    /// Its voxels, unless the back end has borrowed them where they lie.
    pub voxels: Option<Voxels<'a>>,
    /// Those that have been read.
    pub known: Bounds<usize>,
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
            voxels: Some(image.voxels().view()),
            known: image.known(),
            ..Self::borrowed(image.grid(), window, sigma)
        }
    }

    /// The same for a volume that the back end has borrowed.
    pub fn borrowed(grid: &'a Grid, window: Window, sigma: f64) -> Self {
        Self {
            grid,
            voxels: None,
            known: grid.bounds(),
            corner: [0; 3],
            size: grid.size(),
            window,
            sigma,
            framewise: false,
            gradient: false,
        }
    }

    /// Fails if some of the crop has not been read.
    pub fn check_known(&self) -> Result<()> {
        let crop = Bounds::sized(self.corner, self.size);
        if self.known.holds(crop) { Ok(()) } else { Err(Error::Unread(crop)) }
    }

    /// Voxels per unit of object space, along each axis.
    pub fn voxels_per_unit(&self) -> [f64; 3] {
        self.grid.spacing().map(|spacing| self.grid.voxel_size() / spacing)
    }

    /// The Gaussian's weights along an axis. Their number is odd and their sum is 1.
    pub fn taps(&self, axis: usize) -> Vec<f32> {
        let longest = if axis == 2 && self.framewise { 0 } else { self.grid.size()[axis] - 1 };
        gaussian(self.sigma * self.voxels_per_unit()[axis], longest)
    }

    /// Fills `out` with the standard values of a row of the crop.
    #[inline(always)]
    pub fn normalise_row(&self, y: usize, z: usize, out: &mut [f32]) {
        let (window, Some(voxels)) = (self.window, &self.voxels) else { return out.fill(MISSING) };
        with_voxels!(voxels, array => {
            let stored = &array.as_slice().unwrap_or_default()[self.row_start(y, z)..];
            for (value, &stored) in out.iter_mut().zip(stored) {
                *value = window.apply(stored);
            }
        });
    }

    /// Where a row of the crop starts among the image's voxels.
    pub fn row_start(&self, y: usize, z: usize) -> usize {
        let [width, height, _] = self.grid.size();
        ((self.corner[2] + z) * height + self.corner[1] + y) * width + self.corner[0]
    }
}
