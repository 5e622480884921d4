//! How far to trust a finished fit.

use crate::job::Status;
use crate::kernel::constants::STRAINING;
use crate::kernel::{ObjectStart, Report, Standing};
use crate::policy::{StatusPolicy, StatusTest};
use crate::start::{Kind, PlacedStart};

pub fn verdict(
    target: &PlacedStart,
    start: &ObjectStart,
    standing: &Standing,
    unfinished: bool,
) -> Status {
    let report = &standing.report;
    if standing.has_collapsed != 0 {
        return Status::Collapsed;
    }
    target.policy.status.of_fit(
        report.support,
        !unfinished,
        is_background(target, report) || is_doubtful(target, start, report),
    )
}

/// Whether the surface holds a grain of noise, or the ground that the objects lie on.
fn is_background(target: &PlacedStart, report: &Report) -> bool {
    let StatusPolicy { significance, ground, .. } = &target.policy.status;
    let axes = target.space.dimensions as usize;
    let independent_samples = report.volume / 3.0_f32.powi(axes as i32);
    let significant = report.contrast * independent_samples.sqrt() > significance * target.grain;
    let room: f32 = target.space.bounds().diagonal().iter().take(axes).product();
    !significant || (report.exposed > ground.exposed && report.volume > ground.volume * room)
}

/// A wrong surface is often on some edge too. It gives itself away by an uneven one, with much
/// the same intensities on both sides.
fn is_doubtful(target: &PlacedStart, start: &ObjectStart, report: &Report) -> bool {
    let (dimensions, policy) = (target.space.dimensions, &target.policy.status);
    let distinct = report.separation * report.evenness.sqrt();
    let roughness = report.area * report.radius / (dimensions as f32 * report.volume);
    // On a smooth slope every surface has an even step across it, smaller than those inside it.
    let on_slope = report.texture > policy.slope * report.contrast;
    match policy.test {
        StatusTest::Evenness => report.evenness < policy.evenness,
        // An outermost boundary may hold anything at all.
        _ if matches!(target.kind, Kind::Around(_)) => false,
        _ if report.evenness > target.policy.mesh.polish.crisp => on_slope,
        _ if overflows_box(start, report) => true,
        StatusTest::Roundness => distinct < policy.distinct || roughness > policy.roughness,
        StatusTest::Slope => distinct < policy.distinct || on_slope,
    }
}

/// Whether a surface presses on half the faces of its box, and so may go on beyond them.
fn overflows_box(start: &ObjectStart, report: &Report) -> bool {
    let straining = start.gaps(report).filter(|&gap| gap < -1.3 * STRAINING).count();
    start.is_box != 0 && straining >= start.space.dimensions as usize
}
