//! A first look at the image around each start, to fill in what the start leaves open.

mod background;
mod radius;

use super::placed::LEAST_RADIUS;
use super::{Kind, PlacedStart};
use crate::Result;
use crate::geometry::{Ellipsoid, Index3};
use crate::kernel::constants::{MAX_SHELLS, PRESENT};
use crate::kernel::{Backend, CoreSearch, Lattice, Lookout, Surroundings};
use rayon::prelude::*;

/// Gives seeds their radius, boxes their cores, enclosing surfaces their background, and every
/// target the grain of the image around it.
pub async fn survey(backend: &mut impl Backend, targets: &mut [PlacedStart]) -> Result<()> {
    let lookouts: Vec<Lookout> = targets.iter().map(lookout).collect();
    let surveyed = backend.survey(&lookouts).await?;
    targets.iter_mut().zip(&surveyed).for_each(|(target, found)| take_in(target, found));

    let is_searched = |target: &&mut PlacedStart| {
        matches!(target.kind, Kind::Box { .. }) && target.policy.start.finds_cores
    };
    let boxes: Vec<_> = targets.iter_mut().filter(is_searched).collect();
    let searches: Vec<_> = boxes.iter().map(|target| core_search(target)).collect();
    let found = backend.find_cores(&searches).await?;
    for ((target, search), indices) in boxes.into_iter().zip(&searches).zip(found) {
        target.kind = Kind::Box {
            cores: indices.into_iter().map(|index| core_at(target, search, index)).collect(),
        };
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

/// A lattice over an ellipsoid's bounds, with up to so many points along a side in a picture, and in a volume.
fn lattice(ellipsoid: &Ellipsoid, [most_flat, most_solid]: [f32; 2]) -> Lattice {
    let most = if ellipsoid.is_flat() { most_flat } else { most_solid };
    let side = |radius: f32| if radius > 0.0 { (2.0 * radius).clamp(9.0, most) as i32 } else { 1 };
    Lattice::filling(ellipsoid.bounds(1.0), ellipsoid.radii.map(side))
}

fn core_radius(inscribed: &Ellipsoid) -> f32 {
    (0.16 * inscribed.shortest_radius()).max(LEAST_RADIUS)
}

fn core_search(PlacedStart { space, ellipsoid, .. }: &PlacedStart) -> CoreSearch {
    let (lattice, blur) =
        (lattice(&ellipsoid.scaled(1.4), [56.0, 32.0]), 0.7 * core_radius(ellipsoid));
    // Each pass adds half a cell squared of variance.
    let passes = lattice
        .step
        .map(|step| if step > 0.0 { (2.0 * (blur / step).powi(2)).ceil() as i32 } else { 0 });
    CoreSearch {
        space: *space,
        lattice,
        centre: ellipsoid.centre,
        inverse_radii: ellipsoid.inverse_radii(),
        passes,
        ..CoreSearch::ZERO
    }
}

fn core_at(target: &PlacedStart, search: &CoreSearch, index: u32) -> Ellipsoid {
    let (index, size) = (index as i32, search.lattice.size);
    let centre = search.lattice.point(Index3::new(
        index % size.x,
        index / size.x % size.y,
        index / (size.x * size.y),
    ));
    Ellipsoid::ball(centre, core_radius(&target.ellipsoid), target.space.is_flat())
}

/// A quantile of some samples; 0 if there are none.
fn quantile(values: impl Iterator<Item = f32>, share: f32) -> f32 {
    crate::geometry::quantile(values, share).unwrap_or(0.0)
}

fn known(lattice: &Lattice, values: &[f32]) -> impl Iterator<Item = (Index3, f32)> {
    lattice.indices().zip(values.iter().copied()).filter(|&(_, value)| value > PRESENT)
}
