//! One job, from starts to labels, on any back end.

use super::describe::describe;
use super::groups::{Group, confine, widen};
use super::missing::{LEAST_EXPOSED, leave_out_missing};
use super::outcome::{self, Outcome};
use super::paint::{Labelled, paint};
use super::starts::in_label_order;
use super::stopwatch::Stopwatch;
use super::tally::tallies;
use super::{Source, footprint};
use crate::find::completed;
use crate::fourier::WIDEST_BLUR;
use crate::geometry::{Bounds, SpatialGrid};
use crate::image::{Grid, Labels};
use crate::job::{Model, Object, Progress, Segmentation, Settings, Shape, Start};
use crate::kernel::{Backend, Field, Purpose};
use crate::policy::Policy;
use crate::start::{Kind, PlacedStart, Role, survey};
use crate::{Error, Result};
use rayon::prelude::*;
use std::ops::ControlFlow;

pub async fn segment(
    backend: &mut impl Backend,
    device: &str,
    source: &Source<'_>,
    starts: &[Start],
    settings: &Settings,
    watch: impl FnMut(Progress) -> ControlFlow<()>,
) -> Result<Segmentation> {
    let mut stopwatch = Stopwatch::start();
    Policy::of(settings, source.grid())?;
    let source = &source.view().unpadded()?;
    let whole = source.field(backend, settings.blur).await?;
    let keeps_masks = starts.iter().any(Start::is_edit);
    let starts = completed(source.image(), source.grid(), starts, settings, backend.allowance())?;
    let starts = in_label_order(&starts, |_| false)?;
    stopwatch.lap("find");
    backend.allowance().claim(Purpose::Voxels, 0)?;
    backend.allowance().claim(Purpose::Starts, footprint::of_starts(&starts, source.grid()))?;
    let placed = place(&starts, source.grid(), settings, keeps_masks)?;
    let outcomes = fit_in_groups(backend, &whole, placed, settings, &mut stopwatch, watch).await?;
    let (objects, labels) = conclude(backend, source, &starts, outcomes).await?;
    stopwatch.lap("label");
    Ok(Segmentation { objects, labels, device: device.into(), stages: stopwatch.stages() })
}

/// Checked starts, and the label of each.
pub struct Placements {
    pub targets: Vec<PlacedStart>,
    pub labels: Vec<u32>,
    /// The voxels that each object is likely to stay within.
    extents: Vec<Bounds>,
}

pub fn place(
    starts: &[(u32, &Start)],
    grid: &Grid,
    settings: &Settings,
    keeps_masks: bool,
) -> Result<Placements> {
    let policy = Policy::of(settings, grid)?;
    let is_closed = matches!(settings.fourier.shape, Shape::Closed | Shape::Axial);
    let role = Role { is_open: !is_closed || !settings.fourier.priors.is_empty(), keeps_masks };
    let place =
        |&(label, start): &(u32, &Start)| PlacedStart::new(start, label, grid, &policy, role);
    // Collected in two steps, so that the error is the first start's.
    let mut targets: Vec<PlacedStart> =
        starts.par_iter().map(place).collect::<Vec<_>>().into_iter().collect::<Result<_>>()?;
    fill_places_of_others(&mut targets);
    let (labels, extents) =
        starts.iter().map(|(label, start)| (label, start.hint.likely_extent(grid))).unzip();
    Ok(Placements { targets, labels, extents })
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
            mesh.hollow = None;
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
    let describe = |(&(label, start), outcome)| {
        let painted = stencils.binary_search_by_key(&label, |(label, _)| *label).ok();
        describe(label, start, outcome, painted.map(|index| tallies[index]), source, &labels)
    };
    Ok((starts.par_iter().zip(outcomes).map(describe).collect(), labels))
}

/// Fits the targets as one group, or in halves for as long as a group's crop is too much for the
/// memory or the device.
pub async fn fit_in_groups(
    backend: &mut impl Backend,
    whole: &Field<'_>,
    Placements { mut targets, labels, extents }: Placements,
    settings: &Settings,
    stopwatch: &mut Stopwatch,
    mut watch: impl FnMut(Progress) -> ControlFlow<()>,
) -> Result<Vec<Outcome>> {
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
        backend.allowance().claim(Purpose::Voxels, footprint::of_field(&field))?;
        match backend.load_field(&field).await {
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
        let outcomes = outcome::fit(backend, &field, &batch, &labels, settings, watch).await?;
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
    done.sort_by_key(|&(index, _)| index);
    Ok(done.into_iter().map(|(_, outcome)| outcome).collect())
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
