//! What a renderer that embeds the engine does: it owns textures, runs frames and draws.

use pellicle::wgpu::util::DeviceExt;
use pellicle::{Image, Scene, SurfaceVertex, Volume, wgpu, with_voxels};
use wgpu::{BufferUsages, TextureDimension, TextureFormat, TextureUsages};

#[derive(Clone, Copy)]
pub struct Host {
    pub device: &'static wgpu::Device,
    pub queue: &'static wgpu::Queue,
}

pub fn bytes_of<'a>(image: &'a Image<'_>) -> &'a [u8] {
    with_voxels!(image.voxels(), array => bytemuck::cast_slice(array.as_slice().unwrap()))
}

impl Host {
    /// On the device with default limits.
    pub fn new() -> Option<Self> {
        crate::support::device().map(|(device, queue)| Self { device, queue })
    }

    pub fn texture(
        self,
        size: [usize; 3],
        dimension: TextureDimension,
        format: TextureFormat,
        usage: TextureUsages,
    ) -> wgpu::Texture {
        let [width, height, depth_or_array_layers] = size.map(|side| side as u32);
        self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width, height, depth_or_array_layers },
            mip_level_count: 1,
            sample_count: 1,
            dimension,
            format,
            usage,
            view_formats: &[],
            #[cfg(not(feature = "wgpu-30"))]
            texture_binding_view_dimension: None,
        })
    }

    /// The image's bytes in a texture that cannot be copied from, and so cannot be read back.
    pub fn in_texture(self, image: &Image<'_>, format: TextureFormat) -> Volume {
        let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
        let texture = self.texture(image.grid().size(), TextureDimension::D3, format, usage);
        let layout = layout(&texture, texture.width() * format.block_copy_size(None).unwrap());
        self.queue.write_texture(texture.as_image_copy(), bytes_of(image), layout, texture.size());
        Volume::from_texture(&texture, image.grid().clone()).unwrap()
    }

    pub fn submit<T>(self, record: impl FnOnce(&mut wgpu::CommandEncoder) -> T) -> T {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let outcome = record(&mut encoder);
        self.queue.submit([encoder.finish()]);
        outcome
    }

    /// One frame, to its end.
    pub fn frame(self, scene: &mut Scene) {
        self.submit(|encoder| scene.record(encoder)).unwrap();
        self.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    }

    pub fn settle(self, scene: &mut Scene) {
        let has_settled = (0..10_000).any(|_| {
            self.frame(scene);
            scene.is_settled()
        });
        assert!(has_settled);
    }

    fn download(
        self,
        size: u64,
        copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer),
    ) -> Vec<u8> {
        let usage = BufferUsages::MAP_READ | BufferUsages::COPY_DST;
        let descriptor =
            wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        let staging = self.device.create_buffer(&descriptor);
        self.submit(|encoder| copy(encoder, &staging));
        let (sender, mapped) = std::sync::mpsc::channel();
        staging.map_async(wgpu::MapMode::Read, .., move |outcome| sender.send(outcome).unwrap());
        self.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        mapped.recv().unwrap().unwrap();
        staging.get_mapped_range(..).unwrap().to_vec()
    }

    pub fn elements<T: bytemuck::Pod>(self, buffer: &wgpu::Buffer) -> Vec<T> {
        let copy = |encoder: &mut wgpu::CommandEncoder, staging: &_| {
            encoder.copy_buffer_to_buffer(buffer, 0, staging, 0, None)
        };
        bytemuck::pod_collect_to_vec(&self.download(buffer.size(), copy))
    }

    /// A 16-bit texture's texels, x fastest.
    pub fn texels(self, texture: &wgpu::Texture) -> Vec<u16> {
        let (row, rows) = (2 * texture.width(), texture.height() * texture.depth_or_array_layers());
        let pitch = row.next_multiple_of(256);
        let padded = self.download((pitch * rows).into(), |encoder, buffer| {
            let target = wgpu::TexelCopyBufferInfo { buffer, layout: layout(texture, pitch) };
            encoder.copy_texture_to_buffer(texture.as_image_copy(), target, texture.size());
        });
        padded
            .chunks(pitch as usize)
            .flat_map(|bytes| bytemuck::pod_collect_to_vec(&bytes[..row as usize]))
            .collect()
    }

    /// The corners of the cells that a scene would draw, in order.
    pub fn corners(self, scene: &Scene) -> Vec<SurfaceVertex> {
        let surfaces = scene.surfaces();
        let vertices: Vec<SurfaceVertex> = self.elements(&surfaces.vertices);
        let count = self.elements::<u32>(&surfaces.indirect)[0] as usize;
        self.elements::<u32>(&surfaces.indices)[..count]
            .iter()
            .map(|&index| vertices[index as usize])
            .collect()
    }

    /// Draws the labels of the faces that look along +z, a pixel per unit, with y = 0 in the first row.
    pub fn draw_labels(self, scene: &Scene) -> Vec<u16> {
        let [width, height, _] = scene.grid().size();
        let source = format!(
            "struct Corner {{ @builtin(position) at: vec4f, @location(0) @interpolate(flat) label: u32 }}
            @vertex fn place(@location(0) at: vec3f, @location(2) label: u32) -> Corner {{
                let share = (at.xy + 0.5) / vec2f({width}, {height});
                return Corner(vec4(2.0 * share.x - 1.0, 1.0 - 2.0 * share.y, 0.5, 1.0), label);
            }}
            @fragment fn paint(corner: Corner) -> @location(0) u32 {{ return corner.label; }}"
        );
        let source = wgpu::ShaderSource::Wgsl(source.into());
        let module =
            &self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        let pipeline = self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &[Some(SurfaceVertex::LAYOUT)],
            },
            primitive: wgpu::PrimitiveState {
                topology: scene.surfaces().topology,
                cull_mode: Some(wgpu::Face::Front),
                ..Default::default()
            },
            depth_stencil: None,
            multisample: Default::default(),
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[Some(TextureFormat::R16Uint.into())],
            }),
            multiview_mask: None,
            cache: None,
        });
        let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC;
        let target =
            self.texture([width, height, 1], TextureDimension::D2, TextureFormat::R16Uint, usage);
        self.submit(|encoder| {
            let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                    view: &target.create_view(&Default::default()),
                    depth_slice: None,
                    resolve_target: None,
                    ops: Default::default(),
                })],
                ..Default::default()
            });
            pass.set_pipeline(&pipeline);
            scene.surfaces().draw(&mut pass);
        });
        self.texels(&target)
    }
}

pub fn in_buffer(device: &wgpu::Device, bytes: &[u8]) -> wgpu::Buffer {
    device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
        label: None,
        contents: bytes,
        usage: BufferUsages::STORAGE,
    })
}

fn layout(texture: &wgpu::Texture, pitch: u32) -> wgpu::TexelCopyBufferLayout {
    wgpu::TexelCopyBufferLayout {
        offset: 0,
        bytes_per_row: Some(pitch),
        rows_per_image: Some(texture.height()),
    }
}
