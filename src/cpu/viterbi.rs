//! The exact cheapest choice of nodes around each loop of an outline.

use super::lanes::{Lanes, argmin, indices, load, splat};
use crate::kernel::Slot;
use crate::kernel::constants::{CENTRE, LANES};
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

const NODES: usize = 2 * CENTRE + 1;

#[derive(Default)]
pub struct Scratch {
    visited: Vec<bool>,
    order: Vec<usize>,
    /// The cost of the best path to each node of each vertex of the loop.
    totals: Vec<[f32; LANES]>,
}

#[simd]
pub fn viterbi<S: Simd>(
    simd: S,
    slot: &Slot,
    pooled: &[[f32; LANES]],
    transition: f32,
    steps: &mut [f32],
    scratch: &mut Scratch,
) {
    let Scratch { visited, order, totals } = scratch;
    let mut jumps = [splat(simd, 0.0); NODES];
    for (node, jump) in jumps.iter_mut().enumerate() {
        let apart = indices(simd) - node as f32;
        *jump = apart * apart * transition;
    }
    visited.clear();
    visited.resize(steps.len(), false);
    for first in 0..steps.len() {
        order.clear();
        let mut vertex = first;
        while !std::mem::replace(&mut visited[vertex], true) {
            order.push(vertex);
            vertex = slot.rings[vertex].neighbours[0] as usize;
        }
        let Some(rest) = order.get(1..) else { continue };
        let own = load(simd, &pooled[first]);

        // A path that may begin anywhere bounds each cycle from below, so few are worth trying.
        let mut bounds = forward(pooled, rest, &jumps, splat(simd, 0.0), totals) + own;
        let (mut best, mut best_cost, mut last_tried) = (CENTRE, f32::MAX, NODES);
        while bounds.reduce_min() < best_cost {
            last_tried = argmin(bounds);
            bounds[last_tried] = f32::MAX;
            let cost = (forward(pooled, rest, &jumps, jumps[last_tried], totals) + own)[last_tried];
            if cost < best_cost {
                (best, best_cost) = (last_tried, cost);
            }
        }
        if last_tried != best {
            forward(pooled, rest, &jumps, jumps[best], totals);
        }

        let mut node = best;
        steps[first] = node as f32 - CENTRE as f32;
        for (&vertex, total) in rest.iter().zip(&*totals).rev() {
            node = argmin(load(simd, total) + jumps[node]);
            steps[vertex] = node as f32 - CENTRE as f32;
        }
    }
}

/// Fills `totals` along a chain, and returns the cost of arriving at each node after it.
#[inline(always)]
fn forward<S: Simd>(
    pooled: &[[f32; LANES]],
    chain: &[usize],
    jumps: &[Lanes<S>; NODES],
    mut arriving: Lanes<S>,
    totals: &mut Vec<[f32; LANES]>,
) -> Lanes<S> {
    totals.clear();
    for &vertex in chain {
        let total = (arriving + load(arriving.simd, &pooled[vertex])).to_array();
        arriving = jumps[0] + total[0];
        for node in 1..NODES {
            arriving = arriving.min(jumps[node] + total[node]);
        }
        totals.push(total);
    }
    arriving
}
