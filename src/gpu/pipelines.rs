//! Compiled kernels, and the dispatches that each [`Kernel`] stands for.

use super::shaders::{self, Shader};
use crate::kernel::Kernel;
use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use wgpu::{
    BindGroupLayout, BindGroupLayoutEntry, BindingType, BufferBindingType, ComputePipeline,
};

/// An entry point of a shader.
#[derive(Clone, Copy, Debug)]
pub struct Entry(pub Shader, pub &'static str);

/// How many workgroups an object gets.
#[derive(Clone, Copy, Debug)]
pub enum Spread {
    /// One, so that barriers can order the steps of a whole solve, sweep or remeshing.
    Object,
    /// Enough for a thread per sample.
    Samples,
}

pub fn dispatches(kernel: Kernel) -> &'static [(Entry, Spread)] {
    use Spread::{Object, Samples};
    match kernel {
        Kernel::Remesh => &[(Entry(shaders::REMESH, "main"), Object)],
        Kernel::Geometry => &[(Entry(shaders::GEOMETRY, "main"), Object)],
        Kernel::Sample => &[(Entry(shaders::SAMPLE, "main"), Samples)],
        Kernel::Interior => &[(Entry(shaders::INTERIOR, "main"), Object)],
        Kernel::Statistics => &[(Entry(shaders::STATISTICS, "main"), Object)],
        Kernel::Score => &[(Entry(shaders::SCORE, "main"), Samples)],
        Kernel::Search => {
            &[(Entry(shaders::SEARCH, "pool"), Samples), (Entry(shaders::SEARCH, "main"), Object)]
        }
        Kernel::Solve => &[(Entry(shaders::SOLVE, "main"), Object)],
        Kernel::Displace => &[(Entry(shaders::DISPLACE, "main"), Object)],
        Kernel::Assess => &[(Entry(shaders::ASSESS, "main"), Object)],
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

    /// An entry point's pipeline. With no layouts given, it has those of the bindings that it uses.
    pub fn get(
        &self,
        Entry(shader, entry): Entry,
        layouts: &[&BindGroupLayout],
    ) -> ComputePipeline {
        let compile = || {
            let label = Some(shader.name);
            let source = wgpu::ShaderSource::Wgsl(shader.source().into());
            let module =
                self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source });
            let groups: Vec<_> = layouts.iter().copied().map(Some).collect();
            let layout = wgpu::PipelineLayoutDescriptor {
                label,
                bind_group_layouts: &groups,
                immediate_size: 0,
            };
            let layout = (!layouts.is_empty()).then(|| self.device.create_pipeline_layout(&layout));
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
