//! Who has the say on a first shape: the image alone where it is clear, and else the network.

use super::Fitted;
use super::level::depth;
use crate::job::Status;
use crate::kernel::Report;
use crate::policy::Asking;
use crate::proposal::cell_size;
use crate::start::{Drawn, Given, Kind, PlacedStart};

/// Whether a target goes to the network before any fit.
pub fn needs_proposal(target: &PlacedStart) -> bool {
    let is_corrected = target.pins.iter().any(|pin| pin.side != 0.0);
    let is_suspect =
        |given: &Given| given.is_contested || given.roughness > target.policy.proposal.ragged;
    match (&target.kind, target.policy.proposal.asking) {
        (Kind::Around(_), _) | (_, Asking::Never) => false,
        (Kind::Mesh(_), _) => {
            is_corrected
                || (target.given.as_ref().is_some_and(is_suspect) && can_be_redrawn(target))
        }
        (Kind::Ball(Drawn::Diameter(_) | Drawn::Section(_)), _) | (_, Asking::Always) => true,
        (_, Asking::InDoubt) => is_corrected,
    }
}

/// Whether the user's mask is thick enough for the network's few cells.
fn can_be_redrawn(target: &PlacedStart) -> bool {
    let least_depth = || target.policy.proposal.least_cells * cell_size(target);
    target.given.is_some() && matches!(&target.kind, Kind::Mesh(mesh) if mesh.depth > least_depth())
}

/// What speaks for the fit of a mask.
#[derive(Clone, Copy, PartialEq)]
pub enum Backing {
    /// One clear edge runs all round.
    ClearEdge,
    Network,
    /// So far the image alone, whose strongest edge near an organ is often another one's.
    NetworkUnheard,
    ImageAlone,
}

pub fn backing(target: &PlacedStart, Fitted { report, belief, .. }: &Fitted) -> Backing {
    let policy = &target.policy;
    match belief {
        _ if report.support >= policy.trust.clear.support
            && report.evenness >= policy.trust.clear.evenness =>
        {
            Backing::ClearEdge
        }
        Some(_) => Backing::Network,
        None if policy.proposal.asking != Asking::Never
            && !needs_proposal(target)
            && can_be_redrawn(target) =>
        {
            Backing::NetworkUnheard
        }
        None => Backing::ImageAlone,
    }
}

/// Whether a fit without the network is not worth finishing, since it will be in doubt.
pub fn is_futile(target: &PlacedStart, report: &Report) -> bool {
    let policy = &target.policy.proposal;
    // Gaps would pass for texture.
    let may_have_gaps = report.radius > policy.clouded.large;
    may_ask_later(target) && !(is_plain(target, report) || may_have_gaps)
}

fn may_ask_later(target: &PlacedStart) -> bool {
    target.policy.proposal.asking == Asking::InDoubt
        && matches!(target.kind, Kind::Ball(_) | Kind::Box)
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
    let is_part =
        matches!(target.kind, Kind::Box) && (0..target.space.dimensions as usize).any(is_short);
    may_ask_later(target) && (!is_clear || is_part || outgrows_seed(target, report))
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
