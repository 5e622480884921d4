//! The proposal network: a U-Net that says where the object in a crop probably is.
//!
//! `training/README.md` says how its weights were made, and how their files are laid out.

use super::constants::{
    ADDS_REPEATED, ADDS_SOURCE, LANES, LOOK_CHANNELS, MAX_MARKS, REPLACES, SIDE_2D, SIDE_3D,
};
use super::shared::shared_structs;
use super::{Lattice, ObjectSpace};
use crate::geometry::{Index3, Vec3};
use half::f16;
use std::sync::LazyLock;

shared_structs! {
    /// A point or a segment that is drawn into a crop.
    pub struct Mark {
        pub start: Vec3,
        /// Multiplies distances from it.
        pub thinness: f32,
        pub end: Vec3,
        /// 1 inside the object, 0 outside.
        pub is_inside: u32,
    }

    /// One pass of the network: a crop of the field, with what the start says drawn into it.
    pub struct Look {
        pub space: ObjectSpace,
        /// The centres of its cells. A negative step mirrors it.
        pub lattice: Lattice,
        /// A cell is the mean of so many samples along each axis,
        pub samples: Index3,
        /// -1 to invert the intensities, or else 1.
        pub sign: f32,
        /// which lie this far apart.
        pub sample_step: Vec3,
        /// The mean side of a cell, in which marks are measured.
        pub cell: f32,
        /// A box, which is empty if this corner is the higher, and on one slice where the two agree.
        pub box_low: Vec3,
        /// Where its mask begins among the masks' values, or `NONE`.
        pub first_masked: u32,
        pub box_high: Vec3,
        pub mark_count: u32,
        /// Intensities are seen beside those under the mask and in this ellipsoid.
        pub core_centre: Vec3,
        /// That of a ball around the same centre which lies inside the object, or 0.
        pub ball_radius: f32,
        pub core_inverse_radii: Vec3,
        pub padding: u32,
        pub marks: [Mark; MAX_MARKS],
    }

    /// A convolution, its bias and a ReLU. Each level of the network has two tensors, and half the
    /// side of the one before.
    pub struct Layer {
        pub source: u32,
        pub target_tensor: u32,
        pub inputs: u32,
        pub outputs: u32,
        /// The taps along each axis: 1 or 3.
        pub size: u32,
        pub stride: u32,
        /// What becomes of its result: one of the [constants](super::constants) from `REPLACES` on.
        pub join: u32,
        /// For each block of `LANES` outputs, a row of biases and then one for each tap and input.
        pub first_row: u32,
    }
}

/// One weight for each output of a block.
pub type Row = [f32; LANES];

#[derive(Debug)]
pub struct Network {
    pub dimensions: u32,
    /// The channels at each level.
    widths: &'static [u32],
    pub layers: Vec<Layer>,
    /// The last two take a cell's channels to its logit: their weights, and a bias.
    pub rows: Vec<Row>,
}

impl Network {
    /// The tensor that holds a look's channels at first, and the last layer's in the end.
    pub const OUTER: u32 = 1;

    pub fn of(dimensions: u32) -> &'static Self {
        static FLAT: LazyLock<Network> = LazyLock::new(|| {
            Network::new(2, &[16, 32, 48, 64, 96], include_bytes!("weights/2d.f16"))
        });
        static SOLID: LazyLock<Network> =
            LazyLock::new(|| Network::new(3, &[16, 32, 48, 80], include_bytes!("weights/3d.f16")));
        if dimensions == 2 { &FLAT } else { &SOLID }
    }

    fn new(dimensions: u32, widths: &'static [u32], bytes: &[u8]) -> Self {
        let weight = |bytes: &[u8]| f16::from_le_bytes([bytes[0], bytes[1]]).to_f32();
        let mut weights: Vec<f32> = bytes.chunks_exact(2).map(weight).collect();
        weights.resize(weights.len().next_multiple_of(LANES), 0.0);
        let rows = weights.as_chunks().0.to_vec();
        let mut network = Self { dimensions, widths, layers: Vec::new(), rows };

        // The even tensor of a level is kept for the way up.
        let lowest = 2 * (widths.len() as u32 - 1);
        network.push(Self::OUTER, 0, 3, REPLACES);
        for kept in (2..=lowest).step_by(2) {
            network.push(kept - 2, kept + 1, 3, REPLACES);
            network.push(kept + 1, kept, 3, REPLACES);
        }
        network.push(lowest, lowest + 1, 3, ADDS_SOURCE);
        for kept in (0..lowest).step_by(2).rev() {
            network.push(kept + 3, kept, 1, ADDS_REPEATED);
            network.push(kept, kept + 1, 3, REPLACES);
        }
        network
    }

    fn push(&mut self, source: u32, target_tensor: u32, size: u32, join: u32) {
        let (before, outputs) = (self.layers.last(), self.width(target_tensor));
        let inputs = before.map_or(LOOK_CHANNELS, |_| self.width(source));
        let first_row = before
            .map_or(0, |last| last.first_row + last.outputs / LANES as u32 * self.block_rows(last));
        let stride = (self.side(source) / self.side(target_tensor)).max(1);
        let layer = Layer { source, target_tensor, inputs, outputs, size, stride, join, first_row };
        self.layers.push(layer);
    }

    pub fn tensor_count(&self) -> u32 {
        2 * self.widths.len() as u32
    }

    pub fn width(&self, tensor: u32) -> u32 {
        self.widths[tensor as usize / 2]
    }

    pub fn side(&self, tensor: u32) -> u32 {
        (if self.dimensions == 2 { SIDE_2D } else { SIDE_3D }) >> (tensor / 2)
    }

    pub fn cells(&self, tensor: u32) -> usize {
        self.side(tensor).pow(self.dimensions) as usize
    }

    /// The cells at which a layer is evaluated.
    pub fn cells_of(&self, layer: &Layer) -> usize {
        self.cells(layer.source.max(layer.target_tensor))
    }

    /// The rows of weights for each block of a layer's outputs.
    pub fn block_rows(&self, layer: &Layer) -> u32 {
        1 + layer.size.pow(self.dimensions) * layer.inputs
    }

    /// The multiplications in a layer.
    pub fn products(&self, layer: &Layer) -> u64 {
        self.cells_of(layer) as u64 * u64::from(layer.outputs * (self.block_rows(layer) - 1))
    }

    /// The values in all tensors before one.
    pub fn values_before(&self, tensor: u32) -> usize {
        (0..tensor).map(|earlier| self.cells(earlier) * self.width(earlier) as usize).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_layers_use_every_weight() {
        for network in [2, 3].map(Network::of) {
            let last = network.layers.last().unwrap();
            assert_eq!(last.first_row + network.block_rows(last) + 2, network.rows.len() as u32);
        }
    }
}
