//! Image, starts and settings in; segmentation out.

mod describe;
mod groups;
mod job;
mod outcome;
mod paint;
mod series;
mod starts;
mod stopwatch;

use crate::cpu::Cpu;
use crate::gpu::{Device, Task, adapters};
use crate::image::Image;
use crate::job::{Progress, Segmentation, Settings, Start};
use crate::{Error, Result};
use std::ops::ControlFlow;
use std::sync::OnceLock;

/// Opening a GPU and compiling its kernels takes about as long as one thread needs for this many
/// starts, or to smooth this many voxels.
const WORTH_A_GPU: (usize, usize) = (100, 200_000_000);

/// Hears how far a job has come, and may cancel it.
type Watch<'a> = &'a mut dyn FnMut(Progress) -> ControlFlow<()>;

/// Segments images on one device. Keep it for as long as there are images: it holds the compiled
/// kernels.
#[derive(Debug)]
pub struct Engine {
    choice: Choice,
}

#[derive(Debug)]
enum Choice {
    Cpu,
    Gpu(Device),
    /// The GPU is opened when a job first deserves it.
    Auto(OnceLock<Option<Device>>),
}

impl Engine {
    /// An engine on the threads of the current rayon pool.
    pub fn cpu() -> Self {
        Self { choice: Choice::Cpu }
    }

    /// An engine that runs small jobs on the CPU, and large ones on a GPU if there is a real one
    /// that can hold them.
    pub fn auto() -> Result<Self> {
        Ok(Self { choice: Choice::Auto(OnceLock::new()) })
    }

    /// An engine on the best GPU: a software adapter if there is no other.
    pub fn gpu() -> Result<Self> {
        let (adapter, _) = adapters().into_iter().next().ok_or(Error::NoGpu)?;
        Ok(Self { choice: Choice::Gpu(Device::open(&adapter)?) })
    }

    /// An engine on the best GPU whose name holds this text, in any letter case.
    pub fn named(name: &str) -> Result<Self> {
        let all = adapters();
        match all.iter().find(|(_, info)| info.name.to_lowercase().contains(&name.to_lowercase())) {
            Some((adapter, _)) => Ok(Self { choice: Choice::Gpu(Device::open(adapter)?) }),
            None => Err(Error::UnknownGpu {
                name: name.into(),
                known: all.into_iter().map(|(_, info)| info.name).collect(),
            }),
        }
    }

    /// An engine on the caller's device, which needs only WebGPU's default features and limits.
    pub fn with_device(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        Self { choice: Choice::Gpu(Device::borrow(device, queue)) }
    }

    /// Fits one object per start. With no start, it first finds the objects that the preset names.
    pub fn segment(
        &self,
        image: &Image<'_>,
        starts: &[Start],
        settings: &Settings,
    ) -> Result<Segmentation> {
        self.run(image, starts, settings, &mut |_| ControlFlow::Continue(()))
    }

    /// Like [`segment`](Self::segment), with a call after each round that may cancel the job.
    pub fn segment_watched(
        &self,
        image: &Image<'_>,
        starts: &[Start],
        settings: &Settings,
        mut watch: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Segmentation> {
        self.run(image, starts, settings, &mut watch)
    }

    /// Like [`segment`](Self::segment), one step at a time through the caller's encoders. Dropping
    /// the task cancels it. Only an engine on a GPU has tasks.
    pub fn task<'a>(
        &self,
        image: &'a Image<'_>,
        starts: &'a [Start],
        settings: &'a Settings,
    ) -> Result<Task<'a, Segmentation>> {
        let Choice::Gpu(device) = &self.choice else { return Err(Error::NoGpu) };
        let (name, image) = (device.name(), image.view());
        Ok(Task::new(device, async move |gpu| {
            job::segment(gpu, &name, &image, starts, settings, &mut |_| ControlFlow::Continue(()))
                .await
        }))
    }

    fn run(
        &self,
        image: &Image<'_>,
        starts: &[Start],
        settings: &Settings,
        watch: Watch<'_>,
    ) -> Result<Segmentation> {
        let mut on_gpu = |device: &Device| {
            Task::new(device, async |gpu| {
                job::segment(gpu, &device.name(), image, starts, settings, watch).await
            })
            .wait()
        };
        match &self.choice {
            Choice::Cpu => {}
            Choice::Gpu(device) => return on_gpu(device),
            Choice::Auto(opened) => {
                let device =
                    deserves_gpu(image, starts).then(|| opened.get_or_init(real_gpu).as_ref());
                match device.flatten().map(on_gpu) {
                    Some(Err(error @ (Error::Gpu(_) | Error::GpuLimit { .. }))) => {
                        log::warn!("using the CPU, since {error}")
                    }
                    Some(outcome) => return outcome,
                    None => {}
                }
            }
        }
        pollster::block_on(job::segment(&mut Cpu::default(), "CPU", image, starts, settings, watch))
    }
}

fn deserves_gpu(image: &Image<'_>, starts: &[Start]) -> bool {
    let threads = rayon::current_num_threads();
    // An outline has a twentieth of a mesh's vertices.
    let objects = starts.len() / if image.grid().dimensions() == 2 { 20 } else { 1 };
    objects > WORTH_A_GPU.0 * threads || image.grid().voxel_count() > WORTH_A_GPU.1 * threads
}

fn real_gpu() -> Option<Device> {
    let (adapter, _) = adapters()
        .into_iter()
        .find(|(adapter, _)| adapter.get_info().device_type != wgpu::DeviceType::Cpu)?;
    Device::open(&adapter).ok()
}
