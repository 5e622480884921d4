//! What a benchmark found. `pellicle bench --json` prints these types as they are.

use super::Workload;
use crate::gpu::DeviceInfo;
use serde::Serialize;
use std::collections::BTreeMap;

/// All rows of a benchmark. It prints as a table.
#[derive(Clone, Debug, Serialize)]
pub struct Results {
    /// The version of this layout.
    pub format: u32,
    /// Pellicle's version.
    pub version: &'static str,
    /// How many threads are all threads.
    pub threads: usize,
    /// The GPU, if one was used.
    pub gpu: Option<DeviceInfo>,
    /// The speed of plain copies.
    #[serde(rename = "copy_bytes_per_second")]
    pub floors: Floors,
    /// Kernels, then whole jobs.
    pub rows: Vec<Row>,
}

/// Bytes per second in plain copies. Within one memory, a byte counts as it is read and as it is
/// written.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Floors {
    /// On one thread.
    pub one_thread: f64,
    /// On all threads.
    pub all_threads: f64,
    /// Within a real GPU.
    pub gpu: Option<f64>,
    /// From the host to a real GPU.
    pub upload: Option<f64>,
}

/// One kernel or one whole job.
#[derive(Clone, Debug, Serialize)]
pub struct Row {
    /// The workload that it is part of.
    pub workload: Workload,
    /// What was done.
    #[serde(flatten)]
    pub work: Work,
    /// On one thread of the CPU.
    pub one_thread: Timing,
    /// On all its threads.
    pub all_threads: Timing,
    /// Whether those two gave exactly the same.
    pub threads_agree: bool,
    /// Of a whole job's objects, those that converged on the CPU.
    pub converged: Option<usize>,
    /// On the GPU, if there is one.
    pub gpu: Option<GpuRun>,
}

/// A piece of work, described so that another program can do the same.
#[derive(Clone, Debug, Serialize)]
pub struct Work {
    /// Its name within the workload.
    pub name: &'static str,
    /// Its sizes, x first, and its settings.
    pub parameters: BTreeMap<&'static str, Parameter>,
    /// The least that it must read and write.
    pub bytes: usize,
    /// Whether on a GPU those bytes come from the host or go to it.
    pub crosses_bus: bool,
}

/// One size or setting.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Parameter {
    /// How many.
    Count(usize),
    /// A length or a weight.
    Number(f64),
    /// Voxels or points along x, y and z.
    Size([usize; 3]),
    /// A choice.
    Text(&'static str),
}

/// How long work took on one machine.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Timing {
    /// The median, from host to host.
    pub seconds: f64,
    /// The runs of which it is the median.
    pub runs: usize,
    /// What a plain copy of the work's bytes takes there.
    pub floor_seconds: f64,
}

/// One row on the GPU.
#[derive(Clone, Debug, Serialize)]
pub struct GpuRun {
    /// The row's parameters, or smaller ones on a software adapter.
    pub parameters: BTreeMap<&'static str, Parameter>,
    /// `None` on a software adapter.
    pub timing: Option<Timing>,
    /// The median time within compute passes, on a real GPU with timestamps.
    pub kernel_seconds: Option<f64>,
    /// The median time that the host did not spend waiting for the device, on any adapter.
    pub host_seconds: Option<f64>,
    /// What one run asked of the GPU; `None` for a row that is the difference of two runs.
    pub counts: Option<Counts>,
    /// How near the result is to the CPU's.
    pub agreement: Agreement,
}

/// The counts of [`Traffic`](crate::gpu::Traffic), which are the same on any adapter.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Counts {
    /// Kernels that were launched.
    pub dispatches: u64,
    /// Encoders that were submitted.
    pub submissions: u64,
    /// The times that the host waited for the device.
    pub waits: u64,
    /// Buffers and textures that were made.
    pub allocations: u64,
    /// Buffers that were copied to the host.
    pub readbacks: u64,
    /// Bytes that went to the device.
    pub bytes_uploaded: u64,
    /// Bytes that came back.
    pub bytes_read: u64,
}

/// How near two back ends' results are.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Agreement {
    /// `matching_values` for a kernel, and `dice` for a whole job.
    pub measure: &'static str,
    /// From 0 to 1.
    pub value: f64,
    /// Whether that is at least 0.99.
    pub agrees: bool,
}

impl Results {
    /// The rows in which threads or back ends gave different results.
    pub fn disagreements(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(|row| !row.agrees())
    }
}

impl Row {
    /// The workload and the name, such as `mesh/solve`.
    pub fn title(&self) -> String {
        format!("{}/{}", self.workload.name(), self.work.name)
    }

    /// Whether all machines gave the same result.
    pub fn agrees(&self) -> bool {
        self.threads_agree && self.gpu.as_ref().is_none_or(|gpu| gpu.agreement.agrees)
    }
}

impl Work {
    pub(super) fn new(name: &'static str, bytes: usize) -> Self {
        Self { name, parameters: BTreeMap::new(), bytes, crosses_bus: false }
    }

    pub(super) fn with(
        mut self,
        parameters: impl IntoIterator<Item = (&'static str, Parameter)>,
    ) -> Self {
        self.parameters.extend(parameters);
        self
    }
}
