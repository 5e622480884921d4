//! Holds a map to the extent that the user has drawn: a box on one slice, or a diameter.

use crate::geometry::{Bounds, Index3, Vec3};
use crate::job::FLAT;
use crate::kernel::Map;
use crate::start::{Drawn, Kind, PlacedStart};

/// The thresholds that are tried.
const LEVELS: [f32; 7] = [0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8];

/// How far what lies above a level is from the drawn extent, as a share of that; 0 if none is drawn.
pub fn misfit(map: &Map, level: f32, target: &PlacedStart) -> f32 {
    let axes = target.space.dimensions as usize;
    match target.kind {
        Kind::Ball(Drawn::Section(drawn)) => {
            let cells = cells_on_slice(map, level, drawn.corners(), target);
            let reach = map.lattice.step.abs() / 2.0;
            let found = Bounds::around(cells.iter().flat_map(|cell| [cell - reach, cell + reach]));
            let (gaps, sides) =
                ((found.low - drawn.low).abs() + (found.high - drawn.high).abs(), drawn.diagonal());
            let shares =
                (0..axes).filter(|&axis| sides[axis] > 0.0).map(|axis| gaps[axis] / sides[axis]);
            (shares.sum::<f32>() / 4.0).min(1.0)
        }
        // Each end lies on the object, and no part of it further from there than the other end.
        Kind::Ball(Drawn::Diameter(ends @ [start, end])) => {
            let cells = cells_on_slice(map, level, ends, target);
            let gap = |from: Vec3| {
                let shares =
                    || cells.iter().map(|cell| (cell - from).norm() / (end - start).norm());
                shares().fold(1.0, f32::min) + (shares().fold(0.0, f32::max) - 1.0).abs()
            };
            ((gap(start) + gap(end)) / 4.0).min(1.0)
        }
        _ => 0.0,
    }
}

/// The cells above a level in the slice of two points; in the whole map if they share none.
fn cells_on_slice(
    map: &Map,
    level: f32,
    [start, end]: [Vec3; 2],
    target: &PlacedStart,
) -> Vec<Vec3> {
    let (mut slice, apart) =
        (map.lattice, (end - start).abs().component_mul(&target.space.voxels_per_unit));
    let across = (0..3).rev().find(|&axis| f64::from(apart[axis]) < FLAT);
    if let Some(axis) = across {
        (slice.origin[axis], slice.size[axis]) = (start[axis], 1);
    }
    let point = |index: Index3| slice.point(index);
    slice.indices().map(point).filter(|&point| map.at(point) > level).collect()
}

/// Shifts a map's odds so that its threshold fits the drawn extent, if that is near.
pub fn fit_extent(map: &mut Map, target: &PlacedStart) {
    if !matches!(target.kind, Kind::Ball(Drawn::Section(_) | Drawn::Diameter(_))) {
        return;
    }
    let policy = &target.policy.proposal.extent;
    let costs =
        LEVELS.map(|level| misfit(map, level, target) + policy.reluctance * (level - 0.5).abs());
    // A soft choice, so that no small change of the start flips it.
    let least = costs.into_iter().fold(f32::MAX, f32::min);
    let weights = costs.map(|cost| ((least - cost) / policy.softness).exp());
    let level = LEVELS.iter().zip(weights).map(|(level, weight)| level * weight).sum::<f32>()
        / weights.iter().sum::<f32>();
    map.scale_odds(|_| (1.0 - level) / level);
}
