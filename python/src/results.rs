//! A segmentation as NumPy arrays in array order. The large ones change hands without a copy.

use crate::axes::{mirrored, reversal, unplacing};
use crate::image::{Geometry, into_numpy, rows};
use crate::shapes::series_fields;
use numpy::{Element, PyArray1};
use pellicle::job::{FourierFit, Object};
use pellicle::report::{Cell, Summary, table_columns};
use pellicle::shape::{Cells, Surface};
use pellicle::{Grid, Segmentation, with_labels};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use rayon::prelude::*;

/// A segmentation whose surfaces and series are in array order.
pub struct Results {
    segmentation: Segmentation,
    grid: Grid,
}

impl Results {
    /// Does the part of the work that grows with the vertices, and needs no GIL.
    pub fn new(mut segmentation: Segmentation, grid: &Grid) -> Self {
        let unplacing = unplacing(grid);
        let to_array = reversal(grid.dimensions()) * unplacing;
        segmentation.objects.par_iter_mut().for_each(|Object { surface, fourier, .. }| {
            *surface = surface.take().map(|surface| surface.transformed(&to_array));
            if let Some(FourierFit { series, .. }) = fourier {
                // A curve is in index times spacing already.
                if grid.dimensions() == 3 {
                    *series = series.transformed(&unplacing);
                }
                *series = mirrored(series);
            }
        });
        Self { segmentation, grid: grid.clone() }
    }

    /// The fields of a `pellicle.Result`.
    pub fn into_dict(self, py: Python<'_>) -> PyResult<Bound<'_, PyDict>> {
        let Self { segmentation: Segmentation { objects, labels, device, stages }, grid } = self;
        let (fields, dimensions) = (PyDict::new(py), grid.dimensions());
        let [table, meshes, fits, seconds] = [(); 4].map(|()| PyDict::new(py));
        for column in table_columns(&objects, &grid) {
            let cells = match column.name.as_str() {
                "parent" => Vec::from_iter(
                    objects.iter().map(|object| Cell::Integer(object.parent.unwrap_or(0).into())),
                ),
                _ => column.cells,
            };
            table.set_item(column.name, column_array(py, &cells))?;
        }
        for stage in stages {
            seconds.set_item(stage.name, stage.time.as_secs_f64())?;
        }
        fields.set_item("summary", Summary::of(&objects).to_string())?;
        for Object { label, surface, fourier, .. } in objects {
            if let Some(surface) = surface {
                meshes.set_item(label, mesh_fields(py, surface, dimensions)?)?;
            }
            if let Some(fit) = fourier {
                fits.set_item(label, fit_fields(py, &fit)?)?;
            }
        }
        let labels = with_labels!(labels, array => into_numpy(py, array, dimensions));
        fields.set_item("labels", labels)?;
        fields.set_item("geometry", Geometry::of(&grid))?;
        fields.set_item("device", device)?;
        for (name, part) in
            [("table", table), ("meshes", meshes), ("fourier", fits), ("seconds", seconds)]
        {
            fields.set_item(name, part)?;
        }
        Ok(fields)
    }
}

/// An array of the cells' kind. A missing measure is NaN, and text is of type `object`.
pub fn column_array<'py>(py: Python<'py>, cells: &[Cell]) -> Bound<'py, PyAny> {
    fn array<'py, T: Element>(
        py: Python<'py>,
        cells: &[Cell],
        value: impl Fn(Cell) -> T,
    ) -> Bound<'py, PyAny> {
        PyArray1::from_iter(py, cells.iter().copied().map(value)).into_any()
    }
    match cells.first() {
        Some(Cell::Integer(_)) => {
            array(py, cells, |cell| if let Cell::Integer(count) = cell { count as i64 } else { 0 })
        }
        Some(Cell::Boolean(_)) => array(py, cells, |cell| cell == Cell::Boolean(true)),
        Some(Cell::Text(_)) => array(py, cells, |cell| {
            let text = if let Cell::Text(text) = cell { text } else { "" };
            PyString::new(py, text).into_any().unbind()
        }),
        Some(Cell::Colour(_)) => {
            array(py, cells, |cell| PyString::new(py, &cell.to_string()).into_any().unbind())
        }
        _ => array(py, cells, |cell| if let Cell::Number(value) = cell { value } else { f64::NAN }),
    }
}

/// The vertices and the faces.
pub fn mesh_fields(
    py: Python<'_>,
    Surface { points, cells }: Surface,
    dimensions: usize,
) -> PyResult<(Bound<'_, PyAny>, Bound<'_, PyAny>)> {
    let coordinates: Vec<f64> = match dimensions {
        2 => points.iter().flat_map(|point| [point.x, point.y]).collect(),
        _ => bytemuck::cast_vec(points),
    };
    let faces = match cells {
        Cells::Triangles(triangles) => rows(py, triangles.into_flattened(), 3),
        Cells::Segments(segments) => rows(py, segments.into_flattened(), 2),
    };
    Ok((rows(py, coordinates, dimensions)?, faces?))
}

/// The fields of a `pellicle.FourierFit`, in order.
fn fit_fields<'py>(py: Python<'py>, fit: &FourierFit) -> PyResult<impl IntoPyObject<'py>> {
    let curvatures = || fit.curvatures.iter();
    Ok((
        series_fields(py, &fit.series)?,
        PyArray1::from_iter(py, curvatures().map(|curvature| curvature.mean)),
        PyArray1::from_iter(py, curvatures().map(|curvature| curvature.gaussian)),
        PyArray1::from_iter(py, curvatures().map(|curvature| curvature.kind as u8)),
        fit.prior.clone(),
    ))
}
