//! The benchmark: each kernel and each kind of whole job, on made-up images, on every back end.

mod clock;
mod floors;
mod images;
mod jobs;
mod looks;
mod machine;
mod meshes;
mod models;
mod output;
mod results;
mod table;
mod volumes;
mod workload;

pub use results::{Agreement, Counts, Floors, GpuRun, Parameter, Results, Row, Timing, Work};
pub use workload::Workload;

use crate::Result;
use crate::gpu::Device;
use clock::{Effort, Trial};
use images::Size;
use machine::Machine;

/// Rises when a field of the results would no longer mean the same.
const FORMAT: u32 = 1;

/// What to measure. All threads are those of the current rayon pool.
#[derive(Clone, Debug, Default)]
pub struct Benchmark {
    /// The workloads; with none, all that suit the machine.
    pub workloads: Vec<Workload>,
    /// The GPU that is set beside the CPU.
    pub gpu: GpuChoice,
    /// The timed runs of each row; with `None`, as many as are quickly done.
    pub runs: Option<usize>,
    /// Whether to use the small sizes, which check the machine rather than measure it.
    pub small: bool,
    /// Whether a software adapter runs the same sizes as the CPU, for their counts. That takes minutes.
    pub full_counts: bool,
}

/// Which GPU a benchmark uses.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum GpuChoice {
    /// The best one, if there is any; a software adapter if there is no other.
    #[default]
    Best,
    /// The best whose name holds this text. It is an error if there is none.
    Named(String),
    /// None.
    Without,
}

impl Benchmark {
    /// Measures one workload after another, and logs the name of each.
    pub fn run(&self) -> Result<Results> {
        let size = if self.small { Size::Small } else { Size::Full };
        let (one, device) = (Machine::one_thread()?, self.gpu.open()?);
        let real = device.as_ref().filter(|device| !device.is_software());
        let floors = Floors::measure(size, &one, real)?;
        let suits = |workload: &Workload| real.is_some() || *workload != Workload::LargeVolume;
        let workloads = match self.workloads.is_empty() {
            true => Workload::ALL.into_iter().filter(suits).collect(),
            false => self.workloads.clone(),
        };
        let session = Session {
            size,
            software_size: if self.full_counts { size } else { Size::Small },
            effort: Effort::of(self.runs),
            one,
            device,
            floors,
        };
        let mut rows = Vec::new();
        for workload in workloads {
            log::info!("measuring {}", workload.name());
            rows.extend(session.rows(workload)?);
        }
        Ok(Results {
            format: FORMAT,
            version: env!("CARGO_PKG_VERSION"),
            threads: rayon::current_num_threads(),
            gpu: session.device.as_ref().map(Device::info),
            floors: session.floors,
            rows,
        })
    }
}

struct Session {
    size: Size,
    software_size: Size,
    effort: Effort,
    one: Machine,
    device: Option<Device>,
    floors: Floors,
}

impl Session {
    fn rows(&self, workload: Workload) -> Result<Vec<Row>> {
        let prepared = workload.prepare(self.size)?;
        let all = prepared.run(&Machine::AllThreads, self.effort)?;
        let one = prepared.run(&self.one, self.effort)?;
        let mut on_gpu = match &self.device {
            None => Vec::new(),
            // Its speed means nothing, so a size that it can finish will do. Counts are of a warm run.
            Some(device) if device.is_software() => {
                let small = workload.prepare(self.software_size)?;
                let on_cpu = small.run(&Machine::AllThreads, Effort::Untimed)?;
                self.gpu_runs(small.run(&Machine::Gpu(device.clone()), Effort::Runs(1))?, &on_cpu)
            }
            Some(device) => {
                self.gpu_runs(prepared.run(&Machine::Gpu(device.clone()), self.effort)?, &all)
            }
        }
        .into_iter();
        let row = |(one, all): (Trial, Trial)| Row {
            workload,
            one_thread: one.timing(self.floors.one_thread),
            all_threads: all.timing(self.floors.all_threads),
            threads_agree: one.output == all.output,
            converged: all.output.converged(),
            gpu: on_gpu.next(),
            work: all.work,
        };
        Ok(one.into_iter().zip(all).map(row).collect())
    }

    fn gpu_runs(&self, trials: Vec<Trial>, on_cpu: &[Trial]) -> Vec<GpuRun> {
        let run = |(trial, on_cpu): (Trial, &Trial)| {
            let rate = if trial.work.crosses_bus { self.floors.upload } else { self.floors.gpu };
            GpuRun {
                timing: rate.map(|rate| trial.timing(rate)),
                kernel_seconds: rate.and(trial.kernel_seconds()),
                host_seconds: trial.host_seconds(),
                counts: trial.counts(),
                agreement: trial.output.agreement(&on_cpu.output),
                parameters: trial.work.parameters,
            }
        };
        trials.into_iter().zip(on_cpu).map(run).collect()
    }
}
