//! What a back end needs to take meshes through many rounds by itself, and what it says of them.
//!
//! An object has one or more tracks, each a hypothesis in a slot of its own. A track follows a
//! course of levels, and ends a level when it has settled. Once all of an object's tracks have, the
//! best go on.

use super::shared::shared_structs;
use super::{Evidence, Meshing, ObjectSpace, Pin, Plan, Position, Report, Search, Slot, Stiffness};
use crate::geometry::{Ellipsoid, Vec3};
use serde::Deserialize;

shared_structs! {
    /// A stretch of a mesh's fit at one resolution and with one set of weights.
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    pub struct Level {
        pub rounds: u32,
        /// Multiplies the stiffness, before the level is handed to a back end.
        pub stiffness_factor: f32,
        pub meshing: Meshing,
        pub search: Search,
        pub stiffness: Stiffness,
        pub evidence: Evidence,
    }

    /// An object's start, as the ellipsoid that it gives, and which slots and pins are its own.
    pub struct ObjectStart {
        pub space: ObjectSpace,
        pub centre: Vec3,
        /// That of a ball of the same volume.
        pub radius: f32,
        pub radii: Vec3,
        /// 1 if the ellipsoid's bounds are roughly the object's.
        pub is_box: u32,
        pub first_slot: u32,
        pub slot_count: u32,
        pub first_pin: u32,
        pub pin_count: u32,
    }

    /// How a track begins: one of the batch's meshes, stretched by `radii` and moved to `centre`.
    pub struct FirstShape {
        pub centre: Vec3,
        pub mesh: u32,
        pub radii: Vec3,
        pub capacity: u32,
        pub object: u32,
        /// Multiplies the reach of the object's pins.
        pub pin_reach: f32,
        /// Its head start in merit.
        pub credit: f32,
        pub padding: u32,
    }

    /// The levels that a track follows next, as a range of a shared list.
    pub struct Course {
        pub position: Position,
        pub first_level: u32,
        pub level_count: u32,
        /// As in the [`Plan`] of its first round.
        pub restart: u32,
        pub core_depth: f32,
    }

    /// When a level ends: the policy's `mesh.settling` and `status.least_radius`.
    pub struct Rules {
        pub moving: f32,
        pub trembling: f32,
        pub swept: f32,
        pub reached: f32,
        pub restless: f32,
        pub least_radius: f32,
    }

    /// One hypothesis about an object, on its way through a course.
    pub struct Track {
        pub position: Position,
        /// As of the last round that it was in.
        pub report: Report,
        /// The level that is running, or that ran last.
        pub level: Level,
        pub object: u32,
        /// The levels that are still to come.
        pub next_level: u32,
        pub end_level: u32,
        pub rounds_left: u32,
        pub restart: u32,
        pub core_depth: f32,
        /// What is added to its merit.
        pub credit: f32,
        pub merit: f32,
        pub capacity: u32,
        /// 1 once its first shape has a report.
        pub is_measured: u32,
        /// 1 if the volume was still changing fast when its level's rounds ran out.
        pub is_restless: u32,
        pub is_dropped: u32,
        pub padding: [u32; 3],
    }

    /// How an object stands, by the track that looks best so far.
    pub struct Standing {
        pub report: Report,
        /// That track's slot.
        pub leader: u32,
        pub merit: f32,
        pub has_collapsed: u32,
        pub is_restless: u32,
        /// 1 if any of its tracks has rounds left.
        pub is_running: u32,
        /// Roughly the share of a course of two levels that is done.
        pub share_done: f32,
        /// The sum of its tracks' capacities, and the most vertices that one has wanted.
        pub capacity: u32,
        pub wanted: u32,
    }
}

/// The objects of a fit, and the first shape of each slot.
#[derive(Clone, Debug)]
pub struct Objects<'a> {
    pub starts: Vec<ObjectStart>,
    pub pins: Vec<Pin>,
    pub meshes: Vec<&'a Slot>,
    pub shapes: Vec<FirstShape>,
    pub rules: Rules,
}

/// At first a course for each slot; later one for each object's leader, whose rivals are dropped.
#[derive(Clone, Debug, Default)]
pub struct Courses {
    pub courses: Vec<Course>,
    pub levels: Vec<Level>,
}

impl ObjectStart {
    pub fn ellipsoid(&self) -> Ellipsoid {
        let mut ellipsoid = Ellipsoid::along_axes(self.centre, self.radii);
        ellipsoid.radius = self.radius;
        ellipsoid
    }

    /// How far each face of its box lies beyond a surface's bounds, in sides of the box.
    pub fn gaps(&self, report: &Report) -> impl Iterator<Item = f32> + use<> {
        let per_side =
            self.radii.map(|radius| if radius > 0.0 { radius.recip() } else { 0.0 }) / 2.0;
        let gaps =
            [report.low - (self.centre - self.radii), self.centre + self.radii - report.high];
        gaps.into_iter().flat_map(move |gap| <[f32; 3]>::from(gap.component_mul(&per_side)))
    }
}

impl Slot {
    /// A copy that is stretched along the axes and then moved.
    pub fn stretched(&self, centre: Vec3, radii: Vec3) -> Self {
        let mut slot = self.clone();
        for vertex in &mut slot.vertices {
            vertex.position = centre + radii.component_mul(&vertex.position);
        }
        slot
    }
}

impl Track {
    pub fn is_due(&self) -> bool {
        self.rounds_left > 0 || (self.is_measured == 0 && self.is_dropped == 0)
    }

    /// Its next round's plan, without neighbours or corrections.
    pub fn plan(&self, slot: u32, space: ObjectSpace) -> Plan {
        let Self { position, restart, core_depth, .. } = *self;
        let Level { meshing, evidence, search, stiffness, .. } = self.level;
        Plan {
            slot,
            space,
            position,
            meshing,
            evidence,
            search,
            stiffness,
            restart,
            core_depth,
            ..Plan::ZERO
        }
    }
}
