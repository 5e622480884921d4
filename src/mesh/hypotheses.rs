//! The ways to grow a coarse surface from each kind of start.

use super::level::confined;
use crate::geometry::Ellipsoid;
use crate::job::Settings;
use crate::kernel::{Evidence, Meshing, Position};
use crate::policy::{Growth, GrowthMethod, Level};
use crate::start::{Kind, PlacedStart, Stretched};
use std::convert::identity;

/// A first shape, and how to grow it.
#[derive(Clone)]
pub struct Hypothesis<'a> {
    pub shape: Stretched<'a>,
    pub position: Position,
    pub levels: Vec<Level>,
    /// How far a point outside the object keeps the surface away.
    pub pin_reach: f32,
    /// Its head start in merit.
    pub credit: f32,
}

/// Edges alone; the histograms inside and around the surface; the level between the two sides of
/// each vertex; and some of both.
fn kinds_of_evidence(target: &PlacedStart) -> [Evidence; 4] {
    let edges = target.policy.mesh.edges.evidence;
    let (region, local) =
        (Evidence { region: 1.0, balloon: 1.0, ..edges }, Evidence { halfway: 1.0, ..edges });
    let cautious = Evidence { inside_bias: 0.7, uniform_share: 0.4, ..region };
    [edges, region, local, Evidence { halfway: 0.6, region: 0.6, global_inner: 0.5, ..cautious }]
}

/// The reach of a point outside the object where only one can be tried.
const PIN_REACH: f32 = 0.6;

pub fn hypotheses<'a>(target: &'a PlacedStart, settings: &Settings) -> Vec<Hypothesis<'a>> {
    let Growth { method, levels, around, blob } = &target.policy.mesh.growth;
    let alone = |position, levels: &[Level]| {
        let shape = match &target.kind {
            Kind::Mesh(mesh) => Stretched::unchanged(mesh.hollow.as_ref().unwrap_or(&mesh.slot)),
            Kind::Around(background) => {
                Stretched::square(&background.around.unwrap_or(target.ellipsoid))
            }
            // In a loose box, most of the inscribed ellipsoid would be background.
            Kind::Box { .. } if *method == GrowthMethod::Blob => {
                Stretched::round(&target.ellipsoid.scaled(blob.box_share))
            }
            _ => Stretched::round(&target.ellipsoid),
        };
        vec![Hypothesis {
            shape,
            position,
            levels: levels.into(),
            pin_reach: PIN_REACH,
            credit: 0.0,
        }]
    };
    let mut all = match (&target.kind, method) {
        (_, GrowthMethod::Direct) => {
            let mut levels = levels.clone();
            levels
                .iter_mut()
                .for_each(|level| level.meshing.shortest_edge /= settings.detail as f32);
            alone(confined(target), &levels)
        }
        (Kind::Mesh(_), _) => alone(confined(target), &[]),
        (Kind::Around(_), _) => alone(confined(target), around),
        (_, GrowthMethod::Blob) => {
            let mut position = Position { territory: 1.0, ..held(target, blob.hold) };
            // A loose box must not outweigh a clear edge.
            position.extent *= blob.extent_share;
            position.radial_top *= blob.ramp_share;
            alone(position, levels)
        }
        (_, GrowthMethod::Tissues) => of_tissues(target),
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
) -> Hypothesis<'static> {
    let schedule =
        if target.space.dimensions == 2 { [(6.0, 30), (9.0, 15)] } else { [(4.0, 16), (7.0, 8)] };
    let base = target.policy.mesh.edges;
    let levels = schedule.map(|(resolution, rounds)| {
        style(Level { meshing: Meshing { resolution, ..base.meshing }, rounds, evidence, ..base })
    });
    Hypothesis {
        shape: Stretched::round(shape),
        position: held(target, hold),
        levels: levels.into(),
        pin_reach: PIN_REACH,
        credit: 0.0,
    }
}

fn from_ball(target: &PlacedStart) -> Vec<Hypothesis<'static>> {
    let (ball, blob) = (&target.ellipsoid, target.policy.mesh.blob.evidence);
    let [edges, region, local, mixed] = kinds_of_evidence(target);
    // Histograms that hold to the core's own narrow range, and so stop at a faint boundary.
    let strict = Evidence {
        tolerance: 0.05,
        uniform_share: 0.4,
        inside_bias: 0.7,
        adaptation: 0.1,
        ..region
    };
    // Tubes and necks need a supple surface, and no pull back to the seed.
    let supple = |level: Level| level.stiffened(0.3);
    // A stiff ball under pressure rolls over what lies inside a cavity.
    let inflated = Evidence { pressure: 0.4, ..local };
    vec![
        grown(target, ball, 0.0, edges, identity),
        grown(target, ball, 0.0, Evidence { level: 0.2, ..mixed }, supple),
        grown(
            target,
            ball,
            0.0,
            Evidence { tolerance: 0.15, uniform_share: 0.25, ..region },
            supple,
        ),
        grown(target, ball, 1.0, blob, |level| level.reaching(1.5).stiffened(2.0).rounded(0.1)),
        grown(target, ball, 1.0, strict, |level| level.stiffened(2.0).rounded(0.05)),
        grown(target, ball, 3.0, inflated, |level| level.stiffened(5.0).rounded(0.3)),
    ]
}

fn from_box(target: &PlacedStart, cores: &[Ellipsoid]) -> Vec<Hypothesis<'static>> {
    let (inscribed, shrunk) = (&target.ellipsoid, &target.ellipsoid.scaled(0.7));
    let [_, region, local, mixed] = kinds_of_evidence(target);
    // An object that fills its box gets a hypothesis that hardly leaves it, and that wins ties.
    let filling = |level: Level| level.reaching(0.5).stiffened(5.0).rounded(0.3);
    let filling = grown(target, inscribed, 6.0, Evidence { region: 0.3, ..local }, filling);
    let mut all = vec![Hypothesis { credit: 0.1, ..filling }];
    for (rank, shape) in [shrunk].into_iter().chain(cores).enumerate() {
        all.push(grown(target, shape, 1.0, Evidence { uniform_share: 0.25, ..region }, identity));
        all.push(grown(target, shape, 1.0, mixed, identity));
        if rank < 3 {
            all.push(grown(target, shape, 1.0, local, |level| level.reaching(0.5)));
        }
    }
    all
}

fn of_tissues(target: &PlacedStart) -> Vec<Hypothesis<'static>> {
    let [_, region, _, mixed] = kinds_of_evidence(target);
    let core =
        target.ellipsoid.scaled(if matches!(target.kind, Kind::Box { .. }) { 0.6 } else { 1.0 });
    let cautious = Evidence { inside_bias: 0.7, ..region };
    [region, mixed, cautious].map(|evidence| grown(target, &core, 1.0, evidence, identity)).into()
}
