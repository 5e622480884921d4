//! How good a coarse surface looks, without knowing the truth.

use crate::kernel::constants::{STRAINING, TINY};
use crate::kernel::{ObjectStart, Report};

/// High when the whole boundary lies on an even edge, and the shape agrees with the start.
pub fn merit(start: &ObjectStart, report: &Report) -> f32 {
    if start.is_box != 0 { in_box(start, report) } else { around_seed(start, report) }
}

fn in_box(start: &ObjectStart, report: &Report) -> f32 {
    let cost = |gap: f32| {
        // A careless box is a tenth off, so larger gaps cost ever more.
        let short = 0.9 * gap.max(0.0) + 0.8 * (gap - 0.1).max(0.0) + 2.5 * (gap - 0.25).max(0.0);
        // A surface that only the slack has stopped is part of something larger.
        short + (-gap).max(0.0) + 12.0 * (-gap - STRAINING).max(0.0)
    };
    let misfit = start.gaps(report).map(cost).sum::<f32>() / (2 * start.space.dimensions) as f32;
    // The background around an object fills a loose box too, out to the image's border.
    let outer = 1.5 * (report.exposed - 0.3).max(0.0);
    report.support + 0.4 * report.evenness - misfit - outer
}

fn around_seed(start: &ObjectStart, report: &Report) -> f32 {
    // An unfinished tube lacks support only at its ends, so the last few per cent count most.
    let supported = -(1.05 - report.support).ln();
    // A surface that has stopped at the first faint edge holds little variety for its contrast.
    let variety = (report.texture / report.contrast.max(TINY) + 0.15).min(1.5).ln();
    // A leak makes an object thicker than its seed suggests; a long tube does not.
    let depth = start.space.dimensions as f32 * report.volume / report.area;
    let thickness = depth / start.radius;
    let misfit = 1.25 * (thickness / 1.6).ln().max(0.0) + 0.2 * (1.15 / thickness).ln().max(0.0);
    // Of two well supported shapes, the one that has gone further along a tube is the whole.
    let reach = (report.radius / depth).ln();
    // With no support at all there is no contrast either, and the variety means nothing.
    let adrift = (1.0 - report.support / 0.3).max(0.0);
    let boundary = supported + 0.45 * report.evenness + 0.6 * report.separation - adrift;
    boundary + 0.4 * reach + 0.9 * variety - 1.2 * report.exposed - misfit
}
