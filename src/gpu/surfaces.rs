//! The buffers from which a renderer draws a scene's surfaces.

use super::recorder::Recorder;
use crate::geometry::Vec3;
use crate::image::Grid;
use crate::kernel::shared_structs;
use crate::{Error, Result};
use wgpu::{Buffer, BufferUsages, PrimitiveTopology, VertexAttribute, VertexFormat};

shared_structs! {
    /// One element of [`Surfaces::vertices`].
    pub struct SurfaceVertex {
        /// Where it is, in the world coordinates of the image's [`Grid`].
        pub position: Vec3,
        /// Its object's label.
        pub label: u32,
        /// The outward unit normal.
        pub normal: Vec3,
        /// Unused.
        pub padding: u32,
    }
}

impl SurfaceVertex {
    /// For a render pipeline: the position at location 0, the normal at 1 and the label at 2.
    pub const LAYOUT: wgpu::VertexBufferLayout<'static> = wgpu::VertexBufferLayout {
        array_stride: size_of::<Self>() as u64,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &[
            attribute(0, VertexFormat::Float32x3, std::mem::offset_of!(Self, position)),
            attribute(1, VertexFormat::Float32x3, std::mem::offset_of!(Self, normal)),
            attribute(2, VertexFormat::Uint32, std::mem::offset_of!(Self, label)),
        ],
    };
}

const fn attribute(shader_location: u32, format: VertexFormat, offset: usize) -> VertexAttribute {
    VertexAttribute { format, offset: offset as u64, shader_location }
}

/// All of a scene's surfaces, running and finished, for one draw call.
///
/// The buffers can also be copied from and bound as storage. They are replaced when they grow, so
/// take them anew after each [`Scene::record`](crate::Scene::record).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Surfaces {
    /// An array of [`SurfaceVertex`], with gaps that no index names.
    pub vertices: Buffer,
    /// An array of `u32`. Seen from outside, each triangle runs counter-clockwise.
    pub indices: Buffer,
    /// One [`wgpu::util::DrawIndexedIndirectArgs`]. Only the GPU knows how many indices there are.
    pub indirect: Buffer,
    /// A list of triangles, or of lines for a picture.
    pub topology: PrimitiveTopology,
}

impl Surfaces {
    /// Sets vertex buffer 0 and the index buffer, and draws with the pass's present pipeline.
    pub fn draw(&self, pass: &mut wgpu::RenderPass<'_>) {
        pass.set_vertex_buffer(0, self.vertices.slice(..));
        pass.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint32);
        pass.draw_indexed_indirect(&self.indirect, 0);
    }

    pub(super) fn empty(recorder: &Recorder, grid: &Grid) -> Result<Self> {
        let is_flat = grid.dimensions() == 2;
        let buffer = |usage, bytes| {
            let copy = BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
            recorder.device.new_buffer(bytes, usage | BufferUsages::STORAGE | copy)
        };
        Ok(Self {
            vertices: buffer(BufferUsages::VERTEX, size_of::<SurfaceVertex>())?,
            indices: buffer(BufferUsages::INDEX, size_of::<u32>())?,
            indirect: buffer(
                BufferUsages::INDIRECT,
                size_of::<wgpu::util::DrawIndexedIndirectArgs>(),
            )?,
            topology: if is_flat {
                PrimitiveTopology::LineList
            } else {
                PrimitiveTopology::TriangleList
            },
        })
    }

    /// Makes room for this many vertices and indices. Says whether that lost what the buffers held.
    pub(super) fn reserve(
        &mut self,
        recorder: &Recorder,
        [vertices, indices]: [usize; 2],
    ) -> Result<bool> {
        let with_room = |buffer: &Buffer, bytes: usize| {
            let limit = recorder.largest_array() / 4 * 4;
            Error::check_gpu_limit("bytes of surfaces to draw", bytes as u64, limit as u64)?;
            if bytes as u64 <= buffer.size() {
                return Ok(buffer.clone());
            }
            recorder.device.new_buffer((2 * bytes).min(limit), buffer.usage())
        };
        let vertices = with_room(&self.vertices, vertices * size_of::<SurfaceVertex>())?;
        let indices = with_room(&self.indices, indices * size_of::<u32>())?;
        let is_new = (&vertices, &indices) != (&self.vertices, &self.indices);
        (self.vertices, self.indices) = (vertices, indices);
        Ok(is_new)
    }
}
