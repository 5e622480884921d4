//! The channels of a look: two views of the crop, where it has no data, and what the start says.

use super::super::lanes::{Lanes, along, indices, only, present, splat};
use super::super::sample::ScalarField;
use super::Tensor;
use crate::geometry::{Index3, Vec3};
use crate::kernel::constants::{
    CLOSE_FLOOR, CLOSE_GAIN, CORE_RIM, EPSILON, FARTHEST_MARK, LANES, MARK_WIDTH, MISSING, NONE,
    SLICE_REACH, TINY,
};
use crate::kernel::{Look, Mark};
use fearless_simd::{mask32x16, prelude::*};
use fearless_simd_macros::simd;

/// Sixteen cells along x.
struct Run<S: Simd> {
    intensity: Lanes<S>,
    core: Lanes<S>,
    /// The last six channels.
    drawn: [Lanes<S>; 6],
}

#[simd]
pub fn fill<S: Simd>(
    simd: S,
    field: &ScalarField,
    look: &Look,
    masks: &[f32],
    tensor: &mut Tensor,
) {
    let (side, count) = (look.lattice.size.x as usize, look.lattice.count() / LANES);
    let starts =
        || tensor.layout.row_starts().flat_map(|start| (start..start + side).step_by(LANES));
    let starts: Vec<usize> = starts().collect();
    let (mut intensities, mut cores) = (Vec::with_capacity(count), Vec::with_capacity(count));
    for (first, &start) in (0..).step_by(LANES).zip(&starts) {
        let Run { intensity, core, drawn } = run(simd, field, look, masks, first);
        for (lane, cell) in tensor.cells[start..][..LANES].iter_mut().enumerate() {
            for (value, channel) in cell.0[2..].iter_mut().zip(&drawn) {
                *value = channel[lane];
            }
        }
        intensities.push(intensity);
        cores.push(core);
    }

    let [level, wide, close] = scales(simd, &intensities, &cores);
    for (&intensity, &start) in intensities.iter().zip(&starts) {
        let off = only(present(intensity), intensity - level);
        let [wide, close] =
            [asinh(off / wide) * look.sign, asinh(off / close) * (look.sign * CLOSE_GAIN)];
        for (lane, cell) in tensor.cells[start..][..LANES].iter_mut().enumerate() {
            (cell.0[0], cell.0[1]) = (wide[lane], close[lane]);
        }
    }
}

#[inline(always)]
fn run<S: Simd>(simd: S, field: &ScalarField, look: &Look, masks: &[f32], first: usize) -> Run<S> {
    let (step, origin) = (look.lattice.step, look.lattice.point(look.lattice.index_of(first)));
    let points = along(origin, Vec3::x() * step.x, indices(simd));
    let (intensity, is_seen) = intensity(field, look, points);
    let [zero, one] = [splat(simd, 0.0), splat(simd, 1.0)];

    let mut in_box = one;
    for axis in 0..look.space.dimensions as usize {
        let (at, low, high) = (points[axis], look.box_low[axis], look.box_high[axis]);
        in_box *= match low == high {
            true => ((at - low).abs() * -step[axis].abs().recip() + SLICE_REACH).max(0.0).min(1.0),
            false => only(at.simd_gt(low) & at.simd_lt(high), one),
        };
    }
    let mask = match look.first_masked {
        NONE => zero,
        at => only(is_seen, Lanes::from_slice(simd, &masks[at as usize + first..][..LANES])),
    };
    let from_core = squared_distances(points, look.core_centre, Vec3::repeat(1.0)).sqrt();
    let ball = ((-from_core + look.ball_radius) / look.cell + 0.5).max(0.0).min(1.0);
    let radii = squared_distances(points, look.core_centre, look.core_inverse_radii).sqrt();
    let in_core = ((-radii + 1.0) / CORE_RIM + 0.5).min(1.0);

    let mut nearest = [splat(simd, FARTHEST_MARK); 2];
    for mark in look.marks.iter().take(look.mark_count as usize) {
        let nearest = &mut nearest[usize::from(mark.is_inside != 0)];
        *nearest = nearest.min(from_mark(points, mark) * (MARK_WIDTH * look.cell).powi(-2));
    }
    let ball = if look.ball_radius > 0.0 { ball } else { zero };
    Run {
        intensity,
        core: only(is_seen, in_core.max(mask)) + EPSILON,
        drawn: [only(!is_seen, one), in_box, mask, ball, spot(nearest[1]), spot(nearest[0])],
    }
}

/// The mean of each cell's samples, which go on unchanged beyond the image, and whether it has data.
#[inline(always)]
fn intensity<S: Simd>(
    field: &ScalarField,
    look: &Look,
    points: [Lanes<S>; 3],
) -> (Lanes<S>, mask32x16<S>) {
    let (simd, space) = (points[0].simd, &look.space);
    let [first, last] =
        [space.first, space.last].map(|end| end.component_div(&space.voxels_per_unit));
    let (mut sum, mut count) = (splat(simd, 0.0), splat(simd, 0.0));
    let [width, height, _] = look.samples.into();
    for sample in 0..look.samples.product() {
        let index = Index3::new(sample % width, sample / width % height, sample / (width * height));
        let shift =
            (2 * index - look.samples).add_scalar(1).cast().component_mul(&look.sample_step);
        let mut held = points;
        for axis in 0..3 {
            held[axis] = (points[axis] + shift[axis] / 2.0).max(first[axis]).min(last[axis]);
        }
        let values = field.sample(space, held);
        sum += only(present(values), values);
        count += only(present(values), splat(simd, 1.0));
    }
    let mut is_seen = count.simd_gt(0.0);
    let mean = is_seen.select(sum / count, splat(simd, MISSING));
    for (axis, at) in points.into_iter().enumerate() {
        let voxel = at * space.voxels_per_unit[axis];
        is_seen &= voxel.simd_ge(space.first[axis] - 0.5) & voxel.simd_le(space.last[axis] + 0.5);
    }
    (mean, is_seen)
}

/// The robust mean of the core, and the mean distance from it in the whole crop and close up.
#[inline(always)]
fn scales<S: Simd>(simd: S, intensities: &[Lanes<S>], cores: &[Lanes<S>]) -> [f32; 3] {
    let (mut level, mut first_level, mut spread) = (0.0, 0.0, f32::MAX);
    // The first two passes weigh by the core alone. The others also by 1 / (1 + (off / spread)²).
    for pass in 0..4 {
        let mut sums = [splat(simd, 0.0); 5];
        for (&intensity, &core) in intensities.iter().zip(cores) {
            let (known, value) = (present(intensity), only(present(intensity), intensity));
            let (far, off) = ((value - first_level) / spread, only(known, (value - level).abs()));
            let weight = only(known, core / (far * far + 1.0));
            let terms = [weight, weight * value, weight * off, off, only(known, splat(simd, 1.0))];
            for index in 0..5 {
                sums[index] += terms[index];
            }
        }
        let total = sums[0].reduce_sum().max(TINY);
        let (mean, departure) = (sums[1].reduce_sum() / total, sums[2].reduce_sum() / total);
        match pass {
            0 | 2 => level = mean,
            1 => (first_level, spread) = (level, departure + EPSILON),
            _ => {
                let wide = sums[3].reduce_sum() / sums[4].reduce_sum().max(1.0) + EPSILON;
                return [level, wide, 2.0 * departure + CLOSE_FLOOR * wide];
            }
        }
    }
    [level, 1.0, 1.0]
}

#[inline(always)]
fn squared_distances<S: Simd>([x, y, z]: [Lanes<S>; 3], from: Vec3, scale: Vec3) -> Lanes<S> {
    let [x, y, z] = [(x - from.x) * scale.x, (y - from.y) * scale.y, (z - from.z) * scale.z];
    x * x + y * y + z * z
}

#[inline(always)]
fn from_mark<S: Simd>(
    [x, y, z]: [Lanes<S>; 3],
    &Mark { start, end, thinness, .. }: &Mark,
) -> Lanes<S> {
    let line = end - start;
    let share = (x - start.x) * line.x + (y - start.y) * line.y + (z - start.z) * line.z;
    let share = (share / line.norm_squared().max(TINY)).max(0.0).min(1.0);
    let points = [x - share * line.x, y - share * line.y, z - share * line.z];
    squared_distances(points, start, Vec3::repeat(thinness))
}

/// exp(-squared), by way of a power; it is off by less than a thousandth.
#[inline(always)]
fn spot<S: Simd>(squared: Lanes<S>) -> Lanes<S> {
    let mut power = squared * (-1.0 / 512.0) + 1.0;
    for _ in 0..9 {
        power *= power;
    }
    only(squared.simd_lt(FARTHEST_MARK), power)
}

/// ln(x + √(x² + 1)), with the logarithm as a series in its eighth root, which is near 1.
#[inline(always)]
fn asinh<S: Simd>(values: Lanes<S>) -> Lanes<S> {
    let root = (values.abs() + (values * values + 1.0).sqrt()).sqrt().sqrt().sqrt();
    let ratio = (root - 1.0) / (root + 1.0);
    let square = ratio * ratio;
    let series =
        (((square * (1.0 / 9.0) + 1.0 / 7.0) * square + 0.2) * square + 1.0 / 3.0) * square + 1.0;
    (series * ratio * 16.0).copysign(values)
}
