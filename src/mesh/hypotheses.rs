//! The ways to grow a coarse surface from each kind of start.

use super::level::{BLOB, EDGES, Level, NUCLEUS, confined, enclosing};
use crate::geometry::Ellipsoid;
use crate::job::{Preset, Settings};
use crate::kernel::constants::{LANES, MEASURE_GRADIENT, SPLIT_ABOVE};
use crate::kernel::{Evidence, Meshing, Position, Search, Slot, Stiffness};
use crate::start::{Kind, PlacedStart, mesh_of, mesh_of_bounds};
use std::convert::identity;

/// A first shape, and how to grow it.
#[derive(Clone)]
pub struct Hypothesis {
    pub slot: Slot,
    pub position: Position,
    pub levels: Vec<Level>,
    /// How far a point outside the object keeps the surface away.
    pub pin_reach: f32,
    /// Its head start in merit.
    pub credit: f32,
}

/// The histograms inside and around the surface.
const REGION: Evidence = Evidence { region: 1.0, balloon: 1.0, ..EDGES };
/// The level between the two sides of each vertex.
const LOCAL: Evidence = Evidence { halfway: 1.0, ..EDGES };
/// Some of both.
const MIXED: Evidence = Evidence {
    halfway: 0.6,
    region: 0.6,
    global_inner: 0.5,
    inside_bias: 0.7,
    uniform_share: 0.4,
    ..REGION
};

/// Histograms that hold to the core's own narrow range, and so stop at a faint boundary.
const STRICT: Evidence =
    Evidence { tolerance: 0.05, uniform_share: 0.4, inside_bias: 0.7, adaptation: 0.1, ..REGION };

/// The reach of a point outside the object where only one can be tried.
const PIN_REACH: f32 = 0.6;

pub fn hypotheses(target: &PlacedStart, settings: &Settings) -> Vec<Hypothesis> {
    let alone = |position, levels: &[Level]| {
        let slot = match &target.kind {
            Kind::Mesh(mesh) => mesh.hollow.as_ref().unwrap_or(&mesh.slot).clone(),
            Kind::Around(background) => {
                mesh_of_bounds(&background.around.unwrap_or(target.ellipsoid))
            }
            // In a loose box, most of the inscribed ellipsoid would be background.
            Kind::Box { .. } if settings.preset == Some(Preset::Nuclei) => {
                mesh_of(&target.ellipsoid.scaled(0.55))
            }
            _ => mesh_of(&target.ellipsoid),
        };
        vec![Hypothesis {
            slot,
            position,
            levels: levels.into(),
            pin_reach: PIN_REACH,
            credit: 0.0,
        }]
    };
    let mut all = match (&target.kind, settings.preset) {
        (_, Some(Preset::Published)) => {
            alone(confined(target), &[published(settings.detail as f32)])
        }
        (Kind::Mesh(_), _) => alone(confined(target), &[]),
        (Kind::Around(background), _) => {
            let mut level = enclosing(background, 6.0, 40);
            // Trusts the band with no edge in sight, or the prior would span a clean hollow.
            level.stiffness.weight_floor = 0.5;
            alone(confined(target), &[level])
        }
        (_, Some(Preset::Nuclei)) => {
            let mut position = Position { territory: 1.0, ..held(target, 5.0) };
            // A loose box must not outweigh a clear edge.
            (position.extent, position.radial_top) =
                (0.3 * position.extent, 0.5 * position.radial_top);
            let evidence = Evidence { level: 0.5, ..NUCLEUS };
            alone(position, &[Level::new(3.0, 8, evidence).reaching(1.5).rounded(0.07)])
        }
        (_, Some(Preset::Brain)) => for_brain(target),
        (Kind::Box { cores }, _) => from_box(target, cores),
        (Kind::Ball, _) => from_ball(target),
    };
    if target.pins.iter().any(|pin| pin.reach > 0.0) && !all[0].levels.is_empty() {
        // The point may lie just beyond the boundary, or in the middle of a leak.
        let reaching =
            |pin_reach| all.iter().map(move |one| Hypothesis { pin_reach, ..one.clone() });
        all = [PIN_REACH / 2.0, PIN_REACH, 1.0].into_iter().flat_map(reaching).collect();
    }
    for level in all.iter_mut().flat_map(|hypothesis| &mut hypothesis.levels) {
        *level = level.adjusted(target, settings);
    }
    all
}

/// Keeps a surface near its seed, or draws it to its box, with some strength.
fn held(target: &PlacedStart, strength: f32) -> Position {
    let base = Position { radial: 0.1 * strength, ..confined(target) };
    match target.kind {
        Kind::Box { .. } => Position {
            radial_zero: 1.1,
            radial_slope: 2.0,
            radial_top: 1.0,
            extent: 0.2 * strength,
            territory: 0.3,
            ..base
        },
        _ => Position { inside: 1.0, radial_zero: 2.0, radial_slope: 0.5, territory: 1.0, ..base },
    }
}

/// Grows a shape at a coarse level, and then at one fine enough to judge it by.
fn grown(
    target: &PlacedStart,
    shape: &Ellipsoid,
    hold: f32,
    evidence: Evidence,
    style: fn(Level) -> Level,
) -> Hypothesis {
    let schedule =
        if target.space.dimensions == 2 { [(6.0, 30), (9.0, 15)] } else { [(4.0, 16), (7.0, 8)] };
    let levels =
        schedule.map(|(resolution, rounds)| style(Level::new(resolution, rounds, evidence)));
    Hypothesis {
        slot: mesh_of(shape),
        position: held(target, hold),
        levels: levels.into(),
        pin_reach: PIN_REACH,
        credit: 0.0,
    }
}

fn from_ball(target: &PlacedStart) -> Vec<Hypothesis> {
    let ball = &target.ellipsoid;
    // Tubes and necks need a supple surface, and no pull back to the seed.
    let supple = |level: Level| level.stiffened(0.3);
    // A stiff ball under pressure rolls over what lies inside a cavity.
    let inflated = Evidence { pressure: 0.4, ..LOCAL };
    vec![
        grown(target, ball, 0.0, EDGES, identity),
        grown(target, ball, 0.0, Evidence { level: 0.2, ..MIXED }, supple),
        grown(
            target,
            ball,
            0.0,
            Evidence { tolerance: 0.15, uniform_share: 0.25, ..REGION },
            supple,
        ),
        grown(target, ball, 1.0, BLOB, |level| level.reaching(1.5).stiffened(2.0).rounded(0.1)),
        grown(target, ball, 1.0, STRICT, |level| level.stiffened(2.0).rounded(0.05)),
        grown(target, ball, 3.0, inflated, |level| level.stiffened(5.0).rounded(0.3)),
    ]
}

fn from_box(target: &PlacedStart, cores: &[Ellipsoid]) -> Vec<Hypothesis> {
    let (inscribed, shrunk) = (&target.ellipsoid, &target.ellipsoid.scaled(0.7));
    // An object that fills its box gets a hypothesis that hardly leaves it, and that wins ties.
    let filling = |level: Level| level.reaching(0.5).stiffened(5.0).rounded(0.3);
    let filling = grown(target, inscribed, 6.0, Evidence { region: 0.3, ..LOCAL }, filling);
    let mut all = vec![Hypothesis { credit: 0.1, ..filling }];
    for (rank, shape) in [shrunk].into_iter().chain(cores).enumerate() {
        all.push(grown(target, shape, 1.0, Evidence { uniform_share: 0.25, ..REGION }, identity));
        all.push(grown(target, shape, 1.0, MIXED, identity));
        if rank < 3 {
            all.push(grown(target, shape, 1.0, LOCAL, |level| level.reaching(0.5)));
        }
    }
    all
}

/// A brain fills the middle of its box, and holds several tissues, which suits histograms.
fn for_brain(target: &PlacedStart) -> Vec<Hypothesis> {
    let core =
        target.ellipsoid.scaled(if matches!(target.kind, Kind::Box { .. }) { 0.6 } else { 1.0 });
    let cautious = Evidence { inside_bias: 0.7, ..REGION };
    [REGION, MIXED, cautious].map(|evidence| grown(target, &core, 1.0, evidence, identity)).into()
}

/// Gradient energy, Euclidean transitions, Algorithms 1 and 2, and eq. 8 with the paper's weights.
fn published(detail: f32) -> Level {
    const LONG_EDGE: f32 = 8.0;
    const PSEUDO_CURVATURE: f32 = 1.0;
    let evidence = Evidence {
        measure: MEASURE_GRADIENT,
        edge: 1.0,
        edge_floor: 0.02,
        barrier_from: LANES as u32,
        ..EDGES
    };
    let level = Level::new(f32::MAX, 100, evidence);
    Level {
        // An edge is split when it is long and one of its ends is curved, and never removed.
        meshing: Meshing {
            shortest_edge: LONG_EDGE / detail,
            collapse_below: 0.0,
            tolerance: PSEUDO_CURVATURE / LONG_EDGE / SPLIT_ABOVE.powi(2),
            finest: 1.0 / SPLIT_ABOVE,
            coarsest: 100.0,
            relaxation: 0.0,
            ..level.meshing
        },
        search: Search { pooling: 0.0, transition: 1.0, euclidean: 1, simultaneous: 1 },
        stiffness: Stiffness {
            membrane: 0.1,
            plate: 0.05,
            per_axis: 1,
            iterations: 20,
            ..level.stiffness
        },
        ..level
    }
}
