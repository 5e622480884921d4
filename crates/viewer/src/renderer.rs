//! Draws the panes.

use crate::lines::{self, Line};
use crate::slice::Patch;
use crate::{Gpu, Pane, Viewer};
use nalgebra::Matrix4;
use pellicle::SurfaceVertex;
use pellicle::report::PALETTE;
use pellicle::wgpu::util::DeviceExt;
use pellicle::wgpu::{self, Buffer, BufferUsages, RenderPipeline, Texture, TextureFormat};

const DEPTH: TextureFormat = TextureFormat::Depth32Float;
const SAMPLES: u32 = 4;
const BACKGROUND: wgpu::Color = wgpu::Color { r: 0.082, g: 0.09, b: 0.11, a: 1.0 };

/// As `Pane` in the shader.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Uniforms {
    from_world: Matrix4<f32>,
    to_voxel: Matrix4<f32>,
    voxel_to_cell: Matrix4<f32>,
    palette: [[f32; 4]; PALETTE.len()],
    voxels: [f32; 3],
    corners_per_cell: u32,
    pixels: [f32; 2],
    greys: [f32; 2],
    cell_counts: [u32; 2],
    selected: u32,
    padding: u32,
}

/// What a view has on the GPU, and of which revision.
struct Uploaded {
    source: (Option<Patch>, u64),
    cells: Buffer,
}

/// The pipelines, and the slices that are on the GPU. It serves one [`Viewer`].
pub struct Renderer {
    gpu: Gpu,
    bindings: wgpu::BindGroupLayout,
    slice: RenderPipeline,
    outline: RenderPipeline,
    line: RenderPipeline,
    surface: RenderPipeline,
    /// The samples of colour and of depth.
    attachments: Option<[Texture; 2]>,
    uploaded: [Option<Uploaded>; 4],
}

impl Renderer {
    /// For targets of this format.
    pub fn new(gpu: &Gpu, format: TextureFormat) -> Self {
        let (device, bindings) = (&gpu.device, bindings(&gpu.device));
        let source =
            format!("const COLOURS = {}u;\n{}", PALETTE.len(), include_str!("viewer.wgsl"));
        let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: Some("viewer"),
            source: wgpu::ShaderSource::Wgsl(source.into()),
        });
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &[Some(&bindings)],
            ..Default::default()
        });
        let target = wgpu::ColorTargetState {
            blend: Some(wgpu::BlendState::ALPHA_BLENDING),
            ..format.into()
        };
        let pipeline = |vertex, fragment, topology, buffers| {
            device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: Some(vertex),
                layout: Some(&layout),
                vertex: wgpu::VertexState {
                    module,
                    entry_point: Some(vertex),
                    compilation_options: Default::default(),
                    buffers,
                },
                primitive: wgpu::PrimitiveState { topology, ..Default::default() },
                depth_stencil: Some(wgpu::DepthStencilState {
                    format: DEPTH,
                    depth_write_enabled: Some(true),
                    depth_compare: Some(wgpu::CompareFunction::LessEqual),
                    stencil: Default::default(),
                    bias: Default::default(),
                }),
                multisample: wgpu::MultisampleState { count: SAMPLES, ..Default::default() },
                fragment: Some(wgpu::FragmentState {
                    module,
                    entry_point: Some(fragment),
                    compilation_options: Default::default(),
                    targets: &[Some(target.clone())],
                }),
                multiview_mask: None,
                cache: None,
            })
        };
        use wgpu::PrimitiveTopology::{TriangleList, TriangleStrip};
        Self {
            gpu: gpu.clone(),
            slice: pipeline("place_slice", "paint_slice", TriangleList, &[]),
            outline: pipeline("place_outline", "paint_line", TriangleStrip, &[]),
            line: pipeline("place_line", "paint_line", TriangleStrip, &[Some(Line::LAYOUT)]),
            surface: pipeline(
                "place_surface",
                "paint_surface",
                TriangleList,
                &[Some(SurfaceVertex::LAYOUT)],
            ),
            bindings,
            attachments: None,
            uploaded: Default::default(),
        }
    }

    /// Submits one frame, which fills the target.
    pub fn draw(&mut self, viewer: &Viewer, target: &Texture) {
        let size = [target.width(), target.height()];
        self.attachments.take_if(|[colour, _]| colour.size() != target.size());
        let attachments = self.attachments.get_or_insert_with(|| {
            [target.format(), DEPTH]
                .map(|format| self.gpu.target(size, format, SAMPLES, wgpu::TextureUsages::empty()))
        });
        let [colour, depth, resolved] = [&attachments[0], &attachments[1], target]
            .map(|texture| texture.create_view(&Default::default()));
        let store = wgpu::StoreOp::Discard;
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &colour,
                depth_slice: None,
                resolve_target: Some(&resolved),
                ops: wgpu::Operations { load: wgpu::LoadOp::Clear(BACKGROUND), store },
            })],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &depth,
                depth_ops: Some(wgpu::Operations { load: wgpu::LoadOp::Clear(1.0), store }),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        let ratio = nalgebra::Vector2::from(size).cast().component_div(&viewer.layout.window);
        for pane in viewer.layout.panes() {
            let [corner, size] =
                [pane.corner, pane.size].map(|pixels| pixels.component_mul(&ratio).map(f32::floor));
            pass.set_viewport(corner.x, corner.y, size.x.max(1.0), size.y.max(1.0), 0.0, 1.0);
            pass.set_bind_group(0, &self.bind(viewer, &pane, ratio.x), &[]);
            self.draw_pane(&mut pass, viewer, &pane);
        }
        drop(pass);
        self.gpu.queue.submit([encoder.finish()]);
    }

    fn draw_pane(&self, pass: &mut wgpu::RenderPass<'_>, viewer: &Viewer, pane: &Pane) {
        let scene = viewer.editor.scene();
        if pane.axis.is_some() {
            pass.set_pipeline(&self.slice);
            pass.draw(0..3, 0..1);
            // Only the GPU knows how many cells there are.
            let most_cells = scene.surfaces().indices.size() as usize
                / size_of::<u32>()
                / scene.grid().dimensions();
            pass.set_pipeline(&self.outline);
            pass.draw(0..4, 0..most_cells as u32);
        } else {
            pass.set_pipeline(&self.surface);
            scene.surfaces().draw(pass);
        }
        let lines = lines::of(viewer, pane);
        pass.set_pipeline(&self.line);
        pass.set_vertex_buffer(0, self.buffer(&lines, BufferUsages::VERTEX).slice(..));
        pass.draw(0..4, 0..lines.len() as u32);
    }

    fn buffer<T: bytemuck::Pod>(&self, contents: &[T], usage: BufferUsages) -> Buffer {
        let contents = bytemuck::cast_slice(contents);
        self.gpu.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: None,
            contents,
            usage,
        })
    }

    fn cells(&mut self, viewer: &Viewer, pane: &Pane, patch: Option<Patch>) -> Buffer {
        let (source, view) = ((patch, viewer.editor.revision()), pane.view as usize);
        if let Some(uploaded) = self.uploaded[view].as_ref().filter(|own| own.source == source) {
            return uploaded.cells.clone();
        }
        let cells = patch.map_or_else(
            || vec![bytemuck::Zeroable::zeroed()],
            |patch| patch.cells(&viewer.editor),
        );
        let cells = self.buffer(&cells, BufferUsages::STORAGE);
        // A browser would free it only when it next collects garbage.
        self.uploaded[view]
            .replace(Uploaded { source, cells: cells.clone() })
            .inspect(|old| old.cells.destroy());
        cells
    }

    fn bind(&mut self, viewer: &Viewer, pane: &Pane, pixel_ratio: f32) -> wgpu::BindGroup {
        let (grid, surfaces) = (viewer.editor.scene().grid(), viewer.editor.scene().surfaces());
        let patch = Patch::of(pane, viewer.layout.focus(), grid.size(), pixel_ratio);
        let uniforms = Uniforms {
            from_world: pane.from_voxel * grid.world_to_voxel().matrix().cast(),
            to_voxel: pane.to_voxel(),
            voxel_to_cell: patch.map(|patch| patch.locator()).unwrap_or_default(),
            palette: PALETTE.map(|[red, green, blue]| {
                [red, green, blue, 255].map(|part| f32::from(part) / 255.0)
            }),
            voxels: grid.size().map(|side| side as f32),
            corners_per_cell: grid.dimensions() as u32,
            pixels: pane.size.into(),
            greys: viewer.greys(),
            cell_counts: patch.map_or([1; 2], |patch| patch.counts.map(|count| count as u32)),
            selected: viewer.editor.selected().unwrap_or(0),
            padding: 0,
        };
        let (uniforms, cells) =
            (self.buffer(&[uniforms], BufferUsages::UNIFORM), self.cells(viewer, pane, patch));
        let buffers =
            [&uniforms, &cells, &surfaces.vertices, &surfaces.indices, &surfaces.indirect];
        let entries = (0..).zip(buffers).map(|(binding, buffer)| wgpu::BindGroupEntry {
            binding,
            resource: buffer.as_entire_binding(),
        });
        self.gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &self.bindings,
            entries: &Vec::from_iter(entries),
        })
    }
}

fn bindings(device: &wgpu::Device) -> wgpu::BindGroupLayout {
    use wgpu::BufferBindingType::{Storage, Uniform};
    let entry = |binding| wgpu::BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::VERTEX_FRAGMENT,
        ty: wgpu::BindingType::Buffer {
            ty: if binding == 0 { Uniform } else { Storage { read_only: true } },
            has_dynamic_offset: false,
            min_binding_size: None,
        },
        count: None,
    };
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: None,
        entries: &[0, 1, 2, 3, 4].map(entry),
    })
}
