//! Dispatches and copies, as commands for a [`Task`](super::Task) to record.

use super::Device;
use super::memory::Held;
use super::pipelines::{EntryPoint, Pipelines};
use super::receipt::{Receipt, Token};
use super::traffic::Timer;
use super::transfer::Staging;
use crate::{Error, Result};
use std::future::poll_fn;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Poll;
use wgpu::{BindGroup, BindGroupLayout, BindingResource, Buffer, ComputePipeline};

/// Work that waits for an encoder. It is recorded again if that is dropped.
type Command = Box<dyn Fn(&mut wgpu::CommandEncoder) + Send>;

/// One job's connection to its device. Clones share the commands that wait.
#[derive(Clone)]
pub struct Recorder {
    pub device: Device,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
pub(super) struct State {
    /// What goes into the next encoder.
    commands: Vec<Command>,
    work: u64,
    pub staging: Staging,
    /// Whether the caller brings the encoders.
    is_lending: bool,
    /// The commands in the caller's last encoder, and what became of those that have not run yet.
    lent: Vec<Command>,
    receipts: Vec<Receipt>,
    pub held: Held,
}

/// A kernel with its resources, over some workgroups.
#[derive(Clone)]
pub struct Dispatch {
    pub pipeline: ComputePipeline,
    pub groups: Vec<BindGroup>,
    /// Those of the last group.
    pub offsets: Vec<u32>,
    pub workgroups: Workgroups,
}

/// How many workgroups a dispatch has along each axis.
#[derive(Clone)]
pub enum Workgroups {
    Given([u32; 3]),
    /// As a kernel has written them at an offset in a buffer.
    Indirect(Buffer, u64),
}

impl State {
    /// Whether the device will have been given all commands before any that another job records now.
    fn is_handed_over(&mut self) -> bool {
        self.receipts.retain(|receipt| receipt.has_run().is_none());
        self.commands.is_empty() && self.receipts.is_empty()
    }
}

impl Drop for State {
    /// The encoder of a cancelled job may yet be submitted, so no other job may have what it uses.
    fn drop(&mut self) {
        if self.receipts.iter().any(|receipt| receipt.has_run().is_none()) {
            self.held.spoil();
        }
    }
}

impl Recorder {
    pub fn new(device: &Device) -> Self {
        device.pools.begin_job();
        Self { device: device.clone(), state: Arc::default() }
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn pipelines(&self) -> Result<&Pipelines> {
        self.device.pipelines()
    }

    pub fn limits(&self) -> wgpu::Limits {
        self.device.device.limits()
    }

    /// The most bytes in one array. Beyond 1 GiB, larger arrays only risk failed allocations.
    pub fn largest_array(&self) -> usize {
        let limits = self.limits();
        // A readback ends with a word of its own.
        let readable = limits.max_buffer_size.saturating_sub(4);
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

    /// Books some work, in reads of a voxel. If this submission has no room, begins the next.
    pub async fn pace(&self, work: u64) -> Result<()> {
        let (booked, is_lending) = {
            let state = self.state();
            (state.work, state.is_lending)
        };
        if booked > 0 && booked + work > self.device.step_work {
            // A step in the caller's encoder must be answered, since it may yet be dropped.
            if is_lending { self.drain().await? } else { self.hand_over().await }
        }
        self.state().work += work;
        Ok(())
    }

    /// Has the waiting commands submitted, unless the caller brings the encoders. It waits for none.
    pub async fn hand_over(&self) {
        poll_fn(|_| {
            if self.has_commands() && !self.is_lending() { Poll::Pending } else { Poll::Ready(()) }
        })
        .await
    }

    pub fn is_lending(&self) -> bool {
        self.state().is_lending
    }

    pub fn set_lending(&self, is_lending: bool) {
        self.state().is_lending = is_lending;
    }

    /// Gives back to the pool what the job has dropped, if no command that uses it is still to be submitted.
    pub fn release(&self) {
        let mut state = self.state();
        if state.is_handed_over() {
            state.held.release();
        }
    }

    pub fn bind<'a>(
        &self,
        layout: &BindGroupLayout,
        resources: impl IntoIterator<Item = (u32, BindingResource<'a>)>,
    ) -> Result<BindGroup> {
        let entries: Vec<_> = resources
            .into_iter()
            .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
            .collect();
        let descriptor = wgpu::BindGroupDescriptor { label: None, layout, entries: &entries };
        self.device.guarded(|| self.device.device.create_bind_group(&descriptor))
    }

    pub(super) fn record(&self, command: impl Fn(&mut wgpu::CommandEncoder) + Send + 'static) {
        self.state().commands.push(Box::new(command));
    }

    pub fn has_commands(&self) -> bool {
        !self.state().commands.is_empty()
    }

    /// Moves the waiting commands into an encoder, and returns them.
    fn flush_into(&self, encoder: &mut wgpu::CommandEncoder) -> Vec<Command> {
        self.close_staging();
        let commands = std::mem::take(&mut self.state().commands);
        commands.iter().for_each(|command| command(encoder));
        self.state().work = 0;
        commands
    }

    /// Moves the waiting commands into an encoder that is sure to be submitted.
    pub fn flush(&self, encoder: &mut wgpu::CommandEncoder) {
        self.flush_into(encoder);
    }

    /// The same for an encoder of the caller's, which may be dropped. If there were any commands,
    /// says what becomes of them.
    pub fn lend(&self, encoder: &mut wgpu::CommandEncoder) -> Option<Receipt> {
        let commands = Some(self.flush_into(encoder)).filter(|commands| !commands.is_empty())?;
        let mut state = self.state();
        let receipt = Token::default().attach(encoder);
        state.lent = commands;
        state.receipts.retain(|receipt| receipt.has_run().is_none());
        state.receipts.push(receipt.clone());
        Some(receipt)
    }

    /// The same for commands that are never recorded again. All that they hold goes with the encoder.
    pub fn give(&self, encoder: &mut wgpu::CommandEncoder) -> Option<Receipt> {
        let receipt = self.lend(encoder)?;
        let held = std::mem::take(&mut self.state().held);
        self.state().lent.clear();
        encoder.on_submitted_work_done(|| drop(held));
        Some(receipt)
    }

    /// Puts the commands of a dropped encoder back. A job does nothing until its last step has been
    /// answered, so they are still all that is missing.
    pub fn recover(&self) {
        let State { commands, lent, receipts, .. } = &mut *self.state();
        if receipts.pop_if(|receipt| receipt.is_lost()).is_some() {
            commands.splice(..0, lent.drain(..));
        }
    }

    pub fn discard(&self) {
        let mut state = self.state();
        (state.commands, state.staging) = Default::default();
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

    /// One compute pass.
    pub fn dispatch(&self, dispatches: Vec<Dispatch>) {
        self.device.meter.with(|traffic| traffic.dispatches += dispatches.len() as u64);
        let timer = Timer::new(&self.device);
        self.record(move |encoder| {
            let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
                label: Some("pellicle"),
                timestamp_writes: timer.as_ref().map(Timer::writes),
            });
            for Dispatch { pipeline, groups, offsets, workgroups } in &dispatches {
                pass.set_pipeline(pipeline);
                for (index, group) in groups.iter().enumerate() {
                    pass.set_bind_group(
                        index as u32,
                        group,
                        if index + 1 == groups.len() { offsets } else { &[] },
                    );
                }
                match workgroups {
                    &Workgroups::Given([x, y, z]) => pass.dispatch_workgroups(x, y, z),
                    Workgroups::Indirect(buffer, offset) => {
                        pass.dispatch_workgroups_indirect(buffer, *offset)
                    }
                }
            }
            drop(pass);
            timer.iter().cloned().for_each(|timer| timer.finish(encoder));
        });
    }

    /// A kernel with a first bind group of its own, and perhaps the field.
    pub fn bound<'a>(
        &self,
        entry: EntryPoint,
        resources: impl IntoIterator<Item = (u32, BindingResource<'a>)>,
        field: Option<&BindGroup>,
        workgroups: [u32; 3],
    ) -> Result<Dispatch> {
        let pipeline = self.device.pipeline(entry)?;
        let own = self.bind(&pipeline.get_bind_group_layout(0), resources)?;
        let groups = [own].into_iter().chain(field.cloned()).collect();
        Ok(Dispatch {
            pipeline,
            groups,
            offsets: Vec::new(),
            workgroups: Workgroups::Given(workgroups),
        })
    }

    /// One pass of such a kernel that does not read the field.
    pub fn launch<'a>(
        &self,
        entry: EntryPoint,
        resources: impl IntoIterator<Item = (u32, BindingResource<'a>)>,
        workgroups: [u32; 3],
    ) -> Result<()> {
        self.bound(entry, resources, None, workgroups).map(|dispatch| self.dispatch(vec![dispatch]))
    }
}
