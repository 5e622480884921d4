//! How a coarse surface is finished: finer, and held near the shape that it has.

use super::level::{EDGES, Level, NUCLEUS, confined, enclosing};
use crate::job::{Preset, Settings};
use crate::kernel::constants::{LANES, MEASURE_RIDGE};
use crate::kernel::{Evidence, Position, Report};
use crate::start::{Kind, PlacedStart};
use std::f32::consts::TAU;

/// A boundary at least this even is one clear edge all round.
pub const CRISP: f32 = 0.9;

/// A solid with less depth than this for its radius is no single blob.
const SCATTERED: f32 = 0.65;

/// The histograms alone bring a rough mask to its object.
const ROUGH: Evidence = Evidence {
    region: 1.0,
    inside_bias: 0.7,
    uniform_share: 0.4,
    tolerance: 0.15,
    edge: 0.3,
    ..EDGES
};
/// They cut an object at its bright core, so the local level has the last word.
const FINE: Evidence = Evidence { region: 0.6, halfway: 1.0, edge: 0.6, ..ROUGH };
const WALLS: Evidence = Evidence { measure: MEASURE_RIDGE, polarity: -1.0, edge: 0.3, ..EDGES };

pub struct Refinement {
    pub position: Position,
    pub levels: Vec<Level>,
    /// How far below the surface the intensities are surely the object's.
    pub core_depth: f32,
}

/// A surface that is near its object may take the image to go on beyond its border. A growing one
/// may not: it would leak along the border.
pub fn cut_by_border(target: &PlacedStart) -> Position {
    Position { open_border: 1, ..confined(target) }
}

pub fn refinement(target: &PlacedStart, settings: &Settings, coarse: &Report) -> Refinement {
    let depth = 0.85 * target.space.dimensions as f32 * coarse.volume / coarse.area;
    let mut position = Position { anchor: 0.6, anchor_depth: 0.5 * depth, ..cut_by_border(target) };
    match &target.kind {
        // A mask's small holes are filled, and so is the place of a nested object.
        Kind::Mesh(mesh) => {
            (position.volume, position.radius) = (0.5, mesh.radius.max(coarse.radius))
        }
        Kind::Box { .. } => (position.extent, position.leeway) = (0.7, 0.05),
        Kind::Around(_) => position.anchor = 0.0,
        Kind::Ball => {}
    }
    if settings.preset == Some(Preset::Membranes) {
        // A flood has already shared out the space.
        (position.anchor, position.contact) = (5.0, 0.0);
    }

    let mut levels = levels(target, settings.preset, coarse);
    for level in &mut levels {
        // The scale of a thin ring, or of many pieces, is far more than the size of any part.
        level.meshing.resolution *= (coarse.scale / (2.5 * depth)).max(1.0);
        if depth < SCATTERED * coarse.radius {
            level.stiffness.roundness = 0.0;
        }
    }
    let detail = settings.detail as f32;
    if let [earlier @ .., last] = &mut levels[..] {
        earlier.iter_mut().for_each(|level| level.meshing.resolution *= detail.min(detail.sqrt()));
        last.meshing.resolution *= detail;
        last.meshing.shortest_edge /= detail.sqrt();
        last.rounds = (last.rounds as f32 * detail.max(1.0)).ceil() as u32;
        (last.meshing.tolerance, last.meshing.finest) = (0.1, 0.7);
    }
    levels.iter_mut().for_each(|level| *level = level.adjusted(target, settings));
    Refinement { position, levels, core_depth: 0.3 * depth }
}

fn levels(target: &PlacedStart, preset: Option<Preset>, coarse: &Report) -> Vec<Level> {
    let kind = &target.kind;
    let near =
        |resolution, rounds, evidence| Level::new(resolution, rounds, evidence).reaching(0.5);
    // A brain's mask takes in the fluid in its folds.
    let pressure = if preset == Some(Preset::Brain) { 0.15 } else { 0.0 };
    match (kind, preset) {
        (_, Some(Preset::Published)) => Vec::new(),
        (Kind::Around(background), _) => {
            let mut fine = enclosing(background, 12.0, 3).reaching(0.5);
            fine.evidence = Evidence { halfway: 1.0, level: 0.5, band: -0.3, ..fine.evidence };
            vec![enclosing(background, 7.0, 4).reaching(0.5), fine]
        }
        (_, Some(Preset::Nuclei)) => {
            let rough = Level::new(4.0, 3, Evidence { level: 0.6, ..NUCLEUS }).stiffened(2.3);
            let fine = Evidence { edge: 0.5, level: 0.35, global_outer: 0.4, ..NUCLEUS };
            // Any other start has been through a coarse level already.
            let rough = matches!(kind, Kind::Mesh(_)).then_some(rough);
            rough
                .into_iter()
                .chain([Level::new(5.5, 2, fine).stiffened(1.2).reaching(1.2)])
                .map(|level| level.rounded(0.07))
                .collect()
        }
        (_, Some(Preset::Membranes)) => {
            vec![Level::new(8.0, 1, WALLS).stiffened(0.1).reaching(0.7)]
        }
        // A wall around something else has its own intensities only near the surface.
        (Kind::Mesh(mesh), _) if coarse.radius > 1.06 * mesh.radius => {
            vec![near(12.0, 4, Evidence { region: 0.0, ..FINE })]
        }
        (Kind::Mesh(_), _) => {
            let fine = Evidence { region: 0.4, halfway: 0.6, pressure, ..FINE };
            // An outline bends one way only, so it takes far more stiffness to pull in its spikes.
            let stiffness = if target.space.dimensions == 2 { 60.0 } else { 2.3 };
            vec![near(7.0, 3, ROUGH).stiffened(stiffness), near(12.0, 3, fine)]
        }
        _ => vec![near(12.0, 3, Evidence { pressure, ..FINE })],
    }
}

/// The last rounds for a crisp boundary, which put it in the middle of its edge. The weights that
/// suit a ragged one sit a little off it, which would bias the volume.
pub fn polish(
    target: &PlacedStart,
    settings: &Settings,
    last: &Level,
    report: &Report,
) -> Vec<Level> {
    if last.evidence.halfway == 0.0 || report.evenness <= CRISP {
        return Vec::new();
    }
    // Blur pulls the edge of a round object inward, and flat faces lie inside their vertices. A
    // voxel's width and its interpolation add a quarter to the Gaussian's variance.
    let (variance, curved_axes) =
        (settings.blur.powi(2) as f32 + 0.25, target.space.dimensions as f32 - 1.0);
    let shortfall = curved_axes
        * (variance / 2.0 + last.meshing.edge_length(report).powi(2) / 16.0)
        / report.scale;
    let level = 0.5 - (shortfall / (TAU * variance).sqrt()).min(0.15);
    let polarity = last.evidence.polarity;
    let evidence =
        Evidence { halfway: 1.0, level, edge: 0.0, polarity, barrier_from: LANES as u32, ..EDGES };
    let with_step = |step: f32| {
        Level { rounds: 1, evidence, ..*last }
            .rounded(0.0)
            .reaching(step / last.meshing.step(report))
    };
    // Across thick slices, an edge is wider than a fine search can see.
    let (finest, widest) = (0.6 * variance.sqrt(), 0.3 / target.space.voxels_per_unit.min());
    let steps = if widest > 1.2 * finest { vec![widest, finest] } else { vec![finest] };
    steps.into_iter().map(|step| with_step(step.min(report.scale / 8.0))).collect()
}
