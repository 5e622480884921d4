//! One job, from starts to labels, on any back end.

use super::contact::settle;
use super::describe::describe;
use super::groups::{Group, confine, widen};
use super::keeping::{is_kept, split_by_seeds, yield_to_kept};
use super::missing::{LEAST_EXPOSED, leave_out_missing};
use super::outcome::{self, Outcome};
use super::paint::{Labelled, paint};
use super::starts::in_label_order;
use super::stopwatch::Stopwatch;
use super::tally::tallies;
use super::{Relabel, Source, footprint};
use crate::assess::Verdict;
use crate::find::{self, Loader};
use crate::fourier::WIDEST_BLUR;
use crate::geometry::{Bitmap, Bounds, SpatialGrid};
use crate::image::{Grid, Labels};
use crate::job::{Model, Object, Progress, Segmentation, Settings, Shape, Start};
use crate::kernel::{Backend, Field, Purpose};
use crate::policy::{FindMethod, Policy};
use crate::start::{Given, Kind, PlacedStart, mask_of, survey};
use crate::{Error, Result};
use rayon::prelude::*;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::ControlFlow;

/// A boundary with less support lacks an edge on one side.
const ONE_SIDED: f32 = 0.65;

pub async fn segment(
    backend: &mut impl Backend,
    device: &str,
    source: &Source<'_>,
    starts: &[Start],
    relabel: Option<Relabel<'_>>,
    settings: &Settings,
    watch: impl FnMut(Progress) -> ControlFlow<()>,
) -> Result<Segmentation> {
    let mut stopwatch = Stopwatch::start();
    let finds_many = Policy::of(settings, source.grid())?.finds_many(settings);
    let source = &source.view().unpadded()?;
    if settings.keep && !starts.iter().any(|start| start.hint.is_shape()) {
        return Err(Error::Conflict(
            "there is nothing to keep; give a label image or a mask as a start",
        ));
    }
    let given = &*split_by_seeds(starts, source.grid(), settings)?;
    let unsearched = find::unsearched(given, settings, source.grid())?;
    let is_all_kept =
        !starts.is_empty() && starts.iter().all(|start| is_kept(start, settings.keep));
    let whole = match is_all_kept {
        true => None,
        false => match source.field(backend, settings.blur).await {
            // An empty well is a count of zero.
            Err(Error::BlankImage) if finds_many && find::is_search(given) => None,
            whole => Some(whole?),
        },
    };
    let (found, is_loaded): (Cow<'_, [Start]>, _) = match (unsearched, &whole) {
        (None, Some(whole)) => {
            whole.check_known()?;
            let mut image = Loader::new(backend, whole);
            (find::search(&mut image, given, settings).await?.into(), image.holds_all())
        }
        (unsearched, _) => (unsearched.unwrap_or_default(), false),
    };
    let found: Cow<'_, [Start]> = match relabel {
        Some(relabel) => relabel(found.into()).into(),
        None => found,
    };
    let starts = in_label_order(&found, |_| false)?;
    stopwatch.lap("find");
    let held = whole.iter().filter(|_| is_loaded).map(footprint::of_field).sum();
    backend.allowance().claim(Purpose::Voxels, held)?;
    backend.allowance().claim(Purpose::Starts, footprint::of_starts(&starts, source.grid()))?;
    let (mut outcomes, placed) =
        place(&starts, &in_label_order(given, |_| false)?, source.grid(), settings)?;
    if let Some(whole) = whole {
        outcomes.extend(
            fit_in_groups(backend, &whole, is_loaded, placed, settings, &mut stopwatch, watch)
                .await?,
        );
    }
    let (starts, outcomes) = without_wrong_guesses(starts, outcomes.into_values());
    let (objects, labels) = conclude(backend, source, &starts, outcomes).await?;
    stopwatch.lap("label");
    warn_of_clipping(&objects);
    Ok(Segmentation { objects, labels, device: device.into(), stages: stopwatch.stages() })
}

/// What a search has guessed, and the fit has not borne out, is no object. If all are guesses with no label of
/// their own, the others close ranks.
fn without_wrong_guesses(
    starts: Vec<(u32, &Start)>,
    outcomes: impl Iterator<Item = Outcome>,
) -> (Vec<(u32, &Start)>, Vec<Outcome>) {
    let is_renumbered = starts.iter().all(|(_, start)| start.is_guess && start.label.is_none());
    let kept = starts
        .into_iter()
        .zip(outcomes)
        .filter(|((_, start), outcome)| !start.is_guess || is_borne_out(&outcome.verdict));
    kept.zip(1..)
        .map(|(((label, start), outcome), next)| {
            ((if is_renumbered { next } else { label }, start), outcome)
        })
        .unzip()
}

/// The corner between the border and a stitched margin looks like a part of an object, but its fit is in doubt.
pub fn is_borne_out(&Verdict { status, exposed, support, .. }: &Verdict) -> bool {
    status.is_fitted() && !(status.is_doubtful() && exposed > LEAST_EXPOSED && support < ONE_SIDED)
}

fn warn_of_clipping(objects: &[Object]) {
    let clipped = Vec::from_iter(objects.iter().filter(|object| object.is_clipped));
    if let Some(first) = clipped.first() {
        log::warn!(
            "intensities are clipped in {} of {} objects, such as object {}, so these come out too large; image them with less light or gain",
            clipped.len(),
            objects.len(),
            first.label
        );
    }
}

/// Checked starts, and the label of each.
pub struct Placements {
    pub targets: Vec<PlacedStart>,
    pub labels: Vec<u32>,
    /// The voxels that each object is likely to stay within.
    extents: Vec<Bounds>,
}

/// The outcomes of the starts that are kept, and the places of the others. `given` are the starts
/// before any search had improved them.
pub fn place(
    starts: &[(u32, &Start)],
    given: &[(u32, &Start)],
    grid: &Grid,
    settings: &Settings,
) -> Result<(BTreeMap<u32, Outcome>, Placements)> {
    let policy = Policy::of(settings, grid)?;
    let is_closed = matches!(settings.fourier.shape, Shape::Closed | Shape::Axial);
    let is_open =
        !is_closed || settings.fourier.priors.iter().any(|prior| prior.basis.family.is_curve());
    let keeps = settings.keep || given.iter().any(|(_, start)| start.is_edit());
    // The growth of cells has the last word, so its masks are weighed as the user's are.
    let given = if policy.find.method == FindMethod::Cells { starts } else { given };
    let (kept, starts): (Vec<_>, Vec<_>) =
        starts.iter().partition(|(_, start)| is_kept(start, keeps));
    let voxels =
        |label, start: &Start| mask_of(&start.hint, label, grid).map(|mask| Bitmap::of_mask(&mask));
    let kept =
        in_order(&kept, |label, start| Ok((label, Outcome::kept(voxels(label, start)?, grid))))?;
    let mut targets = in_order(&starts, |label, start| {
        let target = PlacedStart::new(start, label, grid, &policy, is_open)?;
        let own = given.binary_search_by_key(&label, |&(label, _)| label).map(|at| given[at].1);
        let given = own
            .ok()
            .filter(|own| own.hint.is_shape() && !own.is_guess)
            .map(|own| voxels(label, own).map(|voxels| Given::new(voxels, grid)));
        Ok(PlacedStart { given: given.transpose()?, ..target })
    })?;
    fill_places_of_others(&mut targets);
    let (labels, extents) =
        starts.iter().map(|(label, start)| (label, start.hint.likely_extent(grid))).unzip();
    Ok((kept.into_iter().collect(), Placements { targets, labels, extents }))
}

/// Does something with each start in parallel. An error is the first start's.
fn in_order<T: Send>(
    starts: &[(u32, &Start)],
    each: impl Fn(u32, &Start) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    starts
        .par_iter()
        .map(|&(label, start)| each(label, start))
        .collect::<Vec<_>>()
        .into_iter()
        .collect()
}

/// A mask around another start is fitted as a solid, so that no gap opens between the two.
fn fill_places_of_others(targets: &mut [PlacedStart]) {
    let is_hollow =
        |target: &PlacedStart| matches!(&target.kind, Kind::Mesh(mesh) if mesh.hollow.is_some());
    if !targets.iter().any(is_hollow) {
        return;
    }
    let place = |target: &PlacedStart| target.space.in_image(target.ellipsoid.bounds(1.0));
    let grid = SpatialGrid::of(targets.iter().map(place));
    let surrounds = |(index, target): (usize, &PlacedStart)| {
        let is_nested = |other: usize| other != index && target.encloses(&targets[other]);
        is_hollow(target) && grid.meeting(place(target)).into_iter().any(is_nested)
    };
    let surrounding: Vec<bool> = targets.par_iter().enumerate().map(surrounds).collect();
    for (target, surrounds) in targets.iter_mut().zip(surrounding) {
        if let (Kind::Mesh(mesh), true) = (&mut target.kind, surrounds) {
            (mesh.hollow, mesh.surrounds) = (None, true);
        }
    }
}

/// Shares the voxels out among the outcomes of starts in label order, and describes each object.
pub async fn conclude(
    backend: &mut impl Backend,
    source: &Source<'_>,
    starts: &[(u32, &Start)],
    mut outcomes: Vec<Outcome>,
) -> Result<(Vec<Object>, Labels)> {
    let largest = starts.last().map_or(0, |&(label, _)| label);
    let bytes = footprint::of_results(outcomes.iter(), source.grid(), largest);
    backend.allowance().claim(Purpose::Results, bytes)?;
    yield_to_kept(&mut outcomes, source.grid());
    let stencils: Vec<_> = starts
        .iter()
        .zip(&mut outcomes)
        .filter_map(|(&(label, _), outcome)| Some((label, outcome.stencil.take()?)))
        .collect();
    let (mut labels, has_lost) = paint(source.grid(), &stencils, largest)?;
    let mut tallies = tallies(backend, source, &stencils, &labels, &has_lost).await?;
    let outcome = |label| {
        starts.binary_search_by_key(&label, |&(label, _)| label).ok().map(|at| &outcomes[at])
    };
    let is_exposed = |(label, _): &Labelled| {
        outcome(*label).is_some_and(|own| own.verdict.exposed > LEAST_EXPOSED)
    };
    let are_exposed: Vec<bool> = stencils.iter().map(is_exposed).collect();
    leave_out_missing(backend, source, &stencils, &are_exposed, &mut labels, &mut tallies).await?;
    let mut shapes: Vec<_> = starts
        .iter()
        .zip(&mut outcomes)
        .filter(|((label, _), _)| stencils.binary_search_by_key(label, |(label, _)| *label).is_ok())
        .map(|(_, outcome)| outcome)
        .collect();
    settle(&stencils, &tallies, &labels, source.grid(), &mut shapes, |bytes| {
        backend.allowance().claim(Purpose::Fit, bytes)
    })?;
    let describe = |(&(label, start), outcome)| {
        let painted = stencils.binary_search_by_key(&label, |(label, _)| *label).ok();
        describe(
            label,
            start,
            outcome,
            painted.map(|index| (tallies[index], stencils[index].1.voxels.bounds())),
            source,
            &labels,
        )
    };
    Ok((starts.par_iter().zip(outcomes).map(describe).collect(), labels))
}

/// Fits the targets as one group, or in halves for as long as a group's crop is too much for the
/// memory or the device. The back end may hold the whole field already.
pub async fn fit_in_groups(
    backend: &mut impl Backend,
    whole: &Field<'_>,
    mut is_loaded: bool,
    Placements { mut targets, labels, extents }: Placements,
    settings: &Settings,
    stopwatch: &mut Stopwatch,
    mut watch: impl FnMut(Progress) -> ControlFlow<()>,
) -> Result<Vec<(u32, Outcome)>> {
    let (grid, count) = (whole.grid, targets.len());
    if count == 0 {
        return Ok(Vec::new());
    }
    targets.iter_mut().for_each(|target| confine(target, grid));
    let (mut waiting, mut done, mut fraction) =
        (vec![Group::of_all(count)], Vec::with_capacity(count), 0.05_f32);
    while let Some(group) = waiting.pop() {
        if let Some(halves) =
            group.is_too_wide(&targets).then(|| group.halves(&targets, &extents)).flatten()
        {
            waiting.extend(halves);
            continue;
        }
        let mut batch: Vec<PlacedStart> =
            group.everyone().map(|index| targets[index].clone()).collect();
        let field = field_for(&batch, whole, settings);
        // Fourier models smooth their crop again and again, so theirs is worth loading anew.
        is_loaded &= !field.gradient && settings.model == Model::Mesh;
        let field = if is_loaded { whole.clone() } else { field };
        field.check_known()?;
        backend.allowance().claim(Purpose::Voxels, footprint::of_field(&field))?;
        match if is_loaded { Ok(()) } else { backend.load_field(&field).await } {
            Err(error @ (Error::GpuLimit { .. } | Error::OutOfMemory)) => {
                waiting.extend(group.halves(&targets, &extents).ok_or(error)?);
                continue;
            }
            loaded => loaded?,
        }
        survey(backend, &mut batch).await?;
        stopwatch.lap("prepare");

        let watch = |share: f32| {
            fraction = fraction.max(
                0.05 + 0.9 * (done.len() as f32 + share * group.members.len() as f32)
                    / count as f32,
            );
            watch(Progress { stage: "fitting", fraction })
        };
        let labels: Vec<u32> = group.everyone().map(|index| labels[index]).collect();
        let mut outcomes = outcome::fit(backend, &field, &batch, &labels, settings, watch).await?;
        for (Outcome { verdict, shape, .. }, target) in outcomes.iter_mut().zip(&batch) {
            shape
                .iter()
                .for_each(|(_, measures)| *verdict = verdict.if_plausible(measures, target, grid));
        }
        let (cramped, finished): (Vec<_>, Vec<_>) = group
            .members
            .iter()
            .copied()
            .zip(outcomes)
            .partition(|(index, outcome)| widen(&mut targets[*index], outcome, grid));
        done.extend(finished);
        if !cramped.is_empty() {
            waiting
                .push(group.part(cramped.into_iter().map(|(index, _)| index).collect(), &extents));
        }
        stopwatch.lap("fit");
    }
    Ok(done.into_iter().map(|(index, outcome)| (labels[index], outcome)).collect())
}

/// The part of the image that the targets can read, with enough around it to smooth that exactly.
fn field_for<'a>(targets: &[PlacedStart], whole: &Field<'a>, settings: &Settings) -> Field<'a> {
    let is_mesh = settings.model == Model::Mesh;
    let mut field = Field { gradient: targets[0].policy.mesh.needs_gradient(), ..whole.clone() };
    let widest = Field {
        sigma: settings.blur.max(if is_mesh { 0.0 } else { WIDEST_BLUR }),
        ..whole.clone()
    };
    let Bounds { low: first, high: last } =
        Bounds::around(targets.iter().flat_map(|target| target.space.readable().corners()));
    for axis in 0..3 {
        let margin = widest.taps(axis).len() / 2 + 1;
        field.corner[axis] = (first[axis] as usize).saturating_sub(margin);
        field.size[axis] =
            (last[axis] as usize + margin + 1).min(whole.size[axis]) - field.corner[axis];
    }
    field
}
