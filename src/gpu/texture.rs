//! Creating and filling 3D textures.

use super::Device;
use super::layout::Fold;
use super::pool::{Kind, Lease, rounded_up};
use super::recorder::Recorder;
use super::transfer::{PIECE_BYTES, SLAB_BYTES, piece};
use crate::geometry::Bounds;
use crate::{Error, Result};
use rayon::prelude::*;
use wgpu::{Texture, TextureFormat, TextureUsages, TextureView};

/// A texture that holds some voxels, and where each lies in it.
#[derive(Clone, Debug)]
pub struct Folded {
    pub view: Lease<TextureView>,
    pub fold: Fold,
}

/// The bytes from one row of an upload to the next.
fn pitch(row_bytes: usize) -> usize {
    row_bytes.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize)
}

/// How many slices one upload may hold; at least one.
pub fn slices_per_slab(row_bytes: usize, rows: usize) -> usize {
    (SLAB_BYTES / (pitch(row_bytes) * rows)).max(1)
}

fn extent(size: [usize; 3]) -> wgpu::Extent3d {
    let [width, height, depth_or_array_layers] = size.map(|side| side as u32);
    wgpu::Extent3d { width, height, depth_or_array_layers }
}

impl Fold {
    /// Leaves each voxel where it is.
    pub const NONE: Self = Self { shift: 30, ..Self::ZERO };

    /// How voxels of some size fit a texture with sides up to a limit, and that texture's size.
    fn within([width, height, depth]: [usize; 3], limit: usize) -> Result<(Self, [usize; 3])> {
        if width.max(height).max(depth) <= limit {
            return Ok((Self::NONE, [width, height, depth]));
        }
        // The smallest squares waste least.
        let folded = |shift: u32| {
            let (side, across) = (1 << shift, width.div_ceil(1 << shift));
            let (x_stride, y_stride) = (depth as u32, (depth * across) as u32);
            let size = [width.min(side), height.min(side), depth * across * height.div_ceil(side)];
            (size[2] <= limit).then_some((Self { shift, x_stride, y_stride, padding: 0 }, size))
        };
        let count = width.max(height).max(depth) as u64;
        (8..=limit.ilog2()).find_map(folded).ok_or(Error::GpuLimit {
            what: "voxels along one side",
            count,
            limit: limit as u64,
        })
    }

    /// Boxes of some voxels that each stay together, and the texel where each begins.
    pub fn squares(self, size: [usize; 3]) -> impl Iterator<Item = (Bounds<usize>, [usize; 3])> {
        let side = 1_usize << self.shift;
        Bounds::sized([0; 3], [size[0].div_ceil(side), size[1].div_ceil(side), 1]).voxels().map(
            move |[x, y, _]| {
                let voxels = Bounds::sized([x * side, y * side, 0], [side, side, size[2]]);
                (
                    voxels.intersection(Bounds::sized([0; 3], size)),
                    [0, 0, x * self.x_stride as usize + y * self.y_stride as usize],
                )
            },
        )
    }
}

impl Device {
    /// A texture of zeros that shaders can read, and that belongs to no pool.
    pub(super) fn new_texture(
        &self,
        size: [usize; 3],
        format: TextureFormat,
        usage: TextureUsages,
    ) -> Result<Texture> {
        let (side, limit) =
            (size.into_iter().max().unwrap_or(1), self.device.limits().max_texture_dimension_3d);
        Error::check_gpu_limit("voxels along one side", side as u64, limit.into())?;
        self.allocate(|device| {
            device.create_texture(&wgpu::TextureDescriptor {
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
}

impl Recorder {
    /// Room for voxels of some size: floats that kernels write, or else bits that the host does.
    pub fn texture(&self, size: [usize; 3], format: TextureFormat) -> Result<Folded> {
        let (device, limit) = (&self.device, self.limits().max_texture_dimension_3d as usize);
        let (fold, size) = Fold::within(size, limit)?;
        let size = size.map(|side| rounded_up(side).min(limit));
        let is_written = matches!(format, TextureFormat::R32Float | TextureFormat::Rgba32Float);
        let usage =
            if is_written { TextureUsages::STORAGE_BINDING } else { TextureUsages::COPY_DST };
        let make = || {
            let texture = device.new_texture(size, format, usage)?;
            device.guarded(|| texture.create_view(&Default::default()))
        };
        let (kind, pool) = (Kind::Texture(size, format), &device.pools.textures);
        let view = pool.lease(kind, pool.take(kind).map_or_else(make, Ok)?);
        self.state().held.textures.push(view.clone());
        Ok(Folded { view, fold })
    }

    /// Fills a box of a texture on all threads. `row` is given a row's y and z within the box, and a
    /// vector that it may make the row's words in; it hands the row's bytes to its last argument.
    pub fn write_box(
        &self,
        texture: &Texture,
        texels: Bounds<usize>,
        row: impl Fn([usize; 2], &mut Vec<f32>, &mut dyn FnMut(&[u8])) + Sync,
    ) -> Result<()> {
        let size @ [width, height, depth] = texels.ranges().map(|range| range.len());
        let row_bytes = width * texture.format().block_copy_size(None).unwrap_or(1) as usize;
        let (pitch, rows) = (pitch(row_bytes), height * depth);
        let (staged, rows_per_piece) = (self.stage(pitch * rows)?, PIECE_BYTES.div_ceil(pitch));
        (0..rows).into_par_iter().step_by(rows_per_piece).try_for_each_init(
            Vec::new,
            |spare, first| {
                let count = rows_per_piece.min(rows - first);
                let mut piece = piece(&staged, first * pitch, count * pitch)?;
                for (index, at) in (first..first + count).zip((0..).step_by(pitch)) {
                    row([index % height, index / height], spare, &mut |bytes| {
                        piece.slice(at..at + row_bytes).copy_from_slice(&bytes[..row_bytes])
                    });
                }
                Ok::<_, Error>(())
            },
        )?;
        self.device.meter.with(|traffic| traffic.bytes_uploaded += (row_bytes * rows) as u64);
        let ([x, y, z], texture) = (texels.low.map(|index| index as u32).into(), texture.clone());
        let buffer = wgpu::Buffer::clone(&staged);
        self.record(move |encoder| {
            let layout = wgpu::TexelCopyBufferLayout {
                offset: 0,
                bytes_per_row: Some(pitch as u32),
                rows_per_image: Some(height as u32),
            };
            let target = wgpu::TexelCopyTextureInfo {
                origin: wgpu::Origin3d { x, y, z },
                ..texture.as_image_copy()
            };
            encoder.copy_buffer_to_texture(
                wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
                target,
                extent(size),
            );
        });
        Ok(())
    }
}
