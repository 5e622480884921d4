//! A scene's labels as a texture, of which only the part that has changed is sent.

use super::recorder::Recorder;
use super::texture::slices_per_slab;
use crate::Result;
use crate::geometry::Bounds;
use crate::image::{Grid, Labels};
use wgpu::{Texture, TextureFormat, TextureUsages};

pub struct LabelTexture {
    recorder: Recorder,
    size: [usize; 3],
    /// Is made when it is first asked for.
    texture: Option<Texture>,
    /// Holds every voxel whose label the texture may not have.
    stale: Bounds<usize>,
}

impl LabelTexture {
    pub(super) fn new(recorder: &Recorder, grid: &Grid) -> Self {
        Self {
            recorder: recorder.clone(),
            size: grid.size(),
            texture: None,
            stale: Bounds::empty(),
        }
    }

    pub fn texture(&mut self) -> Result<&Texture> {
        let usage = TextureUsages::COPY_SRC | TextureUsages::COPY_DST;
        let texture = match self.texture.take() {
            Some(texture) => texture,
            None => self.recorder.device.new_texture(self.size, TextureFormat::R16Uint, usage)?,
        };
        Ok(self.texture.insert(texture))
    }

    /// Notes that the labels in a region are about to change.
    pub fn invalidate(&mut self, region: Bounds<usize>) {
        if !region.is_empty() {
            self.stale = self.stale.union(region);
        }
    }

    pub fn is_behind(&self) -> bool {
        self.texture.is_some() && !self.stale.is_empty()
    }

    /// Has all labels sent again, after an encoder that held some was dropped.
    pub fn invalidate_all(&mut self) {
        self.invalidate(Bounds::sized([0; 3], self.size));
    }

    /// Sends the next slab of what is stale.
    pub fn catch_up(&mut self, labels: &Labels) -> Result<()> {
        let Some(texture) = self.texture.as_ref().filter(|_| self.is_behind()) else {
            return Ok(());
        };
        let mut slab = std::mem::replace(&mut self.stale, Bounds::empty());
        let (mut rest, [_, height, width]) = (slab, slab.shape());
        slab.high.z = slab.high.z.min(slab.low.z + slices_per_slab(2 * width, height) - 1);
        rest.low.z = slab.high.z + 1;
        let sent = self.recorder.write_box(texture, slab, |[y, z], _, send| {
            let row = (slab.low.x..=slab.high.x)
                .map(|x| labels.get([x, slab.low.y + y, slab.low.z + z]) as u16);
            send(bytemuck::cast_slice(&row.collect::<Vec<_>>()))
        });
        self.invalidate(rest);
        sent
    }
}
