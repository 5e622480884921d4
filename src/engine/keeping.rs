//! Edits to objects that are kept, which leave the others every voxel.

use super::outcome::Outcome;
use super::stencil::Stencil;
use crate::geometry::{Bitmap, SpatialGrid};
use crate::image::Grid;
use crate::job::{Hint, Settings, Start};
use crate::masks::{split, trimmed};
use crate::start::mask_of;
use crate::{Error, Result};
use nalgebra::Vector3;
use rayon::prelude::*;
use std::borrow::Cow;

/// Whether a start stays as it is in a job that `keeps` masks.
pub fn is_kept(start: &Start, keeps: bool) -> bool {
    keeps && start.hint.is_shape() && start.corrections() == 0
}

/// The voxel of a start that is a seed.
pub fn seed_of(start: &Start, grid: &Grid) -> Option<[usize; 3]> {
    match start.hint {
        Hint::Seed { centre, .. } if grid.contains(centre.into()) => {
            Some(centre.map(|at| at.round() as usize))
        }
        _ => None,
    }
}

/// Turns the seeds in each kept mask into its parts. The first has the mask's label.
pub fn split_by_seeds<'a>(
    starts: &'a [Start],
    grid: &Grid,
    settings: &Settings,
) -> Result<Cow<'a, [Start]>> {
    let mut seeds = Vec::from_iter(
        starts.iter().enumerate().filter_map(|(at, start)| Some((at, seed_of(start, grid)?))),
    );
    if !settings.keep || seeds.is_empty() {
        return Ok(starts.into());
    }
    let mut edited = Vec::from_iter(starts.iter().cloned().map(Some));
    for (place, whole) in starts.iter().enumerate().filter(|(_, start)| start.hint.is_shape()) {
        let label = whole.label.unwrap_or(place as u32 + 1);
        let mask = mask_of(&whole.hint, label, grid)?;
        let (places, voxels): (Vec<_>, Vec<_>) =
            seeds.extract_if(.., |(_, seed)| mask.holds(*seed)).unzip();
        let bad = |reason| Err(Error::BadStart { label, reason });
        match voxels[..] {
            [] => continue,
            [_] => {
                return bad(
                    "it is kept, and one seed lies in it; give two to split it, or drop it to fit it anew",
                );
            }
            _ if (1..voxels.len()).any(|at| voxels[..at].contains(&voxels[at])) => {
                return bad(
                    "two of the seeds that split it lie in one voxel; put one in each part",
                );
            }
            _ => edited[place] = None,
        }
        let nearest = |point: &[f64; 3]| {
            let distance = |seed: &[usize; 3]| {
                (grid.voxel_to_world() * (Vector3::from(*seed).cast() - Vector3::from(*point)))
                    .norm()
            };
            (0..voxels.len()).min_by(|&a, &b| distance(&voxels[a]).total_cmp(&distance(&voxels[b])))
        };
        for (index, (at, part)) in places.into_iter().zip(split(&mask, &voxels, grid)).enumerate() {
            let seed = &starts[at];
            let with = |own: &[[f64; 3]], all: &[[f64; 3]]| {
                own.iter()
                    .chain(all.iter().filter(|point| nearest(point) == Some(index)))
                    .copied()
                    .collect()
            };
            edited[at] = Some(Start {
                is_guess: false,
                parent: None,
                hint: Hint::Mask(part),
                label: seed.label.or(whole.label.filter(|_| index == 0)),
                name: if seed.name.is_empty() { &whole.name } else { &seed.name }.clone(),
                colour: seed.colour.or(whole.colour.filter(|_| index == 0)),
                inside: with(&seed.inside, &whole.inside),
                outside: with(&seed.outside, &whole.outside),
                through: with(&seed.through, &whole.through),
            });
        }
    }
    Ok(edited.into_iter().flatten().collect())
}

/// Cuts each object back where it has run into one of a lower rank, with the slivers that this leaves.
pub fn yield_to_kept(outcomes: &mut [Outcome], grid: &Grid) {
    let stencils = || outcomes.iter().filter_map(|outcome| outcome.stencil.as_ref());
    if stencils().map(|stencil| stencil.rank).min() == stencils().map(|stencil| stencil.rank).max()
    {
        return;
    }
    let kept = Vec::from_iter(stencils().filter(|stencil| stencil.is_kept()).cloned());
    let bounds = |stencil: &Stencil| stencil.voxels.bounds().map(|corner| corner.cast::<f32>());
    let places = SpatialGrid::of(kept.iter().map(bounds));
    outcomes.par_iter_mut().for_each(|outcome| {
        let Some(own) = outcome.stencil.as_ref().filter(|own| own.rank > Stencil::GIVEN) else {
            return;
        };
        let near = places.meeting(bounds(own)).into_iter().map(|other| &kept[other]);
        let others: Vec<&Bitmap> = near
            .filter(|other| other.rank < own.rank && other.voxels.shared_with(&own.voxels) > 0)
            .map(|other| &*other.voxels)
            .collect();
        if !others.is_empty() {
            let voxels = trimmed(&own.voxels, &others, own.given.as_deref(), grid);
            outcome.replace_voxels(voxels, grid);
        }
    });
}
