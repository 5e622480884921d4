//! Objects as cropped masks: those of a label array, and those found in an image.

use crate::axes::in_array_order;
use crate::errors::{Raise, invalid};
use crate::image::{Geometry, borrow, into_numpy, view};
use crate::settings::Knobs;
use crate::threads::{self, ALL_CORES};
use ndarray::{ArrayView3, s};
use numpy::{PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pellicle::Grid;
use pellicle::image::Mask;
use pellicle::job::{Hint, Preset};
use pellicle::start::find;
use pyo3::prelude::*;
use rayon::prelude::*;
use std::collections::BTreeMap;

/// How often the objects' crops may cover the array. The grey levels of a scan come to hundreds.
const MAX_COVER: usize = 40;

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
            Self::U8(array) => crop_each(py, view(array, grid)?, threads),
            Self::U16(array) => crop_each(py, view(array, grid)?, threads),
            Self::U32(array) => crop_each(py, view(array, grid)?, threads),
        }
    }
}

fn crop_each<T: Copy + PartialEq + Into<u32> + Sync>(
    py: Python<'_>,
    labels: ArrayView3<T>,
    threads: usize,
) -> PyResult<Vec<(u32, Mask)>> {
    let crop = |[[x0, y0, z0], [x1, y1, z1]]: [[usize; 3]; 2]| {
        labels.slice_move(s![z0..z1, y0..y1, x0..x1])
    };
    threads::run(py, threads, None, |_| {
        let objects = bounds(labels);
        let cover: usize = objects.values().map(|&bounds| crop(bounds).len()).sum();
        if cover > MAX_COVER * labels.len() {
            return Err(invalid(
                "the labels are scattered like the grey levels of an image; give labels or a mask",
            ));
        }
        let mask = |(label, bounds): (u32, [[usize; 3]; 2])| {
            let inside = crop(bounds).mapv(|own| own.into() == label);
            (label, Mask { corner: bounds[0], inside })
        };
        Ok(objects.into_par_iter().map(mask).collect())
    })
}

/// Each label's first voxel and the one past its last, x first.
fn bounds<T: Copy + PartialEq + Into<u32>>(
    labels: ArrayView3<T>,
) -> BTreeMap<u32, [[usize; 3]; 2]> {
    let (mut objects, (_, height, width)) = (BTreeMap::new(), labels.dim());
    for (index, row) in labels.as_slice().unwrap_or_default().chunks(width).enumerate() {
        let (mut x, y, z) = (0, index % height, index / height);
        for run in row.chunk_by(|a, b| a == b) {
            if let label @ 1.. = run[0].into() {
                let own @ [first, end] = [[x, y, z], [x + run.len(), y + 1, z + 1]];
                let [low, high] = objects.entry(label).or_insert(own);
                *low = [0, 1, 2].map(|axis| low[axis].min(first[axis]));
                *high = [0, 1, 2].map(|axis| high[axis].max(end[axis]));
            }
            x += run.len();
        }
    }
    objects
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

/// The rough masks that a fit with no start would begin from.
#[pyfunction]
pub fn find_masks<'py>(
    array: &Bound<'py, PyAny>,
    geometry: Geometry,
    knobs: Knobs<'py>,
    threads: Option<usize>,
) -> PyResult<Vec<Patch<'py>>> {
    let (py, voxels, settings) = (array.py(), borrow(array)?, knobs.settings()?);
    let image = voxels.image(&geometry)?;
    let finder = match (settings.preset, settings.fourier.priors.is_empty()) {
        (None, true) => find::compact,
        (Some(Preset::Nuclei), true) => find::nuclei,
        (Some(Preset::Membranes), true) => find::cells,
        _ => {
            return Err(invalid(
                "this preset or prior finds one object in a whole image; give seeds, boxes or labels",
            ));
        }
    };
    let search = |_: &_| finder(&image, settings.object).raise();
    let starts = threads::run(py, threads.unwrap_or(ALL_CORES), None, search)?;
    let masks = starts.into_iter().filter_map(|start| match start.hint {
        Hint::Mask(mask) => Some(mask),
        _ => None,
    });
    Ok(patches(py, (1..).zip(masks), image.grid()))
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
