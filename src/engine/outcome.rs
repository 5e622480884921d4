//! Runs the model that the settings name, and gives every model's results one form.

use super::footprint;
use super::paint::Stencil;
use crate::geometry::{Measures, Surface};
use crate::image::Grid;
use crate::job::{FourierFit, Model, Settings, Status};
use crate::kernel::{Backend, Field, Lattice, Purpose};
use crate::start::PlacedStart;
use crate::{Result, fourier, mesh};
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
    targets: &[PlacedStart],
    labels: &[u32],
    settings: &Settings,
    watch: impl FnMut(f32) -> ControlFlow<()>,
) -> Result<Vec<Outcome>> {
    let grid = field.grid;
    if settings.model == Model::Fourier {
        backend.allowance().claim(Purpose::Fit, footprint::of_series(targets.len(), grid))?;
        let fitted = fourier::fit(backend, field, targets, labels, settings, watch).await?;
        let outcome = |(fitted, target): (_, &PlacedStart)| {
            let finished = fourier::finish(&fitted, &target.space, grid, settings);
            let solid = finished.as_ref().and_then(|finished| finished.solid.as_ref());
            let stencil = solid.map(|solid| Stencil::of_surface(solid, target.space));
            let was_tangled = finished.as_ref().is_some_and(|finished| finished.was_tangled);
            let status = if was_tangled { Status::NotConverged } else { fitted.status };
            let (shape, fourier) = finished.map(|finished| (finished.shape, finished.fit)).unzip();
            let (support, iterations) = (fitted.support, fitted.evaluations);
            Outcome { status, shape, stencil, support, iterations, fourier }
        };
        return Ok(fitted.into_par_iter().zip(targets).map(outcome).collect());
    }
    let fitted = mesh::fit(backend, targets, labels, settings, watch).await?;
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
fn of_mesh(
    mesh::Fitted { slot, status }: &mesh::Fitted,
    target: &PlacedStart,
    grid: &Grid,
) -> Outcome {
    let space = target.space;
    let shape = || {
        let surface = slot
            .placed_surface(|position| space.to_voxel(position))
            .transformed(grid.voxel_to_world());
        let measures = surface.measures();
        (surface, measures)
    };
    let stencil = || Stencil::around(space, slot.bounds(), slot.report.ellipsoid());
    Outcome {
        status: *status,
        shape: status.is_fitted().then(shape),
        stencil: status.is_fitted().then(stencil),
        support: slot.report.support,
        iterations: slot.report.iteration,
        fourier: None,
    }
}
