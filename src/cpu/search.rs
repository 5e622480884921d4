//! Chooses a node on every ray, and turns the choice into a measurement.

use super::lanes::{argmin, edges, load, node_steps};
use super::parts::{for_parts, reduce_parts};
use super::ring::{sum_over, unit};
use super::viterbi;
use crate::geometry::Vec3;
use crate::kernel::constants::{
    CENTRE, FARTHEST_INWARD, LANES, LOCAL_MARGIN, LOCAL_SAG, PIN_GAIN, PIN_MARGIN, PIN_WEIGHT,
    PULL_CONE, PULL_CONE_SLOPE, SWEEPS,
};
use crate::kernel::{Occupant, Plan, Ray, Report, Slot};
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

#[derive(Default)]
pub struct Scratch {
    /// Each vertex's costs, averaged with its neighbours'.
    pooled: Vec<[f32; LANES]>,
    /// Its choice, in steps from the vertex; and the next.
    steps: Vec<f32>,
    next: Vec<f32>,
    viterbi: viterbi::Scratch,
}

#[simd]
pub fn search<S: Simd>(simd: S, plan: &Plan, slot: &mut Slot, scratch: &mut Scratch) {
    let (rings, trellis, pooling) = (&slot.rings[..], &slot.trellis[..], plan.search.pooling);
    scratch.pooled.resize(rings.len(), [0.0; LANES]);
    scratch.steps.resize(rings.len(), 0.0);
    for_parts(
        simd,
        rings.len(),
        (&mut scratch.pooled[..], &mut scratch.steps[..]),
        #[inline(always)]
        move |range, (pooled, steps)| {
            for ((index, out), steps) in range.zip(pooled).zip(steps) {
                let around = sum_over(
                    &rings[index],
                    #[inline(always)]
                    |neighbour| load(simd, &trellis[neighbour].costs),
                );
                let pooled = (load(simd, &trellis[index].costs) + around * pooling)
                    * (1.0 / (1.0 + pooling * rings[index].degree as f32));
                (*out, *steps) = (pooled.to_array(), argmin(pooled) as f32 - CENTRE as f32);
            }
        },
    );

    let (step, edge) = (plan.meshing.step(&slot.report), plan.meshing.edge_length(&slot.report));
    let transition = plan.search.transition * (step / edge).powi(2);
    if slot.is_outline() {
        viterbi::viterbi(
            simd,
            slot,
            &scratch.pooled,
            transition,
            &mut scratch.steps,
            &mut scratch.viterbi,
        );
    } else {
        sweep(simd, plan, slot, transition, scratch);
    }

    let (report, vertices, pooled, steps) =
        (&slot.report, &slot.vertices[..], &scratch.pooled[..], &scratch.steps[..]);
    for_parts(
        simd,
        rings.len(),
        &mut slot.rays[..],
        #[inline(always)]
        move |range, rays| {
            for (index, ray) in range.zip(rays) {
                let node = (steps[index] + CENTRE as f32) as usize;
                let strength =
                    edges(load(simd, &trellis[index].samples), &plan.evidence, report.level)[node];
                let offset = step * (steps[index] + between_nodes(&pooled[index], node));
                ray.offset = offset.max(-FARTHEST_INWARD * edge).min(edge);
                ray.weight = plan.stiffness.weight_floor
                    + plan.stiffness.edge_weight * strength / (ray.strongest + report.typical_edge);
                add_pulls(plan, report, edge, vertices[index].position, ray);
            }
        },
    );
}

/// Merges in the pulls towards the moment ellipsoid and towards the user's corrections, as further
/// measurements.
#[inline(always)]
fn add_pulls(plan: &Plan, report: &Report, edge: f32, position: Vec3, ray: &mut Ray) {
    let direction = ray.direction;
    let pull = |ray: &mut Ray, towards: Vec3, weight: f32| {
        ray.weight += weight;
        ray.offset += (towards.dot(&direction) - ray.offset) * weight / ray.weight;
    };
    if plan.stiffness.roundness > 0.0 {
        let radius = Occupant::of(report).depth(position).max(0.25).sqrt();
        pull(ray, (position - report.centroid) * (1.0 / radius - 1.0), plan.stiffness.roundness);
    }
    for pin in plan.pins.iter().take(plan.pin_count as usize) {
        let offset = position - pin.point;
        // A local pin holds the surface along its normal. Any other does so along the line from the
        // start, so that a surface that has passed the point comes back.
        let (axis, behind, margin) = match pin.point - plan.position.centre {
            _ if plan.is_local(pin) => (direction, edge, LOCAL_MARGIN + LOCAL_SAG * edge),
            line => (unit(line), line.norm(), PIN_MARGIN),
        };
        let beyond = offset.dot(&axis);
        let width = PULL_CONE * edge + PULL_CONE_SLOPE * beyond.abs();
        let within = (1.0 - (offset.norm_squared() - beyond * beyond) / (width * width)).max(0.0);
        let wanted = pin.side * margin - beyond;
        let is_due = match plan.is_local(pin) {
            true => beyond < behind + margin && pin.side * (wanted - ray.offset) > 0.0,
            false => pin.side * wanted >= 0.0,
        };
        if beyond > -behind && is_due {
            pull(ray, axis * wanted.max(-edge).min(edge), PIN_GAIN * PIN_WEIGHT * within * within);
        }
    }
}

/// The paper's iterative quasi-random search. Each sweep visits the vertices in two halves that a
/// golden-ratio sequence picks, so a half's updates are independent of each other.
#[inline(always)]
fn sweep<S: Simd>(
    simd: S,
    plan: &Plan,
    slot: &Slot,
    transition: f32,
    Scratch { pooled, steps, next, .. }: &mut Scratch,
) {
    let (nodes, step) = (node_steps(simd), plan.meshing.step(&slot.report));
    let halves = if plan.search.simultaneous != 0 { 1 } else { 2 };
    let mut changed = true;
    for pass in 0..SWEEPS * halves {
        if pass % halves == 0 && !std::mem::take(&mut changed) {
            break;
        }
        next.resize(steps.len(), 0.0);
        let stride = 0x9e37_79b9_u32.wrapping_mul(2 * (pass / halves) + 1);
        let is_due = move |index: usize| {
            halves == 1 || (index as u32).wrapping_mul(stride) >> 31 == pass % 2
        };
        let (old, pooled, rings) = (&steps[..], &pooled[..], &slot.rings[..]);
        changed |= reduce_parts(
            simd,
            old.len(),
            &mut next[..],
            #[inline(always)]
            move |range, next| {
                let (first, mut changed) = (range.start, false);
                next.copy_from_slice(&old[range]);
                for own in chosen(next.len(), |own| is_due(first + own)) {
                    let (index, ring) = (first + own, &rings[first + own]);
                    let sum: f32 = if plan.search.euclidean != 0 {
                        let (own, direction) =
                            (slot.vertices[index].position, slot.rays[index].direction);
                        let reached = |n: usize| {
                            slot.vertices[n].position + slot.rays[n].direction * (old[n] * step)
                        };
                        sum_over(ring, |neighbour| {
                            (reached(neighbour) - own).dot(&direction) / step
                        })
                    } else {
                        sum_over(ring, |neighbour| old[neighbour])
                    };
                    let degree = ring.degree as f32;
                    let apart = nodes - sum / degree;
                    let total =
                        load(simd, &pooled[index]) + apart * apart * (transition * degree / 6.0);
                    next[own] = argmin(total) as f32 - CENTRE as f32;
                    changed |= next[own] != old[index];
                }
                changed
            },
            |first, second| first | second,
        );
        std::mem::swap(steps, next);
    }
}

/// The indices that pass a test, found 64 at a time: a branch on each would be mispredicted.
fn chosen(count: usize, test: impl Fn(usize) -> bool) -> impl Iterator<Item = usize> {
    (0..count).step_by(64).flat_map(move |first| {
        let bits = (0..(count - first).min(64))
            .fold(0_u64, |bits, bit| bits | u64::from(test(first + bit)) << bit);
        let rest = std::iter::successors(Some(bits), |bits| Some(bits & bits.wrapping_sub(1)));
        rest.take_while(|&bits| bits != 0).map(move |bits| first + bits.trailing_zeros() as usize)
    })
}

/// The lowest point of the parabola through a node's cost and its neighbours', in steps.
#[inline(always)]
fn between_nodes(costs: &[f32], node: usize) -> f32 {
    if node == 0 || node >= 2 * CENTRE {
        return 0.0;
    }
    let (before, here, after) = (costs[node - 1], costs[node], costs[node + 1]);
    let bend = before - 2.0 * here + after;
    if bend > 0.0 { (0.5 * (before - after) / bend).clamp(-0.5, 0.5) } else { 0.0 }
}
