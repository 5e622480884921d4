//! Learns the size and the contrast of an image's typical bright object.

use super::pyramid::{FINEST_BLUR, Pyramid, PyramidLevel};
use super::raster::Raster;
use super::snap::{Snapped, Snapper};
use crate::Result;
use crate::image::Image;
use crate::kernel::Window;
use crate::policy::{FindPolicy, Snapping, Voting};
use rayon::prelude::*;

/// The highest blobs of a level all vote. Of the next as many every second does, and so on.
const SAMPLE: usize = 6;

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
pub struct ScaleSpace<'a> {
    /// Of the image's square root, which evens out dim and bright objects and their texture.
    pub pyramid: Pyramid,
    pub window: Window,
    pub typical: Typical,
    pub policy: &'a FindPolicy,
}

fn pyramid(image: &Image<'_>, window: Window, policy: &Snapping) -> Result<Pyramid> {
    let mut volume = Raster::of(image, window, FINEST_BLUR);
    volume.values.par_iter_mut().for_each(|v| *v = (*v + policy.lift).clamp(0.0, f32::MAX).sqrt());
    Pyramid::on(volume, policy.least_height)
}

impl<'a> ScaleSpace<'a> {
    /// For a part of an image whose typical object is known.
    pub fn known(
        image: &Image<'_>,
        window: Window,
        typical: Typical,
        policy: &'a FindPolicy,
    ) -> Result<Self> {
        Ok(Self { pyramid: pyramid(image, window, &policy.snapping)?, window, typical, policy })
    }

    /// Snaps a sample of the blobs of each size. `None` if none of them stands out from the noise.
    pub fn of(image: &Image<'_>, window: Window, policy: &'a FindPolicy) -> Result<Option<Self>> {
        let pyramid = pyramid(image, window, &policy.snapping)?;
        let (snapper, voting) = (Snapper::new(&pyramid, &policy.snapping), &policy.typical);
        let votes: Vec<_> =
            pyramid.levels.par_iter().flat_map(|l| votes(l, &snapper, voting)).collect();
        let backers = |radius: f32| {
            votes.iter().map(move |(snapped, weight)| {
                let apart = (snapped.ellipsoid.radius / radius).ln() / voting.same_size;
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
        let clear = significance > voting.white_noise || is_crisp(radius, alignment, voting);
        let typical = Typical { radius, contrast, alignment, significance, evidence };
        Ok(clear.then_some(Self { pyramid, window, typical, policy }))
    }

    /// The better of the two polarities. `None` if both are faint and much alike, as
    /// the bright and the dark patches of blurred noise are.
    pub fn or_stronger(self, other: Self) -> Option<Self> {
        let Voting { blurred_noise, lead, .. } = self.policy.typical;
        let faint = self.typical.significance.max(other.typical.significance) < blurred_noise;
        let [best, rest] = if other.typical.evidence > self.typical.evidence {
            [other, self]
        } else {
            [self, other]
        };
        (!faint || best.typical.evidence > lead * rest.typical.evidence).then_some(best)
    }
}

/// A sample of a level's blobs, each weighted by how much clean edge it stands for.
fn votes(level: &PyramidLevel, snapper: &Snapper<'_>, policy: &Voting) -> Vec<(Snapped, f32)> {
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
        let weight =
            count as f32 * size * contrast.min(policy.full_contrast).sqrt() * alignment.powi(4);
        // An object votes at the levels near its size, not at each that leads to it.
        let [least, most] = policy.own_level;
        let is_own_level = (least..most).contains(&(ellipsoid.radius / level.blob_radius()));
        let faintest =
            if is_crisp(ellipsoid.radius, alignment, policy) { policy.crisp_share } else { 1.0 }
                * policy.faintest;
        let stands_out = ellipsoid.radius > policy.hot_pixel && snapped.significance > faintest;
        (is_own_level && stands_out).then_some((snapped, weight))
    };
    sample.collect::<Vec<_>>().into_par_iter().filter_map(vote).collect()
}

/// Whether an edge is too regular for noise. Small, crowded objects need this test, since they
/// leave no quiet ground on which to measure the noise.
fn is_crisp(radius: f32, alignment: f32, policy: &Voting) -> bool {
    radius > policy.crisp.radius && alignment > policy.crisp.alignment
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
