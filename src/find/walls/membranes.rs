//! Cells as the basins between bright membranes.

use super::basins::{Basins, Partition};
use super::flood::flood;
use crate::Result;
use crate::find::ground::Clearings;
use crate::find::raster::{CellGrid, Raster};
use crate::geometry::{ball_radius, quantile};
use crate::image::Mask;
use crate::policy::{Flooding, OpenGround};
use rayon::prelude::*;
use std::f32::consts::SQRT_2;

/// The first blur, in voxels, and what it takes on top of the field's usual one.
const FINEST_BLUR: f32 = 0.7;
const FURTHER_BLUR: f32 = 0.53;

/// An image of membranes, and its basins at a blur that quells the noise.
pub struct Membranes {
    pub basins: Basins,
    /// What the basins were found in.
    pub relief: Raster,
    /// The same with less blur, in which walls are placed.
    pub detail: Raster,
    /// Whether each cell of those lies in the open ground, which is no cell.
    pub is_ground: Vec<bool>,
    voxels: CellGrid,
    noisy: bool,
}

impl Membranes {
    pub fn of(field: Raster, policy: &Flooding) -> Result<Self> {
        let mut blur = FINEST_BLUR;
        let mut relief = field.blurred(FURTHER_BLUR)?;
        drop(field);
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
        let (stain, wide) = (relief.clone(), relief.blurred(2.0 * blur)?);
        for volume in [&mut relief, &mut detail] {
            let pairs = volume.values.par_iter_mut().zip(&wide.values);
            pairs.for_each(|(height, wide)| *height -= policy.sharpening * wide);
        }
        let mut basins = Basins::of(&relief, &pits_of(&relief), policy.ripple * noise);
        basins.join_below(policy.least_wall);
        let is_ground = ground(&stain, &basins.partition().sizes[1..], noise, policy);
        Ok(Self { basins, relief, detail, is_ground, voxels, noisy: noise > 0.0 })
    }

    /// The voxels of each cell.
    pub fn cells(&self, &Flooding { sizes: [least, most], .. }: &Flooding) -> Vec<Mask> {
        let partition = self.basins.partition();
        let sizes = &partition.sizes;
        let large = quantile(sizes[1..].iter().copied(), 0.75).unwrap_or(0.0);
        let least = if self.noisy { least * large } else { 0.0 };
        let marker = |basin: u32| if sizes[basin as usize] < least { 0 } else { basin };
        let mut owners: Vec<u32> = self.floors(&partition).map(marker).collect();
        owners
            .iter_mut()
            .zip(&self.is_ground)
            .filter(|(_, is_ground)| **is_ground)
            .for_each(|(owner, _)| *owner = u32::MAX);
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
        self.relief.layout.masks(owners, &self.voxels, count)
    }
}

/// The clearings that are far wider than a cell, given the size of each basin.
fn ground(stain: &Raster, sizes: &[f32], noise: f32, policy: &Flooding) -> Vec<bool> {
    let (layout, large) = (&stain.layout, quantile(sizes.iter().copied(), 0.75).unwrap_or(0.0));
    // That of the cell which a point is likeliest to lie in.
    let cells = || sizes.iter().filter(|&&size| size < policy.sizes[1] * large);
    let usual = cells().map(|size| size * size).sum::<f32>() / cells().sum::<f32>();
    let radius = ball_radius(usual.max(large) * layout.step.product(), layout.flat);
    let darkest = quantile(stain.spread(), 0.05).unwrap_or(0.0);
    let OpenGround { level, noises, gap, width, size } = policy.ground;
    let clearings = Clearings::of(stain, darkest + level + noises * noise, gap * radius);
    let is_wide = clearings.holding(|index| clearings.depths[index] > width * radius);
    // A cell in the image's corner is as wide, but not as large.
    clearings
        .ground(|clearing| is_wide[clearing] && clearings.size(clearing) > size * usual.max(large))
}

fn pits_of(relief: &Raster) -> Vec<usize> {
    let values = relief.values.par_iter().map(|height| -height).collect();
    Raster { layout: relief.layout, values }.peaks(f32::MIN)
}

/// The standard deviation of what a blur takes from a volume, where nothing stands out.
fn noise_of(volume: &Raster, blurred: &Raster) -> f32 {
    /// The lower quartile, since walls may fill most of the image, of normal noise's size.
    const QUARTILE: f32 = 0.319;
    let lost = volume.spread().zip(blurred.spread()).map(|(a, b)| (a - b).abs());
    quantile(lost, 0.25).unwrap_or(0.0) / QUARTILE
}
