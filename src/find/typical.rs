//! Learns the size and the contrast of an image's typical bright object.

use super::pyramid::{FINEST_BLUR, Pyramid, PyramidLevel};
use super::raster::Raster;
use super::snap::{Snapped, Snapper};
use crate::Result;
use crate::image::Image;
use crate::kernel::Window;
use rayon::prelude::*;

/// Is added before the root is taken, which would otherwise magnify the noise of the background.
const LIFT: f32 = 0.25;
/// The highest blobs of a level all vote. Of the next as many every second does, and so on.
const SAMPLE: usize = 6;
/// Ellipsoids on white noise stay below this significance.
const NOISE: f32 = 5.5;
/// Ellipsoids on blurred noise stay below this one.
const BLURRED_NOISE: f32 = 16.0;
/// Fainter ellipsoids have no vote.
const FAINTEST_VOTER: f32 = 5.0;
/// Nor do ellipsoids up to this radius, in voxels.
const HOT_PIXEL: f32 = 1.5;
/// The contrast of an edge that spans the window. Brighter debris gets no more votes.
const FULL_CONTRAST: f32 = 0.3;
/// Objects count as the same size within this logarithm of the ratio of their radii.
const SAME_SIZE: f32 = 0.5;

/// What the typical object is like. The measures are those of [`Snapped`].
#[derive(Clone, Copy)]
pub struct Typical {
    pub radius: f32,
    pub contrast: f32,
    pub alignment: f32,
    pub significance: f32,
    /// The votes for objects of this size.
    pub evidence: f32,
}

/// An image, ready to be searched for objects like a typical one.
pub struct ScaleSpace {
    /// Of the image's square root, which evens out dim and bright objects and their texture.
    pub pyramid: Pyramid,
    pub window: Window,
    pub typical: Typical,
}

fn pyramid(image: &Image<'_>, window: Window) -> Result<Pyramid> {
    let mut volume = Raster::of(image, window, FINEST_BLUR);
    volume.values.par_iter_mut().for_each(|v| *v = (*v + LIFT).clamp(0.0, f32::MAX).sqrt());
    Pyramid::on(volume)
}

impl ScaleSpace {
    /// For a part of an image whose typical object is known.
    pub fn known(image: &Image<'_>, window: Window, typical: Typical) -> Result<Self> {
        Ok(Self { pyramid: pyramid(image, window)?, window, typical })
    }

    /// Snaps a sample of the blobs of each size. `None` if none of them stands out from the noise.
    pub fn of(image: &Image<'_>, window: Window) -> Result<Option<Self>> {
        let pyramid = pyramid(image, window)?;
        let snapper = Snapper::new(&pyramid);
        let votes: Vec<_> = pyramid.levels.par_iter().flat_map(|l| votes(l, &snapper)).collect();
        let backers = |radius: f32| {
            votes.iter().map(move |(snapped, weight)| {
                let apart = (snapped.ellipsoid.radius / radius).ln() / SAME_SIZE;
                (snapped, weight * (1.0 - apart * apart).max(0.0))
            })
        };
        let radii = votes.iter().map(|(snapped, _)| snapped.ellipsoid.radius);
        let backed = radii.map(|radius| (radius, backers(radius).map(|(_, weight)| weight).sum()));
        let Some((radius, evidence)) = backed.max_by(|a, b| f32::total_cmp(&a.1, &b.1)) else {
            return Ok(None);
        };
        let median = |measure: fn(&Snapped) -> f32| {
            weighted_median(backers(radius).map(|(one, weight)| (measure(one), weight)).collect())
        };
        let radius = median(|snapped| snapped.ellipsoid.radius);
        let contrast = median(|snapped| snapped.contrast);
        let alignment = median(|snapped| snapped.alignment);
        let significance = median(|snapped| snapped.significance);
        let clear = significance > NOISE || is_crisp(radius, alignment);
        let typical = Typical { radius, contrast, alignment, significance, evidence };
        Ok(clear.then_some(Self { pyramid, window, typical }))
    }

    /// The better of the two polarities' censuses. `None` if both are faint and much alike, as
    /// the bright and the dark patches of blurred noise are.
    pub fn or_stronger(self, other: Self) -> Option<Self> {
        let faint = self.typical.significance.max(other.typical.significance) < BLURRED_NOISE;
        let [best, rest] = if other.typical.evidence > self.typical.evidence {
            [other, self]
        } else {
            [self, other]
        };
        (!faint || best.typical.evidence > 3.0 * rest.typical.evidence).then_some(best)
    }
}

/// A sample of a level's blobs, each weighted by how much clean edge it stands for.
fn votes(level: &PyramidLevel, snapper: &Snapper<'_>) -> Vec<(Snapped, f32)> {
    let dimensions = level.volume.layout.dimensions() as f32;
    let (mut balls, mut rank) = (level.balls(0.0), 0);
    let sample = std::iter::from_fn(|| {
        let count = 1 + rank / SAMPLE;
        rank += count;
        Some((balls.nth(count - 1)?, count))
    });
    let vote = |(ball, count)| {
        let snapped @ Snapped { ellipsoid, contrast, alignment, seen, .. } = snapper.snap(ball)?;
        // Contrast counts for little, so that bright debris cannot outvote many dim nuclei.
        let size = seen * ellipsoid.radius.powf(dimensions - 0.5);
        let weight = count as f32 * size * contrast.min(FULL_CONTRAST).sqrt() * alignment.powi(4);
        // An object votes at the levels near its size, not at each that leads to it.
        let at_home = (0.6..2.2).contains(&(ellipsoid.radius / level.blob_radius()));
        let faintest =
            if is_crisp(ellipsoid.radius, alignment) { 0.7 } else { 1.0 } * FAINTEST_VOTER;
        let stands_out = ellipsoid.radius > HOT_PIXEL && snapped.significance > faintest;
        (at_home && stands_out).then_some((snapped, weight))
    };
    sample.collect::<Vec<_>>().into_par_iter().filter_map(vote).collect()
}

/// Whether an edge is too regular for noise. Small, crowded objects need this test, since they
/// leave no quiet ground on which to measure the noise.
fn is_crisp(radius: f32, alignment: f32) -> bool {
    radius > 2.5 && alignment > 0.88
}

fn weighted_median(mut values: Vec<(f32, f32)>) -> f32 {
    values.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut left = values.iter().map(|(_, weight)| weight).sum::<f32>() / 2.0;
    let middle = values.iter().find(|(_, weight)| {
        left -= weight;
        left <= 0.0
    });
    middle.map_or(0.0, |&(value, _)| value)
}
