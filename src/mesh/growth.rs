//! How a surface first comes near its object.

use super::batch::Route;
use super::level::{confined, depth};
use crate::job::Settings;
use crate::kernel::{Position, Report};
use crate::policy::{Growth, GrowthMethod, Level};
use crate::proposal::Proposal;
use crate::start::{Kind, PlacedStart, Stretched};

/// A target's first shape, and its first route.
pub fn beginning<'a>(
    target: &'a PlacedStart,
    proposal: Option<&'a Proposal>,
    settings: &Settings,
) -> (Stretched<'a>, Route) {
    let Growth { method, levels, around, proposed, box_share, .. } = &target.policy.mesh.growth;
    let shape = match (proposal, &target.kind) {
        (Some(proposal), _) => Stretched::unchanged(&proposal.mesh),
        (_, Kind::Mesh(mesh)) => Stretched::unchanged(mesh.hollow.as_ref().unwrap_or(&mesh.slot)),
        (_, Kind::Around(background)) => {
            Stretched::square(&background.around.unwrap_or(target.ellipsoid))
        }
        // In a loose box, most of the inscribed ellipsoid would be background.
        (_, Kind::Box) if *method != GrowthMethod::Direct => {
            Stretched::round(&target.ellipsoid.scaled(*box_share))
        }
        _ => Stretched::round(&target.ellipsoid),
    };
    let mut position = confined(target);
    let mut levels = match (&target.kind, method) {
        (_, GrowthMethod::Direct) => levels.clone(),
        (Kind::Mesh(_), _) => Vec::new(),
        (Kind::Around(_), _) => around.clone(),
        _ if proposal.is_some() => proposed.clone(),
        (_, GrowthMethod::Free) => levels.clone(),
        _ => {
            position = held(target);
            levels.clone()
        }
    };
    for level in &mut levels {
        if *method == GrowthMethod::Direct {
            level.meshing.shortest_edge /= settings.detail as f32;
        }
        *level = level.adjusted(target, settings).patient_with(target, proposal.is_some());
    }
    (shape, Route { position, levels, core_depth: Some(0.0) })
}

/// Keeps a surface near its seed, or draws it to its box.
fn held(target: &PlacedStart) -> Position {
    let blob = &target.policy.mesh.growth.blob;
    let base = Position { radial: 0.1 * blob.hold, territory: 1.0, ..confined(target) };
    match target.kind {
        // A loose box must not outweigh a clear edge.
        Kind::Box => Position {
            radial_zero: 1.1,
            radial_slope: 2.0,
            radial_top: blob.ramp_share,
            extent: 0.2 * blob.hold * blob.extent_share,
            ..base
        },
        _ => Position { inside: 1.0, radial_zero: 2.0, radial_slope: 0.5, ..base },
    }
}

/// How far a surface may leave its map, from 0 to 1. The network's few cells lose thin and far parts,
/// which a clear image shows. It is a ramp, so that no small change of the start flips the result.
fn freedom(target: &PlacedStart, report: &Report) -> f32 {
    let policy = &target.policy.mesh.growth.onward;
    // The network seldom misses part of a plump object, which must be the clearer to grow.
    let plumpness = (depth(target, report) / report.radius - policy.thin).max(0.0);
    let is_unlike = ramp(report.separation - policy.per_plumpness * plumpness, policy.separation);
    if is_held_by_map(target) { 0.0 } else { is_unlike.min(ramp(report.support, policy.support)) }
}

/// How far its refinement may: also as far as one clear edge runs all round.
pub fn last_freedom(target: &PlacedStart, report: &Report) -> f32 {
    if is_held_by_map(target) {
        0.0
    } else {
        freedom(target, report)
            .max(ramp(report.evenness, target.policy.mesh.growth.onward.evenness))
    }
}

fn is_held_by_map(target: &PlacedStart) -> bool {
    is_mended(target) || matches!(target.kind, Kind::Mesh(_))
}

/// Whether the map holds parts that the user has asked for, whatever the image says.
pub fn is_mended(target: &PlacedStart) -> bool {
    (matches!(target.kind, Kind::Mesh(_)) && !target.pins.is_empty())
        || target.points_on(1.0).next().is_some()
}

fn ramp(value: f32, [low, high]: [f32; 2]) -> f32 {
    ((value - low) / (high - low)).clamp(0.0, 1.0)
}

/// What follows the first route of a start that has no proposal.
pub fn unaided(target: &PlacedStart, settings: &Settings) -> Route {
    let Growth { method, unaided, .. } = &target.policy.mesh.growth;
    if *method != GrowthMethod::Free || !matches!(target.kind, Kind::Ball(_) | Kind::Box) {
        return Route::NONE;
    }
    let adjusted = |level: &Level| level.adjusted(target, settings).patient_with(target, false);
    Route {
        position: confined(target),
        levels: unaided.iter().map(adjusted).collect(),
        core_depth: None,
    }
}

/// Grows on beyond the map, as far as its freedom allows.
pub fn onward(target: &PlacedStart, settings: &Settings, report: &Report) -> Route {
    let freedom = freedom(target, report);
    if freedom == 0.0 {
        return Route::NONE;
    }
    let policy = &target.policy.mesh.growth.onward;
    let mut levels =
        Vec::from_iter(policy.levels.iter().map(|level| level.adjusted(target, settings)));
    levels.iter_mut().for_each(|level| level.evidence.map = policy.map * (1.0 - freedom));
    let position = Position { territory: 1.0, ..confined(target) };
    Route { position, levels, core_depth: Some(policy.core_depth * depth(target, report)) }
}
