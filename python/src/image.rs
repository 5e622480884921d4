//! NumPy arrays as images, and image files as NumPy arrays.

use crate::axes::{in_array_order, padded, reversal, reversed};
use crate::errors::{Raise, invalid};
use crate::threads;
use nalgebra::Matrix4;
use ndarray::{Array2, Array3, ArrayView3};
use numpy::{Element, IntoPyArray, PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pellicle::image::Voxel;
use pellicle::io::{Input, Reading};
use pellicle::{Grid, Image, with_voxels};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use std::path::PathBuf;

/// Where an array's voxels lie, in array order.
#[derive(FromPyObject, IntoPyObject)]
pub struct Geometry {
    #[pyo3(item)]
    spacing: Option<Vec<f64>>,
    /// The rows of the map from array indices to the world.
    #[pyo3(item)]
    affine: Option<[[f64; 4]; 4]>,
    #[pyo3(item)]
    unit: Option<String>,
}

impl Geometry {
    pub fn of(grid: &Grid) -> Self {
        let affine = grid.voxel_to_world() * reversal(grid.dimensions());
        Self {
            spacing: Some(in_array_order(grid.spacing(), grid)),
            affine: grid.is_oriented().then(|| affine.matrix().transpose().into()),
            unit: grid.unit().map(str::to_owned),
        }
    }

    /// The grid of an array of two or three axes.
    pub fn grid(&self, shape: &[usize]) -> PyResult<Grid> {
        let (size, dimensions) = (padded(&reversed(shape), 1), shape.len());
        if !(2..=3).contains(&dimensions) {
            return Err(invalid(format!("the array has {dimensions} axes; give two or three")));
        }
        let mut grid = match self.affine {
            Some(rows) => {
                let affine = Matrix4::from(rows).transpose() * reversal(dimensions).matrix();
                Grid::oriented(size, affine)
            }
            None => Grid::new(size, [1.0; 3]),
        }
        .raise()?;
        if let Some(spacing) = &self.spacing {
            if spacing.len() != dimensions {
                return Err(invalid(format!(
                    "the array is {dimensions}D; give {dimensions} numbers as its spacing"
                )));
            }
            grid = grid.with_spacing(padded(&reversed(spacing), grid.spacing()[2])).raise()?;
        }
        Ok(match &self.unit {
            Some(unit) => grid.with_unit(unit),
            None => grid,
        })
    }
}

/// A NumPy array of any voxel type, which stays borrowed for as long as this lives.
pub type Borrowed<'py> = Box<dyn Voxels + 'py>;

pub trait Voxels {
    fn image(&self, geometry: &Geometry) -> PyResult<Image<'_>>;
}

impl<T: Voxel + Element> Voxels for PyReadonlyArrayDyn<'_, T> {
    fn image(&self, geometry: &Geometry) -> PyResult<Image<'_>> {
        let grid = geometry.grid(self.shape())?;
        Image::new(view(self, &grid)?, grid).raise()
    }
}

pub fn borrow<'py>(array: &Bound<'py, PyAny>) -> PyResult<Borrowed<'py>> {
    fn of<'py, T: Voxel + Element>(array: &Bound<'py, PyAny>) -> Option<Borrowed<'py>> {
        Some(Box::new(array.extract::<PyReadonlyArrayDyn<'py, T>>().ok()?))
    }
    let types =
        [of::<u8>, of::<u16>, of::<f32>, of::<f64>, of::<i16>, of::<i8>, of::<u32>, of::<i32>];
    types
        .iter()
        .find_map(|of| of(array))
        .ok_or_else(|| PyTypeError::new_err("the array holds no voxel type; give real numbers"))
}

/// A C-contiguous array on its grid, without a copy.
pub fn view<'a, T: Element>(
    array: &'a PyReadonlyArrayDyn<'_, T>,
    grid: &Grid,
) -> PyResult<ArrayView3<'a, T>> {
    let voxels = array.as_slice().ok().filter(|_| array.is_c_contiguous());
    let voxels = voxels.ok_or_else(|| invalid("the array is not C-contiguous; give a copy"))?;
    ArrayView3::from_shape(grid.shape(), voxels).map_err(invalid)
}

/// Hands an array to NumPy without a copy. A picture loses its axis of slices.
pub fn into_numpy<T: Element>(
    py: Python<'_>,
    array: Array3<T>,
    dimensions: usize,
) -> Bound<'_, PyAny> {
    match dimensions {
        2 => array.index_axis_move(ndarray::Axis(0), 0).into_pyarray(py).into_any(),
        _ => array.into_pyarray(py).into_any(),
    }
}

/// Numbers as an array of rows.
pub fn rows<T: Element>(
    py: Python<'_>,
    numbers: Vec<T>,
    width: usize,
) -> PyResult<Bound<'_, PyAny>> {
    let array = Array2::from_shape_vec((numbers.len() / width, width), numbers).map_err(invalid)?;
    Ok(array.into_pyarray(py).into_any())
}

/// The real values of an image file, and their geometry.
#[pyfunction]
pub fn read(
    py: Python<'_>,
    path: PathBuf,
    channel: Option<String>,
    frame: Option<usize>,
) -> PyResult<(Bound<'_, PyAny>, Geometry)> {
    let reading =
        channel.iter().fold(Reading { frame, ..Reading::default() }, |reading, channel| {
            reading.with_channel(channel)
        });
    let read = move |_: &_| Input::open(path, reading).raise()?.image.into_real().raise();
    let image = threads::run_or_abandon(py, read)?;
    let (geometry, dimensions) = (Geometry::of(image.grid()), image.grid().dimensions());
    let array =
        with_voxels!(image.into_voxels(), real => into_numpy(py, real.into_owned(), dimensions));
    Ok((array, geometry))
}
