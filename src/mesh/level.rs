//! A level of the policy, as one object and the user's settings have it.

use crate::geometry::{Bounds, depth_of};
use crate::job::{Polarity, Settings};
use crate::kernel::{Position, Report};
use crate::policy::{Level, MeshPolicy};
use crate::start::{Background, Kind, PlacedStart};

impl Level {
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

    /// The same level with its weights of evidence moved a share of the way to another's.
    pub fn blended(mut self, other: &Self, share: f32) -> Self {
        let (own, other) = (&mut self.evidence, &other.evidence);
        for (own, other) in [
            (&mut own.map, other.map),
            (&mut own.edge, other.edge),
            (&mut own.region, other.region),
            (&mut own.halfway, other.halfway),
            (&mut own.level, other.level),
        ] {
            *own += (other - *own) * share;
        }
        self
    }

    /// The level with more rounds for a target's corrections, which may lie far off unless a map has
    /// taken them in.
    pub fn patient_with(mut self, target: &PlacedStart, has_map: bool) -> Self {
        if target.pins.iter().any(|pin| pin.side == 0.0 || !has_map) {
            self.rounds = (self.rounds as f32 * target.policy.mesh.pin_patience).ceil() as u32;
        }
        self
    }

    /// The level for one object.
    pub fn adjusted(mut self, target: &PlacedStart, settings: &Settings) -> Self {
        let policy = &target.policy.mesh;
        self.evidence.tolerance *= policy.tolerance_factor;
        if let Kind::Around(Background { level, margin, .. }) = target.kind {
            (self.evidence.band_low, self.evidence.band_high) = (level - margin, level + margin);
            self.evidence.band_width = margin / 2.0;
        }
        match settings.object {
            Some(Polarity::Bright) => self.evidence.polarity = 1.0,
            Some(Polarity::Dark) => self.evidence.polarity = -1.0,
            None => {}
        }
        self.rounds = (self.rounds as f32 * settings.patience as f32).ceil() as u32;
        // A stiffer system needs more iterations.
        self.stiffness.iterations = (self.stiffness.iterations as f32
            * (settings.smoothness as f32).max(1.0).sqrt())
            as u32;
        self.stiffened(self.stiffness_factor).stiffened(settings.smoothness as f32)
    }
}

/// What holds in every fit: the image's bounds, a box's with some slack, and contact.
pub fn confined(target: &PlacedStart) -> Position {
    let MeshPolicy { box_slack, contact, .. } = target.policy.mesh;
    let slack = match target.kind {
        Kind::Box => Some(box_slack),
        Kind::Around(_) => Some(1.0),
        _ => None,
    };
    let room = slack.map(|slack| target.bounds_with_pins(target.ellipsoid.scaled(slack)));
    let Bounds { low, high } = room.into_iter().fold(target.space.bounds(), Bounds::intersection);
    let (centre, inverse_radii) = (target.ellipsoid.centre, target.ellipsoid.inverse_radii());
    Position { low, high, centre, inverse_radii, contact, ..Position::ZERO }
}

/// The radius of a ball with a shape's volume per area.
pub fn depth(target: &PlacedStart, report: &Report) -> f32 {
    depth_of(report.volume, report.area, target.space.dimensions)
}
