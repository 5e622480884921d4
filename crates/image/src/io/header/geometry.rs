//! From what headers say about space to a [`Grid`].

use super::warning::Warning;
use crate::io::error::Outcome;
use crate::{Grid, unit};
use nalgebra::{Matrix4, Vector3};

/// The signs that take LPS coordinates to RAS.
pub const LPS_TO_RAS: Vector3<f64> = Vector3::new(-1.0, -1.0, 1.0);

/// Up to three components as a vector, the missing ones zero.
pub fn vector(components: &[f64]) -> Vector3<f64> {
    Vector3::from_fn(|axis, _| components.get(axis).copied().unwrap_or(0.0))
}

/// An oriented grid from the step along each axis and the first voxel's centre, in a space that
/// `signs` takes to RAS. A missing third axis is the unit normal of the other two.
pub fn oriented(
    size: [usize; 3],
    steps: &[Vector3<f64>],
    origin: Vector3<f64>,
    signs: Vector3<f64>,
) -> Outcome<Grid> {
    let [x, y] = [0, 1].map(|axis| steps.get(axis).copied().unwrap_or(Vector3::ith(axis, 1.0)));
    let z = steps.get(2).copied().unwrap_or_else(|| x.cross(&y).normalize());
    // Adding zero turns the negative zeros that the signs make into plain ones.
    let columns =
        [x, y, z, origin].map(|column| column.component_mul(&signs).add_scalar(0.0).push(0.0));
    Ok(Grid::oriented(size, Matrix4::from_columns(&columns))?)
}

/// The sizes of the steps, with 1 for any that is zero or not finite.
pub fn usable_spacing(steps: [f64; 3], size: [usize; 3], warnings: &mut Vec<Warning>) -> [f64; 3] {
    if (0..3).any(|axis| size[axis] > 1 && !steps[axis].is_normal()) {
        warnings.push(Warning::GuessedSpacing("a voxel size is missing, and is taken as 1"));
    }
    steps.map(|step| if step.is_normal() { step.abs() } else { 1.0 })
}

/// The grid with its unit named, if the file's word for it is a name at all.
pub fn with_unit(grid: Grid, word: Option<&str>) -> Grid {
    match word.map(|word| unit::symbol(word).unwrap_or(word)) {
        None | Some("" | "pixel" | "pixels" | "?" | "null" | "reference frame") => grid,
        Some(symbol) => grid.with_unit(symbol),
    }
}
