//! What a back end needs to take meshes through many rounds by itself, and what it says of them.
//!
//! An object's track follows a course of levels, and ends a level when the mesh has settled.

use super::shared::shared_structs;
use super::{
    Evidence, Map, MapPlace, Meshing, ObjectSpace, Pin, Plan, Position, Report, Search, Slot,
    Stiffness,
};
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

    /// One of the batch's meshes, stretched by `radii` and moved to `centre`.
    pub struct FirstShape {
        pub centre: Vec3,
        pub mesh: u32,
        pub radii: Vec3,
        pub capacity: u32,
    }

    /// An object's start, as the ellipsoid that it gives, and which pins are its own.
    pub struct ObjectStart {
        pub space: ObjectSpace,
        pub shape: FirstShape,
        pub map: MapPlace,
        pub centre: Vec3,
        /// That of a ball of the same volume.
        pub radius: f32,
        pub radii: Vec3,
        pub first_pin: u32,
        pub pin_count: u32,
        pub padding: [u32; 3],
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

    /// An object on its way through a course.
    pub struct Track {
        pub position: Position,
        /// As of the last round that it was in.
        pub report: Report,
        /// The level that is running, or that ran last.
        pub level: Level,
        /// The levels that are still to come.
        pub next_level: u32,
        pub end_level: u32,
        pub rounds_left: u32,
        pub restart: u32,
        pub core_depth: f32,
        pub capacity: u32,
        /// 1 once its first shape has a report.
        pub is_measured: u32,
        /// 1 if the volume was still changing fast when its level's rounds ran out.
        pub is_restless: u32,
        pub padding: [u32; 2],
    }

    /// How an object stands.
    pub struct Standing {
        pub report: Report,
        pub has_collapsed: u32,
        pub is_restless: u32,
        /// 1 if it has rounds left.
        pub is_running: u32,
        /// Roughly the share of a course of two levels that is done.
        pub share_done: f32,
        pub capacity: u32,
        pub padding: [u32; 3],
    }
}

/// The objects of a fit.
#[derive(Clone, Debug)]
pub struct Objects<'a> {
    pub starts: Vec<ObjectStart>,
    pub pins: Vec<Pin>,
    pub meshes: Vec<&'a Slot>,
    /// One for each object.
    pub maps: Vec<Option<&'a Map>>,
    pub rules: Rules,
}

/// A course for each object.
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
        self.rounds_left > 0 || self.is_measured == 0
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
