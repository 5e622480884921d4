//! Cells as the basins between bright membranes.

use super::basins::{Basins, Partition};
use super::flood::flood;
use super::pyramid::{FINEST_BLUR, noise_of};
use super::raster::{CellGrid, Raster};
use crate::Result;
use crate::geometry::{Bounds, quantile};
use crate::image::{Image, Mask};
use crate::kernel::Window;
use crate::policy::Flooding;
use rayon::prelude::*;
use std::f32::consts::SQRT_2;

/// An image of membranes, and its basins at a blur that quells the noise.
pub struct Membranes {
    pub basins: Basins,
    /// What the basins were found in.
    pub relief: Raster,
    /// The same with less blur, in which walls are placed.
    pub detail: Raster,
    voxels: CellGrid,
    noisy: bool,
}

impl Membranes {
    pub fn of(image: &Image<'_>, window: Window, policy: &Flooding) -> Result<Self> {
        let mut blur = FINEST_BLUR;
        let mut relief = Raster::of(image, window, blur);
        let (voxels, mut detail) = (relief.layout, relief.clone());
        let (mut pits, mut cell) = (pits_of(&relief).len() as f32, 1.0);
        let dimensions = voxels.dimensions() as f32;
        let mut grain = None;
        let noise = loop {
            let next = relief.blurred(blur)?;
            let fewer = pits_of(&next).len() as f32;
            // Later differences hold membranes too, so the noise is foretold from the first.
            let averaged = (blur / FINEST_BLUR).powf(dimensions);
            let noise = *grain.get_or_insert_with(|| noise_of(&relief, &next)) / averaged.sqrt();
            // Blurring soon wipes out the pits of noise, but not those of cells.
            let noisy = pits > policy.pit_loss * fewer
                && (averaged < policy.least_averaging || noise > policy.quiet);
            let apart = (voxels.count() as f32 / pits.max(1.0)).powf(1.0 / dimensions);
            let sparse = apart > policy.sparse * blur;
            if !noisy && !sparse || blur > voxels.extent().max() {
                break if averaged > 1.0 { noise } else { 0.0 };
            }
            (detail, relief, pits, blur) = (relief, next, fewer, blur * SQRT_2);
            if blur > 1.9 * cell && (sparse || blur > 4.0 * cell) {
                [detail, relief] = [detail, relief].map(|volume| volume.thinned(1.4 * cell));
                cell *= 2.0;
            }
        };
        let wide = relief.blurred(2.0 * blur)?;
        for volume in [&mut relief, &mut detail] {
            let pairs = volume.values.par_iter_mut().zip(&wide.values);
            pairs.for_each(|(height, wide)| *height -= policy.sharpening * wide);
        }
        let mut basins = Basins::of(&relief, &pits_of(&relief), policy.ripple * noise);
        basins.join_below(policy.least_wall);
        Ok(Self { basins, relief, detail, voxels, noisy: noise > 0.0 })
    }

    /// The voxels of each cell.
    pub fn cells(&self, &Flooding { sizes: [least, most], .. }: &Flooding) -> Vec<Mask> {
        let partition = self.basins.partition();
        let sizes = &partition.sizes;
        let large = quantile(sizes[1..].iter().copied(), 0.75).unwrap_or(0.0);
        let least = if self.noisy { least * large } else { 0.0 };
        let marker = |basin: u32| if sizes[basin as usize] < least { 0 } else { basin };
        let mut owners: Vec<u32> = self.floors(&partition).map(marker).collect();
        flood(&self.detail, &mut owners, |_, index| !self.detail.values[index].is_nan());
        let masks = self.masks(&owners, sizes.len() - 1).into_iter().zip(&sizes[1..]);
        // The space around a tissue is a basin too, but spans the image or dwarfs the cells.
        let spans = |mask: &Mask| mask.inside.len() == self.voxels.count();
        masks
            .filter_map(|(mask, &size)| mask.filter(|mask| !spans(mask) && size < most * large))
            .collect()
    }

    /// The basin of each cell of the relief that is no higher than its basin's mean, else 0.
    pub fn floors(&self, partition: &Partition) -> impl Iterator<Item = u32> {
        partition.basins.iter().zip(&self.relief.values).map(|(&basin, &height)| {
            if height <= partition.heights[basin as usize] { basin } else { 0 }
        })
    }

    /// The voxels of the owners from 1 to `count`.
    pub fn masks(&self, owners: &[u32], count: usize) -> Vec<Option<Mask>> {
        let (layout, voxels) = (&self.relief.layout, &self.voxels);
        let cells_of_voxels = [0, 1, 2].map(|axis| {
            let cell = |voxel| layout.cell_at(voxels.centre([voxel; 3]))[axis];
            (0..voxels.size[axis]).map(cell).collect::<Vec<_>>()
        });
        let owner = |voxel: [usize; 3]| {
            owners[layout.index([0, 1, 2].map(|axis| cells_of_voxels[axis][voxel[axis]]))] as usize
        };
        let mut bounds = vec![Bounds::empty(); count];
        Bounds::sized([0; 3], voxels.size).voxels().for_each(|voxel| {
            if let Some(all) = bounds.get_mut(owner(voxel).wrapping_sub(1)) {
                *all = all.union(Bounds::around([voxel]));
            }
        });
        let masks = bounds.into_par_iter().enumerate().map(|(index, bounds)| {
            (!bounds.is_empty()).then(|| Mask::from_fn(bounds, |voxel| owner(voxel) == index + 1))
        });
        masks.collect()
    }
}

fn pits_of(relief: &Raster) -> Vec<usize> {
    let values = relief.values.par_iter().map(|height| -height).collect();
    Raster { layout: relief.layout, values }.peaks(f32::MIN)
}
