//! Sums over Fourier models with their derivatives, and profiles across them.
//!
//! A row of the grid first sums the terms that share each factor in u. Its points then need one
//! product per such factor, and the derivatives run the same way backwards.

use super::boundary::boundary;
use super::lanes::{self, Lanes, load, splat};
use super::sample::ScalarField;
use super::triple::Triple;
use crate::geometry::Vec3;
use crate::kernel::constants::{LANES, TINY};
use crate::kernel::{Profile, SeriesModel, Sums};
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

/// The most factors in u.
const WAVES: usize = 4 * LANES;

/// For each factor in u, the sum of its terms along one row, and its slope along v.
type RowSums = [[Vec3; 2]; WAVES];

/// What the points of a row say about each factor in u, by block of factors. The entries are the
/// derivatives of the measure by the sums of a [`RowSums`] and by their slopes, then those of the area.
type Adjoint<S> = [[[Lanes<S>; 3]; 4]; WAVES / LANES];

#[simd]
pub fn integrate<S: Simd>(simd: S, volume: &ScalarField, model: &SeriesModel) -> Sums {
    let (SeriesModel { integrand, table, coefficients }, zero) = (model, splat(simd, 0.0));
    let terms = if integrand.derivatives != 0 { coefficients.len() } else { 0 };
    let (mut measure, mut area, mut derivatives) = (zero, zero, vec![[Vec3::zeros(); 2]; terms]);
    let mut row = [[Vec3::zeros(); 2]; WAVES];
    for across in table.across.chunks(coefficients.len()) {
        sum_row(model, across, &mut row);
        let mut adjoint = [[[zero; 3]; 4]; WAVES / LANES];
        for column in (0..table.columns).step_by(LANES) {
            let Patch { point, u, v, normal, size } = patch(simd, model, &row, column);
            let found = boundary(volume, integrand, point, normal);
            measure += found.value * size;
            area += size;
            if terms > 0 {
                let by_point = found.by_position * size;
                let by_u = [found.by_normal.cross(v), normal.cross(v)];
                let by_v = [u.cross(found.by_normal), u.cross(normal)];
                spread(model, column, [by_point, by_v[0], by_v[1], by_u[0], by_u[1]], &mut adjoint);
            }
        }
        if terms > 0 {
            gather(model, across, &adjoint, &mut derivatives);
        }
    }
    Sums { measure: measure.reduce_sum(), area: area.reduce_sum(), derivatives }
}

#[simd]
pub fn profiles<S: Simd>(simd: S, volume: &ScalarField, model: &SeriesModel) -> Vec<Profile> {
    let (table, distances) = (&model.table, lanes::sample_steps(simd) * model.integrand.step);
    let (mut row, mut profiles) = ([[Vec3::zeros(); 2]; WAVES], Vec::new());
    for across in table.across.chunks(model.coefficients.len()) {
        sum_row(model, across, &mut row);
        for column in (0..table.columns).step_by(LANES) {
            let Patch { point, normal, .. } = patch(simd, model, &row, column);
            for lane in 0..LANES {
                let pick = |Triple([x, y, z]): Triple<S>| Vec3::new(x[lane], y[lane], z[lane]);
                let points = lanes::along(pick(point), pick(normal), distances);
                profiles.push(volume.sample(&model.integrand.space, points).to_array());
            }
        }
    }
    profiles
}

#[inline(always)]
fn sum_row(model: &SeriesModel, across: &[[f32; 2]], row: &mut RowSums) {
    for (sums, wave) in row.iter_mut().zip(&model.table.waves) {
        *sums = [Vec3::zeros(); 2];
        for (coefficient, &[value, slope]) in
            model.coefficients[wave.clone()].iter().zip(&across[wave.clone()])
        {
            sums[0] += coefficient * value;
            sums[1] += coefficient * slope;
        }
    }
}

/// Sixteen points of a row, their tangents, unit normals and area elements.
struct Patch<S: Simd> {
    point: Triple<S>,
    u: Triple<S>,
    v: Triple<S>,
    normal: Triple<S>,
    size: Lanes<S>,
}

#[inline(always)]
fn patch<S: Simd>(simd: S, model: &SeriesModel, row: &RowSums, column: usize) -> Patch<S> {
    let (table, [mut point, mut u, mut v]) =
        (&model.table, [Triple::splat(simd, Vec3::zeros()); 3]);
    for (wave, &[sum, slope]) in row[..table.waves.len()].iter().enumerate() {
        let at = wave * table.columns + column;
        let value = Lanes::from_slice(simd, &table.along[0][at..at + LANES]);
        let turn = Lanes::from_slice(simd, &table.along[1][at..at + LANES]);
        point = point + Triple::splat(simd, sum) * value;
        u = u + Triple::splat(simd, sum) * turn;
        v = v + Triple::splat(simd, slope) * value;
    }
    if model.integrand.planar != 0 {
        v = Triple::splat(simd, -Vec3::z());
    }
    let normal = v.cross(u);
    let size = (normal.dot(normal) + TINY).sqrt();
    Patch { point, u, v, normal: normal * (splat(simd, 1.0) / size), size }
}

/// Lanes are points on the way in and factors on the way out, so nothing is summed across them.
#[inline(always)]
fn spread<S: Simd>(
    model: &SeriesModel,
    column: usize,
    pulls: [Triple<S>; 5],
    adjoint: &mut Adjoint<S>,
) {
    let (simd, table) = (pulls[0].0[0].simd, &model.table);
    let mut scalars = [[[0.0; LANES]; 3]; 5];
    for (scalars, pull) in
        scalars.as_flattened_mut().iter_mut().zip(pulls.iter().flat_map(|pull| &pull.0))
    {
        *scalars = pull.to_array();
    }
    let [by_point, by_v, area_by_v, by_u, area_by_u] = &scalars;
    for (sums, block) in adjoint.iter_mut().zip(table.along_by_column.chunks(table.columns)) {
        for axis in 0..3 {
            let [mut a, mut b, mut c, mut d] =
                [sums[0][axis], sums[1][axis], sums[2][axis], sums[3][axis]];
            for (lane, [value, turn]) in block[column..column + LANES].iter().enumerate() {
                let (value, turn) = (load(simd, value), load(simd, turn));
                a += value * by_point[axis][lane] + turn * by_u[axis][lane];
                b += value * by_v[axis][lane];
                c += turn * area_by_u[axis][lane];
                d += value * area_by_v[axis][lane];
            }
            [sums[0][axis], sums[1][axis], sums[2][axis], sums[3][axis]] = [a, b, c, d];
        }
    }
}

#[inline(always)]
fn gather<S: Simd>(
    model: &SeriesModel,
    across: &[[f32; 2]],
    adjoint: &Adjoint<S>,
    derivatives: &mut [[Vec3; 2]],
) {
    let moves_v = f32::from(model.integrand.planar == 0);
    for (index, wave) in model.table.waves.iter().enumerate() {
        let pick = |[x, y, z]: &[Lanes<S>; 3]| {
            Vec3::new(x[index % LANES], y[index % LANES], z[index % LANES])
        };
        let [a, b, c, d] = adjoint[index / LANES].each_ref().map(pick);
        for (sums, &[value, slope]) in
            derivatives[wave.clone()].iter_mut().zip(&across[wave.clone()])
        {
            sums[0] += a * value + b * (slope * moves_v);
            sums[1] += c * value + d * (slope * moves_v);
        }
    }
}
