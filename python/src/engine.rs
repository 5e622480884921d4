//! Segmenting an array or a file.

use crate::axes::reversed;
use crate::errors::{Raise, invalid};
use crate::image::{Geometry, borrow};
use crate::marks::Marks;
use crate::masks::LabelArray;
use crate::results::Results;
use crate::settings::{Knobs, choice};
use crate::threads::{self, ALL_CORES, Watch};
use pellicle::io::{Input, Mapping, Reading, StartRequest, Target};
use pellicle::job::Hint;
use pellicle::report::{ResultFolder, Run, engine_on};
use pellicle::{Grid, Image, Labels, Segmentation, Settings, Start, Tracker};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyIterator};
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
    channel: Option<String>,
    stack_is_time: bool,
    within: Option<PathBuf>,
    frame: Option<usize>,
    spacing: Option<Vec<f64>>,
    start_file: Option<PathBuf>,
    output: Option<PathBuf>,
    mesh_format: String,
    labels_format: Option<String>,
    mesh_per_object: bool,
    overwrite: bool,
}

/// Those beside the image, on its grid.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Arrays<'py> {
    labels: Option<LabelArray<'py>>,
    within: Option<LabelArray<'py>>,
    channels: Vec<Bound<'py, PyAny>>,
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
        arrays: Arrays<'py>,
        knobs: Knobs<'py>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let (py, voxels, settings) = (array.py(), borrow(array)?, knobs.settings()?);
        let image = voxels.image(&geometry)?;
        let starts = self.starts(py, image.grid(), &marks, &arrays)?;
        let channels = arrays.channels.iter().map(borrow).collect::<PyResult<Vec<_>>>()?;
        let channels = channels
            .iter()
            .map(|channel| channel.image(&geometry))
            .collect::<PyResult<Vec<_>>>()?;
        let job = |watch: &Watch| {
            let mut result = self.fit(&image, &starts, marks.search, &settings, watch).raise()?;
            channels.iter().try_for_each(|channel| result.measure_channel(channel)).raise()?;
            Ok(Results::new(result, image.grid()))
        };
        threads::run(py, self.threads, progress.as_ref(), job)?.into_dict(py)
    }

    /// Segments each frame that an iterator gives, with its geometry.
    fn track<'py>(
        &self,
        frames: Bound<'py, PyIterator>,
        marks: Marks,
        arrays: Arrays<'py>,
        knobs: Knobs<'py>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Vec<Bound<'py, PyDict>>> {
        let (py, settings, mut tracker, mut results) =
            (frames.py(), knobs.settings()?, None, Vec::new());
        for frame in frames {
            let (array, geometry): (Bound<'py, PyAny>, Geometry) = frame?.extract()?;
            let voxels = borrow(&array)?;
            let image = voxels.image(&geometry)?;
            let tracker = match &mut tracker {
                Some(tracker) => tracker,
                none => {
                    let starts = self.starts(py, image.grid(), &marks, &arrays)?;
                    if starts.is_empty() && !marks.search {
                        return Err(invalid(
                            "there is nothing to track; give a start, or none at all to search",
                        ));
                    }
                    none.insert(Tracker::new(starts, settings.clone()))
                }
            };
            let job = |watch: &Watch| {
                let result = tracker
                    .next_frame_watched(&self.engine, &image, |progress| watch.report(progress));
                Ok(Results::new(result.raise()?, image.grid()))
            };
            results.push(threads::run(py, self.threads, progress.as_ref(), job)?.into_dict(py)?);
        }
        Ok(results)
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
            stack_is_time,
            within,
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
        let labels_format =
            files.labels_format.map(|name| choice("labels_format", &name)).transpose()?;
        let reading = Reading {
            frame,
            stack_is_time,
            spacing: spacing.as_deref().map(reversed),
            ..Reading::default()
        };
        let reading =
            channel.iter().fold(reading, |reading, channel| reading.with_channel(channel));
        let folder = output.map(|path| ResultFolder {
            mesh_format,
            labels_format,
            mesh_per_object,
            overwrite,
            ..ResultFolder::new(path)
        });
        let job = |watch: &Watch| {
            let mut mapping = Mapping::default();
            let input = Input::open_lazily(path, reading, &mut mapping)
                .and_then(|input| input.suited_to(&settings))
                .raise()?;
            let request =
                StartRequest { from: start_file, within, ..marks.request(input.image.grid())? };
            let input = &mut input.with_starts(request).raise()?;
            folder.iter().try_for_each(|folder| folder.check(input)).raise()?;
            let fit = |image: &Image<'_>, starts: &[Start]| {
                self.fit(image, starts, marks.search, &settings, watch)
            };
            let mut result = input.segment(fit).raise()?.raise()?;
            input.measure_channels(&mut result).raise()?;
            let run =
                Run { input, settings: &settings, device: &self.device, segmentation: &result };
            folder.map(|folder| folder.write(&run)).transpose().raise()?;
            Ok(Results::new(result, input.image.grid()))
        };
        threads::run(py, self.threads, progress.as_ref(), job)?.into_dict(py)
    }
}

impl Engine {
    fn starts(
        &self,
        py: Python<'_>,
        grid: &Grid,
        marks: &Marks,
        arrays: &Arrays<'_>,
    ) -> PyResult<Vec<Start>> {
        let masks = |labels: &Option<LabelArray<'_>>| {
            labels.as_ref().map(|labels| labels.masks(py, grid, self.threads)).transpose()
        };
        let (labels, region) = (masks(&arrays.labels)?, masks(&arrays.within)?);
        if region.as_ref().is_some_and(Vec::is_empty) {
            return Err(invalid("within holds no voxel; give a mask of where to look"));
        }
        let given = labels
            .into_iter()
            .flatten()
            .map(|(label, mask)| Start::from(Hint::Mask(mask)).labelled(label));
        let others = given
            .chain(region.into_iter().flatten().map(|(_, mask)| Hint::Within(mask).into()))
            .collect();
        marks.request(grid)?.place(&Target { grid, slicer_grid: grid, space: None }, others).raise()
    }

    /// With no start, the library searches. A list of starts that happens to be empty must not.
    fn fit(
        &self,
        image: &Image<'_>,
        starts: &[Start],
        search: bool,
        settings: &Settings,
        watch: &Watch,
    ) -> pellicle::Result<Segmentation> {
        if starts.is_empty() && !search {
            let (labels, device) = (Labels::empty(image.grid().shape(), 0), "CPU".into());
            return Ok(Segmentation { objects: Vec::new(), labels, device, stages: Vec::new() });
        }
        let watch = |progress| watch.report(progress);
        self.engine.segment_watched(image, starts, settings, watch)
    }
}

/// Each GPU's name, kind, graphics API and driver, best first.
#[pyfunction]
pub fn devices(py: Python<'_>) -> Vec<(String, String, String, String)> {
    let all = py.detach(pellicle::devices).into_iter();
    all.map(|device| (device.name, device.kind, device.backend, device.driver)).collect()
}
