//! The places where a workload runs.

use super::GpuChoice;
use super::clock::{Clock, Effort, Trial};
use super::results::GpuInfo;
use super::workload::Kernels;
use crate::cpu::Cpu;
use crate::gpu::{Device, Task, adapters};
use crate::{DeviceInfo, Engine, Error, Result};
use rayon::{ThreadPool, ThreadPoolBuilder};

pub enum Machine {
    OneThread(ThreadPool),
    AllThreads,
    Gpu(Device),
}

impl Machine {
    pub fn one_thread() -> Result<Self> {
        let pool = ThreadPoolBuilder::new().num_threads(1).build();
        let refusal = Error::Conflict("the system starts no more threads; close other programs");
        pool.map(Self::OneThread).map_err(|_| refusal)
    }

    /// Runs work with this machine's CPU threads. It starts on one of them, so that neither count
    /// of threads pays for handing each kernel over.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        match self {
            Self::OneThread(pool) => pool.install(work),
            Self::AllThreads => rayon::scope(|_| work()),
            Self::Gpu(_) => work(),
        }
    }

    pub fn clock(&self, effort: Effort) -> Clock {
        Clock { effort, device: self.device().cloned() }
    }

    pub fn engine(&self) -> Engine {
        self.device().cloned().map_or_else(Engine::cpu, Engine::from)
    }

    pub fn run_kernels(&self, scene: &impl Kernels, clock: &Clock) -> Result<Vec<Trial>> {
        match self.device() {
            Some(device) => Task::new(device, async |gpu| scene.trials(gpu, clock).await).wait(),
            None => self.install(|| pollster::block_on(scene.trials(&mut Cpu::stepwise(), clock))),
        }
    }

    fn device(&self) -> Option<&Device> {
        if let Self::Gpu(device) = self { Some(device) } else { None }
    }
}

/// The GPU under test.
pub struct Adapter {
    pub adapter: wgpu::Adapter,
    pub device: Device,
    pub info: GpuInfo,
}

impl Adapter {
    pub fn open(choice: &GpuChoice) -> Result<Option<Self>> {
        let chosen = match choice {
            GpuChoice::Without => None,
            GpuChoice::Best => adapters().into_iter().next(),
            GpuChoice::Named(name) => Some(named(name)?),
        };
        let open = |(adapter, DeviceInfo { name, kind, backend, driver, .. })| {
            let info = GpuInfo { name, kind, backend, driver };
            Ok(Self { device: Device::open(&adapter)?.timed()?, adapter, info })
        };
        chosen.map(open).transpose()
    }
}

fn named(name: &str) -> Result<(wgpu::Adapter, DeviceInfo)> {
    let all = adapters();
    let known: Vec<_> = all.iter().map(|(_, info)| info.name.clone()).collect();
    let error = match known.is_empty() {
        true => Error::NoGpu,
        false => Error::UnknownGpu { name: name.into(), known },
    };
    let mut all = all.into_iter();
    all.find(|(_, info)| info.name.to_lowercase().contains(&name.to_lowercase())).ok_or(error)
}
