//! Segmenting an array or a file.

use crate::axes::reversed;
use crate::errors::Raise;
use crate::image::{Geometry, borrow};
use crate::marks::Marks;
use crate::masks::LabelArray;
use crate::results::Results;
use crate::settings::{Knobs, choice};
use crate::threads::{self, ALL_CORES, Watch};
use pellicle::io::{Input, Mapping, Reading, StartRequest, Target};
use pellicle::job::Hint;
use pellicle::report::{ResultFolder, Run, engine_on};
use pellicle::{Image, Labels, Segmentation, Settings, Start};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use std::path::PathBuf;

/// An engine, and the threads that it runs on.
#[pyclass(frozen, module = "pellicle._native")]
pub struct Engine {
    engine: pellicle::Engine,
    device: String,
    threads: usize,
}

/// What to read, and where to write.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Files {
    path: PathBuf,
    channel: Option<usize>,
    frame: Option<usize>,
    spacing: Option<Vec<f64>>,
    start_file: Option<PathBuf>,
    output: Option<PathBuf>,
    mesh_format: String,
    mesh_per_object: bool,
    overwrite: bool,
}

#[pymethods]
impl Engine {
    #[new]
    fn new(py: Python<'_>, device: String, threads: Option<usize>) -> PyResult<Self> {
        let engine = py.detach(|| engine_on(&device)).raise()?;
        Ok(Self { engine, device, threads: threads.unwrap_or(ALL_CORES) })
    }

    fn segment<'py>(
        &self,
        array: &Bound<'py, PyAny>,
        geometry: Geometry,
        marks: Marks,
        labels: Option<LabelArray<'py>>,
        knobs: Knobs<'py>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let (py, voxels, settings) = (array.py(), borrow(array)?, knobs.settings()?);
        let image = voxels.image(&geometry)?;
        let grid = image.grid();
        let masks = labels.map(|labels| labels.masks(py, grid, self.threads)).transpose()?;
        let start = |(label, mask)| Start::from(Hint::Mask(mask)).labelled(label);
        let others = masks.into_iter().flatten().map(start).collect();
        let target = Target { grid, slicer_grid: grid, space: None };
        let starts = marks.request(grid)?.place(&target, others).raise()?;
        let job = |watch: &Watch| {
            Ok(Results::new(self.fit(&image, &starts, marks.search, &settings, watch)?, grid))
        };
        threads::run(py, self.threads, progress.as_ref(), job)?.into_dict(py)
    }

    fn segment_file<'py>(
        &self,
        py: Python<'py>,
        files: Files,
        marks: Marks,
        knobs: Knobs<'py>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let Files {
            path,
            channel,
            frame,
            spacing,
            start_file,
            output,
            mesh_per_object,
            overwrite,
            ..
        } = files;
        let (settings, mesh_format) =
            (knobs.settings()?, choice("mesh_format", &files.mesh_format)?);
        let reading = Reading { channel, frame, spacing: spacing.as_deref().map(reversed) };
        let folder = output.map(|path| ResultFolder {
            mesh_format,
            mesh_per_object,
            overwrite,
            ..ResultFolder::new(path)
        });
        let job = |watch: &Watch| {
            let mut mapping = Mapping::default();
            let input = Input::open_mapped(path, reading, &mut mapping).raise()?;
            let request = StartRequest { from: start_file, ..marks.request(input.image.grid())? };
            let input = &input.with_starts(request).raise()?;
            folder.iter().try_for_each(|folder| folder.check(input)).raise()?;
            let result = self.fit(&input.image, &input.starts, marks.search, &settings, watch)?;
            let run =
                Run { input, settings: &settings, device: &self.device, segmentation: &result };
            folder.map(|folder| folder.write(&run)).transpose().raise()?;
            Ok(Results::new(result, input.image.grid()))
        };
        threads::run(py, self.threads, progress.as_ref(), job)?.into_dict(py)
    }
}

impl Engine {
    /// With no start, the library searches. A list of starts that happens to be empty must not.
    fn fit(
        &self,
        image: &Image<'_>,
        starts: &[Start],
        search: bool,
        settings: &Settings,
        watch: &Watch,
    ) -> PyResult<Segmentation> {
        if starts.is_empty() && !search {
            let (labels, device) = (Labels::empty(image.grid().shape(), 0), "CPU".into());
            return Ok(Segmentation { objects: Vec::new(), labels, device, stages: Vec::new() });
        }
        let watch = |progress| watch.report(progress);
        self.engine.segment_watched(image, starts, settings, watch).raise()
    }
}

/// Each GPU's name, kind, graphics API and driver, best first.
#[pyfunction]
pub fn devices(py: Python<'_>) -> Vec<(String, String, String, String)> {
    let all = py.detach(pellicle::devices).into_iter();
    all.map(|device| (device.name, device.kind, device.backend, device.driver)).collect()
}
