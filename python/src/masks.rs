//! Objects as cropped masks: those of a label array, and those found in an image.

use crate::axes::in_array_order;
use crate::errors::{Raise, invalid};
use crate::image::{Geometry, borrow, into_numpy, view};
use crate::settings::Knobs;
use crate::threads::{self, ALL_CORES};
use numpy::{Element, PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pellicle::find::{self, Typical};
use pellicle::image::Mask;
use pellicle::job::{Hint, Polarity};
use pellicle::{Grid, io};
use pyo3::prelude::*;

/// A label, the first voxel of its crop in array order, and the crop.
type Patch<'py> = (u32, Vec<usize>, Bound<'py, PyAny>);

/// A NumPy array of labels.
#[derive(FromPyObject)]
pub enum LabelArray<'py> {
    U8(PyReadonlyArrayDyn<'py, u8>),
    U16(PyReadonlyArrayDyn<'py, u16>),
    U32(PyReadonlyArrayDyn<'py, u32>),
}

impl LabelArray<'_> {
    pub fn shape(&self) -> &[usize] {
        match self {
            Self::U8(array) => array.shape(),
            Self::U16(array) => array.shape(),
            Self::U32(array) => array.shape(),
        }
    }

    /// Each label's voxels, in label order.
    pub fn masks(&self, py: Python<'_>, grid: &Grid, threads: usize) -> PyResult<Vec<(u32, Mask)>> {
        let (own, shape) = (self.shape(), in_array_order(grid.size(), grid));
        if own != shape {
            return Err(invalid(format!(
                "the labels have shape {own:?} and the image {shape:?}; give both on one grid"
            )));
        }
        match self {
            Self::U8(array) => crop_each(py, array, grid, threads),
            Self::U16(array) => crop_each(py, array, grid, threads),
            Self::U32(array) => crop_each(py, array, grid, threads),
        }
    }
}

fn crop_each<T: Element + Copy + PartialEq + Into<u32>>(
    py: Python<'_>,
    array: &PyReadonlyArrayDyn<'_, T>,
    grid: &Grid,
    threads: usize,
) -> PyResult<Vec<(u32, Mask)>> {
    let labels = view(array, grid)?;
    threads::run(py, threads, None, |_| {
        io::masks_of(labels, grid).map_err(|cause| invalid(format!("labels: {cause}")))
    })
}

/// The objects of a label array.
#[pyfunction]
pub fn masks_of<'py>(
    py: Python<'py>,
    labels: LabelArray<'py>,
    geometry: Geometry,
    threads: Option<usize>,
) -> PyResult<Vec<Patch<'py>>> {
    let grid = geometry.grid(labels.shape())?;
    Ok(patches(py, labels.masks(py, &grid, threads.unwrap_or(ALL_CORES))?, &grid))
}

/// Whether it is dark, and then its size, level, contrast and evidence.
type TypicalFields = (bool, f64, f64, f64, f64);

/// What the objects of an image are usually like, if it holds any and they are compact.
#[pyfunction]
pub fn find_typical<'py>(
    array: &Bound<'py, PyAny>,
    geometry: Geometry,
    knobs: Knobs<'py>,
    threads: Option<usize>,
) -> PyResult<Option<TypicalFields>> {
    let (py, voxels, settings) = (array.py(), borrow(array)?, knobs.settings()?);
    let image = voxels.image(&geometry)?;
    let found = threads::run(py, threads.unwrap_or(ALL_CORES), None, |_| {
        find::typical(&image, &settings).raise()
    })?;
    Ok(found.map(|own| {
        (own.polarity == Polarity::Dark, own.size, own.level, own.contrast, own.evidence)
    }))
}

/// The rough masks that a fit with no start would begin from, or those that are like a typical object.
#[pyfunction]
pub fn find_masks<'py>(
    array: &Bound<'py, PyAny>,
    geometry: Geometry,
    knobs: Knobs<'py>,
    like: Option<TypicalFields>,
    threads: Option<usize>,
) -> PyResult<Vec<Patch<'py>>> {
    let (py, voxels, settings) = (array.py(), borrow(array)?, knobs.settings()?);
    let image = voxels.image(&geometry)?;
    let search = |_: &_| match like {
        Some((is_dark, size, level, contrast, evidence)) => {
            let polarity = if is_dark { Polarity::Dark } else { Polarity::Bright };
            find::objects_like(
                &image,
                Typical { polarity, size, level, contrast, evidence },
                &settings,
            )
            .raise()
        }
        None => find::objects(&image, &settings).raise(),
    };
    let starts = threads::run(py, threads.unwrap_or(ALL_CORES), None, search)?;
    let masks = starts.into_iter().map(|start| match start.hint {
        Hint::Mask(mask) => Ok(mask),
        _ => Err(invalid(
            "this preset or prior finds one object in a whole image; give seeds, boxes or labels",
        )),
    });
    Ok(patches(py, (1..).zip(masks.collect::<PyResult<Vec<_>>>()?), image.grid()))
}

fn patches<'py>(
    py: Python<'py>,
    masks: impl IntoIterator<Item = (u32, Mask)>,
    grid: &Grid,
) -> Vec<Patch<'py>> {
    let patch = |(label, Mask { corner, inside })| {
        (label, in_array_order(corner, grid), into_numpy(py, inside, grid.dimensions()))
    };
    masks.into_iter().map(patch).collect()
}
