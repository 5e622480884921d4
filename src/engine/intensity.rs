//! The intensities of an object's voxels.

use crate::image::{Image, Rescale, Voxel};
use crate::job::{Intensity, Segmentation};
use crate::kernel::SpanStatistics;
use crate::{Result, with_labels, with_voxels};
use rayon::prelude::*;

/// The voxels that one thread sums at a time. It is fixed, so that sums do not depend on the threads.
const STRETCH: usize = 1 << 20;
/// An object is clipped if such a share of its voxels lie at the top of their type. With more it is a mask.
const CLIPPED: std::ops::Range<f64> = 0.25..0.9;

/// Of some finite stored values.
#[derive(Clone, Copy)]
pub struct Moments {
    pub count: u64,
    sum: f64,
    /// The sum of the squared differences from their mean.
    scatter: f64,
    low: f64,
    high: f64,
    at_high: u64,
}

impl Default for Moments {
    fn default() -> Self {
        Self {
            count: 0,
            sum: 0.0,
            scatter: 0.0,
            low: f64::INFINITY,
            high: f64::NEG_INFINITY,
            at_high: 0,
        }
    }
}

impl From<SpanStatistics> for Moments {
    fn from(SpanStatistics { count, sum, scatter, low, high, at_high }: SpanStatistics) -> Self {
        let [sum, scatter, low, high] = [sum, scatter, low, high].map(f64::from);
        Self { count: count.into(), sum, scatter, low, high, at_high: at_high.into() }
    }
}

impl Moments {
    #[inline(always)]
    pub fn of<T: Voxel>(run: &[T]) -> Self {
        if size_of::<T>() < 4 && run.len() <= STRETCH {
            // Integers add up side by side, and just as exactly.
            let values = || run.iter().map(|value| value.to_f64() as i32);
            let (count, sum) = (run.len() as i64, values().map(i64::from).sum::<i64>());
            let squares: i64 =
                values().map(|value| i64::from(value.wrapping_mul(value) as u32)).sum();
            let (low, high) =
                (values().fold(i32::MAX, i32::min), values().fold(i32::MIN, i32::max));
            let scatter = (squares as f64 - (sum as f64).powi(2) / count as f64).max(0.0);
            let at_high = values().filter(|&value| value == high).count() as u64;
            return Self {
                count: count as u64,
                sum: sum as f64,
                scatter,
                low: low.into(),
                high: high.into(),
                at_high,
            };
        }
        let (mut all, values) = (Self::default(), || {
            run.iter().map(|value| value.to_f64()).filter(|value| value.is_finite())
        });
        for value in values() {
            (all.count, all.sum, all.low, all.high) =
                (all.count + 1, all.sum + value, all.low.min(value), all.high.max(value));
        }
        let mean = all.sum / all.count as f64;
        for value in values() {
            (all.scatter, all.at_high) =
                (all.scatter + (value - mean).powi(2), all.at_high + u64::from(value == all.high));
        }
        all
    }

    /// As Chan, Golub and LeVeque join two samples.
    #[inline(always)]
    pub fn add(&mut self, other: Self) {
        if self.count == 0 || other.count == 0 {
            *self = if other.count == 0 { *self } else { other };
            return;
        }
        let ([own, more], high) =
            ([self.count, other.count].map(|count| count as f64), self.high.max(other.high));
        let step = other.sum / more - self.sum / own;
        *self = Self {
            count: self.count + other.count,
            sum: self.sum + other.sum,
            scatter: self.scatter + other.scatter + step * step * own * more / (own + more),
            low: self.low.min(other.low),
            high,
            at_high: [*self, other]
                .iter()
                .filter(|part| part.high == high)
                .map(|part| part.at_high)
                .sum(),
        };
    }

    /// In real values; `None` if there are none.
    pub fn intensity(&self, rescale: Rescale) -> Option<Intensity> {
        let (count, mean) = (self.count as f64, rescale.apply(self.sum / self.count as f64));
        let sd = rescale.slope.abs() * (self.scatter / count).sqrt();
        let max = rescale.apply(self.low).max(rescale.apply(self.high));
        let sum = rescale.slope * self.sum + rescale.intercept * count;
        (self.count > 0).then_some(Intensity { mean, sum, sd, max })
    }

    /// Whether many are the most that a camera of 8 bits or more gives, which may be stored in the highest of 16.
    pub fn is_clipped(&self) -> bool {
        let limit = self.high.log2().ceil().exp2();
        let is_limit = limit >= 256.0 && self.high < limit && limit - self.high <= limit / 256.0;
        is_limit && CLIPPED.contains(&(self.at_high as f64 / self.count as f64))
    }
}

impl Segmentation {
    /// Measures each object in another image of the same size, and appends that to its [`channels`](crate::job::Object::channels).
    pub fn measure_channel(&mut self, image: &Image<'_>) -> Result<()> {
        let (size, (depth, height, width)) =
            (image.grid().size(), with_labels!(&self.labels, array => array.dim()));
        if size != [width, height, depth] {
            return Err(crate::image::Error::GridMismatch {
                array: size,
                grid: [width, height, depth],
            }
            .into());
        }
        let image = &image.view().unpadded()?;
        let of_stretch = |first: usize| {
            let (mut runs, mut end) = (Vec::new(), first);
            with_labels!(&self.labels, array => {
                let owners = &array.as_slice().unwrap_or_default()[first..];
                for alike in owners[..STRETCH.min(owners.len())].chunk_by(|a, b| a == b) {
                    end += alike.len();
                    runs.extend((alike[0] != 0).then(|| (u64::from(alike[0]), end - alike.len()..end)));
                }
            });
            runs.sort_by_key(|&(label, _)| label);
            let of_object = |runs: &[(u64, std::ops::Range<usize>)]| {
                let mut all = Moments::default();
                with_voxels!(image.voxels(), array => {
                    runs.iter().for_each(|(_, run)| all.add(Moments::of(&array.as_slice().unwrap_or_default()[run.clone()])))
                });
                (runs[0].0, all)
            };
            Vec::from_iter(runs.chunk_by(|a, b| a.0 == b.0).map(of_object))
        };
        let parts: Vec<_> = (0..image.grid().voxel_count())
            .into_par_iter()
            .step_by(STRETCH)
            .flat_map_iter(of_stretch)
            .collect();
        let mut all = vec![Moments::default(); self.objects.len()];
        for (label, part) in parts {
            if let Ok(place) =
                self.objects.binary_search_by_key(&label, |object| object.label.into())
            {
                all[place].add(part);
            }
        }
        self.objects
            .iter_mut()
            .zip(all)
            .for_each(|(object, all)| object.channels.push(all.intensity(image.rescale())));
        Ok(())
    }
}
