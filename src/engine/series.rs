//! From a fitted series to a mesh, measures and voxels.

use super::outcome::Outcome;
use super::paint::Stencil;
use crate::cpu::rasterise_cells;
use crate::fourier::Fitted;
use crate::image::Grid;
use crate::job::{FourierFit, Settings, Status};
use crate::kernel::{Claim, Frame, Vec3};
use crate::shape::series::{Series, Tessellation};
use crate::shape::{Measures, Surface};
use crate::start::{Target, bounds};
use nalgebra::{Affine3, Matrix4, Vector3};

/// A principal curvature counts as straight below this share of the inverse size.
const STRAIGHT: f64 = 0.15;
/// How often a shape that crosses itself is smoothed before it is left as it is.
const ATTEMPTS: i32 = 10;
/// This many leave over three quarters of the eighth harmonic.
const SLIGHT: i32 = 3;

pub fn of_series(fitted: Fitted, target: &Target, grid: &Grid, settings: &Settings) -> Outcome {
    let Fitted { series, status, support, evaluations: iterations, prior } = fitted;
    let mut outcome =
        Outcome { status, shape: None, stencil: None, support, iterations, fourier: None };
    let Some(series) = series.filter(|_| status.is_fitted()) else { return outcome };

    // A curve stays in its picture's plane, wherever that lies in the world.
    let is_curve = series.basis().family.is_curve();
    let to_space = if is_curve { scaling(grid.spacing().into()) } else { *grid.voxel_to_world() };
    let to_world = grid.voxel_to_world() * to_space.inverse();
    let from_object = to_space * target.frame.object_to_voxel();
    let resolution = resolution(&series, settings.detail);
    let (series, mesh, is_sound) = untangled(series.transformed(&from_object), resolution);
    if !is_sound {
        outcome.status = Status::NotConverged;
    }

    let (integrals, solid) = (series.integrals(), mesh.solid());
    let size = if is_curve { integrals.boundary / 6.0 } else { (integrals.boundary / 12.0).sqrt() };
    let sampled = solid
        .as_ref()
        .map_or(Measures { centroid: integrals.centre, ..Measures::default() }, Surface::measures);
    let measures = Measures {
        content: integrals.content,
        boundary: integrals.boundary,
        centroid: to_world * sampled.centroid,
        ..sampled
    };
    let prior = prior.map(|prior| settings.fourier.priors[prior].name.clone());
    outcome.stencil =
        solid.map(|solid| stencil(solid.transformed(&from_object.inverse()), target.frame));
    outcome.fourier =
        Some(FourierFit { curvatures: mesh.curvatures(STRAIGHT / size), series, prior });
    Outcome { shape: Some((mesh.surface.transformed(&to_world), measures)), ..outcome }
}

fn scaling(factors: Vector3<f64>) -> Affine3<f64> {
    Affine3::from_matrix_unchecked(Matrix4::new_nonuniform_scaling(&factors))
}

/// Points along each parameter: enough for the highest harmonic, and for a fraction of a voxel.
fn resolution(series: &Series, detail: f64) -> [usize; 2] {
    let (basis, spans) = (series.basis(), series.basis().family.spans());
    let (spacing, per_wave, most) =
        if basis.family.is_curve() { (1.0, 12.0, 4096.0) } else { (2.5, 5.0, 128.0) };
    let lengths = series.lengths();
    [0, 1].map(|axis| {
        let for_waves =
            per_wave * f64::from(basis.order.max(6)) * spans[axis].length() / std::f64::consts::TAU;
        ((lengths[axis] / spacing).clamp(for_waves, most) * detail).min(4.0 * most) as usize + 1
    })
}

/// Damps the higher harmonics until the shape no longer crosses itself, so that the series and its
/// mesh still agree. Also says whether a little was enough.
fn untangled(series: Series, resolution: [usize; 2]) -> (Series, Tessellation, bool) {
    let attempt = |attempt: i32| {
        let rate = (2.0_f64.powi(attempt) - 1.0) / 2000.0;
        let damped = series.map(|term, old| {
            old * (-rate
                * (f64::from(term.u.frequency().max(term.v.frequency())).powi(2) - 1.0).max(0.0))
            .exp()
        });
        let mesh = damped.tessellate(resolution);
        let is_simple = mesh.surface.self_intersections().is_empty();
        (damped, mesh, is_simple)
    };
    let simple = (0..ATTEMPTS)
        .map(|count| (count, attempt(count)))
        .find(|(_, (_, _, is_simple))| *is_simple);
    simple.map_or_else(|| attempt(0), |(count, (series, mesh, _))| (series, mesh, count <= SLIGHT))
}

/// The voxels inside a closed surface in object space.
fn stencil(solid: Surface, frame: Frame) -> Stencil {
    let (measures, mut covariance) = solid.measures_and_covariance();
    covariance.m33 += f64::from(frame.dimensions == 2);
    let form = (covariance * f64::from(frame.dimensions + 2))
        .try_inverse()
        .unwrap_or_default()
        .cast::<f32>();
    let claim = Claim {
        centre: measures.centroid.coords.cast(),
        squares: form.diagonal(),
        products: Vec3::new(form.m12, form.m23, form.m31),
        ..Claim::ZERO
    };
    let points: Vec<Vec3> = solid.points.iter().map(|point| point.coords.cast()).collect();
    let stencil = Stencil::around(frame, bounds(points.iter().copied()), claim);
    let bits = rasterise_cells(&points, &solid.cells, &stencil.lattice);
    stencil.filled(bits)
}
