//! The places where a workload runs.

use super::GpuChoice;
use super::clock::{Clock, Effort, Trial};
use super::workload::Kernels;
use crate::cpu::Cpu;
use crate::engine::Engine;
use crate::gpu::{Device, Task};
use crate::{Error, Result};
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

    pub fn run_kernels(&self, prepared: &impl Kernels, clock: &Clock) -> Result<Vec<Trial>> {
        match self.device() {
            Some(device) => Task::new(device, async |gpu| prepared.trials(gpu, clock).await).wait(),
            None => {
                self.install(|| pollster::block_on(prepared.trials(&mut Cpu::stepwise(), clock)))
            }
        }
    }

    fn device(&self) -> Option<&Device> {
        if let Self::Gpu(device) = self { Some(device) } else { None }
    }
}

impl GpuChoice {
    pub(super) fn open(&self) -> Result<Option<Device>> {
        let opened = match self {
            Self::Without => return Ok(None),
            Self::Best => Device::best(),
            Self::Named(name) => Device::named(name),
        };
        match opened {
            Err(Error::NoGpu) if *self == Self::Best => Ok(None),
            opened => opened?.timed().map(Some),
        }
    }
}
