//! A first look at the image around each start, to fill in what the start leaves open.

mod background;
mod radius;

use super::{Drawn, Kind, PlacedStart};
use crate::Result;
use crate::geometry::{Ellipsoid, Index3};
use crate::kernel::constants::{MAX_SHELLS, PRESENT};
use crate::kernel::{Backend, Lattice, Lookout, Surroundings};
use rayon::prelude::*;

/// Gives seeds their radius, enclosing surfaces their background, and every
/// target the grain of the image around it.
pub async fn survey(backend: &mut impl Backend, targets: &mut [PlacedStart]) -> Result<()> {
    let lookouts = Vec::from_iter(targets.iter().map(lookouts));
    let surveyed = backend.survey(&lookouts.concat()).await?;
    let mut rest = &surveyed[..];
    for (target, own) in targets.iter_mut().zip(&lookouts) {
        take_in(target, rest.split_off(..own.len()).unwrap_or_default());
    }

    let mut enclosing: Vec<_> =
        targets.iter_mut().filter(|target| matches!(target.kind, Kind::Around(_))).collect();
    // Bounds the samples in memory at once.
    for some in enclosing.chunks_mut(512) {
        let requests: Vec<_> = some
            .iter()
            .map(|target| (target.space, lattice(&target.ellipsoid, [256.0, 64.0])))
            .collect();
        let probed = backend.probe(&requests).await?;
        some.par_iter_mut().zip(&requests).zip(probed).for_each(
            |((target, (_, lattice)), values)| {
                target.kind = Kind::Around(background::background(
                    lattice,
                    &values,
                    &target.policy.start.background,
                ))
            },
        );
    }
    Ok(())
}

/// One at its middle, and more along a line. A ball has views until one holds all that it may read.
fn lookouts(target: &PlacedStart) -> Vec<Lookout> {
    let diagonal = target.space.bounds().diagonal().norm();
    let smaller =
        (0..MAX_SHELLS / 2 - 1).take_while(|view| ((2 << view) as f32) < diagonal).count();
    let view_count = if matches!(target.kind, Kind::Ball(_)) { smaller as u32 + 1 } else { 0 };
    let sides = target.line.array_windows().flat_map(|[from, to]| [*from, from.lerp(to, 0.5)]);
    let centres = [target.ellipsoid.centre]
        .into_iter()
        .chain(sides.skip(1).step_by(target.line.len() / 8 + 1));
    centres.map(|centre| Lookout { space: target.space, centre, view_count }).collect()
}

fn take_in(target: &mut PlacedStart, found: &[Surroundings]) {
    target.grain = quantile(found.iter().map(|one| one.grain), 0.5);
    if matches!(target.kind, Kind::Ball(_)) {
        let (policy, given) = (&target.policy.start, target.ellipsoid.radii.x);
        let [likely, certain] = [0, 1].map(|kind| {
            quantile(found.iter().map(|one| radius::even_radii(one, &policy.ball)[kind]), 0.5)
        });
        // A ball need only lie inside its object, so it may be far smaller than what shows.
        let radius =
            if given <= policy.click_radius { likely } else { policy.certain_share * certain };
        if let Kind::Ball(Drawn::Ball(drawn)) = &mut target.kind {
            *drawn = drawn.max(target.policy.proposal.certain_share * certain);
        }
        target.ellipsoid =
            Ellipsoid::ball(target.ellipsoid.centre, given.max(radius), target.space.is_flat());
    }
}

/// A lattice over an ellipsoid's bounds, with up to so many points along a side in a picture, and in a volume.
fn lattice(ellipsoid: &Ellipsoid, [most_flat, most_solid]: [f32; 2]) -> Lattice {
    let most = if ellipsoid.is_flat() { most_flat } else { most_solid };
    let side = |radius: f32| if radius > 0.0 { (2.0 * radius).clamp(9.0, most) as i32 } else { 1 };
    Lattice::filling(ellipsoid.bounds(1.0), ellipsoid.radii.map(side))
}

/// A quantile of some samples; 0 if there are none.
fn quantile(values: impl Iterator<Item = f32>, share: f32) -> f32 {
    crate::geometry::quantile(values, share).unwrap_or(0.0)
}

fn known(lattice: &Lattice, values: &[f32]) -> impl Iterator<Item = (Index3, f32)> {
    lattice.indices().zip(values.iter().copied()).filter(|&(_, value)| value > PRESENT)
}
