//! The ground between cells: what is unstained, and not enclosed as the inside of a membrane is.

use super::raster::Raster;
use crate::geometry::Pieces;
use rayon::prelude::*;

/// The unstained parts of an image. A narrow gap in a membrane does not join two of them.
pub struct Clearings<'a> {
    stain: &'a Raster,
    gap: f32,
    /// Each cell's distance from the stain.
    pub depths: Vec<f32>,
    pieces: Pieces,
}

impl<'a> Clearings<'a> {
    /// What is above a threshold is stained, and gaps up to twice some width are closed.
    pub fn of(stain: &'a Raster, threshold: f32, gap: f32) -> Self {
        let depths = stain.layout.distances(|index| stain.values[index] > threshold);
        let pieces = Pieces::of(stain.layout.size, |index| depths[index] > gap);
        Self { stain, gap, depths, pieces }
    }

    /// The number of cells in a clearing.
    pub fn size(&self, clearing: usize) -> f32 {
        self.pieces.sizes[clearing] as f32
    }

    /// For each clearing, whether it holds one of some cells.
    pub fn holding(&self, is_one: impl Fn(usize) -> bool) -> Vec<bool> {
        let mut holds = vec![false; self.pieces.sizes.len()];
        for (index, &piece) in
            self.pieces.numbers.iter().enumerate().filter(|&(_, &piece)| piece != 0)
        {
            holds[piece as usize] |= is_one(index);
        }
        holds
    }

    /// For each cell, whether it lies in one of some clearings, up to the stain, or has no data.
    pub fn ground(&self, is_ground: impl Fn(usize) -> bool + Sync) -> Vec<bool> {
        let (layout, is_missing) =
            (&self.stain.layout, |index: usize| self.stain.values[index].is_nan());
        if !(1..self.pieces.sizes.len()).any(&is_ground) {
            return (0..layout.count()).map(is_missing).collect();
        }
        let distances = layout.distances(|index| {
            self.pieces.numbers[index] != 0 && is_ground(self.pieces.numbers[index] as usize)
        });
        let is_near = |index: usize| {
            self.depths[index] > 0.0 && distances[index] <= self.gap + layout.step.min()
        };
        (0..layout.count())
            .into_par_iter()
            .map(|index| is_missing(index) || is_near(index))
            .collect()
    }
}
