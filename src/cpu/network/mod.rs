//! Passes of the proposal network.

mod channels;
mod convolve;

use super::sample::ScalarField;
use crate::kernel::constants::LANES;
use crate::kernel::{Look, Network, Row};
use fearless_simd::{Level, dispatch};
use rayon::prelude::*;
use std::sync::{Mutex, PoisonError};

/// Channels in blocks of sixteen, by slab, block, row and cell, with a margin of zeros around the
/// cells. A slab is a slice of a volume, or one row of a picture.
#[derive(Debug, Default)]
struct Tensor {
    layout: Layout,
    cells: Vec<Cell>,
}

/// No load of one straddles two lines of the cache.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
struct Cell(Row);

#[derive(Clone, Copy, Debug, Default)]
struct Layout {
    side: usize,
    /// The rows of a slab, and those of its margin on either side.
    rows: usize,
    margin: usize,
    blocks: usize,
}

impl Layout {
    /// Where a row begins within its slab; it counts from the margin.
    #[inline(always)]
    fn row(&self, block: usize, row: usize) -> usize {
        (block * (self.rows + 2 * self.margin) + row) * (self.side + 2)
    }

    #[inline(always)]
    fn slab(&self) -> usize {
        self.row(self.blocks, 0)
    }

    /// Where each row of the first block has its first cell.
    fn row_starts(self) -> impl Iterator<Item = usize> {
        let start = move |slab, row| slab * self.slab() + self.row(0, row + self.margin) + 1;
        (1..=self.side).flat_map(move |slab| (0..self.rows).map(move |row| start(slab, row)))
    }
}

impl Tensor {
    fn new(network: &Network, index: u32) -> Self {
        let (side, margin) = (network.side(index) as usize, network.dimensions as usize - 2);
        let blocks = network.width(index) as usize / LANES;
        let layout = Layout { side, rows: side.pow(margin as u32), margin, blocks };
        Self { layout, cells: vec![Cell::default(); (side + 2) * layout.slab()] }
    }
}

/// The tensors of passes that have ended, since fresh pages cost more than a pass.
#[derive(Debug, Default)]
pub struct Spares(Mutex<Vec<Vec<Tensor>>>);

/// The logits of each look.
pub fn look(field: &ScalarField, looks: &[Look], masks: &[f32], spares: &Spares) -> Vec<Vec<f32>> {
    let spares = || spares.0.lock().unwrap_or_else(PoisonError::into_inner);
    let pass = |look: &Look, is_shared| {
        let network = Network::of(look.space.dimensions);
        let spare = spares().pop();
        let fresh = || (0..network.tensor_count()).map(|at| Tensor::new(network, at)).collect();
        let mut tensors = spare.unwrap_or_else(fresh);
        let outer = &mut tensors[Network::OUTER as usize];
        dispatch!(Level::new(), simd => channels::fill(simd, field, look, masks, outer));
        for layer in &network.layers {
            convolve::convolve(network, layer, &mut tensors, is_shared);
        }
        let logits = logits(network, &tensors[Network::OUTER as usize]);
        spares().push(tensors);
        logits
    };
    // Each thread takes whole looks, and then all share out the layers of those that are left.
    let (whole, left) = looks.split_at(looks.len() - looks.len() % rayon::current_num_threads());
    let mut found: Vec<_> =
        whole.par_iter().with_max_len(1).map(|look| pass(look, false)).collect();
    found.par_extend(left.par_iter().map(|look| pass(look, true)));
    found
}

fn logits(network: &Network, Tensor { layout, cells }: &Tensor) -> Vec<f32> {
    let [.., weights, [bias, ..]] = &network.rows[..] else { return Vec::new() };
    let logit =
        |Cell(cell): &Cell| bias + cell.iter().zip(weights).map(|(a, b)| a * b).sum::<f32>();
    layout.row_starts().flat_map(|start| cells[start..][..layout.side].iter().map(logit)).collect()
}
