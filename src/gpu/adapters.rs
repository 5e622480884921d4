//! Finding GPUs, and what the kernels need of one.

use super::Device;
use super::layout::THREADS;
use crate::{Error, Result};
use serde::Serialize;
use wgpu::DeviceType;

/// A GPU, or a program that stands in for one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct DeviceInfo {
    /// Its name.
    pub name: String,
    /// `discrete`, `integrated`, `virtual`, `other` or `software`.
    pub kind: String,
    /// The graphics API that reaches it.
    pub backend: String,
    /// The driver and its version.
    pub driver: String,
}

/// The kinds of adapter, best first.
const KINDS: [(DeviceType, &str); 5] = [
    (DeviceType::DiscreteGpu, "discrete"),
    (DeviceType::IntegratedGpu, "integrated"),
    (DeviceType::VirtualGpu, "virtual"),
    (DeviceType::Other, "other"),
    (DeviceType::Cpu, "software"),
];

/// The place of an adapter's kind among them.
fn rank(info: &wgpu::AdapterInfo) -> usize {
    KINDS.iter().take_while(|(kind, _)| *kind != info.device_type).count()
}

impl DeviceInfo {
    pub(super) fn of(info: wgpu::AdapterInfo) -> Self {
        Self {
            kind: KINDS.get(rank(&info)).map_or("other", |&(_, name)| name).into(),
            backend: info.backend.to_string(),
            driver: format!("{} {}", info.driver, info.driver_info).trim().into(),
            name: info.name,
        }
    }
}

/// Every adapter that can run the kernels, best first.
pub fn adapters() -> Vec<(wgpu::Adapter, DeviceInfo)> {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
    // That would double each indirect dispatch, whose size a page already bounds.
    descriptor.flags.remove(wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL);
    let instance = wgpu::Instance::new(descriptor);
    let mut all = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
    all.retain(|adapter| check_limits(&adapter.limits()).is_ok());
    all.sort_by_key(|adapter| rank(&adapter.get_info()));
    all.into_iter().map(|adapter| (adapter.clone(), DeviceInfo::of(adapter.get_info()))).collect()
}

impl Device {
    /// Opens the best GPU: a software adapter if there is no other.
    pub fn best() -> Result<Self> {
        Self::named("")
    }

    /// Opens the best GPU whose name holds this text, in any letter case.
    pub fn named(name: &str) -> Result<Self> {
        let all = adapters();
        match all.iter().find(|(_, info)| info.name.to_lowercase().contains(&name.to_lowercase())) {
            Some((adapter, _)) => Self::open(adapter),
            None if all.is_empty() => Err(Error::NoGpu),
            None => Err(Error::UnknownGpu {
                name: name.into(),
                known: all.into_iter().map(|(_, info)| info.name).collect(),
            }),
        }
    }

    /// Opens the best GPU that is no software adapter, if there is one that opens.
    pub(crate) fn real() -> Option<Self> {
        let mut all = adapters().into_iter().map(|(adapter, _)| adapter);
        Self::open(&all.find(|adapter| adapter.get_info().device_type != DeviceType::Cpu)?).ok()
    }
}

/// Every GPU that the engine can use, best first.
pub fn devices() -> Vec<DeviceInfo> {
    adapters().into_iter().map(|(_, info)| info).collect()
}

/// The features to ask for when opening a device for the engine. It needs none; subgroups speed up its
/// sums, and timestamps let it be [timed](super::Device::timed).
pub fn wanted_features(adapter: &wgpu::Adapter) -> wgpu::Features {
    adapter.features() & (wgpu::Features::SUBGROUP | wgpu::Features::TIMESTAMP_QUERY)
}

/// The limits to ask for: WebGPU's defaults, which are enough, with the adapter's own for the size
/// of buffers and volumes, so that large jobs are split less often, and for workgroup memory.
pub fn wanted_limits(adapter: &wgpu::Adapter) -> wgpu::Limits {
    let offered = adapter.limits();
    let wanted = wgpu::Limits {
        max_buffer_size: offered.max_buffer_size,
        max_storage_buffer_binding_size: offered.max_storage_buffer_binding_size,
        max_texture_dimension_3d: offered.max_texture_dimension_3d,
        max_compute_workgroup_storage_size: offered.max_compute_workgroup_storage_size,
        ..Default::default()
    };
    wanted.or_worse_values_from(&offered)
}

/// Fails for a device below WebGPU's defaults in a limit that no splitting of a job gets round.
pub fn check_limits(limits: &wgpu::Limits) -> Result<()> {
    let threads =
        limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x);
    let needs = [
        ("storage buffers in one shader", 8, limits.max_storage_buffers_per_shader_stage),
        ("threads in one workgroup", THREADS, threads),
        ("bytes of workgroup memory", 16 << 10, limits.max_compute_workgroup_storage_size),
    ];
    needs.into_iter().try_for_each(|(what, count, limit)| {
        Error::check_gpu_limit(what, count.into(), limit.into())
    })
}
