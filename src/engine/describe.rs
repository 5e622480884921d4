//! What the caller is told about one object.

use super::Source;
use super::outcome::Outcome;
use super::tally::Tally;
use crate::geometry::{Bounds, Measures, Surface};
use crate::image::{Grid, Labels};
use crate::job::{Object, Start, Status};
use nalgebra::Point3;

/// `painted` is its tally and the voxels within its surface's bounds, unless it has no inside.
pub fn describe(
    label: u32,
    start: &Start,
    outcome: Outcome,
    painted: Option<(Tally, Bounds<usize>)>,
    source: &Source<'_>,
    labels: &Labels,
) -> Object {
    let (grid, (tally, bounds)) = (source.grid(), painted.unzip());
    let status = match (outcome.verdict.status, &outcome.shape) {
        // Too small to hold a voxel, or another object took them all.
        _ if tally.is_some_and(|tally| tally.voxels == 0) => Status::Collapsed,
        (Status::Converged, Some(shape))
            if !obeys_corrections(label, start, shape, grid, labels) =>
        {
            Status::NotConverged
        }
        (status, _) => status,
    };
    let (surface, measures) = outcome.shape.filter(|_| status.is_fitted()).unzip();
    let fourier = outcome.fourier.filter(|_| status.is_fitted());
    let prior =
        fourier.as_ref().and_then(|fit| fit.prior.as_ref()).filter(|_| start.name.is_empty());
    let at_border = |point: &Point3<f64>| {
        let voxel = grid.world_to_voxel() * point;
        (0..grid.dimensions())
            .any(|axis| voxel[axis] <= 0.0 || voxel[axis] >= grid.size()[axis] as f64 - 1.0)
    };
    let is_inner = |Bounds { low, high }: Bounds<usize>| {
        (0..grid.dimensions()).all(|axis| low[axis] > 1 && high[axis] + 2 < grid.size()[axis])
    };
    let intensity = tally.and_then(|tally| tally.finite.intensity(source.rescale()));
    Object {
        label,
        name: prior.unwrap_or(&start.name).clone(),
        colour: start.colour,
        parent: start.parent,
        status,
        confidence: if status.is_fitted() { outcome.verdict.confidence.into() } else { 0.0 },
        measures: measures.unwrap_or_default(),
        touches_border: surface.as_ref().is_some_and(|surface| {
            tally.is_some_and(|tally| tally.is_cut)
                || (!bounds.is_some_and(is_inner) && surface.points.iter().any(at_border))
        }),
        surface,
        voxels: tally.map_or(0, |tally| tally.voxels),
        mean_intensity: intensity.map(|intensity| intensity.mean),
        intensity,
        channels: Vec::new(),
        is_clipped: status != Status::Kept && tally.is_some_and(|tally| tally.finite.is_clipped()),
        edge_support: outcome.verdict.support.into(),
        iterations: outcome.iterations,
        fourier,
    }
}

fn obeys_corrections(
    label: u32,
    start: &Start,
    (surface, measures): &(Surface, Measures),
    grid: &Grid,
    labels: &Labels,
) -> bool {
    let is_outside = |point: &[f64; 3]| labels.get(point.map(|at| at.round() as usize)) != label;
    // The points of a surface are this far apart, or a little more.
    let gap = (measures.boundary / surface.points.len() as f64)
        .powf(1.0 / (grid.dimensions() - 1) as f64);
    let near = (1.2 * gap).max(1.5 * grid.voxel_size());
    let is_on_boundary = |&point: &[f64; 3]| {
        let point = grid.voxel_to_world() * Point3::from(point);
        surface.points.iter().any(|vertex| (vertex - point).norm() <= near)
    };
    !start.inside.iter().any(is_outside)
        && start.outside.iter().all(is_outside)
        && start.through.iter().all(is_on_boundary)
}
