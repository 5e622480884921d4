//! Compiled kernels, and the layouts that several of them share.

use super::Device;
use super::layout::{ASSESS, GEOMETRY};
use super::shaders::{self, Dialect, Shader};
use crate::kernel::Kernel;
use crate::{Error, Result};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use wgpu::{
    BindGroup, BindGroupLayout, BindGroupLayoutEntry, BindingType, BufferBindingType, BufferUsages,
    ComputePipeline, TextureSampleType,
};

/// A dispatch is told a number by an offset into a table of them, so none has to be sent.
pub const NUMBER_COUNT: u32 = 4096;
pub const NUMBER_STRIDE: u32 = 256;

/// The radii of the Gaussians that are smoothed in one pass. A narrower one takes the next.
pub const FUSED_RADII: [u32; 5] = [1, 2, 4, 6, 8];

/// An entry point of a shader, and the bind groups that it takes.
#[derive(Clone, Copy, Debug)]
pub struct EntryPoint(Shader, &'static str, Groups);

#[derive(Clone, Copy, Debug)]
enum Groups {
    /// One, of the bindings that it uses.
    Own,
    /// A page, the field and two numbers.
    Batch,
    /// So many arrays to read and one to write, and then the field.
    Reading(usize),
}

/// An iteration of resident meshes, and what ends their round. A dispatch may run any part of either.
const ITERATE: EntryPoint = mesh_kernels(shaders::RESIDENT, ASSESS - 1);
const CLOSE_ROUND: EntryPoint = mesh_kernels(shaders::RESIDENT, GEOMETRY | ASSESS);
pub const ENTER: EntryPoint = EntryPoint(shaders::ENTER, "enter", Groups::Own);
pub const JUDGE: EntryPoint = EntryPoint(shaders::JUDGE, "judge", Groups::Own);
pub const PREPARE: EntryPoint = EntryPoint(shaders::PREPARE, "prepare", Groups::Own);
pub const EXPORT: EntryPoint = EntryPoint(shaders::EXPORT, "main", Groups::Own);
pub const SMOOTH_NEXT_AXIS: EntryPoint = EntryPoint(shaders::SMOOTH_AXIS, "next_axis", Groups::Own);
pub const GRADIENT: EntryPoint = EntryPoint(shaders::GRADIENT, "main", Groups::Own);
pub const SHRINK: EntryPoint = EntryPoint(shaders::SHRINK, "main", Groups::Own);
pub const BLOBS: EntryPoint = EntryPoint(shaders::BLOBS, "main", Groups::Own);
pub const SNAP: EntryPoint = EntryPoint(shaders::SNAP, "main", Groups::Reading(2));
pub const PROBE: EntryPoint = EntryPoint(shaders::PROBE, "main", Groups::Reading(1));
pub const DRAW_CHANNELS: EntryPoint =
    EntryPoint(shaders::CHANNELS_OF_LOOK, "draw", Groups::Reading(2));
pub const MAKE_VIEWS: EntryPoint =
    EntryPoint(shaders::CHANNELS_OF_LOOK, "main", Groups::Reading(2));
pub const CONVOLVE: EntryPoint = EntryPoint(shaders::CONVOLVE, "convolve", Groups::Own);
pub const READ_OUT: EntryPoint = EntryPoint(shaders::CONVOLVE, "read_out", Groups::Own);
pub const SURVEY: EntryPoint = EntryPoint(shaders::SURVEY, "main", Groups::Reading(1));
pub const INTEGRATE: EntryPoint = EntryPoint(shaders::INTEGRAL, "integrate", Groups::Reading(3));
pub const PROFILES: EntryPoint = EntryPoint(shaders::INTEGRAL, "profiles", Groups::Reading(3));
pub const MARK_CROSSINGS: EntryPoint =
    EntryPoint(shaders::RASTERISE, "mark_crossings", Groups::Own);
pub const FILL_ROWS: EntryPoint = EntryPoint(shaders::RASTERISE, "fill_rows", Groups::Own);
pub const REARRANGE: EntryPoint = EntryPoint(shaders::REARRANGE, "main", Groups::Own);
pub const DRAW: EntryPoint = EntryPoint(shaders::DRAW, "main", Groups::Own);

/// What nearly every search and every fit of meshes runs.
pub fn usual(fuses: bool) -> Vec<EntryPoint> {
    let meshes = resident(&Kernel::ALL, &Kernel::ALL, fuses).into_iter().map(|(entry, _)| entry);
    meshes
        .chain([DRAW_CHANNELS, MAKE_VIEWS, CONVOLVE, READ_OUT])
        .chain([SURVEY, JUDGE, PREPARE, ENTER, EXPORT, MARK_CROSSINGS, FILL_ROWS, PROBE])
        .chain([BLOBS, SNAP])
        .collect()
}

const fn mesh_kernels(way: Shader, bits: u32) -> EntryPoint {
    EntryPoint(way.with_kernels(bits), "main", Groups::Batch)
}

/// The dispatches for some kernels of resident meshes, which are all or part of an ascending `run`.
/// The run chooses the pipeline, since two may round differently.
pub fn resident<'a>(
    kernels: &'a [Kernel],
    run: &[Kernel],
    fuses: bool,
) -> Vec<(EntryPoint, &'a [Kernel])> {
    if !fuses {
        return kernels
            .chunks(1)
            .map(|one| (mesh_kernels(shaders::RESIDENT, shaders::bits_of(one)), one))
            .collect();
    }
    let closing = match run {
        [Kernel::Geometry] | [Kernel::Geometry, Kernel::Assess] => 0,
        _ => kernels.partition_point(|&kernel| kernel != Kernel::Assess),
    };
    let parts = [(ITERATE, &kernels[..closing]), (CLOSE_ROUND, &kernels[closing..])];
    parts.into_iter().filter(|(_, some)| !some.is_empty()).collect()
}

pub fn spread(kernel: Kernel) -> EntryPoint {
    mesh_kernels(shaders::SPREAD, shaders::bits_of(&[kernel]))
}

/// The kernels that read stored voxels, for each way of binding them.
impl shaders::Reader {
    pub fn smooth(self, radius: u32, along_z: bool) -> EntryPoint {
        EntryPoint(
            shaders::SMOOTH.reading(self).with_radii([radius, radius * u32::from(along_z)]),
            "main",
            Groups::Own,
        )
    }

    pub fn smooth_first_axis(self) -> EntryPoint {
        EntryPoint(shaders::SMOOTH_AXIS.reading(self), "first_axis", Groups::Own)
    }

    pub fn summarise(self) -> EntryPoint {
        EntryPoint(shaders::SUMMARISE.reading(self), "main", Groups::Own)
    }
}

/// Its lock is held while it is compiled, so that only those who need the same kernel wait.
type Compiled = Arc<Mutex<Option<ComputePipeline>>>;

/// A device's pipelines, each compiled when it is first needed.
#[derive(Debug)]
pub struct Pipelines {
    dialect: Dialect,
    /// The arrays of a page, as `mesh/batch.wgsl` binds them.
    pub batch: BindGroupLayout,
    /// The field, as `common/field.wgsl` binds it.
    pub field: BindGroupLayout,
    number_layout: BindGroupLayout,
    /// Two uniforms, whose offsets choose their values.
    pub numbers: BindGroup,
    compiled: Mutex<HashMap<(Shader, &'static str), Compiled>>,
}

fn buffer(ty: BufferBindingType) -> BindingType {
    BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None }
}

/// So many arrays to read, and then so many to write.
fn arrays(inputs: usize, outputs: usize) -> Vec<BindingType> {
    (0..inputs + outputs)
        .map(|index| buffer(BufferBindingType::Storage { read_only: index < inputs }))
        .collect()
}

fn layout(device: &wgpu::Device, types: &[BindingType]) -> BindGroupLayout {
    let entry = |(binding, &ty)| BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty,
        count: None,
    };
    let entries: Vec<_> = (0..).zip(types).map(entry).collect();
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: Some("pellicle"),
        entries: &entries,
    })
}

impl Pipelines {
    pub fn new(owner: &Device) -> Result<Self> {
        let spaced = |number| std::iter::once(number).chain([0; NUMBER_STRIDE as usize / 4 - 1]);
        let numbers: Vec<u32> = (0..NUMBER_COUNT).flat_map(spaced).collect();
        let table = owner.new_buffer(
            size_of_val(&numbers[..]),
            BufferUsages::UNIFORM | BufferUsages::COPY_DST,
        )?;
        let texture = |sample_type| BindingType::Texture {
            sample_type,
            view_dimension: wgpu::TextureViewDimension::D3,
            multisampled: false,
        };
        let (maps, texture) = (
            texture(TextureSampleType::Uint),
            texture(TextureSampleType::Float { filterable: false }),
        );
        let (device, size) = (&owner.device, wgpu::BufferSize::new(32));
        owner.guarded(|| {
            owner.queue.write_buffer(&table, 0, bytemuck::cast_slice(&numbers));
            let number = BindingType::Buffer {
                ty: BufferBindingType::Uniform,
                has_dynamic_offset: true,
                min_binding_size: size,
            };
            let number_layout = layout(device, &[number; 2]);
            let resource = || {
                wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                    buffer: &table,
                    offset: 0,
                    size,
                })
            };
            let entries =
                &[0, 1].map(|binding| wgpu::BindGroupEntry { binding, resource: resource() });
            Self {
                dialect: Dialect::of(device),
                batch: layout(device, &[arrays(1, 7), vec![maps]].concat()),
                field: layout(device, &[buffer(BufferBindingType::Uniform), texture, texture]),
                numbers: device.create_bind_group(&wgpu::BindGroupDescriptor {
                    label: None,
                    layout: &number_layout,
                    entries,
                }),
                number_layout,
                compiled: Mutex::default(),
            }
        })
    }

    fn compile(
        &self,
        device: &wgpu::Device,
        EntryPoint(shader, entry, groups): EntryPoint,
    ) -> ComputePipeline {
        let (label, source) =
            (Some(shader.name), wgpu::ShaderSource::Wgsl(shader.source(self.dialect).into()));
        let module = device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source });
        let of_groups = |groups: &[&BindGroupLayout]| {
            let bind_group_layouts = &groups.iter().copied().map(Some).collect::<Vec<_>>();
            device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                label,
                bind_group_layouts,
                immediate_size: 0,
            })
        };
        let layout = match groups {
            Groups::Own => None,
            Groups::Batch => Some(of_groups(&[&self.batch, &self.field, &self.number_layout])),
            Groups::Reading(inputs) => {
                Some(of_groups(&[&layout(device, &arrays(inputs, 1)), &self.field]))
            }
        };
        device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: layout.as_ref(),
            module: &module,
            entry_point: Some(entry),
            // Every kernel writes its workgroup memory before it reads it.
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: None,
        })
    }
}

impl Device {
    pub(super) fn pipeline(
        &self,
        entry @ EntryPoint(shader, name, _): EntryPoint,
    ) -> Result<ComputePipeline> {
        let pipelines = self.pipelines()?;
        let own = pipelines
            .compiled
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry((shader, name))
            .or_default()
            .clone();
        let mut own = own.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(pipeline) = &*own {
            return Ok(pipeline.clone());
        }
        let began = web_time::Instant::now();
        match self.guarded(|| pipelines.compile(&self.device, entry)) {
            Err(Error::Gpu(cause)) => Err(Error::KernelCompilation { kernel: shader.name, cause }),
            compiled => {
                log::debug!("compiled {} in {:.2?}", shader.name, began.elapsed());
                Ok(own.insert(compiled?).clone())
            }
        }
    }

    /// Compiles kernels side by side. The threads are its own, since the pool's may be waiting for one.
    pub(super) fn compile(&self, entries: impl IntoIterator<Item = EntryPoint>) -> Result<()> {
        if cfg!(target_arch = "wasm32") {
            // A browser has no threads to give, and compiles in the background anyway.
            return entries.into_iter().try_for_each(|entry| self.pipeline(entry).map(drop));
        }
        std::thread::scope(|scope| {
            let spawn = |entry| {
                std::thread::Builder::new()
                    .spawn_scoped(scope, move || self.pipeline(entry).map(drop))
            };
            let threads: Vec<_> = entries.into_iter().map(spawn).collect();
            threads.into_iter().try_for_each(|thread| {
                thread.map_err(Error::gpu)?.join().map_err(|_| Error::DeviceLost)?
            })
        })
    }
}
