//! A ray's samples as one SIMD vector.

use crate::geometry::Vec3;
use crate::kernel::Evidence;
use crate::kernel::constants::{
    CENTRE, LANES, MEASURE_GRADIENT, MEASURE_RIDGE, MISSING, PRESENT, RIDGE_FLANK,
};
use fearless_simd::{f32x16, mask32x16, prelude::*};

/// One value per sample or per node.
pub type Lanes<S> = f32x16<S>;

#[inline(always)]
pub fn splat<S: Simd>(simd: S, value: f32) -> Lanes<S> {
    Lanes::splat(simd, value)
}

#[inline(always)]
pub fn load<S: Simd>(simd: S, values: &[f32; LANES]) -> Lanes<S> {
    Lanes::load_array_ref(simd, values)
}

/// 0, 1, 2 and so on.
#[inline(always)]
pub fn indices<S: Simd>(simd: S) -> Lanes<S> {
    Lanes::from_fn(simd, |lane| lane as f32)
}

/// Each node's distance from the vertex, in steps.
#[inline(always)]
pub fn node_steps<S: Simd>(simd: S) -> Lanes<S> {
    indices(simd) - CENTRE as f32
}

/// Each sample's distance from the vertex, in steps.
#[inline(always)]
pub fn sample_steps<S: Simd>(simd: S) -> Lanes<S> {
    node_steps(simd) - 0.5
}

/// The coordinates of points along a line.
#[inline(always)]
pub fn along<S: Simd>(origin: Vec3, direction: Vec3, distances: Lanes<S>) -> [Lanes<S>; 3] {
    [
        distances * direction.x + origin.x,
        distances * direction.y + origin.y,
        distances * direction.z + origin.z,
    ]
}

#[inline(always)]
pub fn present<S: Simd>(values: Lanes<S>) -> mask32x16<S> {
    values.simd_gt(PRESENT)
}

/// The values where the mask holds, and zero elsewhere.
#[inline(always)]
pub fn only<S: Simd>(mask: mask32x16<S>, values: Lanes<S>) -> Lanes<S> {
    mask.select(values, splat(values.simd, 0.0))
}

/// The first lane with the least value.
#[inline(always)]
pub fn argmin<S: Simd>(values: Lanes<S>) -> usize {
    (values.simd_eq(values.reduce_min()).to_bitmask().trailing_zeros() as usize).min(2 * CENTRE)
}

/// How far intensities have departed from the object's own.
#[inline(always)]
pub fn departure<S: Simd>(values: Lanes<S>, level: f32, polarity: f32) -> Lanes<S> {
    if polarity == 0.0 { (values - level).abs() } else { (values - level) * -polarity }
}

/// The strength of the edge at each node: zero where data is missing, and in the spare last lane.
#[inline(always)]
pub fn edges<S: Simd>(samples: Lanes<S>, evidence: &Evidence, level: f32) -> Lanes<S> {
    let next = samples.shift_elements_left::<1>(MISSING);
    let mut known = present(samples) & present(next);
    let strength = match evidence.measure {
        MEASURE_GRADIENT => samples,
        MEASURE_RIDGE => {
            let before = samples.shift_elements_right::<RIDGE_FLANK>(samples[0]);
            let after = samples.shift_elements_left::<{ RIDGE_FLANK + 1 }>(samples[LANES - 1]);
            known = known & present(before) & present(after);
            (samples + next - before - after) * (-0.5 * evidence.polarity)
        }
        _ => {
            departure(next, level, evidence.polarity) - departure(samples, level, evidence.polarity)
        }
    };
    only(known, strength.max(0.0))
}
