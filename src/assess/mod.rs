//! How far to trust a finished shape, whichever model it is.

mod plausible;

use crate::job::Status;
use crate::kernel::constants::FAINTEST;
use crate::proposal::Belief;
use crate::start::{Kind, PlacedStart};

/// The grain of the image is measured over this many voxels, so samples further apart are independent.
const GRAIN_LENGTH: f32 = 3.0;
/// A contrast of more standard errors than this is no surer.
const AMPLE_SIGNIFICANCE: f32 = 300.0;

/// What a fit has found of its shape and of the image across its boundary.
#[derive(Clone, Copy, Debug, Default)]
pub struct Findings {
    pub area: f32,
    pub volume: f32,
    /// The radius of a ball with its volume per area, or an open shape's own.
    pub depth: f32,
    /// Its volume beside that of the mesh which it stands for, the smaller over the larger.
    pub likeness: f32,
    /// The share of the boundary beside the image's border or missing data.
    pub exposed: f32,
    /// The share of the rest that lies on an edge well above the noise.
    pub support: f32,
    /// Near 1 when that edge is equally strong all round.
    pub evenness: f32,
    /// The mean step across it.
    pub contrast: f32,
    /// The spread of the intensities inside, if it is known.
    pub texture: f32,
    pub has_collapsed: bool,
    pub is_settled: bool,
    /// What the network expected, if it was asked.
    pub belief: Option<Belief>,
}

#[derive(Clone, Copy, Debug)]
pub struct Verdict {
    pub status: Status,
    /// The Dice to expect.
    pub confidence: f32,
    pub support: f32,
    pub exposed: f32,
}

impl Verdict {
    /// Of an object that has no shape.
    pub fn nothing(status: Status) -> Self {
        Self { status, confidence: 0.0, support: 0.0, exposed: 0.0 }
    }
}

pub fn assess(target: &PlacedStart, findings: &Findings) -> Verdict {
    let (policy, &Findings { support, exposed, .. }) = (&target.policy.status, findings);
    if findings.has_collapsed {
        return Verdict::nothing(Status::Collapsed);
    }
    // A small shape finds a boundary in any noise.
    let axes = target.space.dimensions as i32;
    let samples = findings.area * (1.0 - exposed) / GRAIN_LENGTH.powi(axes - 1);
    let significance = findings.contrast * samples.sqrt() / target.grain.max(FAINTEST);
    let room: f32 = target.space.bounds().diagonal().iter().take(axes as usize).product();
    let ground = &policy.ground;
    let share = if exposed > ground.exposed { findings.volume / room } else { 0.0 };
    let is_ground = share > ground.doubtful_volume;
    let confidence = if is_ground { 0.0 } else { confidence(target, findings, significance) };
    // A box or a mask says that there is an object, and a point only that there may be one.
    let is_noise =
        significance < policy.noise.significance && findings.evenness < policy.noise.evenness;
    let is_nothing = matches!(target.kind, Kind::Ball(_)) && (is_noise || share > ground.volume);
    let status = match confidence {
        _ if is_nothing || support < policy.no_support => {
            return Verdict { support, ..Verdict::nothing(Status::NoBoundary) };
        }
        _ if !findings.is_settled => Status::NotConverged,
        _ => status_of(confidence, target),
    };
    Verdict { status, confidence, support, exposed }
}

/// That of a shape which has settled.
pub fn status_of(confidence: f32, target: &PlacedStart) -> Status {
    if confidence < target.policy.status.doubtful {
        Status::WeakBoundary
    } else {
        Status::Converged
    }
}

/// A logistic function of the findings, fitted to the Dice on real images.
fn confidence(target: &PlacedStart, findings: &Findings, significance: f32) -> f32 {
    let policy = &target.policy.status;
    let weights = if findings.belief.is_some() { &policy.with_map } else { &policy.without_map };
    // Each counts by the logarithm of its shortfall from 1.
    let of_map = |Belief { sureness, consensus }| {
        -weights.sureness * (1.005 - sureness).ln() - weights.consensus * (1.05 - consensus).ln()
    };
    let log_odds = weights.base
        + findings.belief.map_or(0.0, of_map)
        + weights.evenness * findings.evenness
        + weights.support * findings.support
        + weights.significance * significance.min(AMPLE_SIGNIFICANCE).ln_1p()
        + weights.thinness / findings.depth.max(1.0)
        + weights.bounded * f32::from(!matches!(target.kind, Kind::Ball(_)));
    // Real images seldom show a boundary that is lost in noise, or that only crosses a ramp.
    let sharpness = policy.noise.most_texture * findings.contrast / findings.texture;
    let is_real = (significance / policy.noise.least_significance).min(sharpness).min(1.0);
    is_real * findings.likeness / (1.0 + (-log_odds).exp())
}
