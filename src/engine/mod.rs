//! Image, starts and settings in; segmentation out.

mod contact;
mod describe;
#[cfg(feature = "report")]
pub mod device;
mod effort;
mod footprint;
mod groups;
mod intensity;
mod keeping;
mod missing;
mod outcome;
mod paint;
mod pipeline;
mod scene;
mod source;
mod starts;
mod stencil;
mod stopwatch;
mod tally;
pub mod tiles;
mod trusting;

pub use scene::{Scene, Snapshot};
pub use source::Source;

use crate::cpu::Cpu;
use crate::gpu::{Device, Runner, Task, Traffic, Waiting};
use crate::image::Image;
use crate::job::{Progress, Segmentation, Settings, Start};
use crate::kernel::{Allowance, Backend};
use crate::{Error, Result};
use effort::Effort;
use futures::future::BoxFuture;
use std::ops::ControlFlow;
use std::sync::OnceLock;

/// Segments images on one device. Keep it for as long as there are images: it holds the compiled
/// kernels, and the memory of its last jobs.
#[derive(Debug)]
pub struct Engine {
    choice: Choice,
}

/// What a job shares with others.
#[derive(Default)]
pub(crate) struct Company<'a> {
    pub allowance: Allowance,
    /// The other jobs of its study, which share the cost of opening a GPU.
    pub other_jobs: usize,
    pub relabel: Option<Relabel<'a>>,
}

/// Turns what a search has found in a frame into the starts of that frame's tracks.
pub(crate) type Relabel<'a> = &'a (dyn Fn(Vec<Start>) -> Vec<Start> + Sync);

#[derive(Debug)]
enum Choice {
    Cpu,
    Gpu(Device),
    GpuOrCpu(Device),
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
        Device::best().map(Self::from)
    }

    /// An engine on the best GPU whose name holds this text, in any letter case.
    pub fn named(name: &str) -> Result<Self> {
        Device::named(name).map(Self::from)
    }

    /// An engine on the caller's device, which needs only WebGPU's default features and limits.
    pub fn with_device(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        Device::borrow(device, queue).into()
    }

    /// The same engine, but when its GPU fails on an image, it logs a warning and does the job on
    /// the CPU, as [`auto`](Self::auto) does.
    pub fn or_cpu(self) -> Self {
        match self.choice {
            Choice::Gpu(device) => Self { choice: Choice::GpuOrCpu(device) },
            _ => self,
        }
    }

    /// Compiles the usual kernels now, side by side, if it is on a GPU. Call it while the image is read.
    pub fn warm_up(&self) -> Result<()> {
        self.device().map_or(Ok(()), Device::warm_up)
    }

    /// Frees the memory that its GPU keeps for the next job.
    pub fn release_memory(&self) {
        self.opened().inspect(|device| device.release_memory());
    }

    /// All that this engine has asked of its GPU so far; zeros if it has none.
    pub fn traffic(&self) -> Traffic {
        self.opened().map(Device::traffic).unwrap_or_default()
    }

    fn opened(&self) -> Option<&Device> {
        match &self.choice {
            Choice::Auto(opened) => opened.get().and_then(Option::as_ref),
            _ => self.device().ok(),
        }
    }

    /// Fits one object per start. With no start, it first finds the objects that the preset names.
    pub fn segment(
        &self,
        image: &Image<'_>,
        starts: &[Start],
        settings: &Settings,
    ) -> Result<Segmentation> {
        self.segment_watched(image, starts, settings, unwatched)
    }

    /// Like [`segment`](Self::segment), with a call that may cancel the job: after each round on the CPU, and
    /// whenever a GPU answers.
    pub fn segment_watched(
        &self,
        image: &Image<'_>,
        starts: &[Start],
        settings: &Settings,
        mut watch: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Segmentation> {
        // As a trait object, so that each caller does not compile the whole engine anew.
        self.segment_within(Company::default(), image, starts, settings, &mut watch)
    }

    /// Like [`segment`](Self::segment), for any executor. Dropping the future cancels the job.
    ///
    /// It yields while the GPU works. The host's share of the job, which on the CPU is all of it,
    /// is done when the future is polled.
    pub fn segment_async<'a>(
        &'a self,
        source: impl Into<Source<'a>>,
        starts: &'a [Start],
        settings: &'a Settings,
    ) -> BoxFuture<'a, Result<Segmentation>> {
        self.run_aside(source.into(), starts, settings)
    }

    /// Like [`segment`](Self::segment), one step at a time through the caller's encoders. Dropping
    /// the task cancels it. Only an engine on a GPU has tasks.
    pub fn task<'a>(
        &self,
        source: impl Into<Source<'a>>,
        starts: &'a [Start],
        settings: &'a Settings,
    ) -> Result<Task<'a, Segmentation>> {
        Ok(task(self.device()?, source.into(), starts, settings))
    }

    /// An empty scene of an image or a volume, for live fits in the caller's frames. This compiles
    /// the kernels, so that no frame has to. Only an engine on a GPU has scenes.
    pub fn scene(&self, source: impl Into<Source<'static>>) -> Result<Scene> {
        Scene::new(self.device()?, source.into())
    }

    fn device(&self) -> Result<&Device> {
        match &self.choice {
            Choice::Gpu(device) | Choice::GpuOrCpu(device) => Ok(device),
            Choice::Cpu | Choice::Auto(_) => Err(Error::NEEDS_GPU),
        }
    }

    /// Like [`segment_watched`](Self::segment_watched), for one job of many.
    pub(crate) fn segment_within(
        &self,
        company: Company<'_>,
        image: &Image<'_>,
        starts: &[Start],
        settings: &Settings,
        watch: &mut dyn FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Segmentation> {
        pollster::block_on(self.run(company, image.into(), starts, settings, watch, Waiting::Here))
    }

    fn run_aside<'a>(
        &'a self,
        source: Source<'a>,
        starts: &'a [Start],
        settings: &'a Settings,
    ) -> BoxFuture<'a, Result<Segmentation>> {
        Box::pin(self.run(Company::default(), source, starts, settings, unwatched, Waiting::Aside))
    }

    async fn run(
        &self,
        Company { allowance, other_jobs, relabel }: Company<'_>,
        source: Source<'_>,
        starts: &[Start],
        settings: &Settings,
        mut watch: impl FnMut(Progress) -> ControlFlow<()>,
        waiting: Waiting,
    ) -> Result<Segmentation> {
        let device = match (&self.choice, &source) {
            (_, Source::Volume(_)) => Some(self.device()?),
            (Choice::Auto(opened), _) => {
                let effort =
                    Effort::of(source.grid(), starts, settings, rayon::current_num_threads());
                let open = || {
                    opened
                        .get_or_init(|| Device::real().filter(|device| device.warm_up().is_ok()))
                        .as_ref()
                };
                effort
                    .repays_opening(1 + other_jobs)
                    .then(open)
                    .flatten()
                    .filter(|device| effort.suits(&device.info()))
            }
            _ => self.device().ok(),
        };
        // A job that begins again on the CPU does not take its progress back.
        let mut reached = 0.0_f32;
        let mut watch = |progress: Progress| {
            reached = reached.max(progress.fraction);
            watch(Progress { fraction: reached, ..progress })
        };
        if let Some(device) = device {
            let (name, source, watch) = (device.info().name, &source, &mut watch);
            let runner = Runner::new(device, |mut gpu| {
                source.lend_to(&mut gpu);
                *gpu.allowance() = allowance.clone();
                Box::pin(async move {
                    pipeline::segment(&mut gpu, &name, source, starts, relabel, settings, watch)
                        .await
                })
            });
            let falls_back = !matches!(self.choice, Choice::Gpu(_)) && source.volume().is_none();
            match runner.run(waiting).await {
                Err(error) if falls_back && error.is_gpu_failure() => {
                    log::warn!("finishing on the CPU, since {error}")
                }
                outcome => return outcome,
            }
        }
        let mut cpu = Cpu::default();
        *cpu.allowance() = allowance;
        pipeline::segment(&mut cpu, "CPU", &source, starts, relabel, settings, &mut watch).await
    }
}

impl From<Device> for Engine {
    fn from(device: Device) -> Self {
        Self { choice: Choice::Gpu(device) }
    }
}

fn unwatched(_: Progress) -> ControlFlow<()> {
    ControlFlow::Continue(())
}

fn task<'a>(
    device: &Device,
    source: Source<'a>,
    starts: &'a [Start],
    settings: &'a Settings,
) -> Task<'a, Segmentation> {
    let name = device.info().name;
    Task::new(device, async move |gpu| {
        source.lend_to(gpu);
        pipeline::segment(gpu, &name, &source, starts, None, settings, unwatched).await
    })
}
