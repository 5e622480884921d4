//! From a fitted series to a mesh and its measures.

use super::FittedSeries;
use crate::geometry::series::{Series, Tessellation};
use crate::geometry::{Measures, Surface};
use crate::image::Grid;
use crate::job::{FourierFit, Settings};
use crate::kernel::ObjectSpace;
use nalgebra::{Affine3, Matrix4, Vector3};

/// A principal curvature counts as straight below this share of the inverse size.
const STRAIGHT: f64 = 0.15;
/// How often a shape that crosses itself is smoothed before it is left as it is.
const ATTEMPTS: i32 = 10;
/// This many leave over three quarters of the eighth harmonic.
const SLIGHT: i32 = 3;

/// A series as its object has it.
pub struct Finished {
    /// In world coordinates, with its measures.
    pub shape: (Surface, Measures),
    /// In object space; `None` for a shape that has no inside.
    pub solid: Option<Surface>,
    pub fit: FourierFit,
    /// Whether it crossed itself too much to be trusted.
    pub was_tangled: bool,
}

/// `None` if no shape was fitted.
pub fn finish(
    fitted: &FittedSeries,
    space: &ObjectSpace,
    grid: &Grid,
    settings: &Settings,
) -> Option<Finished> {
    let series = fitted.series.as_ref().filter(|_| fitted.verdict.status.is_fitted())?;
    let is_curve = series.basis().family.is_curve();
    let to_space = series_space(grid);
    let to_world = grid.voxel_to_world() * to_space.inverse();
    let from_object = to_space * space.object_to_voxel();
    let resolution = resolution(series, settings.detail);
    let (series, mesh, is_sound) = untangled(series.transformed(&from_object), resolution);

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
    let prior = fitted.prior.map(|prior| settings.fourier.priors[prior].name.clone());
    Some(Finished {
        solid: solid.map(|solid| solid.transformed(&from_object.inverse())),
        fit: FourierFit { curvatures: mesh.curvatures(STRAIGHT / size), series, prior },
        shape: (mesh.surface.transformed(&to_world), measures),
        was_tangled: !is_sound,
    })
}

/// From voxel coordinates. A curve stays in its picture's plane, wherever that lies in the world.
pub fn series_space(grid: &Grid) -> Affine3<f64> {
    match grid.dimensions() {
        2 => Affine3::from_matrix_unchecked(Matrix4::new_nonuniform_scaling(&Vector3::from(
            grid.spacing(),
        ))),
        _ => *grid.voxel_to_world(),
    }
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
