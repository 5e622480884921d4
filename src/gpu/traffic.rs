//! What an engine has asked of its GPU.

use super::Device;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;
use wgpu::{Buffer, BufferUsages, CommandEncoder, QuerySet};

/// Running totals of the work that went to a GPU, and of what came back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traffic {
    /// Kernels that were launched.
    pub dispatches: u64,
    /// Encoders that were given commands, whether the engine or its caller submitted them.
    pub submissions: u64,
    /// The times that the engine itself waited for the device.
    pub waits: u64,
    /// How long that took in all.
    pub time_waited: Duration,
    /// Buffers and textures that were made, since no earlier job had left one like them.
    pub allocations: u64,
    /// Buffers that were copied to the host.
    pub readbacks: u64,
    /// Bytes that went to the device.
    pub bytes_uploaded: u64,
    /// Bytes that came back.
    pub bytes_read: u64,
    /// The time within compute passes, on a device that is [timed](super::Device::timed).
    pub gpu_time: Option<Duration>,
}

impl Traffic {
    /// What has been added since an earlier reading.
    pub fn since(self, earlier: Self) -> Self {
        Self {
            dispatches: self.dispatches.saturating_sub(earlier.dispatches),
            submissions: self.submissions.saturating_sub(earlier.submissions),
            waits: self.waits.saturating_sub(earlier.waits),
            time_waited: self.time_waited.saturating_sub(earlier.time_waited),
            allocations: self.allocations.saturating_sub(earlier.allocations),
            readbacks: self.readbacks.saturating_sub(earlier.readbacks),
            bytes_uploaded: self.bytes_uploaded.saturating_sub(earlier.bytes_uploaded),
            bytes_read: self.bytes_read.saturating_sub(earlier.bytes_read),
            gpu_time: self
                .gpu_time
                .map(|time| time.saturating_sub(earlier.gpu_time.unwrap_or_default())),
        }
    }
}

/// The totals that all jobs on a device add to.
#[derive(Clone, Debug, Default)]
pub struct Meter(Arc<Mutex<Traffic>>);

impl Meter {
    pub fn with<T>(&self, access: impl FnOnce(&mut Traffic) -> T) -> T {
        access(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// The two timestamps around one compute pass.
#[derive(Clone)]
pub struct Timer {
    queries: QuerySet,
    resolved: Buffer,
    readable: Buffer,
    nanoseconds_per_tick: f64,
    meter: Meter,
}

impl Timer {
    const BYTES: u64 = 2 * wgpu::QUERY_SIZE as u64;

    /// `None` on a device that is not timed. Its buffers are no part of a job, and are not counted.
    pub fn new(owner: &Device) -> Option<Self> {
        let buffer = |usage| {
            owner.device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size: Self::BYTES,
                usage,
                mapped_at_creation: false,
            })
        };
        let queries = owner.timestamps.clone()?;
        let timer = || Self {
            queries,
            resolved: buffer(BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC),
            readable: buffer(BufferUsages::MAP_READ | BufferUsages::COPY_DST),
            nanoseconds_per_tick: owner.queue.get_timestamp_period().into(),
            meter: owner.meter.clone(),
        };
        owner.guarded(timer).ok()
    }

    pub fn writes(&self) -> wgpu::ComputePassTimestampWrites<'_> {
        wgpu::ComputePassTimestampWrites {
            query_set: &self.queries,
            beginning_of_pass_write_index: Some(0),
            end_of_pass_write_index: Some(1),
        }
    }

    /// Adds the pass's time to the meter once the encoder has run.
    pub fn finish(self, encoder: &mut CommandEncoder) {
        encoder.resolve_query_set(&self.queries, 0..2, &self.resolved, 0);
        encoder.copy_buffer_to_buffer(&self.resolved, 0, &self.readable, 0, Self::BYTES);
        encoder.map_buffer_on_submit(
            &self.readable.clone(),
            wgpu::MapMode::Read,
            ..,
            move |mapped| {
                if let Some(bytes) =
                    mapped.ok().and_then(|()| self.readable.get_mapped_range(..).ok())
                {
                    let [began, ended]: [u64; 2] = bytemuck::pod_read_unaligned(&bytes);
                    let nanoseconds =
                        ended.saturating_sub(began) as f64 * self.nanoseconds_per_tick;
                    let time = Duration::from_nanos(nanoseconds as u64);
                    self.meter.with(|traffic| *traffic.gpu_time.get_or_insert_default() += time);
                }
            },
        );
    }
}
