//! Runs the model that the settings name, and gives every model's results one form.

use super::footprint;
use super::paint::Stencil;
use crate::assess::Verdict;
use crate::geometry::{Bounds, Measures, Surface};
use crate::image::Grid;
use crate::job::{FourierFit, Model, Settings, Status};
use crate::kernel::{Backend, Field, Purpose};
use crate::start::{Kind, PlacedStart};
use crate::{Result, fourier, mesh};
use rayon::prelude::*;
use std::ops::ControlFlow;

/// What a fit has found of one object.
#[derive(Clone)]
pub struct Outcome {
    pub verdict: Verdict,
    /// The boundary in world coordinates, and its measures.
    pub shape: Option<(Surface, Measures)>,
    /// The voxels inside it; `None` for a shape that has no inside.
    pub stencil: Option<Stencil>,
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
            let status = if was_tangled { Status::NotConverged } else { fitted.verdict.status };
            let (shape, fourier) = finished.map(|finished| (finished.shape, finished.fit)).unzip();
            let (verdict, iterations) = (Verdict { status, ..fitted.verdict }, fitted.evaluations);
            keeping(Outcome { verdict, shape, stencil, iterations, fourier }, target, grid)
        };
        return Ok(fitted.into_par_iter().zip(targets).map(outcome).collect());
    }
    let fitted = mesh::fit(backend, targets, labels, settings, watch).await?;
    Ok(fitted
        .into_par_iter()
        .zip(targets)
        .map(|(fitted, target)| keeping(of_mesh(fitted, target, grid), target, grid))
        .collect())
}

/// A mask that is kept owns its own voxels, whatever lies inside its surface.
fn keeping(outcome: Outcome, target: &PlacedStart, grid: &Grid) -> Outcome {
    let Kind::Mesh(mesh) = &target.kind else { return outcome };
    let kept = mesh.mask.as_ref().filter(|_| target.is_kept);
    let stencil = kept.map(|mask| Stencil::of_mask(mask, grid, [0; 3]).kept()).or(outcome.stencil);
    Outcome { stencil, ..outcome }
}

fn of_mesh(
    mesh::Fitted { mesh, lattice, report, verdict, .. }: mesh::Fitted,
    target: &PlacedStart,
    grid: &Grid,
) -> Outcome {
    let (space, to_world) = (target.space, grid.voxel_to_world());
    let finished = mesh.map(|mut mesh| {
        let (bounds, bits) =
            (Bounds::around(mesh.points.iter().copied()), std::mem::take(&mut mesh.bits));
        let surface = mesh.into_surface(|position| space.to_voxel(position)).transformed(to_world);
        let measures = surface.measures();
        ((surface, measures), Stencil::new(space, bounds, report.ellipsoid(), lattice, bits))
    });
    let (shape, stencil) = finished.unzip();
    Outcome { verdict, shape, stencil, iterations: report.iteration, fourier: None }
}
