//! Makes the surfaces agree with the labels, so that none overlap and those that touch leave no gap.
//!
//! A fitted surface stays as it is while it meets no other. The rest are traced around their voxels, together.

use super::outcome::Outcome;
use super::paint::Labelled;
use super::tally::Tally;
use crate::Result;
use crate::geometry::{Bitmap, SpatialGrid, Surface, net};
use crate::image::{Grid, Labels};
use rayon::prelude::*;
use std::borrow::Cow;

/// How two objects that are near each other lie.
#[derive(Clone, Copy, PartialEq)]
enum Relation {
    Apart,
    /// The second lies wholly inside the first's surface, and owns its voxels.
    Nested,
    Touching,
}

/// Gives each stencil's outcome its final surface. `claim` hears of the memory that this takes.
pub fn settle(
    stencils: &[Labelled],
    tallies: &[Tally],
    labels: &Labels,
    grid: &Grid,
    outcomes: &mut [&mut Outcome],
    mut claim: impl FnMut(usize) -> Result<()>,
) -> Result<()> {
    let is_present = |&object: &usize| tallies[object].voxels > 0;
    let mut is_traced = Vec::from_iter(outcomes.iter().map(|outcome| outcome.is_traced));
    let fitted = |object: usize| {
        outcomes[object]
            .shape
            .as_ref()
            .filter(|_| !outcomes[object].is_traced)
            .map(|(surface, _)| surface)
    };
    let relate = |&[a, b]: &[usize; 2]| {
        let ((_, outer), (_, inner)) = (&stencils[a], &stencils[b]);
        let crosses = || fitted(a).zip(fitted(b)).is_some_and(|(a, b)| a.crosses(b));
        let is_held = || {
            let count = inner.voxels.count();
            outer.voxels.shared_with(&inner.voxels) == count
                && inner.voxels.filtered(|voxel| labels.get(voxel) != stencils[a].0).count()
                    == count
        };
        match outer.voxels.touches(&inner.voxels) {
            true if is_held() && !crosses() => Relation::Nested,
            false if !crosses() => Relation::Apart,
            _ => Relation::Touching,
        }
    };
    let mut near = near_pairs(stencils, &is_traced);
    near.retain(|pair| pair.iter().all(is_present));
    let mut pairs: Vec<_> = near.par_iter().map(|pair| (*pair, relate(pair))).collect();

    let owned = |object: usize| match &stencils[object] {
        (_, stencil) if stencil.voxels.count() as u64 == tallies[object].voxels => {
            Cow::Borrowed(&*stencil.voxels)
        }
        (label, stencil) => {
            Cow::Owned(stencil.voxels.filtered(|voxel| labels.get(voxel) == *label))
        }
    };
    let (traced, surfaces) = loop {
        spread(&pairs, &mut is_traced);
        let traced = Vec::from_iter(
            (0..stencils.len()).filter(|&object| is_traced[object]).filter(is_present),
        );
        let voxels: Vec<Cow<Bitmap>> = traced.par_iter().map(|&object| owned(object)).collect();
        claim(voxels.par_iter().map(|voxels| net::bytes(voxels)).sum())?;
        let surfaces = net::boundaries(
            &Vec::from_iter(voxels.iter().map(AsRef::as_ref)),
            grid,
            grid.voxel_to_world(),
        );
        // A traced surface may cross a fitted one that the object's fitted surface did not.
        let surface = |object: usize| {
            traced.binary_search(&object).map_or_else(|_| fitted(object), |at| Some(&surfaces[at]))
        };
        let crosses = |[a, b]: [usize; 2]| {
            is_traced[a] != is_traced[b]
                && surface(a).zip(surface(b)).is_some_and(|(a, b)| a.crosses(b))
        };
        let news = pairs.par_iter_mut().filter(|(pair, _)| crosses(*pair));
        if news.map(|(_, relation)| *relation = Relation::Touching).count() == 0 {
            break (traced, surfaces);
        }
    };
    let mut chosen: Vec<_> = outcomes
        .iter_mut()
        .enumerate()
        .filter(|(object, _)| traced.binary_search(object).is_ok())
        .collect();
    chosen
        .par_iter_mut()
        .zip(surfaces)
        .for_each(|((_, outcome), surface)| replace_surface(outcome, surface));
    pairs.retain(|&([outer, _], relation)| relation == Relation::Nested && !is_traced[outer]);
    leave_out_nested(pairs.into_iter().map(|(pair, _)| pair).collect(), outcomes);
    Ok(())
}

/// The objects whose surfaces could meet, unless both are traced. The one with more voxels comes first.
fn near_pairs(stencils: &[Labelled], is_traced: &[bool]) -> Vec<[usize; 2]> {
    if stencils.len() < 2 || !is_traced.contains(&false) {
        return Vec::new();
    }
    // No surface reaches a whole voxel beyond those in its bounds.
    let reach = |(_, stencil): &Labelled| {
        stencil.voxels.bounds().map(|corner| corner.cast::<f32>()).grown(0.99)
    };
    let grid = SpatialGrid::of(stencils.iter().map(reach));
    let sizes = Vec::from_iter(
        stencils.iter().enumerate().map(|(object, (_, stencil))| (stencil.voxels.count(), object)),
    );
    let (sizes, pairs) = (&sizes, stencils.par_iter().enumerate());
    let pairs = pairs.flat_map_iter(|(a, own)| {
        let is_wanted = move |&b: &usize| sizes[a] > sizes[b] && !(is_traced[a] && is_traced[b]);
        grid.meeting(reach(own)).into_iter().filter(is_wanted).map(move |b| [a, b])
    });
    pairs.collect()
}

/// Objects that touch are traced, and of nested ones both or neither.
fn spread(pairs: &[([usize; 2], Relation)], is_traced: &mut [bool]) {
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for &([a, b], relation) in pairs {
            let is_due = relation == Relation::Touching
                || (relation == Relation::Nested && (is_traced[a] || is_traced[b]));
            if is_due && !(is_traced[a] && is_traced[b]) {
                (is_traced[a], is_traced[b], has_changed) = (true, true, true);
            }
        }
    }
}

/// A Fourier model keeps its series, and each point takes the curvature at the nearest of that one's.
fn replace_surface(outcome: &mut Outcome, surface: Surface) {
    if let (Some(fit), Some((series, _))) = (&mut outcome.fourier, &outcome.shape) {
        fit.curvatures = series
            .nearest_points(&surface.points)
            .into_iter()
            .map(|point| fit.curvatures[point])
            .collect();
    }
    let measures = surface.measures();
    outcome.shape = Some((surface, measures));
}

/// Takes the content of each inner object from that of each outer one.
fn leave_out_nested(mut pairs: Vec<[usize; 2]>, outcomes: &mut [&mut Outcome]) {
    let content =
        |outcome: &Outcome| outcome.shape.as_ref().map_or(0.0, |(_, measures)| measures.content);
    // From the inside out, so that what lies two deep is taken away once.
    pairs.sort_by(|a, b| content(outcomes[a[0]]).total_cmp(&content(outcomes[b[0]])));
    for [outer, inner] in pairs {
        let inner = content(outcomes[inner]);
        outcomes[outer].shape.iter_mut().for_each(|(_, measures)| measures.content -= inner);
    }
}
