//! A first look at the image around each start, to fill in what the start leaves open.

mod background;
mod cores;
mod radius;

use super::{Kind, PlacedStart};
use crate::Result;
use crate::geometry::{Ellipsoid, Index3};
use crate::kernel::constants::{MAX_SHELLS, PRESENT};
use crate::kernel::{Backend, Lattice, Lookout, Surroundings};
use rayon::prelude::*;

/// Gives seeds their radius, boxes their cores, enclosing surfaces their background, and every
/// target the grain of the image around it.
pub async fn survey(backend: &mut impl Backend, targets: &mut [PlacedStart]) -> Result<()> {
    let lookouts: Vec<Lookout> = targets.iter().map(lookout).collect();
    let surveyed = backend.survey(&lookouts).await?;
    targets.iter_mut().zip(&surveyed).for_each(|(target, found)| take_in(target, found));

    let mut boxed: Vec<_> =
        targets.iter_mut().filter_map(|target| Some((lattice(target)?, target))).collect();
    // Bounds the samples in memory at once.
    for some in boxed.chunks_mut(512) {
        let requests: Vec<_> =
            some.iter().map(|(lattice, target)| (target.space, *lattice)).collect();
        let probed = backend.probe(&requests).await?;
        some.par_iter_mut()
            .zip(probed)
            .for_each(|((lattice, target), values)| look_into(target, lattice, &values));
    }
    Ok(())
}

/// A ball has views until one holds all that it may read.
fn lookout(target: &PlacedStart) -> Lookout {
    let diagonal = target.space.bounds().diagonal().norm();
    let smaller =
        (0..MAX_SHELLS / 2 - 1).take_while(|view| ((2 << view) as f32) < diagonal).count();
    let view_count = if matches!(target.kind, Kind::Ball) { smaller as u32 + 1 } else { 0 };
    Lookout { space: target.space, centre: target.ellipsoid.centre, view_count }
}

fn take_in(target: &mut PlacedStart, found: &Surroundings) {
    target.grain = found.grain;
    if matches!(target.kind, Kind::Ball) {
        let (policy, given) = (&target.policy.start, target.ellipsoid.radii.x);
        let [likely, certain] = radius::even_radii(found, &policy.ball);
        // A ball need only lie inside its object, so it may be far smaller than what shows.
        let radius =
            if given <= policy.click_radius { likely } else { policy.certain_share * certain };
        target.ellipsoid =
            Ellipsoid::ball(target.ellipsoid.centre, given.max(radius), target.space.is_flat());
    }
}

/// The lattice over a box, if its kind of start needs one.
fn lattice(target: &PlacedStart) -> Option<Lattice> {
    let (ellipsoid, [most_flat, most_solid]) = match target.kind {
        Kind::Box { .. } if target.policy.start.finds_cores => {
            (target.ellipsoid.scaled(1.4), [56.0, 32.0])
        }
        Kind::Around(_) => (target.ellipsoid, [256.0, 64.0]),
        _ => return None,
    };
    let most = if target.space.is_flat() { most_flat } else { most_solid };
    let side = |radius: f32| if radius > 0.0 { (2.0 * radius).clamp(9.0, most) as i32 } else { 1 };
    Some(Lattice::filling(ellipsoid.bounds(1.0), ellipsoid.radii.map(side)))
}

fn look_into(target: &mut PlacedStart, lattice: &Lattice, values: &[f32]) {
    match &mut target.kind {
        Kind::Box { cores } => {
            *cores =
                cores::likely_cores(&target.ellipsoid, target.space.dimensions, lattice, values)
        }
        Kind::Around(found) => {
            *found = background::background(lattice, values, &target.policy.start.background)
        }
        _ => {}
    }
}

/// A quantile of some samples; 0 if there are none.
fn quantile(values: impl Iterator<Item = f32>, share: f32) -> f32 {
    crate::geometry::quantile(values, share).unwrap_or(0.0)
}

fn known(lattice: &Lattice, values: &[f32]) -> impl Iterator<Item = (Index3, f32)> {
    lattice.indices().zip(values.iter().copied()).filter(|&(_, value)| value > PRESENT)
}
