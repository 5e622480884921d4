//! Draws the panes.

use crate::gpu::Gpu;
use crate::layout::{Layout, Pane};
use nalgebra::Matrix4;
use pellicle::Window;
use pellicle::wgpu::util::DeviceExt;
use pellicle::{Scene, SurfaceVertex, wgpu};
use wgpu::{BindingResource, RenderPipeline, Texture, TextureFormat, TextureView};

const DEPTH: TextureFormat = TextureFormat::Depth32Float;
const BACKGROUND: wgpu::Color = wgpu::Color { r: 0.09, g: 0.1, b: 0.12, a: 1.0 };

/// As `Pane` in the shader.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Uniforms {
    from_world: Matrix4<f32>,
    from_voxel: Matrix4<f32>,
    to_voxel: Matrix4<f32>,
    focus: [f32; 3],
    corners_per_cell: u32,
    pixels: [f32; 2],
    black: f32,
    gain: f32,
}

pub struct Renderer {
    gpu: Gpu,
    image: TextureView,
    labels: TextureView,
    greys: Window,
    bindings: wgpu::BindGroupLayout,
    slice: RenderPipeline,
    outline: RenderPipeline,
    image_box: RenderPipeline,
    surface: RenderPipeline,
    depth: Option<Texture>,
}

impl Renderer {
    pub fn new(
        gpu: &Gpu,
        format: TextureFormat,
        image: &Texture,
        labels: &Texture,
        greys: Window,
    ) -> Self {
        let (device, bindings) = (&gpu.device, bindings(&gpu.device));
        let module = &device.create_shader_module(wgpu::include_wgsl!("viewer.wgsl"));
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &[Some(&bindings)],
            ..Default::default()
        });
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
                    depth_compare: Some(wgpu::CompareFunction::Less),
                    stencil: Default::default(),
                    bias: Default::default(),
                }),
                multisample: Default::default(),
                fragment: Some(wgpu::FragmentState {
                    module,
                    entry_point: Some(fragment),
                    compilation_options: Default::default(),
                    targets: &[Some(format.into())],
                }),
                multiview_mask: None,
                cache: None,
            })
        };
        use wgpu::PrimitiveTopology::{TriangleList, TriangleStrip};
        Self {
            gpu: gpu.clone(),
            image: image.create_view(&Default::default()),
            labels: labels.create_view(&Default::default()),
            greys,
            slice: pipeline("place_slice", "paint_slice", TriangleList, &[]),
            outline: pipeline("place_outline", "paint_line", TriangleStrip, &[]),
            image_box: pipeline("place_box", "paint_line", TriangleStrip, &[]),
            surface: pipeline(
                "place_surface",
                "paint_surface",
                TriangleList,
                &[Some(SurfaceVertex::LAYOUT)],
            ),
            bindings,
            depth: None,
        }
    }

    pub fn draw(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        target: &Texture,
        layout: &Layout,
        scene: &Scene,
    ) {
        self.depth.take_if(|depth| depth.size() != target.size());
        let size = [target.width(), target.height()];
        let depth = self
            .depth
            .get_or_insert_with(|| self.gpu.target(size, DEPTH, wgpu::TextureUsages::empty()));
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &target.create_view(&Default::default()),
                depth_slice: None,
                resolve_target: None,
                ops: wgpu::Operations {
                    load: wgpu::LoadOp::Clear(BACKGROUND),
                    store: wgpu::StoreOp::Store,
                },
            })],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &depth.create_view(&Default::default()),
                depth_ops: Some(wgpu::Operations {
                    load: wgpu::LoadOp::Clear(1.0),
                    store: wgpu::StoreOp::Discard,
                }),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        let most_cells =
            scene.surfaces().indices.size() as usize / size_of::<u32>() / scene.grid().dimensions();
        for pane in layout.panes() {
            pass.set_viewport(pane.corner.x, pane.corner.y, pane.size.x, pane.size.y, 0.0, 1.0);
            pass.set_bind_group(0, &self.bind(&pane, layout.focus, scene), &[]);
            if pane.axis.is_some() {
                pass.set_pipeline(&self.slice);
                pass.draw(0..3, 0..1);
                pass.set_pipeline(&self.outline);
                pass.draw(0..4, 0..most_cells as u32);
            } else {
                pass.set_pipeline(&self.image_box);
                pass.draw(0..4, 0..12);
                pass.set_pipeline(&self.surface);
                scene.surfaces().draw(&mut pass);
            }
        }
    }

    fn bind(&self, pane: &Pane, focus: [f64; 3], scene: &Scene) -> wgpu::BindGroup {
        let (device, surfaces) = (&self.gpu.device, scene.surfaces());
        let uniforms = Uniforms {
            from_world: pane.from_voxel * scene.grid().world_to_voxel().matrix().cast(),
            from_voxel: pane.from_voxel,
            to_voxel: pane.to_voxel(),
            focus: focus.map(|at| at.round() as f32),
            corners_per_cell: scene.grid().dimensions() as u32,
            pixels: pane.size.into(),
            black: self.greys.offset as f32,
            gain: self.greys.scale as f32,
        };
        let uniforms = device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: None,
            contents: bytemuck::bytes_of(&uniforms),
            usage: wgpu::BufferUsages::UNIFORM,
        });
        let resources = [
            uniforms.as_entire_binding(),
            BindingResource::TextureView(&self.image),
            BindingResource::TextureView(&self.labels),
            surfaces.vertices.as_entire_binding(),
            surfaces.indices.as_entire_binding(),
            surfaces.indirect.as_entire_binding(),
        ];
        let entry = |(binding, resource)| wgpu::BindGroupEntry { binding, resource };
        let entries: Vec<_> = (0..).zip(resources).map(entry).collect();
        device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &self.bindings,
            entries: &entries,
        })
    }
}

fn bindings(device: &wgpu::Device) -> wgpu::BindGroupLayout {
    use wgpu::{BindingType, BufferBindingType, TextureSampleType};
    let buffer = |ty| BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
    let texture = |sample_type| BindingType::Texture {
        sample_type,
        view_dimension: wgpu::TextureViewDimension::D3,
        multisampled: false,
    };
    let array = buffer(BufferBindingType::Storage { read_only: true });
    let image = texture(TextureSampleType::Float { filterable: false });
    let types = [
        buffer(BufferBindingType::Uniform),
        image,
        texture(TextureSampleType::Uint),
        array,
        array,
        array,
    ];
    let visibility = wgpu::ShaderStages::VERTEX_FRAGMENT;
    let entry = |(binding, ty)| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None };
    let entries: Vec<_> = (0..).zip(types).map(entry).collect();
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: None,
        entries: &entries,
    })
}
