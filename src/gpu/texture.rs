//! Creating and filling 3D textures.

use super::recorder::Recorder;
use crate::geometry::Bounds;
use crate::{Error, Result};
use wgpu::{Texture, TextureFormat, TextureUsages};

/// Bytes per upload. Running out of staging memory would lose the device.
const SLAB_BYTES: usize = 64 << 20;

/// How many slices one upload may hold; at least one. Staging pads each row.
pub fn slices_per_slab(row_bytes: usize, rows: usize) -> usize {
    let padded = row_bytes.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize);
    (SLAB_BYTES / (padded * rows)).max(1)
}

fn extent([width, height, depth]: [usize; 3]) -> wgpu::Extent3d {
    wgpu::Extent3d {
        width: width as u32,
        height: height as u32,
        depth_or_array_layers: depth as u32,
    }
}

impl Recorder {
    /// A texture of zeros that shaders can read.
    pub fn texture(
        &self,
        size: [usize; 3],
        format: TextureFormat,
        usage: TextureUsages,
    ) -> Result<Texture> {
        let (side, limit) =
            (size.into_iter().max().unwrap_or(1), self.limits().max_texture_dimension_3d);
        Error::check_gpu_limit("voxels along one side", side as u64, limit.into())?;
        self.create(|| {
            self.device.device.create_texture(&wgpu::TextureDescriptor {
                label: Some("pellicle"),
                size: extent(size),
                mip_level_count: 1,
                sample_count: 1,
                dimension: wgpu::TextureDimension::D3,
                format,
                usage: usage | TextureUsages::TEXTURE_BINDING,
                view_formats: &[],
                #[cfg(not(feature = "wgpu-30"))]
                texture_binding_view_dimension: None,
            })
        })
    }

    /// Fills a box of a texture. The data has no gaps, since wgpu would stage those too.
    pub fn write_box(&self, texture: &Texture, voxels: Bounds<usize>, data: &[u8]) -> Result<()> {
        let bytes = texture.format().block_copy_size(None).unwrap_or(1);
        let [x, y, z] = voxels.low.map(|index| index as u32).into();
        let size = voxels.ranges().map(|range| range.len());
        let target = wgpu::TexelCopyTextureInfo {
            origin: wgpu::Origin3d { x, y, z },
            ..texture.as_image_copy()
        };
        let layout = wgpu::TexelCopyBufferLayout {
            offset: 0,
            bytes_per_row: Some(size[0] as u32 * bytes),
            rows_per_image: Some(size[1] as u32),
        };
        self.device.meter.with(|traffic| traffic.bytes_uploaded += data.len() as u64);
        self.create(|| self.device.queue.write_texture(target, data, layout, extent(size)))
    }
}
