//! The peaks and pits of the difference between two blurs.

use super::lanes::{Lanes, load, only, present};
use super::sample::ScalarField;
use super::smooth::blur;
use crate::geometry::Bounds;
use crate::kernel::constants::{LANES, PRESENT};
use crate::kernel::{Blob, Octave, Sieve};
use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

/// The blobs of an octave's two scales, in the order of their cells.
pub fn blobs(cells: &ScalarField, octave: &Octave, sieve: &Sieve) -> [Vec<Blob>; 2] {
    let ([first, later @ ..], level) = (octave.taps(), Level::new());
    let (mut finer, mut coarser) = Default::default();
    blur(cells, &first, &mut coarser);
    [0, 1].map(|scale| {
        std::mem::swap(&mut finer, &mut coarser);
        blur(&finer, &later[scale], &mut coarser);
        let rows = (0..octave.size[1] * octave.size[2]).into_par_iter();
        let of_row = |row| dispatch!(level, simd => peaks(simd, [&finer, &coarser], row, sieve.noise[scale]));
        rows.flat_map_iter(of_row).collect()
    })
}

#[inline(always)]
fn heights<S: Simd>(simd: S, blurs: [&ScalarField; 2], first: usize) -> Lanes<S> {
    let (finer, coarser) =
        (load(simd, &blurs[0].lanes_from(first)), load(simd, &blurs[1].lanes_from(first)));
    only(present(finer.min(coarser)), finer - coarser)
}

#[simd]
fn peaks<S: Simd>(
    simd: S,
    blurs: [&ScalarField; 2],
    row: usize,
    [low, high]: [f32; 2],
) -> Vec<Blob> {
    let (size @ [width, height, _], mut found) = (blurs[0].size(), Vec::new());
    let height_at = |cell: usize| {
        let [finer, coarser] = blurs.map(|blur| blur.voxels()[cell]);
        if finer.min(coarser) > PRESENT { finer - coarser } else { 0.0 }
    };
    for x in (0..width).step_by(LANES) {
        let own = heights(simd, blurs, row * width + x);
        let mut stands_out = own.simd_lt(low) | own.simd_gt(high);
        if !stands_out.any_true() {
            continue;
        }
        // Nearly all others are beaten by a neighbour in the row or the next, which is cheap to tell.
        let mut neighbours =
            [own.shift_elements_left::<1>(0.0), own.shift_elements_right::<1>(0.0), own];
        if row % height + 1 < height {
            neighbours[2] = heights(simd, blurs, (row + 1) * width + x);
        }
        for other in &neighbours[usize::from(x + LANES > width)..] {
            stands_out &= ((own - *other) * own).simd_ge(0.0);
        }
        let mut lanes = stands_out.to_bitmask() & ((1 << LANES.min(width - x)) - 1);
        while lanes != 0 {
            let lane = lanes.trailing_zeros() as usize;
            lanes &= lanes - 1;
            let (cell, own) = (row * width + x + lane, own[lane]);
            let around = Bounds::sized([x + lane, row % height, row / height], [1; 3])
                .grown_within([1; 3], Bounds::sized([0; 3], size));
            // Of equals, the last wins.
            let beats =
                |other: usize| ((height_at(other) - own) * own.signum(), other) > (0.0, cell);
            if !around.voxels().any(|[x, y, z]| beats((z * height + y) * width + x)) {
                found.push(Blob { cell: cell as u32, height: own });
            }
        }
    }
    found
}
