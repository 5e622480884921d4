//! The gradient of the smoothed field, by central differences, per unit of object space.

use super::sample::ScalarField;
use crate::kernel::Field;
use crate::kernel::constants::PRESENT;
use fearless_simd::{Level, Simd, dispatch};
use rayon::prelude::*;

/// Fills all three components in one pass over the field.
pub fn gradient(smoothed: &ScalarField, field: &Field<'_>, components: &mut [ScalarField; 3]) {
    let ([width, height, _], level) = (field.size, Level::new());
    let [x, y, z] = components.each_mut().map(|component| {
        component.reshaped(field.corner, field.size).par_chunks_mut(width * height)
    });
    x.zip(y).zip(z).enumerate().for_each(|(slice, ((x, y), z))| {
        dispatch!(level, simd => differentiate_slice(simd, smoothed.voxels(), field, slice, [x, y, z]));
    });
}

#[inline(always)]
fn differentiate_slice<S: Simd>(
    _: S,
    values: &[f32],
    field: &Field<'_>,
    z: usize,
    [by_x, by_y, by_z]: [&mut [f32]; 3],
) {
    let [width, height, depth] = field.size;
    let factors = field.voxels_per_unit().map(|scale| scale as f32 / 2.0);
    let row = |y: usize, z: usize| &values[(z * height + y) * width..][..width];
    for (y, ((by_x, by_y), by_z)) in
        by_x.chunks_mut(width).zip(by_y.chunks_mut(width)).zip(by_z.chunks_mut(width)).enumerate()
    {
        let (own, second, last) = (row(y, z), 1.min(width - 1), width - 1);
        difference(&own[second..], own, factors[0], &mut by_x[..1]);
        difference(&own[2.min(width)..], own, factors[0], &mut by_x[1..]);
        difference(&own[last..], &own[last - second..], factors[0], &mut by_x[last..]);
        difference(row((y + 1).min(height - 1), z), row(y.saturating_sub(1), z), factors[1], by_y);
        difference(row(y, (z + 1).min(depth - 1)), row(y, z.saturating_sub(1)), factors[2], by_z);
    }
}

/// Missing data makes no edge.
#[inline(always)]
fn difference(after: &[f32], before: &[f32], factor: f32, out: &mut [f32]) {
    for ((out, &after), &before) in out.iter_mut().zip(after).zip(before) {
        *out = if after > PRESENT && before > PRESENT { (after - before) * factor } else { 0.0 };
    }
}
