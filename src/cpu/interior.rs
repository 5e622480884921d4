//! The intensities inside the surface, and in its core.

use super::lanes::{Lanes, load};
use super::rasterise::rasterise;
use super::sample::ScalarField;
use super::statistics::Histogram;
use crate::geometry::{Index3, Vec3};
use crate::kernel::constants::{
    FAINTEST, FIRST_OUTER, INTERIOR_SIDE_2D, INTERIOR_SIDE_3D, LANES, PRESENT, REGION_SAMPLES,
    SIGMA_PER_MAD,
};
use crate::kernel::{Bits, Lattice, Plan, Slot};
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

type Samples = [f32; REGION_SAMPLES];

#[simd]
pub fn interior<S: Simd>(
    simd: S,
    volume: &ScalarField,
    plan: &Plan,
    slot: &mut Slot,
    bits: &mut Bits,
) {
    let inside = sample_inside(simd, volume, plan, slot, 0.0, bits);
    let middle = median(&inside, |value| value);
    slot.report.median = middle;
    slot.report.texture = SIGMA_PER_MAD * median(&inside, |value| (value - middle).abs());
    if plan.evidence.global_outer != 0.0 {
        let far = std::array::from_fn(|i| {
            let vertex = &slot.vertices[i * slot.vertices.len() / REGION_SAMPLES];
            vertex.position + vertex.normal * slot.report.scale * (0.5 + 0.25 * (i % 3) as f32)
        });
        let share = 0.5 - 0.25 * plan.evidence.polarity;
        slot.report.surround = quantile(&sample_at(simd, volume, plan, &far), share, |value| value);
    }
    if plan.restart != 0 {
        let core = sample_inside(simd, volume, plan, slot, plan.core_depth, bits);
        let level = median(&core, |value| value);
        slot.report.level = level;
        slot.report.noise = SIGMA_PER_MAD * median(&core, |value| (value - level).abs());
        slot.regions.core = core;
        slot.vertices.iter_mut().for_each(|vertex| vertex.travel = 0.0);
    }

    let around: Samples = std::array::from_fn(|i| {
        let column = &slot.trellis[i * slot.trellis.len() / REGION_SAMPLES];
        column.samples[FIRST_OUTER + i % (LANES - FIRST_OUTER)]
    });
    let report = &mut slot.report;
    let contrast = median(&around, |value| (value - report.level).abs());

    report.spread = report.noise.max(plan.evidence.tolerance * contrast) + FAINTEST;

    let [mut core_counts, mut inside_counts] = [Histogram::new(report), Histogram::new(report)];
    for (core, inside) in slot.regions.core.as_chunks().0.iter().zip(inside.as_chunks().0) {
        core_counts.add(load(simd, core), 0);
        inside_counts.add(load(simd, inside), 0);
    }
    let (core, inside) = (core_counts.density(), inside_counts.density());
    let share = plan.evidence.adaptation;
    slot.regions.inside = std::array::from_fn(|bin| core[bin] + share * (inside[bin] - core[bin]));
}

/// Samples at evenly spaced ranks among the lattice points that lie `inset` below the surface.
#[inline(always)]
fn sample_inside<S: Simd>(
    simd: S,
    volume: &ScalarField,
    plan: &Plan,
    slot: &Slot,
    inset: f32,
    bits: &mut Bits,
) -> Samples {
    let (flat, solid) = (INTERIOR_SIDE_2D as i32, INTERIOR_SIDE_3D as i32);
    let size = if slot.is_outline() { Index3::new(flat, flat, 1) } else { Index3::repeat(solid) };
    let lattice = Lattice { inset, ..Lattice::filling(slot.report.bounds(), size) };
    rasterise(slot, &lattice, bits);

    let total: usize = bits.iter().map(|word| word.count_ones() as usize).sum();
    let mut points = [slot.report.centroid; REGION_SAMPLES];
    let (mut row, mut before) = (0, 0);
    for (i, point) in points.iter_mut().enumerate().filter(|_| total > 0) {
        let rank = (2 * i + 1) * total / (2 * REGION_SAMPLES);
        while before + bits[row].count_ones() as usize <= rank {
            before += bits[row].count_ones() as usize;
            row += 1;
        }
        let x = (before..rank).fold(bits[row], |word, _| word & (word - 1)).trailing_zeros();
        *point = lattice.point(Index3::new(x as i32, row as i32 % size.y, row as i32 / size.y));
    }
    sample_at(simd, volume, plan, &points)
}

#[inline(always)]
fn sample_at<S: Simd>(
    simd: S,
    volume: &ScalarField,
    plan: &Plan,
    points: &[Vec3; REGION_SAMPLES],
) -> Samples {
    let mut samples = [0.0; REGION_SAMPLES];
    for (out, points) in samples.as_chunks_mut().0.iter_mut().zip(points.as_chunks::<LANES>().0) {
        let mut coordinates = [Lanes::splat(simd, 0.0); 3];
        for (lane, point) in points.iter().enumerate() {
            (coordinates[0][lane], coordinates[1][lane], coordinates[2][lane]) =
                (point.x, point.y, point.z);
        }
        *out = volume.sample(&plan.space, coordinates).to_array();
    }
    samples
}

fn median(samples: &Samples, of: impl Fn(f32) -> f32) -> f32 {
    quantile(samples, 0.5, of)
}

/// A quantile of a function of up to 1,024 samples, of those that are present; 0 if none is.
pub fn quantile(samples: &[f32], share: f32, of: impl Fn(f32) -> f32) -> f32 {
    // Integers in the order of the values, which compare faster.
    let flip = |bits: i32| bits ^ (bits >> 31 & i32::MAX);
    let (mut keys, mut count) = ([0; 1024], 0);
    for &sample in samples {
        keys[count % 1024] = flip(of(sample).to_bits() as i32);
        count += usize::from(sample > PRESENT);
    }
    if count == 0 {
        return 0.0;
    }
    f32::from_bits(
        flip(*keys[..count].select_nth_unstable((count as f32 * share) as usize).1) as u32
    )
}
