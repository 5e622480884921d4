//! What a finished mesh says of itself.

use super::level::depth;
use crate::assess::Findings;
use crate::kernel::{Report, Standing};
use crate::proposal::Belief;
use crate::start::PlacedStart;

pub fn findings(
    target: &PlacedStart,
    standing: &Standing,
    is_settled: bool,
    belief: Option<Belief>,
) -> Findings {
    let Report { area, volume, exposed, support, evenness, contrast, texture, .. } =
        standing.report;
    Findings {
        area,
        volume,
        depth: depth(target, &standing.report),
        likeness: 1.0,
        exposed,
        support,
        evenness,
        contrast,
        texture,
        has_collapsed: standing.has_collapsed != 0,
        is_settled,
        belief,
    }
}
