//! Trained priors. They stay x first inside, so that their files also serve the command line.

use crate::axes::{dimensions_of, reversal};
use crate::errors::{Raise, invalid};
use crate::results::mesh_fields;
use crate::settings::choice;
use crate::shapes::{Describing, ShapeSource};
use crate::threads::{self, ALL_CORES};
use pellicle::fourier::{PRIOR_ORDER, Population, instance};
use pellicle::io::{read_chosen_examples, read_prior};
use pellicle::job::Pose;
use pellicle::report::save_prior;
use pellicle::shape::series::Sampling;
use pyo3::prelude::*;
use std::path::PathBuf;

/// A Gaussian over shapes, from `train` or `Prior.read`. Give it to a fit as `priors`.
#[pyclass(frozen, eq, module = "pellicle")]
#[derive(PartialEq)]
pub struct Prior(pub pellicle::job::Prior);

#[pymethods]
impl Prior {
    /// For pickle.
    #[new]
    fn new(state: &str) -> PyResult<Self> {
        let prior: pellicle::job::Prior = serde_json::from_str(state)
            .map_err(|_| invalid("this is no pickled prior; use train() or Prior.read()"))?;
        prior.validate().raise().map(|()| Self(prior))
    }

    fn __getnewargs__(&self) -> PyResult<(String,)> {
        Ok((serde_json::to_string(&self.0).map_err(invalid)?,))
    }

    fn __repr__(&self) -> String {
        let Self(prior) = self;
        format!("<Prior {:?}: order {}, {} shapes>", prior.name, self.order(), prior.poses.len())
    }

    /// The name that its objects get.
    #[getter]
    fn name(&self) -> &str {
        &self.0.name
    }

    /// The highest harmonic.
    #[getter]
    fn order(&self) -> u32 {
        self.0.basis.order
    }

    /// Read a file that `save` or `pellicle train` wrote.
    #[staticmethod]
    fn read(path: PathBuf) -> PyResult<Self> {
        read_prior(path).raise().map(Self)
    }

    /// Write the prior, and a picture of its modes beside it. Returns the picture's path.
    #[pyo3(signature = (path, *, overwrite = false))]
    fn save(&self, py: Python<'_>, path: PathBuf, overwrite: bool) -> PyResult<PathBuf> {
        threads::run(py, ALL_CORES, None, |_| save_prior(&self.0, &path, overwrite).raise())
    }

    /// Points along the mean shape, moved by some standard deviations of its first modes.
    ///
    /// They are in array order, about the origin, at a root mean square radius of about 1.
    #[pyo3(signature = (*deviations))]
    fn outline<'py>(&self, py: Python<'py>, deviations: Vec<f64>) -> PyResult<Bound<'py, PyAny>> {
        if !self.0.basis.family.is_curve() {
            return Err(invalid("a prior of solids has no outline; use mesh()"));
        }
        self.vertices_and_faces(py, &deviations).map(|(vertices, _)| vertices)
    }

    /// The same as a `Mesh`, for curves and solids. Its vertices correspond to those of a `Population`.
    #[pyo3(signature = (*deviations))]
    fn mesh<'py>(&self, py: Python<'py>, deviations: Vec<f64>) -> PyResult<Bound<'py, PyAny>> {
        py.import("pellicle")?.getattr("Mesh")?.call1(self.vertices_and_faces(py, &deviations)?)
    }
}

impl Prior {
    fn vertices_and_faces<'py>(
        &self,
        py: Python<'py>,
        deviations: &[f64],
    ) -> PyResult<(Bound<'py, PyAny>, Bound<'py, PyAny>)> {
        let shape = instance(&self.0, Pose::IDENTITY, deviations);
        let (surface, dimensions) =
            (Sampling::of(self.0.basis).surface(&shape), dimensions_of(&shape));
        mesh_fields(py, surface.transformed(&reversal(dimensions)), dimensions)
    }
}

/// Learns a prior from those shapes of some sources that have some labels, or from all.
#[pyfunction]
pub fn train(
    py: Python<'_>,
    sources: Vec<ShapeSource<'_>>,
    name: String,
    shape: &str,
    order: Option<u32>,
    labels: Vec<u32>,
    mirrors: bool,
) -> PyResult<Prior> {
    let (kind, order) = (choice("shape", shape)?, order.unwrap_or(PRIOR_ORDER));
    let specimens = Describing { read: read_chosen_examples, labels, kind, order, is_strict: true }
        .specimens(py, sources)?;
    let shapes = specimens
        .iter()
        .map(|one| one.checked().cloned())
        .collect::<Result<Vec<_>, _>>()
        .raise()?;
    threads::run(py, ALL_CORES, None, |_| {
        Population::of(&shapes, mirrors).raise()?.into_prior(name).raise()
    })
    .map(Prior)
}
