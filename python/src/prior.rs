//! Trained priors. They stay x first inside, so that their files also serve the command line.

use crate::errors::{Raise, invalid};
use crate::image::rows;
use crate::shapes::ShapeSource;
use crate::threads::{self, ALL_CORES};
use pellicle::fourier::{self, PRIOR_ORDER, instance};
use pellicle::io::{read_examples, read_prior};
use pellicle::job::Pose;
use pellicle::report::save_prior;
use pyo3::prelude::*;
use std::path::PathBuf;

/// The points of a drawn outline: enough for the highest harmonic.
const OUTLINE_POINTS: usize = 360;

/// A Gaussian over 2D shapes, from `train` or `Prior.read`. Give it to a fit as `priors`.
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
        let pose = Pose { centre: [0.0; 2], scale: 1.0, rotation: 0.0 };
        let curve = instance(&self.0, pose, &deviations).tessellate([OUTLINE_POINTS, 1]);
        rows(py, curve.surface.points.iter().flat_map(|point| [point.y, point.x]).collect(), 2)
    }
}

/// Learns a prior from every shape of some sources.
#[pyfunction]
pub fn train(
    py: Python<'_>,
    sources: Vec<ShapeSource<'_>>,
    name: String,
    shape: &str,
    order: Option<u32>,
) -> PyResult<Prior> {
    let (mut curves, order) = (Vec::new(), order.unwrap_or(PRIOR_ORDER));
    for source in sources {
        for part in source.unfolded()? {
            let series = part.series(py, |path| read_examples(path), shape, order)?;
            curves.extend(series.into_iter().map(|(_, curve)| curve));
        }
    }
    threads::run(py, ALL_CORES, None, |_| fourier::train(name, &curves).raise()).map(Prior)
}
