//! Compiled kernels, and the dispatches that each [`Kernel`] stands for.

use super::shaders::{self, Shader};
use crate::kernel::Kernel;
use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use wgpu::{
    BindGroupLayout, BindGroupLayoutEntry, BindingType, BufferBindingType, ComputePipeline,
};

/// An entry point of a shader, and the bind groups that it takes.
#[derive(Clone, Copy, Debug)]
pub struct EntryPoint(Shader, &'static str, Groups);

#[derive(Clone, Copy, Debug)]
enum Groups {
    /// One, of the bindings that it uses.
    Own,
    /// Each of these is followed by the field.
    Batch,
    Probes,
    Models,
}

pub const SMOOTH_NEXT_AXIS: EntryPoint =
    EntryPoint(shaders::SMOOTH_UNSIGNED, "next_axis", Groups::Own);
pub const GRADIENT: EntryPoint = EntryPoint(shaders::GRADIENT, "main", Groups::Own);
pub const PROBE: EntryPoint = EntryPoint(shaders::SAMPLE, "probe", Groups::Probes);
pub const INTEGRATE: EntryPoint = EntryPoint(shaders::INTEGRAL, "integrate", Groups::Models);
pub const PROFILES: EntryPoint = EntryPoint(shaders::INTEGRAL, "profiles", Groups::Models);
pub const MARK_CROSSINGS: EntryPoint =
    EntryPoint(shaders::RASTERISE, "mark_crossings", Groups::Own);
pub const FILL_ROWS: EntryPoint = EntryPoint(shaders::RASTERISE, "fill_rows", Groups::Own);
pub const REARRANGE: EntryPoint = EntryPoint(shaders::REARRANGE, "main", Groups::Own);
pub const DRAW: EntryPoint = EntryPoint(shaders::DRAW, "main", Groups::Own);

/// The kernels that read stored voxels, for one way of binding them.
#[derive(Clone, Copy, Debug)]
pub struct Reader {
    pub smooth_first_axis: EntryPoint,
    pub summarise: EntryPoint,
}

impl Reader {
    pub const UNSIGNED: Self = Self::new(shaders::SMOOTH_UNSIGNED, shaders::SUMMARISE_UNSIGNED);
    pub const SIGNED: Self = Self::new(shaders::SMOOTH_SIGNED, shaders::SUMMARISE_SIGNED);
    pub const FLOAT: Self = Self::new(shaders::SMOOTH_FLOAT, shaders::SUMMARISE_FLOAT);
    pub const BUFFER: Self = Self::new(shaders::SMOOTH_BUFFER, shaders::SUMMARISE_BUFFER);

    const fn new(smooth: Shader, summarise: Shader) -> Self {
        Self {
            smooth_first_axis: EntryPoint(smooth, "first_axis", Groups::Own),
            summarise: EntryPoint(summarise, "main", Groups::Own),
        }
    }
}

/// How many workgroups an object gets.
#[derive(Clone, Copy, Debug)]
pub enum Spread {
    /// One, so that barriers can order the steps of a whole solve, sweep or remeshing.
    Object,
    /// Enough for a thread per sample.
    Samples,
}

pub fn dispatches(kernel: Kernel) -> &'static [(EntryPoint, Spread)] {
    use Groups::Batch;
    use Spread::{Object, Samples};
    match kernel {
        Kernel::Remesh => &[(EntryPoint(shaders::REMESH, "main", Batch), Object)],
        Kernel::Geometry => &[(EntryPoint(shaders::GEOMETRY, "main", Batch), Object)],
        Kernel::Sample => &[(EntryPoint(shaders::SAMPLE, "main", Batch), Samples)],
        Kernel::Interior => &[(EntryPoint(shaders::INTERIOR, "main", Batch), Object)],
        Kernel::Statistics => &[(EntryPoint(shaders::STATISTICS, "main", Batch), Object)],
        Kernel::Score => &[(EntryPoint(shaders::SCORE, "main", Batch), Samples)],
        Kernel::Search => &[
            (EntryPoint(shaders::SEARCH, "pool", Batch), Samples),
            (EntryPoint(shaders::SEARCH, "main", Batch), Object),
        ],
        Kernel::Solve => &[(EntryPoint(shaders::SOLVE, "main", Batch), Object)],
        Kernel::Displace => &[(EntryPoint(shaders::DISPLACE, "main", Batch), Object)],
        Kernel::Assess => &[(EntryPoint(shaders::ASSESS, "main", Batch), Object)],
    }
}

/// A device's pipelines, each compiled when it is first needed.
#[derive(Debug)]
pub struct Pipelines {
    device: wgpu::Device,
    /// The arrays of a page, as `common/batch.wgsl` binds them.
    pub batch: BindGroupLayout,
    /// The field, as `common/field.wgsl` binds it.
    pub field: BindGroupLayout,
    /// A list of probes, and their values.
    pub probes: BindGroupLayout,
    /// Fourier models and their results, as `integral.wgsl` binds them.
    pub models: BindGroupLayout,
    compiled: Mutex<HashMap<[&'static str; 2], ComputePipeline>>,
}

impl Pipelines {
    pub fn new(device: &wgpu::Device) -> Self {
        let buffer =
            |ty| BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
        let [input, array] =
            [true, false].map(|read_only| buffer(BufferBindingType::Storage { read_only }));
        let texture = BindingType::Texture {
            sample_type: wgpu::TextureSampleType::Float { filterable: false },
            view_dimension: wgpu::TextureViewDimension::D3,
            multisampled: false,
        };
        let layout = |label, first: u32, types: &[BindingType]| {
            let entry = |(binding, &ty)| BindGroupLayoutEntry {
                binding,
                visibility: wgpu::ShaderStages::COMPUTE,
                ty,
                count: None,
            };
            let entries: Vec<_> = (first..).zip(types).map(entry).collect();
            device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
                label: Some(label),
                entries: &entries,
            })
        };
        Self {
            device: device.clone(),
            batch: layout("batch", 0, &[input, array, array, array, array, array, array, array]),
            field: layout("field", 0, &[buffer(BufferBindingType::Uniform), texture, texture]),
            probes: layout("probes", 8, &[input, array]),
            models: layout("models", 0, &[input, input, input, array]),
            compiled: Mutex::default(),
        }
    }

    /// Compiles now what fits of these kernels on these voxels will need.
    pub fn warm_up(&self, kernels: &[Kernel], reader: Reader) {
        let rounds = kernels.iter().flat_map(|&kernel| dispatches(kernel)).map(|&(entry, _)| entry);
        let image = [reader.smooth_first_axis, reader.summarise, SMOOTH_NEXT_AXIS, GRADIENT, PROBE];
        let shapes = [INTEGRATE, PROFILES, MARK_CROSSINGS, FILL_ROWS, REARRANGE, DRAW];
        rounds.chain(image).chain(shapes).for_each(|entry| _ = self.get(entry));
    }

    /// Has every kernel compiled anew when it is next needed.
    pub fn forget(&self) {
        self.compiled.lock().unwrap_or_else(PoisonError::into_inner).clear();
    }

    pub fn get(&self, EntryPoint(shader, entry, groups): EntryPoint) -> ComputePipeline {
        let compile = || {
            let label = Some(shader.name);
            let source = wgpu::ShaderSource::Wgsl(shader.source().into());
            let module =
                self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source });
            let first = match groups {
                Groups::Own => None,
                Groups::Batch => Some(&self.batch),
                Groups::Probes => Some(&self.probes),
                Groups::Models => Some(&self.models),
            };
            let layout = wgpu::PipelineLayoutDescriptor {
                label,
                bind_group_layouts: &[first, Some(&self.field)],
                immediate_size: 0,
            };
            let layout = first.map(|_| self.device.create_pipeline_layout(&layout));
            self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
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
        };
        let mut compiled = self.compiled.lock().unwrap_or_else(PoisonError::into_inner);
        compiled.entry([shader.name, entry]).or_insert_with(compile).clone()
    }
}
