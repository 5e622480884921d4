//! Finished shapes as Fourier series, and their descriptors.

use crate::axes::{dimensions_of, mirrored, padded, reversal};
use crate::errors::{Raise, invalid};
use crate::image::{Geometry, rows};
use crate::masks::LabelArray;
use crate::settings::choice;
use crate::threads::{self, ALL_CORES};
use pellicle::fourier::{self, DESCRIPTOR_ORDER, MAX_OUTLINE_ORDER};
use pellicle::io::{read_shapes, shape_files};
use pellicle::job::MAX_SURFACE_ORDER;
use pellicle::report::Descriptors;
use pellicle::shape::series::{Basis, Series};
use pellicle::shape::{Cells, Surface};
use pellicle::start::surface_of_mask;
use pyo3::prelude::*;
use rayon::prelude::*;
use serde_json::json;
use std::path::PathBuf;

/// A series's family, order and coefficients.
type SeriesFields<'py> = (String, u32, Bound<'py, PyAny>);

/// Where shapes come from.
#[derive(FromPyObject)]
pub enum Source<'py> {
    File(PathBuf),
    Labels(LabelArray<'py>, Geometry),
    Outline(Vec<[f64; 2]>, Vec<[u32; 2]>),
    Mesh(Vec<[f64; 3]>, Vec<[u32; 3]>),
}

impl Source<'_> {
    /// The same source, or each file of a folder.
    pub fn unfolded(self) -> PyResult<Vec<Self>> {
        Ok(match self {
            Self::File(path) => shape_files(path).raise()?.into_iter().map(Self::File).collect(),
            other => vec![other],
        })
    }

    /// Each shape's label and series, x first.
    pub fn series(self, py: Python<'_>, shape: &str, order: u32) -> PyResult<Vec<(u32, Series)>> {
        let (shape, surfaces) = (choice("shape", shape)?, self.surfaces(py)?);
        let series = |(label, surface): &(u32, Surface)| {
            let series = fourier::describe(surface, shape, order);
            Ok((*label, series.map_err(|error| invalid(format!("object {label}: {error}")))?))
        };
        // Collected in two steps, so that the error is the first shape's.
        let all = |_: &_| surfaces.par_iter().map(series).collect::<Vec<_>>().into_iter().collect();
        threads::run(py, ALL_CORES, None, all)
    }

    fn surfaces(self, py: Python<'_>) -> PyResult<Vec<(u32, Surface)>> {
        let single = |points, cells, dimensions| {
            Ok(vec![(1, Surface { points, cells }.transformed(&reversal(dimensions)))])
        };
        match self {
            Self::File(path) => {
                let shapes = threads::run(py, ALL_CORES, None, |_| read_shapes(path).raise())?;
                Ok(shapes.into_iter().map(|shape| (shape.label, shape.surface)).collect())
            }
            Self::Labels(labels, geometry) => {
                let grid = geometry.grid(labels.shape())?;
                let masks = labels.masks(py, &grid, ALL_CORES)?;
                let surface = |(label, mask): &(u32, _)| {
                    let surface = surface_of_mask(mask, grid.dimensions() == 2);
                    (*label, surface.transformed(grid.voxel_to_world()))
                };
                threads::run(py, ALL_CORES, None, |_| Ok(masks.par_iter().map(surface).collect()))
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
    source: Source<'py>,
    shape: &str,
    order: Option<u32>,
) -> PyResult<Vec<(u32, SeriesFields<'py>)>> {
    let all = source.series(py, shape, order.unwrap_or(DESCRIPTOR_ORDER))?;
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
