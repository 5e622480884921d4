//! The dispatches that the mesh model's kernels take, on resident pages and on spread ones.

use super::layout::THREADS;
use super::page::{MOST_RESIDENT, Page};
use super::pipelines::{NUMBER_COUNT, NUMBER_STRIDE, resident, spread};
use super::recorder::{Dispatch, Recorder, Workgroups};
use super::shaders::bits_of;
use crate::kernel::constants::{COLLAPSE_PASSES, SWEEPS, UNFOLD_PASSES};
use crate::kernel::{Kernel, Stiffness};
use crate::{Error, Result};
use wgpu::BindGroup;

/// What one kernel does for one vertex, in reads of a voxel.
const VERTEX_WORK: u64 = 16;
/// A resident mesh has one workgroup, so it takes as long as this many of its size side by side.
const WORKGROUPS_AT_ONCE: u64 = 32;

/// The most steps that a solve takes.
pub fn solver_steps(stiffness: &Stiffness) -> u32 {
    (3 + 4 * stiffness.iterations) * if stiffness.per_axis != 0 { 3 } else { 1 }
}

/// The most steps in a kernel's shader, and one more if it ends with a total. With too few, a spread
/// mesh reports that it was cut short.
fn most_steps(kernel: Kernel, solver_steps: u32) -> u32 {
    match kernel {
        Kernel::Remesh => 5 + 5 * COLLAPSE_PASSES + 4 + 4 + 2,
        Kernel::Sample | Kernel::Score => 1,
        Kernel::Interior => 2,
        Kernel::Geometry | Kernel::Statistics => 4,
        Kernel::Search => 2 + 2 * SWEEPS,
        Kernel::Solve => solver_steps,
        Kernel::Displace => 8 + 2 * UNFOLD_PASSES,
        Kernel::Assess => 6,
    }
}

impl Page {
    /// That of one kernel, however its slots have grown.
    pub fn work(&self) -> u64 {
        let alone = WORKGROUPS_AT_ONCE * u64::from(self.largest_room().max(MOST_RESIDENT));
        VERTEX_WORK * (self.vertex_count as u64).max(if self.is_spread { 0 } else { alone })
    }

    /// Records kernels for the slots that are due, over as many submissions as they need. Resident
    /// ones take the workgroups that are `due`, if only the device knows how many those are.
    pub async fn record(
        &self,
        recorder: &Recorder,
        field: &BindGroup,
        kernels: &[Kernel],
        solver_steps: u32,
        due: Option<Workgroups>,
    ) -> Result<()> {
        let groups = vec![self.group.clone(), field.clone(), recorder.pipelines()?.numbers.clone()];
        let across = if self.is_spread { self.largest_room() / THREADS } else { 1 };
        let workgroups = due.filter(|_| !self.is_spread).unwrap_or(Workgroups::Given([
            across,
            self.slots.len() as u32,
            1,
        ]));
        let dispatch = |entry, kernels: &[Kernel], turn: u32| {
            let offsets = vec![bits_of(kernels) * NUMBER_STRIDE, turn * NUMBER_STRIDE];
            Ok(Dispatch {
                pipeline: recorder.device.pipeline(entry)?,
                groups: groups.clone(),
                offsets,
                workgroups: workgroups.clone(),
            })
        };
        let steps_of = |&kernel: &Kernel| {
            let last = most_steps(kernel, solver_steps);
            (1..=last).map(move |step| {
                dispatch(spread(kernel), &[kernel], 2 * step + u32::from(step == last))
            })
        };
        if self.is_spread {
            Error::check_gpu_limit(
                "steps in one solve",
                solver_steps.into(),
                (NUMBER_COUNT / 2 - 1).into(),
            )?;
        }
        let work = self.work();
        let most = recorder.pieces_per_step(work);
        let runs = kernels.chunk_by(|kernel, next| kernel < next);
        let steps: Vec<_> =
            runs.flat_map(|run| run.chunks(most).map(move |some| (some, run))).collect();
        for (kernels, run) in steps {
            recorder.pace(work * kernels.len() as u64).await?;
            if self.is_spread {
                recorder.dispatch(kernels.iter().flat_map(steps_of).collect::<Result<_>>()?);
                // The device can begin while the host records the next iteration.
                recorder.hand_over().await;
            } else {
                recorder.dispatch(
                    resident(kernels, run, recorder.device.fuses)
                        .into_iter()
                        .map(|(entry, some)| dispatch(entry, some, 0))
                        .collect::<Result<_>>()?,
                );
            }
        }
        Ok(())
    }
}
