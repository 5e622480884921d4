//! A first look at the image around each start, to fill in what the start leaves open.

mod background;
mod cores;
mod radius;

use super::{Kind, PlacedStart};
use crate::Result;
use crate::geometry::{Ellipsoid, Index3};
use crate::kernel::constants::PRESENT;
use crate::kernel::{Backend, Lattice};
use rayon::prelude::*;

/// A lattice, and the field at its points.
type Probe = (Lattice, Vec<f32>);

/// Gives seeds their radius, boxes their cores, enclosing surfaces their background, and every
/// target the grain of the image around it.
pub async fn survey(backend: &mut impl Backend, targets: &mut [PlacedStart]) -> Result<()> {
    // Bounds the samples in memory at once.
    for targets in targets.chunks_mut(512) {
        let lattices: Vec<Vec<Lattice>> = targets.iter().map(lattices).collect();
        let paired = targets.iter().zip(&lattices);
        let requests: Vec<_> =
            paired.flat_map(|(t, all)| all.iter().map(|&one| (t.space, one))).collect();
        let mut answers = backend.probe(&requests).await?.into_iter();
        let probes: Vec<Vec<Probe>> =
            lattices.into_iter().map(|all| all.into_iter().zip(&mut answers).collect()).collect();
        targets.par_iter_mut().zip(probes).for_each(|(target, probes)| take_in(target, &probes));
    }
    Ok(())
}

/// The lattice that shows the grain, then those that the kind of start needs.
fn lattices(target: &PlacedStart) -> Vec<Lattice> {
    let flat = target.space.dimensions == 2;
    let filling = |ellipsoid: Ellipsoid, [most_flat, most_solid]: [f32; 2]| {
        let most = if flat { most_flat } else { most_solid };
        let side =
            |radius: f32| if radius > 0.0 { (2.0 * radius).clamp(9.0, most) as i32 } else { 1 };
        Lattice::filling(ellipsoid.bounds(1.0), ellipsoid.radii.map(side))
    };
    let ball = |radius| Ellipsoid::ball(target.ellipsoid.centre, radius, flat);
    let mut all = vec![filling(ball(if flat { 30.0 } else { 13.5 }), [20.0, 9.0])];
    match target.kind {
        Kind::Ball => {
            let diagonal = target.space.bounds().diagonal().norm();
            let radii = std::iter::successors(Some(2.0), |&radius| {
                (radius < diagonal).then_some(2.0 * radius)
            });
            all.extend(radii.map(|radius| filling(ball(radius), [19.0, 9.0])));
        }
        Kind::Box { .. } if !target.policy.start.finds_cores => {}
        Kind::Box { .. } => all.push(filling(target.ellipsoid.scaled(1.4), [56.0, 32.0])),
        Kind::Around(_) => all.push(filling(target.ellipsoid, [256.0, 64.0])),
        Kind::Mesh(_) => {}
    }
    all
}

fn take_in(target: &mut PlacedStart, probes: &[Probe]) {
    let [(near, values), probes @ ..] = probes else { return };
    let rows = values.chunks(near.size.x as usize).flat_map(<[f32]>::array_windows);
    let steps = rows.filter(|[a, b]| a.min(*b) > PRESENT).map(|[a, b]| (a - b).abs());
    target.grain = quantile(steps, 0.5);

    let (ellipsoid, dimensions) = (target.ellipsoid, target.space.dimensions);
    let policy = &target.policy.start;
    match (&mut target.kind, probes) {
        (Kind::Ball, _) => {
            let [likely, certain] =
                radius::even_radii(ellipsoid.centre, probes, target.grain, &policy.ball);
            let given = ellipsoid.radii.x;
            // A ball need only lie inside its object, so it may be far smaller than what shows.
            let radius = given.max(if given <= policy.click_radius {
                likely
            } else {
                policy.certain_share * certain
            });
            target.ellipsoid = Ellipsoid::ball(ellipsoid.centre, radius, dimensions == 2);
        }
        (Kind::Box { cores }, [(lattice, values)]) => {
            *cores = cores::likely_cores(&ellipsoid, dimensions, lattice, values)
        }
        (Kind::Around(found), [(lattice, values)]) => {
            *found = background::background(lattice, values, &policy.background)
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
