//! A faint ellipsoid among many blobs as high that come to nothing is just the luckiest clump of grain.

use super::odds::{Candidate, Peer};
use crate::geometry::Ellipsoid;
use crate::policy::Faint;

/// What faint candidates lose in log odds.
pub struct Doubts {
    /// The contrast below which one is faint.
    limit: f32,
    /// The contrast of each faint one, ascending, and its loss.
    losses: Vec<(f32, f32)>,
}

impl Doubts {
    /// From the heights of some blobs, the candidates that they have given by their places, and each one's gain.
    pub fn new(
        heights: &[f32],
        snapped: &[(usize, Candidate)],
        gains: &[(f32, Ellipsoid)],
        peer: &Peer,
        policy: &Faint,
    ) -> Self {
        let limit = policy.contrast * peer.contrast;
        let is_likely = |((_, one), (gain, _)): &(&(usize, Candidate), &(f32, Ellipsoid))| {
            *gain > 0.0 && one.contrast < limit
        };
        let likely = Vec::from_iter(
            snapped
                .iter()
                .zip(gains)
                .filter(is_likely)
                .map(|((place, one), _)| (one.contrast, heights[*place])),
        );
        let [all, lucky] = [heights.to_vec(), likely.iter().map(|&(_, height)| height).collect()]
            .map(|mut heights| {
                heights.sort_by(f32::total_cmp);
                heights
            });
        let loss = |&(contrast, height): &(f32, f32)| {
            let alike = |sorted: &[f32]| {
                let below = |limit: f32| sorted.partition_point(|&own| own < limit);
                below(height / policy.alike.powi(2)).saturating_sub(below(height * policy.alike))
                    as f32
            };
            (contrast, policy.weight * (alike(&all) / alike(&lucky) / policy.rivals).ln().max(0.0))
        };
        let mut losses = Vec::from_iter(likely.iter().map(loss));
        losses.sort_by(|a, b| a.0.total_cmp(&b.0));
        Self { limit, losses }
    }

    /// That of the likely one with its contrast, or the next above.
    pub fn of(&self, candidate: &Candidate) -> f32 {
        let place = self.losses.partition_point(|&(contrast, _)| contrast < candidate.contrast);
        let nearest = self.losses.get(place).or(self.losses.last());
        nearest.filter(|_| candidate.contrast < self.limit).map_or(0.0, |&(_, loss)| loss)
    }
}
