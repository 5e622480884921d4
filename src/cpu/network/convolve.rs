//! One layer. A block of outputs is one SIMD vector, and a run of cells stays in registers while
//! all weights pass over it.

use super::super::lanes::{load, splat};
use super::{Cell, Layout, Tensor};
use crate::kernel::constants::{ADDS_REPEATED, ADDS_SOURCE, LANES};
use crate::kernel::{Layer, Network, Row};
use fearless_simd::{Level, dispatch, prelude::*};
use rayon::prelude::*;

/// A loop of up to sixteen turns, written out so that even a debug build keeps its arrays in registers.
macro_rules! unrolled {
    ($turn:ident < $count:ident => $body:expr) => {
        unrolled!($turn < $count => $body; 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
    };
    ($turn:ident < $count:ident => $body:expr; $($index:literal)*) => {
        $(if const { $count > $index } {
            let $turn: usize = $index;
            $body;
        })*
    };
}

struct Convolution<'a> {
    layer: &'a Layer,
    source: &'a Tensor,
    target: Layout,
    /// The rows of weights, and how many each block of outputs has.
    rows: &'a [Row],
    block_rows: usize,
    /// Where each line of taps along x begins, from the first corner of a cell's neighbourhood.
    lines: Vec<usize>,
}

/// If `is_shared`, all threads take slabs of it.
pub fn convolve(network: &Network, layer: &Layer, tensors: &mut [Tensor], is_shared: bool) {
    let indices = [layer.source, layer.target_tensor].map(|index| index as usize);
    let Ok([source, Tensor { layout: target, cells }]) = tensors.get_disjoint_mut(indices) else {
        return;
    };
    let (own, reach) = (source.layout, if layer.size == 1 { 1..2 } else { 0..3 });
    let across = if own.margin == 0 { 0..1 } else { reach.clone() };
    let rows = reach.clone().flat_map(|slab| across.clone().map(move |row| (slab, row)));
    let lines = rows.map(|(slab, row)| slab * own.slab() + own.row(0, row) + reach.start).collect();
    let convolution = Convolution {
        layer,
        source,
        target: *target,
        rows: &network.rows[layer.first_row as usize..],
        block_rows: network.block_rows(layer) as usize,
        lines,
    };
    let repeats = if layer.join == ADDS_REPEATED { 2 } else { 1 };
    let inner = &mut cells[target.slab()..][..target.side * target.slab()];
    let slabs = inner.par_chunks_mut(repeats * target.slab()).enumerate();
    slabs.with_min_len(if is_shared { 1 } else { usize::MAX }).for_each(
        |(slab, cells)| dispatch!(Level::new(), simd => convolution.fill(simd, slab, cells)),
    );
}

impl Convolution<'_> {
    /// Only with AVX-512 do sixteen cells fit the registers.
    #[inline(always)]
    fn fill<S: Simd>(&self, simd: S, slab: usize, cells: &mut [Cell]) {
        let (side, is_wide) =
            (self.source.layout.side.min(self.target.side), S::f32s::LEN == LANES);
        match (side, self.layer.stride) {
            _ if self.layer.size == 1 => self.fill_by::<S, 4, 1, 1>(simd, slab, cells),
            (16.., 1) if is_wide => self.fill_by::<S, 16, 1, 3>(simd, slab, cells),
            (8.., 1) if is_wide => self.fill_by::<S, 8, 1, 3>(simd, slab, cells),
            (8.., _) if is_wide => self.fill_by::<S, 8, 2, 3>(simd, slab, cells),
            (_, 1) => self.fill_by::<S, 4, 1, 3>(simd, slab, cells),
            _ => self.fill_by::<S, 4, 2, 3>(simd, slab, cells),
        }
    }

    #[inline(always)]
    fn fill_by<S: Simd, const RUN: usize, const STRIDE: usize, const SIZE: usize>(
        &self,
        simd: S,
        slab: usize,
        cells: &mut [Cell],
    ) {
        let (own, target, mut run) = (self.source.layout, self.target, [[0.0; LANES]; RUN]);
        for block in 0..target.blocks {
            for row in 0..own.rows.min(target.rows) {
                for x in (0..own.side.min(target.side)).step_by(RUN) {
                    let corner = STRIDE * (slab * own.slab() + own.row(0, row) + x);
                    self.sum::<S, RUN, STRIDE, SIZE>(simd, block, corner, &mut run);
                    self.join(simd, &run, [slab, block, row, x], cells);
                }
            }
        }
    }

    /// The taps along x go together, so that each input is loaded once for all of them.
    #[inline(always)]
    fn sum<S: Simd, const RUN: usize, const STRIDE: usize, const SIZE: usize>(
        &self,
        simd: S,
        block: usize,
        corner: usize,
        run: &mut [Row],
    ) {
        let (rows, inputs) = (&self.rows[block * self.block_rows..], self.layer.inputs as usize);
        let (b, next_block) = (load(simd, &rows[0]), self.source.layout.row(1, 0));
        let mut sums = [b, b, b, b, b, b, b, b, b, b, b, b, b, b, b, b];
        for (line, rows) in self.lines.iter().zip(rows[1..].chunks_exact(SIZE * inputs)) {
            for first in (0..inputs).step_by(LANES) {
                let cells = &self.source.cells[corner + line + first / LANES * next_block..];
                let (cells, count) =
                    (&cells[..STRIDE * (RUN - 1) + SIZE], LANES.min(inputs - first));
                let left = &rows[first..][..count];
                let middle = &rows[SIZE / 2 * inputs + first..][..count];
                let right = &rows[(SIZE - 1) * inputs + first..][..count];
                for channel in 0..count {
                    let weights = [
                        load(simd, &left[channel]),
                        load(simd, &middle[channel]),
                        load(simd, &right[channel]),
                    ];
                    unrolled!(cell < RUN => unrolled!(tap < SIZE => {
                        let input = splat(simd, cells[STRIDE * cell + tap].0[channel % LANES]);
                        sums[cell] = input.mul_add(weights[tap], sums[cell])
                    }; 0 1 2));
                }
            }
        }
        unrolled!(cell < RUN => run[cell] = sums[cell].max(0.0).to_array());
    }

    #[inline(always)]
    fn join<S: Simd>(
        &self,
        simd: S,
        run: &[Row],
        [slab, block, row, x]: [usize; 4],
        cells: &mut [Cell],
    ) {
        let target = self.target;
        if self.layer.join == ADDS_REPEATED {
            for copy in 0..2 << target.margin {
                let row = target.row(block, 2 * row + copy / 2 + target.margin);
                let pairs = cells[copy % 2 * target.slab() + row + 2 * x + 1..].chunks_mut(2);
                for (pair, sum) in pairs.zip(run) {
                    for Cell(cell) in pair {
                        *cell = (load(simd, cell) + load(simd, sum)).to_array();
                    }
                }
            }
            return;
        }
        let first = target.row(block, row + target.margin) + x + 1;
        for ((at, Cell(cell)), sum) in (first..).zip(&mut cells[first..]).zip(run) {
            let sum = load(simd, sum);
            *cell = match self.layer.join {
                ADDS_SOURCE => {
                    sum + load(simd, &self.source.cells[(slab + 1) * target.slab() + at].0)
                }
                _ => sum,
            }
            .to_array();
        }
    }
}
