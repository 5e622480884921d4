//! A first look at the image around each start, to fill in what the start leaves open.

mod background;
mod cores;
mod radius;

pub use background::Background;

use super::target::LEAST_RADIUS;
use super::{Ellipsoid, Guess, Target};
use crate::Result;
use crate::job::Preset;
use crate::kernel::constants::{EPSILON, PRESENT};
use crate::kernel::{Backend, Index3, Lattice};
use rayon::prelude::*;

/// Smaller differences of intensity are rounding.
const FAINTEST: f32 = 10.0 * EPSILON;

/// A radius of up to this many voxels marks a place, and says nothing of the object's size.
const TOKEN: f32 = 2.5;

/// A lattice, and the field at its points.
type View = (Lattice, Vec<f32>);

/// Gives seeds their radius, boxes their cores, enclosing surfaces their background, and every
/// target the grain of the image around it.
pub async fn survey(backend: &mut impl Backend, targets: &mut [Target]) -> Result<()> {
    // Bounds the samples in memory at once.
    for targets in targets.chunks_mut(512) {
        let lattices: Vec<Vec<Lattice>> = targets.iter().map(lattices).collect();
        let framed = targets.iter().zip(&lattices);
        let requests: Vec<_> =
            framed.flat_map(|(t, all)| all.iter().map(|&one| (t.frame, one))).collect();
        let mut answers = backend.probe(&requests).await?.into_iter();
        let views: Vec<Vec<View>> =
            lattices.into_iter().map(|all| all.into_iter().zip(&mut answers).collect()).collect();
        targets.par_iter_mut().zip(views).for_each(|(target, views)| take_in(target, &views));
    }
    Ok(())
}

/// The lattice that shows the grain, then those that the kind of start needs.
fn lattices(target: &Target) -> Vec<Lattice> {
    let flat = target.frame.dimensions == 2;
    let filling = |ellipsoid: Ellipsoid, [most_flat, most_solid]: [f32; 2]| {
        let ([low, high], most) = (ellipsoid.corners(), if flat { most_flat } else { most_solid });
        let side =
            |radius: f32| if radius > 0.0 { (2.0 * radius).clamp(9.0, most) as i32 } else { 1 };
        Lattice::filling(low, high, ellipsoid.radii.map(side))
    };
    let ball = |radius| Ellipsoid::ball(target.ellipsoid.centre, radius, target.frame.dimensions);
    let mut all = vec![filling(ball(if flat { 30.0 } else { 13.5 }), [20.0, 9.0])];
    match target.guess {
        Guess::Ball => {
            let [low, high] = target.frame.bounds();
            let radii = std::iter::successors(Some(2.0), |&radius| {
                (radius < (high - low).norm()).then_some(2.0 * radius)
            });
            all.extend(radii.map(|radius| filling(ball(radius), [19.0, 9.0])));
        }
        // These know where in a box their objects are.
        Guess::Box { .. }
            if matches!(
                target.preset,
                Some(Preset::Nuclei | Preset::Brain | Preset::Published)
            ) => {}
        Guess::Box { .. } => all.push(filling(target.ellipsoid.scaled(1.4), [56.0, 32.0])),
        Guess::Around(_) => all.push(filling(target.ellipsoid, [256.0, 64.0])),
        Guess::Mesh(_) => {}
    }
    all
}

fn take_in(target: &mut Target, views: &[View]) {
    let [(near, values), views @ ..] = views else { return };
    let rows = values.chunks(near.size.x as usize).flat_map(<[f32]>::array_windows);
    let steps = rows.filter(|[a, b]| a.min(*b) > PRESENT).map(|[a, b]| (a - b).abs());
    target.grain = quantile(steps, 0.5);

    let (ellipsoid, dimensions) = (target.ellipsoid, target.frame.dimensions);
    match (&mut target.guess, views) {
        (Guess::Ball, _) => {
            let [likely, certain] = radius::even_radii(ellipsoid.centre, views, target.grain);
            let given = ellipsoid.radii.x;
            // A sliver of a nucleus may really be that small.
            let token = if target.preset == Some(Preset::Nuclei) { LEAST_RADIUS } else { TOKEN };
            // A ball need only lie inside its object, so it may be far smaller than what shows.
            let radius = given.max(if given <= token { likely } else { 0.7 * certain });
            target.ellipsoid = Ellipsoid::ball(ellipsoid.centre, radius, dimensions);
        }
        (Guess::Box { cores }, [(lattice, values)]) => {
            *cores = cores::likely_cores(&ellipsoid, dimensions, lattice, values)
        }
        (Guess::Around(found), [(lattice, values)]) => {
            *found = background::background(lattice, values)
        }
        _ => {}
    }
}

/// A quantile of some samples; 0 if there are none.
fn quantile(values: impl Iterator<Item = f32>, share: f32) -> f32 {
    super::quantile(values, share).unwrap_or(0.0)
}

fn known(lattice: &Lattice, values: &[f32]) -> impl Iterator<Item = (Index3, f32)> {
    lattice.indices().zip(values.iter().copied()).filter(|&(_, value)| value > PRESENT)
}
