//! Many shapes as arrays whose rows correspond.

use crate::axes::{dimensions_of, reversal};
use crate::errors::{Raise, invalid};
use crate::image::rows;
use crate::prior::Prior;
use crate::results::{column_array, mesh_fields};
use crate::settings::choice;
use crate::shapes::{Describing, ShapeSource};
use crate::threads::{self, ALL_CORES};
use pellicle::fourier::{DESCRIPTOR_ORDER, Member, instance};
use pellicle::io::read_chosen_shapes;
use pellicle::job::Pose;
use pellicle::report::Cohort;
use pellicle::shape::series::Sampling;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rayon::prelude::*;

/// The table; and for the shapes that have not failed, their aligned coefficients, their vertices in place and aligned, and the faces.
#[pyfunction]
pub fn population<'py>(
    py: Python<'py>,
    sources: Vec<ShapeSource<'py>>,
    prior: Option<&Prior>,
    shape: &str,
    order: Option<u32>,
    labels: Vec<u32>,
    mirrors: bool,
) -> PyResult<(Bound<'py, PyDict>, [Bound<'py, PyAny>; 4])> {
    let (prior, own) =
        (prior.map(|prior| &prior.0), (choice("shape", shape)?, order.unwrap_or(DESCRIPTOR_ORDER)));
    let (kind, order) = prior.map_or(own, |prior| (prior.shape(), prior.basis.order));
    let specimens = Describing { read: read_chosen_shapes, labels, kind, order, is_strict: false }
        .specimens(py, sources)?;
    let cohort =
        threads::run(py, ALL_CORES, None, |_| Cohort::new(specimens, prior, mirrors).raise())?;
    let Some(population) = cohort.population() else {
        cohort.rows().iter().try_for_each(|(one, _)| one.checked().map(drop)).raise()?;
        return Err(invalid("there is no shape; give at least one"));
    };
    let (mean, sampling) =
        (instance(&population.prior, Pose::IDENTITY, &[]), Sampling::of(population.prior.basis));
    let dimensions = dimensions_of(&mean);
    let (columns, arrays) = threads::run(py, ALL_CORES, None, |_| {
        let in_order = |xyz: [f64; 3]| xyz.into_iter().take(dimensions).rev();
        let coefficients =
            population.members.iter().flat_map(|member| member.aligned.coefficients());
        let vertices = |pose: fn(Pose) -> Pose| {
            let of_member = |member: &Member| {
                sampling.surface(&member.aligned).transformed(&pose(member.pose).map()).points
            };
            population
                .members
                .par_iter()
                .flat_map_iter(of_member)
                .flat_map_iter(|point| in_order(point.into()))
                .collect()
        };
        let sized = |Pose { scale, .. }| Pose { scale, ..Pose::IDENTITY };
        Ok((
            cohort.columns(),
            [
                coefficients.flat_map(|&own| in_order(own.into())).collect(),
                vertices(|pose| pose),
                vertices(sized),
            ],
        ))
    })?;
    let table = PyDict::new(py);
    for column in columns {
        table.set_item(column.name, column_array(py, &column.cells))?;
    }
    let [coefficients, vertices, aligned] =
        arrays.map(|numbers: Vec<f64>| rows(py, numbers, dimensions));
    let (_, faces) =
        mesh_fields(py, sampling.surface(&mean).transformed(&reversal(dimensions)), dimensions)?;
    Ok((table, [coefficients?, vertices?, aligned?, faces]))
}
