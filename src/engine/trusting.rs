//! Lets each mask that the user has given stand against its fit.

use super::outcome::Outcome;
use crate::Result;
use crate::assess::status_of;
use crate::geometry::{Bitmap, Bounds};
use crate::image::Grid;
use crate::kernel::{Backend, Lattice, Purpose};
use crate::masks::{Choice, View, choose};
use crate::mesh::Backing;
use crate::start::{Given, PlacedStart};
use rayon::prelude::*;

/// Bounds the samples in memory at once, unless one object has more.
const MOST_VOXELS: usize = 1 << 24;
/// Its sample, its side in each shape, and the part that it lies in.
const BYTES_PER_VOXEL: usize = 12;

/// A mask and its fit, and the voxels around both.
struct Trial<'a> {
    place: usize,
    target: &'a PlacedStart,
    given: &'a Given,
    backing: Backing,
    outcome: &'a mut Outcome,
    bounds: Bounds<usize>,
}

/// Returns the places of the masks that their fits have overruled. The back end holds the field that
/// the targets were fitted to.
pub async fn weigh(
    backend: &mut impl Backend,
    targets: &[PlacedStart],
    backings: &[Backing],
    outcomes: &mut [Outcome],
    grid: &Grid,
) -> Result<Vec<usize>> {
    let mut trials = Vec::new();
    for (place, (target, outcome)) in targets.iter().zip(outcomes).enumerate() {
        let Some(given) = target.given.as_ref().filter(|_| target.policy.trust.masks) else {
            continue;
        };
        let fitted = outcome.stencil.as_ref().filter(|stencil| stencil.voxels.count() > 0);
        let both = fitted.map(|stencil| stencil.voxels.bounds().union(given.voxels.bounds()));
        if both.is_none() && target.policy.trust.without_edges {
            outcome.verdict.status = status_of(outcome.verdict.confidence, target);
            outcome.replace_voxels(Bitmap::clone(&given.voxels), grid);
        }
        outcome.stencil.iter_mut().for_each(|stencil| stencil.given = Some(given.voxels.clone()));
        if let Some(both) = both {
            let readable = target.space.readable().map(|corner| corner.map(|at| at as usize));
            let bounds = both.grown_within([View::MARGIN; 3], readable.union(both));
            trials.push(Trial { place, target, given, backing: backings[place], outcome, bounds });
        }
    }
    let (mut overruled, mut voxels) = (Vec::new(), 0);
    let chunks = trials.chunk_by_mut(move |last, next| {
        voxels += last.bounds.count();
        let fits = voxels + next.bounds.count() <= MOST_VOXELS;
        voxels *= usize::from(fits);
        fits
    });
    for some in chunks {
        let voxels: usize = some.iter().map(|trial| trial.bounds.count()).sum();
        backend.allowance().claim(Purpose::Fit, voxels * BYTES_PER_VOXEL)?;
        let requests =
            Vec::from_iter(some.iter().map(|trial| (trial.target.space, trial.lattice())));
        let probed = backend.probe(&requests).await?;
        overruled.par_extend(
            some.par_iter_mut()
                .zip(probed)
                .filter_map(|(trial, values)| trial.decide(values, grid)),
        );
    }
    Ok(overruled)
}

impl Trial<'_> {
    fn lattice(&self) -> Lattice {
        let space = &self.target.space;
        let (origin, step) =
            (space.to_object(self.bounds.low.cast().into()), space.voxels_per_unit.map(f32::recip));
        Lattice {
            origin,
            step,
            size: self.bounds.diagonal().map(|side| side as i32 + 1),
            ..Lattice::ZERO
        }
    }

    /// Returns its place if the fit overrules the mask.
    fn decide(&mut self, values: Vec<f32>, grid: &Grid) -> Option<usize> {
        let (view, outcome) = (View::new(self.bounds, values, grid), &mut *self.outcome);
        let Choice { is_overruled, voxels } =
            choose(self.given, &outcome.stencil.as_ref()?.voxels, self.backing, &view, self.target);
        voxels.into_iter().for_each(|voxels| outcome.replace_voxels(voxels, grid));
        if !is_overruled {
            // It does not matter whether a fit that is set aside had settled.
            outcome.verdict.status = status_of(outcome.verdict.confidence, self.target);
        }
        is_overruled.then_some(self.place)
    }
}
