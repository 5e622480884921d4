//! How far to trust a finished fit.

use super::merit::overflows_box;
use super::refinement::CRISP;
use super::track::Track;
use crate::job::{Preset, Status};
use crate::kernel::Report;
use crate::start::{Kind, PlacedStart};

/// Below this, the two sides of a boundary are too alike for how uneven it is.
const DISTINCT: f32 = 0.53;

pub fn verdict(
    target: &PlacedStart,
    track: &Track,
    preset: Option<Preset>,
    unfinished: bool,
) -> Status {
    let report = &track.report;
    if track.has_collapsed() {
        return Status::Collapsed;
    }
    Status::of_fit(
        report.support,
        !unfinished,
        is_background(target, report) || is_doubtful(target, report, preset),
    )
}

/// Whether the surface holds a grain of noise, or the ground that the objects lie on.
fn is_background(target: &PlacedStart, report: &Report) -> bool {
    let axes = target.space.dimensions as usize;
    let independent_samples = report.volume / 3.0_f32.powi(axes as i32);
    let significant = report.contrast * independent_samples.sqrt() > 8.0 * target.grain;
    let room: f32 = target.space.bounds().diagonal().iter().take(axes).product();
    !significant || (report.exposed > 0.5 && report.volume > 0.15 * room)
}

/// A wrong surface is often on some edge too. It gives itself away by an uneven one, with much
/// the same intensities on both sides.
fn is_doubtful(target: &PlacedStart, report: &Report, preset: Option<Preset>) -> bool {
    let dimensions = target.space.dimensions;
    let distinct = report.separation * report.evenness.sqrt();
    let roughness = report.area * report.radius / (dimensions as f32 * report.volume);
    // On a smooth slope every surface has an even step across it, smaller than those inside it.
    let on_slope = report.texture > 1.25 * report.contrast;
    match preset {
        // Cells are alike on both sides of their walls, and the published method sees only edges.
        Some(Preset::Membranes | Preset::Published) => report.evenness < 0.4,
        // An outermost boundary may hold anything at all.
        _ if matches!(target.kind, Kind::Around(_)) => false,
        _ if report.evenness > CRISP => on_slope,
        _ if overflows_box(target, report) => true,
        Some(Preset::Nuclei) => distinct < DISTINCT || roughness > 1.3,
        Some(Preset::Brain) | None => distinct < DISTINCT || on_slope,
    }
}
