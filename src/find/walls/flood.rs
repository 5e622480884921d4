//! Grows markers over a relief, the lowest ground first.

use crate::find::raster::Raster;
use std::collections::VecDeque;

/// Heights are sorted into this many bins, which makes the flood linear in the cells.
const BINS: usize = 4096;
/// The heights that the bins span. A window puts most of a relief between 0 and 1.
const HEIGHTS: [f32; 2] = [-1.0, 2.0];

/// Gives each cell whose owner is 0 the first owner to reach it.
///
/// An owner spreads only where `may_enter(owner, index)`. Missing data is the highest ground.
pub fn flood(relief: &Raster, owners: &mut [u32], may_enter: impl Fn(u32, usize) -> bool) {
    let bin_of = |index: usize| {
        let share = (relief.values[index].min(HEIGHTS[1]) - HEIGHTS[0]) / (HEIGHTS[1] - HEIGHTS[0]);
        ((share * BINS as f32) as usize).min(BINS - 1)
    };
    let mut queues = vec![VecDeque::new(); BINS];
    for index in (0..owners.len()).filter(|&index| owners[index] != 0) {
        queues[bin_of(index)].push_back(index as u32);
    }
    let mut lowest = 0;
    while lowest < BINS {
        let Some(index) = queues[lowest].pop_front().map(|index| index as usize) else {
            lowest += 1;
            continue;
        };
        let owner = owners[index];
        relief.layout.for_neighbours(index, |next, _| {
            if owners[next] == 0 && may_enter(owner, next) {
                owners[next] = owner;
                let bin = bin_of(next);
                queues[bin].push_back(next as u32);
                lowest = lowest.min(bin);
            }
        });
    }
}
