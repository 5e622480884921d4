//! Runs the model that the settings name, and gives every model's results one form.

use super::footprint;
use super::stencil::Stencil;
use super::trusting::weigh;
use crate::assess::Verdict;
use crate::geometry::{Bitmap, Bounds, Measures, Surface};
use crate::image::Grid;
use crate::job::{FourierFit, Model, Settings, Status};
use crate::kernel::{Backend, Field, Purpose};
use crate::start::PlacedStart;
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
    /// Whether its boundary is yet to be traced around its voxels.
    pub is_traced: bool,
    pub iterations: u32,
    pub fourier: Option<FourierFit>,
}

impl Outcome {
    /// Of a mask that stays as it is.
    pub fn kept(voxels: Bitmap, grid: &Grid) -> Self {
        let verdict = Verdict { confidence: 1.0, ..Verdict::nothing(Status::Kept) };
        let stencil = Stencil { rank: Stencil::GIVEN, ..Stencil::of_voxels(voxels, grid) };
        Self {
            verdict,
            shape: None,
            stencil: Some(stencil),
            is_traced: true,
            iterations: 0,
            fourier: None,
        }
    }

    /// Gives it other voxels than those inside its surface.
    pub fn replace_voxels(&mut self, voxels: Bitmap, grid: &Grid) {
        let (rank, given) =
            self.stencil.take().map_or((Stencil::UNRANKED, None), |old| (old.rank, old.given));
        self.stencil = Some(Stencil { rank, given, ..Stencil::of_voxels(voxels, grid) });
        self.is_traced = true;
    }
}

/// Fits every target to the field, which the back end holds.
pub async fn fit(
    backend: &mut impl Backend,
    field: &Field<'_>,
    targets: &[PlacedStart],
    labels: &[u32],
    settings: &Settings,
    mut watch: impl FnMut(f32) -> ControlFlow<()>,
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
            Outcome { verdict, shape, stencil, is_traced: false, iterations, fourier }
        };
        return Ok(fitted.into_par_iter().zip(targets).map(outcome).collect());
    }
    let (mut outcomes, contested) =
        fit_meshes(backend, grid, targets, labels, settings, &mut watch).await?;
    if !contested.is_empty() {
        let mut targets = Vec::from_iter(contested.iter().map(|&place| targets[place].clone()));
        targets
            .iter_mut()
            .flat_map(|target| &mut target.given)
            .for_each(|given| given.is_contested = true);
        let labels = Vec::from_iter(contested.iter().map(|&place| labels[place]));
        let (again, _) = fit_meshes(backend, grid, &targets, &labels, settings, &mut watch).await?;
        contested.into_iter().zip(again).for_each(|(place, outcome)| outcomes[place] = outcome);
    }
    Ok(outcomes)
}

/// Also returns the places of the masks that are overruled, but only by the image alone.
async fn fit_meshes(
    backend: &mut impl Backend,
    grid: &Grid,
    targets: &[PlacedStart],
    labels: &[u32],
    settings: &Settings,
    watch: impl FnMut(f32) -> ControlFlow<()>,
) -> Result<(Vec<Outcome>, Vec<usize>)> {
    let fitted = mesh::fit(backend, targets, labels, settings, watch).await?;
    let outcome =
        |(fitted, target)| (mesh::backing(target, &fitted), of_mesh(fitted, target, grid));
    let (backings, mut outcomes): (Vec<_>, Vec<_>) =
        fitted.into_par_iter().zip(targets).map(outcome).unzip();
    let mut overruled = weigh(backend, targets, &backings, &mut outcomes, grid).await?;
    overruled.retain(|&place| backings[place] == mesh::Backing::NetworkUnheard);
    Ok((outcomes, overruled))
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
    Outcome {
        verdict,
        shape,
        stencil,
        is_traced: false,
        iterations: report.iteration,
        fourier: None,
    }
}
