//! Finished shapes as Fourier series, and their descriptors.

use crate::axes::{dimensions_of, mirrored, padded, reversal};
use crate::errors::{Raise, invalid};
use crate::image::{Geometry, rows};
use crate::masks::LabelArray;
use crate::settings::choice;
use crate::threads::{self, ALL_CORES, Watch};
use pellicle::fourier::{DESCRIPTOR_ORDER, MAX_OUTLINE_ORDER};
use pellicle::io::{self, ErrorKind, InFile, NamedShape, read_shapes, shape_files, shapes_of};
use pellicle::job::MAX_SURFACE_ORDER;
use pellicle::report::{Descriptors, series_of};
use pellicle::shape::series::{Basis, Series};
use pellicle::shape::{Cells, Surface};
use pyo3::prelude::*;
use rayon::prelude::*;
use serde_json::json;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// A series's family, order and coefficients.
type SeriesFields<'py> = (String, u32, Bound<'py, PyAny>);

/// Where shapes come from.
#[derive(FromPyObject)]
pub enum ShapeSource<'py> {
    File(PathBuf),
    Labels(LabelArray<'py>, Geometry),
    Outline(Vec<[f64; 2]>, Vec<[u32; 2]>),
    Mesh(Vec<[f64; 3]>, Vec<[u32; 3]>),
}

impl ShapeSource<'_> {
    /// The same source, or each file of a folder.
    pub fn unfolded(self) -> PyResult<Vec<Self>> {
        Ok(match self {
            Self::File(path) => shape_files(path).raise()?.into_iter().map(Self::File).collect(),
            other => vec![other],
        })
    }

    /// Each shape's label and series, x first. `read` gives the shapes of a file.
    pub fn series(
        self,
        py: Python<'_>,
        read: fn(&Path) -> io::Result<Vec<NamedShape>>,
        kind: &str,
        order: u32,
    ) -> PyResult<Vec<(u32, Series)>> {
        let kind = choice("shape", kind)?;
        let labelled = move |shapes: &[NamedShape], watch: &Watch| {
            let wanted = shapes.par_iter().filter(|_| !watch.is_cancelled());
            let all: Vec<_> =
                wanted.map(|shape| series_of(std::slice::from_ref(shape), kind, order)).collect();
            let series = all.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten();
            Ok::<_, ErrorKind>(shapes.iter().map(|shape| shape.label).zip(series).collect())
        };
        let single = |points, cells, dimensions| {
            let surface = Surface { points, cells }.transformed(&reversal(dimensions));
            let shape =
                NamedShape { label: 1, name: String::new(), surface, is_in_patient_space: false };
            threads::run_or_abandon(py, move |watch| labelled(&[shape], watch).raise())
        };
        match self {
            Self::File(path) => threads::run_or_abandon(py, move |watch| {
                labelled(&read(&path).raise()?, watch).in_file(&path).raise()
            }),
            Self::Labels(labels, geometry) => {
                let grid = geometry.grid(labels.shape())?;
                let masks = labels.masks(py, &grid, ALL_CORES)?;
                threads::run_or_abandon(py, move |watch| {
                    labelled(&shapes_of(&masks, &grid, &BTreeMap::new()), watch).raise()
                })
            }
            Self::Outline(points, segments) => {
                let points = points.iter().map(|point| padded(point, 0.0).into()).collect();
                single(points, Cells::Segments(segments), 2)
            }
            Self::Mesh(points, triangles) => {
                single(points.into_iter().map(Into::into).collect(), Cells::Triangles(triangles), 3)
            }
        }
    }
}

/// The fields of a `pellicle.Series`, in order.
pub fn series_fields<'py>(py: Python<'py>, series: &Series) -> PyResult<SeriesFields<'py>> {
    let (Basis { family, order }, dimensions) = (series.basis(), dimensions_of(series));
    let numbers = series.coefficients().iter().flat_map(|term| &term.as_slice()[..dimensions]);
    let family = json!(family).as_str().unwrap_or_default().to_owned();
    Ok((family, order, rows(py, numbers.copied().collect(), dimensions)?))
}

/// Each shape's label and series, in array order.
#[pyfunction]
pub fn describe<'py>(
    py: Python<'py>,
    source: ShapeSource<'py>,
    shape: &str,
    order: Option<u32>,
) -> PyResult<Vec<(u32, SeriesFields<'py>)>> {
    let all =
        source.series(py, |path| read_shapes(path), shape, order.unwrap_or(DESCRIPTOR_ORDER))?;
    all.iter().map(|(label, series)| Ok((*label, series_fields(py, &mirrored(series))?))).collect()
}

/// The descriptors of a series, as JSON.
#[pyfunction]
pub fn descriptors(family: &str, order: u32, coefficients: Vec<Vec<f64>>) -> PyResult<String> {
    let basis = Basis { family: choice("family", family)?, order };
    let most = if basis.family.is_curve() { MAX_OUTLINE_ORDER } else { MAX_SURFACE_ORDER };
    let is_finite = coefficients.iter().flatten().all(|number| number.is_finite());
    if !((1..=most).contains(&order) && basis.terms().len() == coefficients.len() && is_finite) {
        return Err(invalid("the coefficients do not suit the order; give a finite row per term"));
    }
    let mut rows = coefficients.iter().map(|row| padded(row, 0.0).into());
    let series = Series::from_fn(basis, |_| rows.next().unwrap_or_default());
    serde_json::to_string(&Descriptors::new(1, "", &series).numbers).map_err(invalid)
}
