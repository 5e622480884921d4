//! How a coarse surface is finished: finer, and held near the shape that it has.

use super::batch::Route;
use super::growth::is_mended;
use super::level::{confined, depth};
use crate::job::Settings;
use crate::kernel::constants::FEWEST_STEPS;
use crate::kernel::{Evidence, Position, Report, Stiffness};
use crate::policy::{Level, Polish};
use crate::start::{Kind, PlacedStart};
use std::f32::consts::TAU;

/// A surface that is near its object may take the image to go on beyond its border. A growing one
/// may not: it would leak along the border.
pub fn cut_by_border(target: &PlacedStart) -> Position {
    Position { open_border: 1, ..confined(target) }
}

/// `freedom` is 1 for a surface that has no map.
pub fn refinement(
    target: &PlacedStart,
    settings: &Settings,
    coarse: &Report,
    freedom: f32,
) -> Route {
    let policy = &target.policy.mesh.refinement;
    let depth = policy.depth * depth(target, coarse);
    let (anchor, anchor_depth, contact) =
        (policy.anchor * freedom, policy.anchor_depth * depth, policy.contact);
    let mut position = Position { anchor, anchor_depth, contact, ..cut_by_border(target) };
    let mut levels = match &target.kind {
        _ if freedom == 0.0 && is_mended(target) => &policy.of_mended,
        Kind::Mesh(mesh) if freedom == 0.0 => {
            (position.volume, position.radius) = (policy.redrawn_volume, mesh.radius);
            &policy.of_redrawn
        }
        _ if freedom == 0.0 => &policy.of_proposed,
        Kind::Mesh(mesh) => {
            // A mask's small holes are filled, and so is the place of a nested object.
            (position.volume, position.radius) =
                (policy.mask_volume, mesh.radius.max(coarse.radius));
            let is_wall = coarse.radius > policy.wall_radius * mesh.radius;
            if target.given.is_none() {
                position.anchor *= policy.guess_anchor;
                position.volume *= policy.guess_anchor;
            }
            let of_guess = policy.of_guess.as_ref().filter(|_| target.given.is_none());
            of_guess.unwrap_or(if is_wall { &policy.of_wall } else { &policy.of_mask })
        }
        Kind::Box => {
            (position.extent, position.leeway) = (policy.box_extent * freedom, policy.box_leeway);
            &policy.of_grown
        }
        Kind::Around(_) => {
            position.anchor = policy.anchor_around;
            &policy.of_around
        }
        Kind::Ball(_) => &policy.of_grown,
    }
    .clone();
    for level in &mut levels {
        if let Some(mapped) = policy.of_proposed.last().filter(|_| freedom > 0.0) {
            *level = level.blended(mapped, 1.0 - freedom);
        }
        // The scale of a thin ring, or of many pieces, is far more than the size of any part.
        level.meshing.resolution *= (coarse.scale / (policy.part_depths * depth)).max(1.0);
        if depth < policy.scattered * coarse.radius {
            level.stiffness.roundness = 0.0;
        }
    }
    let detail = settings.detail as f32;
    if let [earlier @ .., last] = &mut levels[..] {
        earlier.iter_mut().for_each(|level| level.meshing.resolution *= detail.min(detail.sqrt()));
        last.meshing.resolution *= detail;
        last.meshing.shortest_edge /= detail.sqrt();
        last.rounds = (last.rounds as f32 * detail.max(1.0)).ceil() as u32;
        (last.meshing.tolerance, last.meshing.finest) = (policy.last_tolerance, policy.last_finest);
    }
    levels.iter_mut().for_each(|level| {
        *level = level.adjusted(target, settings).patient_with(target, freedom == 0.0)
    });
    Route { position, levels, core_depth: Some(policy.core_depth * depth) }
}

/// The last rounds for a crisp boundary, which put it in the middle of its edge. The weights that
/// suit a ragged one sit a little off it, which would bias the volume.
pub fn polish(
    target: &PlacedStart,
    settings: &Settings,
    last: &Level,
    report: &Report,
) -> Vec<Level> {
    let Polish { level: centred, crisp, most_shift, finest_step, widest_step } =
        target.policy.mesh.polish;
    if last.evidence.halfway == 0.0 || report.evenness <= crisp {
        return Vec::new();
    }
    // Blur pulls the edge of a round object inward, and flat faces lie inside their vertices. A
    // voxel's width and its interpolation add a quarter to the Gaussian's variance.
    let (variance, curved_axes) =
        (settings.blur.powi(2) as f32 + 0.25, target.space.dimensions as f32 - 1.0);
    let shortfall = curved_axes
        * (variance / 2.0 + last.meshing.edge_length(report).powi(2) / 16.0)
        / report.scale;
    let level = centred.evidence.level - (shortfall / (TAU * variance).sqrt()).min(most_shift);
    let evidence = Evidence { level, polarity: last.evidence.polarity, ..centred.evidence };
    let with_step = |step: f32| {
        let stiffness = Stiffness { roundness: 0.0, ..last.stiffness };
        Level { rounds: centred.rounds, evidence, stiffness, ..*last }
            .reaching(step / last.meshing.step(report))
    };
    let (finest, widest) =
        (finest_step * variance.sqrt(), widest_step / target.space.voxels_per_unit.min());
    let steps = if widest > 1.2 * finest { vec![widest, finest] } else { vec![finest] };
    steps.into_iter().map(|step| with_step(step.min(report.scale / FEWEST_STEPS))).collect()
}
