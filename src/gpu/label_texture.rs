//! A scene's labels as a texture, of which only the part that has changed is sent.

use super::link::Link;
use super::texture::slices_per_slab;
use crate::Result;
use crate::image::{Grid, Labels};
use std::ops::Range;
use wgpu::{Texture, TextureFormat, TextureUsages};

/// A box of voxels, x first.
type Region = [Range<usize>; 3];

pub struct LabelTexture {
    link: Link,
    size: [usize; 3],
    /// Is made when it is first asked for.
    texture: Option<Texture>,
    /// Holds every voxel whose label the texture may not have.
    stale: Option<Region>,
}

impl LabelTexture {
    pub(super) fn new(link: &Link, grid: &Grid) -> Self {
        Self { link: link.clone(), size: grid.size(), texture: None, stale: None }
    }

    pub fn texture(&mut self) -> Result<&Texture> {
        let usage = TextureUsages::COPY_SRC | TextureUsages::COPY_DST;
        let texture = match self.texture.take() {
            Some(texture) => texture,
            None => self.link.texture(self.size, TextureFormat::R16Uint, usage)?,
        };
        Ok(self.texture.insert(texture))
    }

    /// Notes that the labels in a region are about to change.
    pub fn invalidate(&mut self, region: Region) {
        if region.iter().all(|range| !range.is_empty()) {
            let old = self.stale.take().unwrap_or_else(|| region.clone());
            let union = |axis: usize| {
                old[axis].start.min(region[axis].start)..old[axis].end.max(region[axis].end)
            };
            self.stale = Some([0, 1, 2].map(union));
        }
    }

    pub fn is_behind(&self) -> bool {
        self.texture.is_some() && self.stale.is_some()
    }

    /// Sends the next slab of what is stale.
    pub fn catch_up(&mut self, labels: &Labels) -> Result<()> {
        let Some(texture) = &self.texture else { return Ok(()) };
        let Some([x, y, z]) = self.stale.take() else { return Ok(()) };
        let end = z.end.min(z.start + slices_per_slab(2 * x.len(), y.len()));
        let mut values = Vec::with_capacity(x.len() * y.len() * (end - z.start));
        for (z, y) in (z.start..end).flat_map(|z| y.clone().map(move |y| (z, y))) {
            values.extend(x.clone().map(|x| labels.get([x, y, z]) as u16));
        }
        let slab = [[x.start, y.start, z.start], [x.len(), y.len(), end - z.start]];
        let sent = self.link.write_box(texture, slab, bytemuck::cast_slice(&values));
        self.invalidate([x, y, end..z.end]);
        sent
    }
}
