//! Runs the model that the settings name, and gives every model's results one form.

use super::footprint;
use super::paint::Stencil;
use super::series::of_series;
use crate::image::Grid;
use crate::job::{FourierFit, Model, Settings, Status};
use crate::kernel::{Backend, Claim, Field, Lattice, Purpose};
use crate::shape::{Measures, Surface};
use crate::start::{Target, bounds, surface_of};
use crate::{Result, das, fourier};
use rayon::prelude::*;
use std::ops::ControlFlow;

/// What a fit has found of one object.
#[derive(Clone)]
pub struct Outcome {
    pub status: Status,
    /// The boundary in world coordinates, and its measures.
    pub shape: Option<(Surface, Measures)>,
    /// The voxels inside it; `None` for a shape that has no inside.
    pub stencil: Option<Stencil>,
    pub support: f32,
    pub iterations: u32,
    pub fourier: Option<FourierFit>,
}

/// Fits every target to the field, which the back end holds.
pub async fn fit(
    backend: &mut impl Backend,
    field: &Field<'_>,
    targets: &[Target],
    labels: &[u32],
    settings: &Settings,
    watch: impl FnMut(f32) -> ControlFlow<()>,
) -> Result<Vec<Outcome>> {
    let grid = field.grid;
    if settings.model == Model::Fourier {
        backend.allowance().claim(Purpose::Fit, footprint::of_series(targets.len(), grid))?;
        let fitted = fourier::fit(backend, field, targets, labels, settings, watch).await?;
        return Ok(fitted
            .into_par_iter()
            .zip(targets)
            .map(|(fitted, target)| of_series(fitted, target, grid, settings))
            .collect());
    }
    let fitted = das::fit(backend, targets, labels, settings, watch).await?;
    let mut outcomes: Vec<Outcome> = fitted
        .par_iter()
        .zip(targets)
        .map(|(fitted, target)| of_mesh(fitted, target, grid))
        .collect();
    let lattice = |outcome: &Outcome| {
        outcome.stencil.as_ref().map_or(Lattice::ZERO, |stencil| stencil.lattice)
    };
    let bits = backend.rasterise(&outcomes.iter().map(lattice).collect::<Vec<_>>()).await?;
    for (outcome, bits) in outcomes.iter_mut().zip(bits) {
        outcome.stencil = outcome.stencil.take().map(|stencil| stencil.filled(bits));
    }
    Ok(outcomes)
}

/// The stencil has no bits yet.
fn of_mesh(das::Fitted { slot, status }: &das::Fitted, target: &Target, grid: &Grid) -> Outcome {
    let frame = target.frame;
    let shape = || {
        let surface = surface_of(slot, |position| frame.to_voxel(position))
            .transformed(grid.voxel_to_world());
        let measures = surface.measures();
        (surface, measures)
    };
    let stencil = || {
        Stencil::around(
            frame,
            bounds(slot.vertices.iter().map(|vertex| vertex.position)),
            Claim::of(&slot.report),
        )
    };
    Outcome {
        status: *status,
        shape: status.is_fitted().then(shape),
        stencil: status.is_fitted().then(stencil),
        support: slot.report.support,
        iterations: slot.report.iteration,
        fourier: None,
    }
}
