//! The intensities around the surface, and what each says about being inside.

use super::lanes::{Lanes, edges, indices, load, only, present, splat};
use super::parts::{fill, for_parts, reduce_parts};
use super::ring::{Quad, average_twice};
use crate::kernel::constants::{
    BIN_SPREADS, BINS, EPSILON, FIRST_INNER, FIRST_OUTER, LEVEL_LANES, SHORTFALL_GAIN,
};
use crate::kernel::{Plan, Report, Slot};
use fearless_simd::{i32x16, prelude::*};
use fearless_simd_macros::simd;

/// Where intensities fall among the bins, which are finest near the object's own level. Bin `i`
/// spans `i` to `i + 1`.
#[inline(always)]
pub fn bin_position<S: Simd>(values: Lanes<S>, report: &Report) -> Lanes<S> {
    let distance = values - report.level;
    (distance / (distance.abs() + BIN_SPREADS * report.spread) + 1.0) * (BINS / 2) as f32
}

pub struct Histogram<'a> {
    report: &'a Report,
    /// The last counts missing samples.
    counts: [u32; BINS + 1],
}

impl<'a> Histogram<'a> {
    pub fn new(report: &'a Report) -> Self {
        Self { report, counts: [0; BINS + 1] }
    }

    #[inline(always)]
    pub fn add<S: Simd>(&mut self, values: Lanes<S>, first_lane: usize) {
        let position = bin_position(values, self.report).min(BINS as f32 - 1.0);
        let bins: i32x16<S> =
            present(values).select(position, splat(values.simd, BINS as f32)).to_int();
        for &bin in &bins.as_slice()[first_lane..] {
            self.counts[(bin as usize).min(BINS)] += 1;
        }
    }

    fn merged(mut self, other: Self) -> Self {
        self.counts.iter_mut().zip(other.counts).for_each(|(count, more)| *count += more);
        self
    }

    /// The counts, blurred over about a bin, as shares of their total.
    pub fn density(&self) -> [f32; BINS] {
        const BLUR: [f32; 7] = [1.0, 6.0, 15.0, 20.0, 15.0, 6.0, 1.0];
        let total = 64.0 * self.counts[..BINS].iter().sum::<u32>().max(1) as f32;
        let padded: [f32; BINS + 6] =
            std::array::from_fn(|i| self.counts[i.saturating_sub(3).min(BINS - 1)] as f32);
        std::array::from_fn(|bin| {
            (0..7).map(|tap| BLUR[tap] * padded[bin + tap]).sum::<f32>() / total
        })
    }
}

#[simd]
pub fn statistics<S: Simd>(simd: S, plan: &Plan, slot: &mut Slot, quads: &mut [Vec<Quad>; 2]) {
    let (evidence, report) = (&plan.evidence, slot.report);
    let (trellis, before) = (&slot.trellis[..], &report);
    let (around, edge_sum) = reduce_parts(
        simd,
        trellis.len(),
        &mut slot.rays[..],
        #[inline(always)]
        move |range, rays| {
            let (mut around, mut edge_sum) = (Histogram::new(before), 0.0);
            for (ray, column) in rays.iter_mut().zip(&trellis[range]) {
                let samples = load(simd, &column.samples);
                around.add(samples, FIRST_OUTER);
                ray.strongest = edges(samples, evidence, before.level).reduce_max();
                edge_sum += ray.strongest;
            }
            (around, edge_sum)
        },
        |first, second| (first.0.merged(second.0), first.1 + second.1),
    );
    if evidence.halfway != 0.0 {
        local_levels(simd, plan, slot, quads);
    }

    let mut difference = 0.0;
    let regions = &mut slot.regions;
    for (bin, around) in around.density().into_iter().enumerate() {
        let outside = around + evidence.uniform_share * (1.0 / BINS as f32 - around);
        let inside = evidence.inside_bias * regions.inside[bin];
        regions.evidence[bin] = (inside - outside) / (inside + outside + EPSILON);
        difference += (regions.inside[bin] - outside).abs() / 2.0;
    }

    let position = &plan.position;
    let extent = (report.high - report.low).dot(&position.inverse_radii)
        / (2 * plan.space.dimensions) as f32;
    let shortfall = |share: f32| {
        (SHORTFALL_GAIN * (1.0 - share - (1.0 - share).clamp(-position.leeway, position.leeway)))
            .clamp(-1.0, 1.0)
    };
    slot.report.typical_edge = (edge_sum / report.count as f32).max(evidence.edge_floor) + EPSILON;
    slot.report.separation = difference;
    slot.report.pressure = evidence.pressure
        + evidence.balloon * (0.5 - difference).max(0.0)
        + position.extent * shortfall(extent)
        + position.volume * shortfall(report.radius / position.radius.max(EPSILON));
}

/// The mean intensity on either side of each vertex, over its neighbourhood.
#[inline(always)]
fn local_levels<S: Simd>(simd: S, plan: &Plan, slot: &mut Slot, quads: &mut [Vec<Quad>; 2]) {
    let lane = indices(simd);
    let inner = lane.simd_ge(FIRST_INNER as f32) & lane.simd_lt((FIRST_INNER + LEVEL_LANES) as f32);
    let outer = lane.simd_ge(FIRST_OUTER as f32) & lane.simd_lt((FIRST_OUTER + LEVEL_LANES) as f32);
    let (trellis, evidence) = (&slot.trellis[..], &plan.evidence);
    fill(
        simd,
        trellis.len(),
        &mut quads[0],
        #[inline(always)]
        move |index| {
            let samples = load(simd, &trellis[index].samples);
            let (inner, outer) = (inner & present(samples), outer & present(samples));
            Quad::new(
                only(inner, samples).reduce_sum(),
                inner.to_bitmask().count_ones() as f32,
                only(outer, samples).reduce_sum(),
                outer.to_bitmask().count_ones() as f32,
            )
        },
    );
    average_twice(&slot.rings, quads);
    let Report { median, surround, .. } = slot.report;
    let means = &quads[0][..];
    for_parts(
        simd,
        means.len(),
        &mut slot.rays[..],
        #[inline(always)]
        move |range, rays| {
            for (ray, sums) in rays.iter_mut().zip(&means[range]) {
                let inner = if sums.y > 0.0 { sums.x / sums.y } else { median };
                ray.inner = inner + evidence.global_inner * (median - inner);
                let outer = if sums.w > 0.0 { sums.z / sums.w } else { inner };
                ray.outer = outer + evidence.global_outer * (surround - outer);
            }
        },
    );
}
