//! Many sights become one map. Their weights change smoothly, so a start that moves a little moves
//! the result a little.

use super::extent::misfit;
use super::finish::lattice_around;
use super::sight::Sight;
use crate::geometry::{Bounds, Vec3};
use crate::kernel::{Lattice, Map};
use crate::policy::Vote;
use crate::start::PlacedStart;

/// A sight with less than this share of the greatest weight is left out.
const NEGLIGIBLE: f32 = 0.02;
/// The map's bounds hold what sights with this share of the weight have seen.
const QUORUM: f32 = 0.4;

/// High for a sure object that does not leave its crop, is no speck in it, has the extent that was drawn, and is no larger than its
/// distance from the nearest other start within its bounds.
pub fn score(sight: &Sight, nearest: Option<f32>, target: &PlacedStart) -> f32 {
    let (policy, misfit) = (&target.policy.proposal.vote, misfit(&sight.map, 0.5, target));
    let doubt = (1.005 - sight.sureness).ln();
    let speck = (policy.speck / (sight.filling() + 0.01)).ln().max(0.0);
    let crowding = nearest.map_or(0.0, |nearest| ((sight.radius() + 1.0) / nearest).ln().max(0.0));
    -doubt
        - policy.overflow * sight.overflow()
        - speck
        - policy.crowding * crowding
        - policy.misfit * misfit
}

/// Sights with weights that add up to 1.
pub struct Ballot<'a> {
    weighted: Vec<(&'a Sight, f32)>,
    all_bounds: Vec<Bounds>,
}

impl<'a> Ballot<'a> {
    /// weight = w · (Σ Dice of bounds · w)², with w = exp(sharpness · score). `None` if none shows anything.
    pub fn of(sights: impl Iterator<Item = &'a (Sight, f32)>, policy: &Vote) -> Option<Self> {
        let sights: Vec<_> = sights.filter(|(sight, _)| !sight.bounds.is_empty()).collect();
        let best = sights.iter().map(|(_, score)| *score).reduce(f32::max)?;
        let own = |score: f32| (policy.sharpness * (score - best)).exp();
        let weigh = |(sight, score): &'a (Sight, f32)| {
            let backing =
                sights.iter().map(|(other, score)| sight.bounds.dice(other.bounds) * own(*score));
            (sight, own(*score) * backing.sum::<f32>().powi(2))
        };
        let mut weighted: Vec<_> = sights.iter().copied().map(weigh).collect();
        let most = weighted.iter().map(|&(_, weight)| weight).fold(0.0, f32::max);
        weighted.retain(|&(_, weight)| weight >= NEGLIGIBLE * most);
        let total: f32 = weighted.iter().map(|(_, weight)| weight).sum();
        weighted.iter_mut().for_each(|(_, weight)| *weight /= total);
        Some(Self { weighted, all_bounds: sights.iter().map(|(sight, _)| sight.bounds).collect() })
    }

    pub fn bounds(&self) -> Bounds {
        // The outermost place that a quorum reaches.
        let face = |place: &dyn Fn(&Sight) -> f32| {
            let mut places: Vec<_> =
                self.weighted.iter().map(|&(sight, weight)| (place(sight), weight)).collect();
            places.sort_by(|a, b| b.0.total_cmp(&a.0));
            let mut sum = 0.0;
            places
                .into_iter()
                .find(|(_, weight)| {
                    sum += weight;
                    sum >= QUORUM
                })
                .map_or(0.0, |(place, _)| place)
        };
        Bounds {
            low: Vec3::from_fn(|axis, _| -face(&|sight| -sight.bounds.low[axis])),
            high: Vec3::from_fn(|axis, _| face(&|sight| sight.bounds.high[axis])),
        }
    }

    pub fn consensus(&self) -> f32 {
        let bounds = self.bounds();
        self.all_bounds.iter().map(|&own| own.dice(bounds)).sum::<f32>()
            / self.all_bounds.len() as f32
    }

    pub fn map(&self, target: &PlacedStart) -> Map {
        let cell = self
            .weighted
            .iter()
            .map(|(sight, weight)| weight * sight.cell().ln())
            .sum::<f32>()
            .exp();
        self.on(lattice_around(self.bounds(), cell, target))
    }

    pub fn on(&self, lattice: Lattice) -> Map {
        let mut map = Map { lattice, values: vec![0.0; lattice.count()] };
        self.weighted.iter().for_each(|&(sight, weight)| sight.add_to(&mut map, weight));
        map
    }
}
