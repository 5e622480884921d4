//! Buffers, dispatches and readbacks, as commands for a [`Task`](super::Task) to record.

use super::Device;
use super::pipelines::{EntryPoint, Pipelines};
use super::receipt::{Receipt, Token};
use super::traffic::Timer;
use crate::{Error, Result};
use bytemuck::Pod;
use futures::channel::oneshot;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use wgpu::{BindGroup, BindGroupLayout, BindingResource, Buffer, BufferUsages, ComputePipeline};

/// Ends every readback. Metal reports a command buffer that failed as complete, with nothing copied.
const SEAL: [u8; 4] = *b"done";

/// Work that waits for an encoder. It is recorded again if that is dropped.
type Command = Box<dyn Fn(&mut wgpu::CommandEncoder) + Send>;

/// One job's connection to its device. Clones share the commands that wait.
#[derive(Clone)]
pub struct Recorder {
    pub device: Device,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    step: Mutex<Step>,
    /// The commands in the caller's last encoder, and whether that was dropped.
    lent: Mutex<(Vec<Command>, Receipt)>,
    seal: OnceLock<Buffer>,
}

/// What goes into the next encoder.
#[derive(Default)]
struct Step {
    commands: Vec<Command>,
    work: u64,
    token: Token,
}

impl Recorder {
    pub fn new(device: &Device) -> Self {
        Self { device: device.clone(), shared: Arc::default() }
    }

    fn step(&self) -> MutexGuard<'_, Step> {
        self.shared.step.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn pipelines(&self) -> &Pipelines {
        self.device.pipelines()
    }

    pub fn limits(&self) -> wgpu::Limits {
        self.device.device.limits()
    }

    /// The most bytes in one array. Beyond 1 GiB, larger arrays only risk failed allocations.
    pub fn largest_array(&self) -> usize {
        let limits = self.limits();
        let readable = limits.max_buffer_size.saturating_sub(SEAL.len() as u64);
        limits.max_storage_buffer_binding_size.min(readable).min(1 << 30) as usize
    }

    /// Cuts a list into runs that fit one array and one dispatch, given each item's bytes.
    pub fn runs(&self, bytes: impl IntoIterator<Item = usize>) -> Result<Vec<Range<usize>>> {
        self.short_runs(bytes.into_iter().map(|bytes| (bytes, 0)))
    }

    /// The same for runs that also fit one submission, given each item's bytes and work.
    pub fn short_runs(
        &self,
        items: impl Iterator<Item = (usize, u64)>,
    ) -> Result<Vec<Range<usize>>> {
        let (limit, longest) =
            (self.largest_array(), self.limits().max_compute_workgroups_per_dimension);
        let (mut runs, mut filled, mut spent) = (Vec::<Range<usize>>::new(), 0, 0);
        for (index, (bytes, work)) in items.enumerate() {
            Error::check_gpu_limit("bytes for one object", bytes as u64, limit as u64)?;
            (filled, spent) = (filled + bytes, spent + work);
            let fits = filled <= limit && spent <= self.device.step_work;
            match runs.last_mut() {
                Some(run) if fits && run.len() < longest as usize => run.end += 1,
                _ => {
                    runs.push(index..index + 1);
                    (filled, spent) = (bytes, work);
                }
            }
        }
        Ok(runs)
    }

    /// How many pieces of this much work fit one submission; at least one.
    pub fn pieces_per_step(&self, work: u64) -> usize {
        (self.device.step_work / work.max(1)).clamp(1, u32::MAX.into()) as usize
    }

    /// Books some work, in reads of a voxel. If this submission has no room, waits for the next.
    pub async fn pace(&self, work: u64) -> Result<()> {
        let booked = self.step().work;
        if booked > 0 && booked + work > self.device.step_work {
            self.drain().await?;
        }
        self.step().work += work;
        Ok(())
    }

    /// Creates resources and commands. After a failure the commands are dropped, since they would
    /// spoil the caller's encoder.
    pub fn create<T>(&self, create: impl FnOnce() -> T) -> Result<T> {
        let sound = self.step().commands.len();
        self.device.guarded(create).inspect_err(|_| self.step().commands.truncate(sound))
    }

    pub fn buffer_for(&self, label: &str, bytes: usize, usage: BufferUsages) -> Buffer {
        let descriptor = wgpu::BufferDescriptor {
            label: Some(label),
            size: bytes.max(4) as u64,
            usage,
            mapped_at_creation: false,
        };
        self.device.device.create_buffer(&descriptor)
    }

    /// A buffer of zeros for kernels.
    pub fn buffer(&self, label: &str, bytes: usize) -> Buffer {
        let copy = BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        self.buffer_for(label, bytes, BufferUsages::STORAGE | BufferUsages::UNIFORM | copy)
    }

    pub fn buffer_of<T: Pod>(&self, label: &str, values: &[T]) -> Buffer {
        let buffer = self.buffer(label, size_of_val(values));
        self.write(&buffer, values);
        buffer
    }

    /// Takes effect before every command that has not been submitted yet.
    pub fn write<T: Pod>(&self, buffer: &Buffer, values: &[T]) {
        self.device.meter.with(|traffic| traffic.bytes_uploaded += size_of_val(values) as u64);
        self.device.queue.write_buffer(buffer, 0, bytemuck::cast_slice(values));
    }

    pub fn bind<'a>(
        &self,
        layout: &BindGroupLayout,
        resources: impl IntoIterator<Item = (u32, BindingResource<'a>)>,
    ) -> BindGroup {
        let entries: Vec<_> = resources
            .into_iter()
            .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
            .collect();
        self.device.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries: &entries,
        })
    }

    fn record(&self, command: impl Fn(&mut wgpu::CommandEncoder) + Send + 'static) {
        self.step().commands.push(Box::new(command));
    }

    pub fn has_commands(&self) -> bool {
        !self.step().commands.is_empty()
    }

    /// Moves the waiting commands into an encoder, and says whether there were any.
    pub fn flush(&self, encoder: &mut wgpu::CommandEncoder) -> bool {
        let Step { commands, .. } = std::mem::take(&mut *self.step());
        let had_any = !commands.is_empty();
        commands.into_iter().for_each(|command| command(encoder));
        had_any
    }

    /// The same for an encoder of the caller's, which may be dropped.
    pub fn lend(&self, encoder: &mut wgpu::CommandEncoder) -> bool {
        let Step { commands, token, .. } = std::mem::take(&mut *self.step());
        if commands.is_empty() {
            return false;
        }
        commands.iter().for_each(|command| command(encoder));
        *self.lent() = (commands, token.attach(encoder));
        true
    }

    /// Puts the commands of a dropped encoder back. A job does nothing until its last step has been
    /// answered, so they are still all that is missing.
    pub fn recover(&self) {
        let (commands, receipt) = &mut *self.lent();
        if receipt.is_lost() {
            self.step().commands.splice(..0, commands.drain(..));
        }
    }

    /// What becomes of the commands that are waiting now.
    pub fn receipt(&self) -> Receipt {
        self.step().token.receipt()
    }

    fn lent(&self) -> MutexGuard<'_, (Vec<Command>, Receipt)> {
        self.shared.lent.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn discard(&self) {
        *self.step() = Step::default();
    }

    pub fn count_submission(&self) {
        self.device.meter.with(|traffic| traffic.submissions += 1);
    }

    /// Copies some bytes from an offset in one buffer to an offset in another.
    pub fn copy(
        &self,
        (source, from): (&Buffer, usize),
        (target, to): (&Buffer, usize),
        bytes: usize,
    ) {
        let (source, target) = (source.clone(), target.clone());
        self.record(move |encoder| {
            encoder.copy_buffer_to_buffer(&source, from as u64, &target, to as u64, bytes as u64)
        });
    }

    /// One compute pass: each pipeline in turn, over its number of workgroups.
    pub fn dispatch(&self, groups: Vec<BindGroup>, steps: Vec<(ComputePipeline, [u32; 3])>) {
        self.device.meter.with(|traffic| traffic.dispatches += steps.len() as u64);
        let timer = Timer::new(self);
        self.record(move |encoder| {
            let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
                label: Some("pellicle"),
                timestamp_writes: timer.as_ref().map(Timer::writes),
            });
            (0..).zip(&groups).for_each(|(index, group)| pass.set_bind_group(index, group, &[]));
            for &(ref pipeline, [x, y, z]) in &steps {
                pass.set_pipeline(pipeline);
                pass.dispatch_workgroups(x, y, z);
            }
            drop(pass);
            timer.iter().cloned().for_each(|timer| timer.finish(encoder));
        });
    }

    /// One pass of a kernel that has a bind group of its own.
    pub fn launch<'a>(
        &self,
        entry: EntryPoint,
        resources: impl IntoIterator<Item = (u32, BindingResource<'a>)>,
        workgroups: [u32; 3],
    ) {
        let pipeline = self.pipelines().get(entry);
        let group = self.bind(&pipeline.get_bind_group_layout(0), resources);
        self.dispatch(vec![group], vec![(pipeline, workgroups)]);
    }

    fn seal(&self) -> &Buffer {
        self.shared.seal.get_or_init(|| self.buffer_of("seal", &SEAL))
    }

    /// Records a copy of a buffer to the host now, so that several can share one submission.
    pub fn read<T: Pod>(&self, source: &Buffer) -> impl Future<Output = Result<Vec<T>>> + use<T> {
        let (bytes, usage) =
            (source.size() as usize, BufferUsages::MAP_READ | BufferUsages::COPY_DST);
        self.device.meter.with(|traffic| {
            traffic.readbacks += 1;
            traffic.bytes_read += bytes as u64;
        });
        let staging = self.buffer_for("readback", bytes + SEAL.len(), usage);
        self.copy((source, 0), (&staging, 0), bytes);
        self.copy((self.seal(), 0), (&staging, bytes), SEAL.len());
        let (target, (sender, mapped)) = (staging.clone(), oneshot::channel());
        let sender = Arc::new(Mutex::new(Some(sender)));
        self.record(move |encoder| {
            let sender = sender.clone();
            encoder.map_buffer_on_submit(&target, wgpu::MapMode::Read, .., move |outcome| {
                let sender = sender.lock().unwrap_or_else(PoisonError::into_inner).take();
                sender.into_iter().for_each(|sender| _ = sender.send(outcome.clone()));
            });
        });
        async move {
            mapped.await.map_err(|_| Error::DeviceLost)?.map_err(|_| Error::DeviceLost)?;
            let sealed = staging.get_mapped_range(..).map_err(|_| Error::DeviceLost)?;
            sealed.strip_suffix(&SEAL).map(bytemuck::pod_collect_to_vec).ok_or(Error::DeviceLost)
        }
    }

    /// Waits until the device has done all that was asked of it.
    pub async fn drain(&self) -> Result<()> {
        self.create(|| self.read::<u32>(self.seal()))?.await.map(drop)
    }
}
