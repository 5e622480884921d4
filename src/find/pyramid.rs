//! An image at every blur, and the bright blobs that each blur wipes out.

use super::raster::{CellGrid, Raster};
use crate::Result;
use crate::geometry::{Ellipsoid, Vec3, quantile};
use rayon::prelude::*;
use std::f32::consts::SQRT_2;

/// The blur of the first level, in voxels. Levels are thinned to keep about this much per cell.
pub const FINEST_BLUR: f32 = 0.7;

/// A peak of the difference between one level and the next.
#[derive(Clone, Copy, Debug)]
struct Blob {
    centre: Vec3,
    height: f32,
}

/// The image at one blur.
#[derive(Debug)]
pub struct PyramidLevel {
    pub volume: Raster,
    pub blur: f32,
    /// The standard deviation of the difference from the next level, where nothing stands out.
    pub noise: f32,
    /// The highest first.
    blobs: Vec<Blob>,
}

impl PyramidLevel {
    /// A ball for each blob above a height, the highest first.
    pub fn balls(&self, floor: f32) -> impl Iterator<Item = Ellipsoid> {
        let high = &self.blobs[..self.blobs.partition_point(|blob| blob.height > floor)];
        high.iter()
            .map(|blob| Ellipsoid::ball(blob.centre, self.blob_radius(), self.volume.layout.flat))
    }

    /// The radius of the ball that makes the highest blob at this level.
    pub fn blob_radius(&self) -> f32 {
        self.blur * (SQRT_2 * self.volume.layout.dimensions() as f32).sqrt()
    }
}

/// Levels whose blurs are a factor of root two apart, the finest first. Never empty.
#[derive(Debug)]
pub struct Pyramid {
    pub levels: Vec<PyramidLevel>,
}

impl Pyramid {
    /// Blurs a volume that has the finest blur, until its blobs are as large as the image. Peaks
    /// below `least_height` times the noise are no blobs.
    pub fn on(mut volume: Raster, least_height: f32) -> Result<Self> {
        let mut sides: [f32; 3] = volume.layout.extent().into();
        sides.sort_by(f32::total_cmp);
        let (mut levels, mut blur) = (Vec::<PyramidLevel>::new(), FINEST_BLUR);
        while levels.last().is_none_or(|level| level.blob_radius() < 0.4 * sides[1]) {
            let next = volume.blurred(blur)?;
            let pairs = volume.values.par_iter().zip(&next.values);
            let lost = Raster { values: pairs.map(|(a, b)| a - b).collect(), ..next };
            let noise = noise_of(&volume, &next);
            // At the coarser levels of a crowded image that is no longer noise, which only falls.
            let least = levels.iter().map(|level| level.noise).fold(noise, f32::min);
            let mut blobs: Vec<Blob> = (lost.peaks(least_height * least + 1e-4).into_iter())
                .map(|i| Blob {
                    centre: lost.layout.centre(lost.layout.cell(i)),
                    height: lost.values[i],
                })
                .collect();
            blobs.par_sort_by(|a, b| b.height.total_cmp(&a.height));
            levels.push(PyramidLevel { volume, blur, noise, blobs });
            blur *= SQRT_2;
            volume = next.thinned(blur / (2.0 * FINEST_BLUR) * 1.1);
        }
        Ok(Self { levels })
    }

    /// The voxels of the image.
    pub fn voxels(&self) -> &CellGrid {
        &self.levels[0].volume.layout
    }

    /// The level whose blur is nearest.
    pub fn level(&self, blur: f32) -> &PyramidLevel {
        let index = (2.0 * (blur / FINEST_BLUR).log2()).round() as usize;
        &self.levels[index.min(self.levels.len() - 1)]
    }
}

/// The standard deviation of what a blur takes from a volume, where nothing stands out.
pub fn noise_of(volume: &Raster, blurred: &Raster) -> f32 {
    /// The lower quartile, since objects may fill most of the image, of normal noise's size.
    const QUARTILE: f32 = 0.319;
    let lost = volume.spread().zip(blurred.spread()).map(|(a, b)| (a - b).abs());
    quantile(lost, 0.25).unwrap_or(0.0) / QUARTILE
}
