//! Between array order and the library's x-first order.
//!
//! Reversing the axes is a mirroring. Surfaces are turned inside out to match, so they still face
//! outward. Curves keep their points in order, so an open one runs from the same end, and a closed
//! one runs clockwise in (row, column), as scikit-image's contours do around a bright object.

use nalgebra::{Affine3, Matrix4};
use pellicle::Grid;
use pellicle::shape::series::Series;

/// The same numbers in the other order.
pub fn reversed<T: Copy>(numbers: &[T]) -> Vec<T> {
    numbers.iter().rev().copied().collect()
}

/// Up to three numbers, filled up to three.
pub fn padded<T: Copy>(numbers: &[T], filler: T) -> [T; 3] {
    [0, 1, 2].map(|axis| numbers.get(axis).copied().unwrap_or(filler))
}

/// The numbers along a grid's two or three axes, in array order.
pub fn in_array_order<T: Copy>(x_first: [T; 3], grid: &Grid) -> Vec<T> {
    reversed(&x_first[..grid.dimensions()])
}

/// Reverses the first two axes or all three. It is its own inverse.
pub fn reversal(dimensions: usize) -> Affine3<f64> {
    let mut matrix = Matrix4::identity();
    matrix.swap_rows(0, dimensions - 1);
    Affine3::from_matrix_unchecked(matrix)
}

/// From a grid's world to index times spacing, x first.
pub fn unplacing(grid: &Grid) -> Affine3<f64> {
    let scaling = Matrix4::new_nonuniform_scaling(&grid.spacing().into());
    Affine3::from_matrix_unchecked(scaling) * grid.world_to_voxel()
}

/// The number of coordinates that a series has.
pub fn dimensions_of(series: &Series) -> usize {
    if series.basis().family.is_curve() { 2 } else { 3 }
}

/// The same series with its axes in the other order.
pub fn mirrored(series: &Series) -> Series {
    match dimensions_of(series) {
        2 => series.map(|_, coefficient| coefficient.yxz()),
        _ => series.transformed(&reversal(3)),
    }
}
