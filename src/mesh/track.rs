//! One surface on its way through a list of levels.

use super::hypotheses::Hypothesis;
use super::refinement::Refinement;
use super::{MAX_VERTICES, ROUND_LENGTH, VERTEX_BYTES};
use crate::kernel::{Plan, Position, Report, Slot};
use crate::policy::{Level, Settling};
use crate::start::PlacedStart;
use crate::{Error, Result};
use std::collections::VecDeque;

/// One hypothesis about an object: a slot of the batch, and the schedule that it follows.
#[derive(Clone, Debug)]
pub struct Track<'a> {
    pub slot: u32,
    pub capacity: u32,
    pub report: Report,
    pub target: &'a PlacedStart,
    pub pin_reach: f32,
    /// What is added to its merit.
    pub credit: f32,
    /// The level that is running, or that ran last.
    pub level: Level,
    /// Whether the volume was still changing fast when that level's rounds ran out.
    pub restless: bool,
    position: Position,
    /// How far below the surface the next round takes a new core from, if it does.
    restart: Option<f32>,
    rounds_left: u32,
    later: VecDeque<Level>,
}

impl<'a> Track<'a> {
    /// A track whose core is all of its first shape, and that shape with room to grow.
    pub fn new(
        Hypothesis { mut slot, position, levels, pin_reach, credit }: Hypothesis,
        target: &'a PlacedStart,
    ) -> (Self, Slot) {
        slot.capacity += slot.capacity / 2 + if target.space.is_flat() { 64 } else { 512 };
        let mut track = Self {
            slot: 0,
            capacity: slot.capacity,
            report: slot.report,
            target,
            pin_reach,
            credit,
            level: target.policy.mesh.edges,
            restless: false,
            position,
            restart: Some(0.0),
            rounds_left: 0,
            later: levels.into(),
        };
        track.next_level();
        (track, slot)
    }

    /// Begins a new schedule from the present surface, which becomes the anchor.
    pub fn restart(&mut self, Refinement { position, levels, core_depth }: Refinement) {
        self.restart = Some(core_depth);
        self.follow(position, levels);
    }

    /// Goes on with more levels.
    pub fn follow(&mut self, position: Position, levels: Vec<Level>) {
        (self.position, self.later) = (position, levels.into());
        self.next_level();
    }

    pub fn next_level(&mut self) {
        if let Some(level) = self.later.pop_front() {
            (self.level, self.rounds_left) = (level, level.rounds);
        }
    }

    pub fn stop(&mut self) {
        self.rounds_left = 0;
        self.later.clear();
    }

    pub fn is_running(&self) -> bool {
        self.rounds_left > 0
    }

    pub fn has_levels_left(&self) -> bool {
        !self.later.is_empty()
    }

    /// Whether the surface has shrunk to less than a voxel.
    pub fn has_collapsed(&self) -> bool {
        !(self.report.radius > self.target.policy.status.least_radius
            && self.report.area.is_finite())
    }

    /// Roughly the share of a two-level schedule that is done.
    pub fn share_done(&self) -> f32 {
        1.0 - (self.later.len() as f32 + self.rounds_left as f32 / self.level.rounds.max(1) as f32)
            / 2.0
    }

    /// The next round's plan, without neighbours or corrections.
    pub fn plan(&self) -> Plan {
        let Level { meshing, evidence, search, stiffness, .. } = self.level;
        Plan {
            slot: self.slot,
            space: self.target.space,
            position: self.position,
            meshing,
            evidence,
            search,
            stiffness,
            restart: self.restart.is_some().into(),
            core_depth: self.restart.unwrap_or(0.0),
            ..Plan::ZERO
        }
    }

    /// Takes in a round's report, and ends the level if the surface has settled.
    pub fn record(&mut self, report: Report) {
        let before = std::mem::replace(&mut self.report, report);
        let edge = self.level.meshing.edge_length(&report);
        // Vertices may go on trembling on noise when the shape no longer changes.
        let swept = (report.volume - before.volume).abs() / report.area / ROUND_LENGTH as f32;
        let reached = (report.low - before.low).amax().max((report.high - before.high).amax());
        let Settling { still, restless } = &self.target.policy.mesh.settling;
        let steady = swept < still.swept * edge
            && reached < still.reached * edge
            && report.moving < still.trembling;
        let remeshed = report.count.abs_diff(before.count) > report.count / 10;
        let settled = (report.moving < still.moving || steady) && !remeshed;
        self.restless = !settled && swept > restless * report.radius;
        self.rounds_left = if settled { 0 } else { self.rounds_left - 1 };
        self.restart = None;
        if self.has_collapsed() {
            self.stop();
        }
    }

    /// The most memory that its slot and its plans take on the host.
    pub fn bytes(&self) -> usize {
        let fixed = size_of::<Self>() + size_of::<Slot>() + size_of::<Plan>();
        2 * (fixed + self.capacity as usize * VERTEX_BYTES)
    }

    /// Raises the capacity to what the next round may need. Returns whether it changed.
    pub fn grow(&mut self) -> Result<bool> {
        let finest = self.later.back().unwrap_or(&self.level).meshing.edge_length(&self.report);
        let expected =
            (1.3 * self.report.area / finest.powi(self.target.space.dimensions as i32 - 1)) as u32;
        if self.report.wanted > MAX_VERTICES {
            let (count, limit) = (self.report.wanted.into(), MAX_VERTICES.into());
            let cure = "lower its detail";
            return Err(Error::TooLarge { what: "vertices in one object", count, limit, cure });
        }
        let needed =
            expected.max(self.report.wanted.max(self.report.count) * 5 / 4).min(MAX_VERTICES);
        let full = self.is_running() && needed > self.capacity;
        if full {
            self.capacity = (needed + needed / 2).min(MAX_VERTICES);
        }
        Ok(full)
    }
}
