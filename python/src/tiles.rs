//! The library's rule at the seams between chunks. Indices are those of the whole array.

use crate::axes::{padded, reversed};
use crate::errors::Raise;
use crate::image::{Geometry, into_numpy, view};
use numpy::{PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pellicle::image::{Bounds, Mask};
use pellicle::job::Hint;
use pellicle::{Grid, Start, tiles};
use pyo3::prelude::*;

/// A label, the first voxel of its crop, and the crop.
type GivenPatch<'py> = (u32, Vec<usize>, PyReadonlyArrayDyn<'py, bool>);

fn x_first(indices: &[usize], filler: usize) -> [usize; 3] {
    padded(&reversed(indices), filler)
}

fn mask((_, corner, inside): &GivenPatch<'_>) -> PyResult<Mask> {
    let crop = Grid::new(x_first(inside.shape(), 1), [1.0; 3]).raise()?;
    Ok(Mask { corner: x_first(corner, 0), inside: view(inside, &crop)?.to_owned() })
}

/// Whether the chunk at a corner owns each of the patches that were found in and around it.
#[pyfunction]
pub fn owned(
    corner: Vec<usize>,
    shape: Vec<usize>,
    margin: Vec<usize>,
    found: Vec<GivenPatch<'_>>,
    earlier: Vec<GivenPatch<'_>>,
) -> PyResult<Vec<bool>> {
    let [found, earlier] =
        [found, earlier].map(|all| all.iter().map(mask).collect::<PyResult<Vec<_>>>());
    let core = Bounds::sized(x_first(&corner, 0), x_first(&shape, 1));
    Ok(tiles::owned(core, x_first(&margin, 0), &found?, &earlier?))
}

/// The places of the others that may touch one of a chunk's own. Each is a seed, or a box's corners.
#[pyfunction]
pub fn neighbours(
    own: Vec<Vec<Vec<f64>>>,
    others: Vec<Vec<Vec<f64>>>,
    radius: Option<f64>,
    shape: Vec<usize>,
    geometry: Geometry,
) -> PyResult<Vec<usize>> {
    let start = |points: &Vec<Vec<f64>>| match Vec::from_iter(
        points.iter().map(|point| padded(&reversed(point), 0.0)),
    )[..]
    {
        [centre] => Hint::Seed { centre, radius }.into(),
        [corner, .., opposite] => Start::bounds(corner, opposite),
        [] => Start::around(),
    };
    let [own, others] = [own, others].map(|all| Vec::from_iter(all.iter().map(start)));
    Ok(tiles::neighbours(&own, &others, &geometry.grid(&shape)?))
}

/// The labels of the voxels in a box.
#[pyfunction]
pub fn paint<'py>(
    py: Python<'py>,
    patches: Vec<GivenPatch<'py>>,
    corner: Vec<usize>,
    shape: Vec<usize>,
    geometry: Geometry,
) -> PyResult<Bound<'py, PyAny>> {
    let masks: Vec<_> =
        patches.iter().map(|patch| Ok((patch.0, mask(patch)?))).collect::<PyResult<_>>()?;
    let grid = geometry.grid(&shape)?;
    let paint = |_: &_| Ok(tiles::paint(&masks, &grid, x_first(&corner, 0)).raise()?.to_u32());
    Ok(into_numpy(py, crate::threads::run(py, 1, None, paint)?, 3))
}
