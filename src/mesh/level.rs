//! A stretch of a fit at one resolution and with one set of weights.

use crate::geometry::Bounds;
use crate::job::{Polarity, Preset, Settings};
use crate::kernel::constants::{CENTRE, LANES, MEASURE_STEP};
use crate::kernel::{Evidence, Meshing, Position, Search, Stiffness};
use crate::start::{Background, Kind, PlacedStart};

/// A stretch of a fit at one resolution and with one set of weights.
#[derive(Clone, Copy, Debug)]
pub struct Level {
    pub meshing: Meshing,
    pub evidence: Evidence,
    pub search: Search,
    pub stiffness: Stiffness,
    /// The most rounds.
    pub rounds: u32,
}

/// Edges alone. Every other set of weights adds to these.
pub const EDGES: Evidence = Evidence {
    measure: MEASURE_STEP,
    edge: 0.6,
    inside_bias: 1.0,
    adaptation: 0.4,
    uniform_share: 0.05,
    tolerance: 0.3,
    level: 0.3,
    band_width: 1.0,
    barrier_from: CENTRE as u32 + 1,
    ..Evidence::ZERO
};

/// A threshold between the object's median and its surroundings, as suits a blob.
pub const BLOB: Evidence = Evidence {
    halfway: 1.0,
    level: 0.45,
    global_inner: 1.0,
    global_outer: 0.6,
    edge: 0.3,
    ..EDGES
};

/// A bright blob, whose dark spots are no barrier.
pub const NUCLEUS: Evidence = Evidence { polarity: 1.0, barrier_from: LANES as u32, ..BLOB };

/// Everything unlike the background is inside, from the first such thing that a ray meets.
pub fn enclosing(
    &Background { level, margin, .. }: &Background,
    resolution: f32,
    rounds: u32,
) -> Level {
    let evidence = Evidence {
        band: -1.0,
        band_low: level - margin,
        band_high: level + margin,
        band_width: margin / 2.0,
        edge: 0.3,
        barrier_from: 3,
        barrier_inward: 1,
        ..EDGES
    };
    Level::new(resolution, rounds, evidence)
}

impl Level {
    /// A level of at most some rounds, with some edge lengths to the object's scale.
    pub fn new(resolution: f32, rounds: u32, evidence: Evidence) -> Self {
        Self {
            meshing: Meshing {
                resolution,
                shortest_edge: 1.25,
                reach: 1.0,
                collapse_below: 0.6,
                tolerance: 1.0,
                finest: 1.0,
                coarsest: 1.0,
                relaxation: 0.5,
            },
            evidence,
            search: Search { pooling: 1.0, transition: 0.5, ..Search::ZERO },
            stiffness: Stiffness {
                plate: 0.3,
                weight_floor: 0.1,
                iterations: 8,
                ..Stiffness::ZERO
            },
            rounds,
        }
    }

    /// The same level with its nodes this many times as far apart.
    pub fn reaching(mut self, factor: f32) -> Self {
        self.meshing.reach *= factor;
        self
    }

    /// The same level with a prior this many times as stiff.
    pub fn stiffened(mut self, factor: f32) -> Self {
        self.stiffness.plate *= factor;
        self.stiffness.membrane *= factor;
        self
    }

    /// The same level with a pull towards the object's moment ellipsoid.
    pub fn rounded(mut self, weight: f32) -> Self {
        self.stiffness.roundness = weight;
        self
    }

    /// The level as the user's settings and the image's dimensions have it.
    pub fn adjusted(mut self, target: &PlacedStart, settings: &Settings) -> Self {
        if target.space.dimensions == 2 && settings.preset != Some(Preset::Published) {
            // An outline has far fewer samples, and its search is exact.
            self.search = Search { pooling: 0.5, transition: 0.3, ..self.search };
            self.stiffness.weight_floor = self.stiffness.weight_floor.max(0.2);
            self.evidence.tolerance *= 2.0;
        }
        match settings.object {
            Some(Polarity::Bright) => self.evidence.polarity = 1.0,
            Some(Polarity::Dark) => self.evidence.polarity = -1.0,
            None => {}
        }
        // A correction may lie far from the surface.
        let patience = settings.patience as f32 * if target.pins.is_empty() { 1.0 } else { 4.0 };
        self.rounds = (self.rounds as f32 * patience).ceil() as u32;
        // A stiffer system needs more iterations.
        self.stiffness.iterations = (self.stiffness.iterations as f32
            * (settings.smoothness as f32).max(1.0).sqrt())
            as u32;
        self.stiffened(settings.smoothness as f32)
    }
}

/// What holds in every fit: the image's bounds, a box's with some slack, and contact.
pub fn confined(target: &PlacedStart) -> Position {
    let slack = match target.kind {
        Kind::Box { .. } => Some(1.2),
        Kind::Around(_) => Some(1.0),
        _ => None,
    };
    let room = slack.map(|slack| target.bounds_with_pins(target.ellipsoid.scaled(slack)));
    let Bounds { low, high } = room.into_iter().fold(target.space.bounds(), Bounds::intersection);
    let (centre, inverse_radii) = (target.ellipsoid.centre, target.ellipsoid.inverse_radii());
    Position { low, high, centre, inverse_radii, contact: 2.0, ..Position::ZERO }
}
