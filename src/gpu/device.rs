//! An open GPU, and its failures as typed errors.

use super::adapters::{DeviceInfo, check_limits, wanted_features, wanted_limits};
use super::late_errors::LateErrors;
use super::memory::Pools;
use super::page::MOST_RESIDENT;
use super::pipelines::{FUSED_RADII, Pipelines, usual};
use super::shaders::Reader;
use super::traffic::{Meter, Traffic};
use crate::{Error, Result};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};

/// The work in one submission, in reads of a voxel. A desktop resets a GPU that is busy for about
/// two seconds, and even an integrated one reads several times this many in a second.
const STEP_WORK: u64 = 1 << 29;

/// An open GPU with its compiled kernels, and the memory that its last jobs used. Clones share them.
#[derive(Clone, Debug)]
pub struct Device {
    pub(super) device: wgpu::Device,
    pub(super) queue: wgpu::Queue,
    pub(super) meter: Meter,
    pub(super) step_work: u64,
    /// The largest capacity of a mesh that stays in one workgroup.
    pub(super) most_resident: u32,
    /// Whether an iteration of resident meshes is one dispatch.
    pub(super) fuses: bool,
    pub(super) pools: Arc<Pools>,
    /// One set for all jobs: Metal has few, and wgpu loses a device that is refused one.
    pub(super) timestamps: Option<wgpu::QuerySet>,
    pipelines: Arc<OnceLock<Pipelines>>,
    late_errors: LateErrors,
}

/// Mesa's software driver takes minutes to compile a whole iteration with LLVM 15, and seconds with LLVM 23.
/// A browser's software adapter takes a minute even over the kernels one by one.
fn has_slow_compiler(adapter: &wgpu::AdapterInfo) -> bool {
    let is_in_browser = adapter.backend == wgpu::Backend::BrowserWebGpu;
    adapter.name.starts_with("llvmpipe (LLVM 1")
        || is_in_browser && adapter.device_type == wgpu::DeviceType::Cpu
}

impl Device {
    /// Works on the caller's device, within its limits, and installs no handler on it.
    pub fn borrow(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        Self {
            device: device.clone(),
            queue: queue.clone(),
            meter: Meter::default(),
            step_work: STEP_WORK,
            most_resident: MOST_RESIDENT,
            fuses: !has_slow_compiler(&device.adapter_info()),
            pools: Arc::default(),
            timestamps: None,
            pipelines: Arc::default(),
            late_errors: LateErrors::default(),
        }
    }

    /// Opens an adapter with the [wanted limits](wanted_limits) and [features](wanted_features).
    pub fn open(adapter: &wgpu::Adapter) -> Result<Self> {
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("pellicle"),
            required_features: wanted_features(adapter),
            required_limits: wanted_limits(adapter),
            ..Default::default()
        };
        let (device, queue) =
            pollster::block_on(adapter.request_device(&descriptor)).map_err(Error::gpu)?;
        // Jobs catch their own errors. For any other, wgpu's own handler would panic.
        device.on_uncaptured_error(Arc::new(|error| log::warn!("{}", Error::gpu(error))));
        Ok(Self::borrow(&device, &queue))
    }

    /// The same device with another bound on the work that one job puts into one encoder, in reads
    /// of a voxel: 2²⁹ by default. Less gives smoother frames and more of them, and the same result.
    pub fn with_step_work(self, step_work: u64) -> Self {
        Self { step_work, ..self }
    }

    /// The same device, adding up [`Traffic::gpu_time`] if it has the [features](wanted_features)
    /// for that. Each compute pass then costs one more readback.
    pub fn timed(self) -> Result<Self> {
        let descriptor =
            wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: 2 };
        let is_offered = self.device.features().contains(wgpu::Features::TIMESTAMP_QUERY);
        let timestamps =
            self.guarded(|| is_offered.then(|| self.device.create_query_set(&descriptor)))?;
        Ok(Self { timestamps, ..self })
    }

    /// What its adapter is.
    pub fn info(&self) -> DeviceInfo {
        DeviceInfo::of(self.device.adapter_info())
    }

    /// Whether a program on the CPU stands in for the GPU.
    pub fn is_software(&self) -> bool {
        self.device.adapter_info().device_type == wgpu::DeviceType::Cpu
    }

    /// All that this device and its clones have been asked to do.
    pub fn traffic(&self) -> Traffic {
        self.meter.with(|traffic| *traffic)
    }

    /// Compiles now, side by side, the kernels that nearly every fit needs. Otherwise the first job does, one by one.
    pub fn warm_up(&self) -> Result<()> {
        let smoothing =
            [false, true].map(|along_z| Reader::Unsigned.smooth(FUSED_RADII[0], along_z));
        self.compile(usual(self.fuses).into_iter().chain(smoothing))
    }

    /// Frees the buffers and textures that are kept for the next job.
    pub fn release_memory(&self) {
        self.pools.clear();
    }

    /// The same device, on which every mesh in a volume is spread, however small.
    #[cfg(feature = "internals")]
    #[doc(hidden)]
    pub fn spreading_all(self) -> Self {
        Self { most_resident: 0, ..self }
    }

    /// The same device, with a dispatch for each kernel, so that an edit of one compiles no other.
    #[cfg(feature = "internals")]
    #[doc(hidden)]
    pub fn unfused(self) -> Self {
        Self { fuses: false, ..self }
    }

    pub(super) fn pipelines(&self) -> Result<&Pipelines> {
        match self.pipelines.get() {
            Some(pipelines) => Ok(pipelines),
            None => Pipelines::new(self).map(|pipelines| self.pipelines.get_or_init(|| pipelines)),
        }
    }

    /// Calls wgpu, and turns a failure into an error before the owner's handler can see it.
    pub(super) fn guarded<T>(&self, call: impl FnOnce() -> T) -> Result<T> {
        check_limits(&self.device.limits())?;
        let (outcome, failure) = self.scoped(call);
        failure.map_or(Ok(outcome), |error| Err(self.typed(error)))
    }

    /// The failure of an earlier call, of which a browser has told since.
    pub(super) fn late_failure(&self) -> Option<Error> {
        self.late_errors.take().map(|error| self.typed(error))
    }

    fn typed(&self, error: wgpu::Error) -> Error {
        match error {
            wgpu::Error::OutOfMemory { .. } => Error::OutOfMemory,
            _ if self.is_lost() => Error::DeviceLost,
            error => Error::gpu(error),
        }
    }

    /// A lack of memory is reported first, since it makes later calls invalid.
    fn scoped<T>(&self, call: impl FnOnce() -> T) -> (T, Option<wgpu::Error>) {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        let [outer, middle, inner] =
            [Validation, Internal, OutOfMemory].map(|filter| self.device.push_error_scope(filter));
        let outcome = call();
        let errors = [inner, middle, outer].map(|scope| self.late_errors.now_or_later(scope));
        (outcome, errors.into_iter().flatten().next())
    }

    /// Only its owner hears that a device is lost, but such a device refuses at once to map a buffer.
    pub(super) fn is_lost(&self) -> bool {
        let (sender, answer) = std::sync::mpsc::channel();
        let descriptor = wgpu::BufferDescriptor {
            label: None,
            size: 4,
            usage: wgpu::BufferUsages::MAP_READ,
            mapped_at_creation: false,
        };
        let (_buffer, _) = self.scoped(|| {
            let buffer = self.device.create_buffer(&descriptor);
            buffer.map_async(wgpu::MapMode::Read, .., move |outcome| _ = sender.send(outcome));
            buffer
        });
        matches!(answer.try_recv(), Ok(Err(_)))
    }

    /// Blocks until a submission is done and its readbacks have been delivered.
    pub(super) fn wait_for(&self, submission_index: Option<wgpu::SubmissionIndex>) -> Result<()> {
        let wait = || self.device.poll(wgpu::PollType::Wait { submission_index, timeout: None });
        let began = web_time::Instant::now();
        // wgpu panics if the device is lost during a wait.
        let outcome = catch_unwind(AssertUnwindSafe(wait)).map_err(|_| Error::DeviceLost)?;
        self.meter.with(|traffic| {
            traffic.waits += 1;
            traffic.time_waited += began.elapsed();
        });
        outcome
            .map(drop)
            .map_err(|error| if self.is_lost() { Error::DeviceLost } else { Error::gpu(error) })
    }
}
