//! Who has the say on a first shape: the image alone where it is clear, and else the network.

use super::Fitted;
use super::level::depth;
use crate::job::Status;
use crate::kernel::Report;
use crate::policy::Asking;
use crate::start::{Drawn, Kind, PlacedStart};

/// Whether a target goes to the network before any fit.
pub fn needs_proposal(target: &PlacedStart) -> bool {
    let is_corrected = target.pins.iter().any(|pin| pin.side != 0.0);
    match (&target.kind, target.policy.proposal.asking) {
        // Its map is its mask.
        _ if target.is_kept => true,
        (Kind::Around(_), _) | (_, Asking::Never) => false,
        (Kind::Mesh(_), _) => is_corrected,
        (Kind::Ball(Drawn::Diameter(_) | Drawn::Section(_)), _) | (_, Asking::Always) => true,
        (_, Asking::InDoubt) => is_corrected,
    }
}

/// Whether a fit without the network is not worth finishing, since it will be in doubt.
pub fn is_futile(target: &PlacedStart, report: &Report) -> bool {
    let policy = &target.policy.proposal;
    // Gaps would pass for texture.
    let may_have_gaps = report.radius > policy.clouded.large;
    policy.asking == Asking::InDoubt
        && matches!(target.kind, Kind::Ball(_) | Kind::Box)
        && !(is_plain(target, report) || may_have_gaps)
}

/// Whether the inside is of one intensity but for noise. Few organs are.
fn is_plain(target: &PlacedStart, report: &Report) -> bool {
    let policy = &target.policy.proposal.plain;
    report.texture <= policy.grains * target.grain + policy.of_contrast * report.contrast
}

/// Whether a fit without the network leaves a question for it.
pub fn is_in_doubt(target: &PlacedStart, Fitted { report, verdict, .. }: &Fitted) -> bool {
    let policy = &target.policy.proposal;
    let is_clear = has_settled(verdict.status)
        && is_plain(target, report)
        && report.support >= policy.clear.support
        && report.evenness >= policy.clear.evenness;
    // A clear thing that leaves much of its box empty may be only the nucleus of a cell.
    let sides = [report.bounds(), target.ellipsoid.bounds(1.0)].map(|bounds| bounds.diagonal());
    let is_short = |axis: usize| sides[0][axis] < policy.clear.filling * sides[1][axis];
    policy.asking == Asking::InDoubt
        && match target.kind {
            Kind::Ball(_) => !is_clear || outgrows_seed(target, report),
            Kind::Box => !is_clear || (0..target.space.dimensions as usize).any(is_short),
            _ => false,
        }
}

/// Whether the fit without the network stands after all. It does if only noise or a few gaps cloud
/// its boundary, and the network has found the same large thing, or is lost, as in a very loose box.
pub fn prefers_alone(target: &PlacedStart, alone: &Fitted, proposed: &Fitted) -> bool {
    let (policy, report) = (&target.policy.proposal.clouded, &alone.report);
    // A plump solid has not leaked, so it may have bridged some gaps.
    let is_plump = depth(target, report) > policy.plump * report.radius;
    let gaps = if is_plump { policy.gaps } else { 0.0 };
    let noise = policy.per_noise * target.grain / report.contrast;
    let is_clouded = has_settled(alone.verdict.status)
        && (is_plump || is_plain(target, report))
        && report.support + gaps >= policy.support
        && report.evenness + gaps + noise >= policy.evenness;
    // The network's cells are too coarse for the edge of a large object.
    let is_same = report.radius > policy.large
        && report.bounds().dice(proposed.report.bounds()) > policy.same
        && report.volume > policy.same * proposed.report.volume;
    // It is often unsure of a click that it has got right.
    let is_click = matches!(target.kind, Kind::Ball(Drawn::Click));
    let is_lost = !is_click && proposed.verdict.confidence < policy.lost;
    is_clouded && !outgrows_seed(target, report) && (is_same || is_lost)
}

fn has_settled(status: Status) -> bool {
    status.is_fitted() && status != Status::NotConverged
}

/// What is far deeper than its seed may be the whole body, whose skin is a clear edge too.
fn outgrows_seed(target: &PlacedStart, report: &Report) -> bool {
    let deepest = target.policy.proposal.clear.deepest * target.ellipsoid.radius;
    matches!(target.kind, Kind::Ball(_)) && depth(target, report) > deepest
}
