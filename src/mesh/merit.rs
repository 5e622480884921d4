//! How good a coarse surface looks, without knowing the truth.

use crate::geometry::Bounds;
use crate::kernel::Report;
use crate::start::{Kind, PlacedStart};

/// High when the whole boundary lies on an even edge, and the shape agrees with the start.
pub fn merit(target: &PlacedStart, report: &Report) -> f32 {
    match target.kind {
        Kind::Box { .. } => in_box(target, report),
        _ => around_seed(target, report),
    }
}

/// A surface this far beyond a face of its box, in sides of the box, is near the end of its slack.
const STRAINING: f32 = 0.07;

fn in_box(target: &PlacedStart, report: &Report) -> f32 {
    let cost = |gap: f32| {
        // A careless box is a tenth off, so larger gaps cost ever more.
        let short = 0.9 * gap.max(0.0) + 0.8 * (gap - 0.1).max(0.0) + 2.5 * (gap - 0.25).max(0.0);
        // A surface that only the slack has stopped is part of something larger.
        short + (-gap).max(0.0) + 12.0 * (-gap - STRAINING).max(0.0)
    };
    let misfit = gaps(target, report).map(cost).sum::<f32>() / (2 * target.space.dimensions) as f32;
    // The background around an object fills a loose box too, out to the image's border.
    let outer = 1.5 * (report.exposed - 0.3).max(0.0);
    report.support + 0.4 * report.evenness - misfit - outer
}

/// Whether a surface presses on half the faces of its box, and so may go on beyond them.
pub fn overflows_box(target: &PlacedStart, report: &Report) -> bool {
    let straining = gaps(target, report).filter(|&gap| gap < -1.3 * STRAINING).count();
    matches!(target.kind, Kind::Box { .. }) && straining >= target.space.dimensions as usize
}

/// How far each face of the box lies beyond the surface's bounds, in sides of the box.
fn gaps(target: &PlacedStart, report: &Report) -> impl Iterator<Item = f32> {
    let (Bounds { low, high }, per_side) =
        (target.ellipsoid.bounds(1.0), target.ellipsoid.inverse_radii() / 2.0);
    let gaps = [report.low - low, high - report.high];
    gaps.into_iter().flat_map(move |gap| <[f32; 3]>::from(gap.component_mul(&per_side)))
}

fn around_seed(target: &PlacedStart, report: &Report) -> f32 {
    // An unfinished tube lacks support only at its ends, so the last few per cent count most.
    let supported = -(1.05 - report.support).ln();
    // A surface that has stopped at the first faint edge holds little variety for its contrast.
    let variety = (report.texture / report.contrast + 0.15).min(1.5).ln();
    // A leak makes an object thicker than its seed suggests; a long tube does not.
    let depth = target.space.dimensions as f32 * report.volume / report.area;
    let thickness = depth / target.ellipsoid.radius;
    let misfit = 1.25 * (thickness / 1.6).ln().max(0.0) + 0.2 * (1.15 / thickness).ln().max(0.0);
    // Of two well supported shapes, the one that has gone further along a tube is the whole.
    let reach = (report.radius / depth).ln();
    // With no support at all there is no contrast either, and the variety means nothing.
    let adrift = (1.0 - report.support / 0.3).max(0.0);
    let boundary = supported + 0.45 * report.evenness + 0.6 * report.separation - adrift;
    boundary + 0.4 * reach + 0.9 * variety - 1.2 * report.exposed - misfit
}
