//! Tells each object which neighbours it must make way for.

use super::contest::Contest;
use super::track::Track;

use crate::kernel::constants::MAX_RIVALS;
use crate::kernel::{Claim, Frame, Pin, Plan, Report, Vec3};
use crate::start::Target;

use rayon::prelude::*;
use std::collections::HashMap;

/// The plan of every running track, with the claims of the objects within its reach.
pub fn plans(contests: &[Contest<'_>]) -> Vec<Plan> {
    let leaders: Vec<&Track> = contests.par_iter().map(Contest::leader).collect();
    let claims: Vec<Claim> = contests
        .par_iter()
        .zip(&leaders)
        .map(|(c, track)| claim(c.target, &track.report))
        .collect();
    let standing = leaders.iter().enumerate().filter(|(_, track)| !track.has_collapsed());
    let crowd = Crowd::new(standing.map(|(index, track)| (index, reach(track, 0.0))).collect());
    let plan = |(index, track): (usize, &Track)| {
        let target = contests[index].target;
        let mut plan = Plan { claim: claim(target, &track.report), ..track.plan() };
        let rival = |other: usize| {
            let theirs = contests[other].target;
            let shift = theirs.frame.offset_to(&target.frame);
            let nested = theirs.holds(target) || target.holds(theirs);
            let claim = Claim {
                centre: claims[other].centre + shift,
                start: claims[other].start + shift,
                ..claims[other]
            };
            (other != index && !nested).then_some(claim)
        };
        let near = crowd.overlapping(reach(track, 0.5 * track.report.scale));
        let mut rivals: Vec<Claim> = near.into_iter().filter_map(rival).collect();
        rivals.sort_by(|a, b| a.depth(plan.claim.centre).total_cmp(&b.depth(plan.claim.centre)));
        rivals.truncate(MAX_RIVALS);
        plan.rivals[..rivals.len()].copy_from_slice(&rivals);
        plan.rival_count = rivals.len() as u32;
        for (place, pin) in plan.pins.iter_mut().zip(&target.pins) {
            *place = Pin { reach: pin.reach * track.pin_reach, ..*pin };
        }
        plan.pin_count = target.pins.len() as u32;
        plan
    };
    let tracks = contests
        .iter()
        .enumerate()
        .flat_map(|(i, contest)| contest.tracks.iter().map(move |t| (i, t)));
    tracks
        .filter(|(_, track)| track.is_running())
        .collect::<Vec<_>>()
        .into_par_iter()
        .map(plan)
        .collect()
}

fn claim(target: &Target, report: &Report) -> Claim {
    Claim {
        start: target.ellipsoid.centre,
        start_radius: target.ellipsoid.mean_radius(),
        ..Claim::of(report)
    }
}

/// A track's bounds with a margin, in the space of the image's first voxel.
fn reach(track: &Track, margin: f32) -> [Vec3; 2] {
    let shift = track.frame.offset_to(&Frame { origin: Default::default(), ..track.frame });
    [track.report.low.add_scalar(-margin) + shift, track.report.high.add_scalar(margin) + shift]
}

/// Boxes, sorted into a uniform grid.
struct Crowd {
    cell: f32,
    cells: HashMap<[i32; 3], Vec<(usize, [Vec3; 2])>>,
}

impl Crowd {
    fn new(boxes: Vec<(usize, [Vec3; 2])>) -> Self {
        // The mean cube of the sides, so that even a few large boxes cover few cells in all.
        let cubes: f32 = boxes.iter().map(|(_, [low, high])| (high - low).max().powi(3)).sum();
        let mut crowd = Self {
            cell: 2.0 * (cubes / boxes.len() as f32).cbrt().max(8.0),
            cells: HashMap::new(),
        };
        for (index, bounds) in boxes {
            for cell in crowd.cells_of(bounds) {
                crowd.cells.entry(cell).or_default().push((index, bounds));
            }
        }
        crowd
    }

    fn cells_of(&self, bounds: [Vec3; 2]) -> impl Iterator<Item = [i32; 3]> + use<> {
        let [first, last] = bounds.map(|corner| corner.map(|x| (x / self.cell) as i32));
        let rows = (first.z..=last.z).flat_map(move |z| (first.y..=last.y).map(move |y| (y, z)));
        rows.flat_map(move |(y, z)| (first.x..=last.x).map(move |x| [x, y, z]))
    }

    /// The indices of the boxes that overlap one, in order.
    fn overlapping(&self, [low, high]: [Vec3; 2]) -> Vec<usize> {
        let near = self.cells_of([low, high]).filter_map(|cell| self.cells.get(&cell)).flatten();
        let overlapping =
            near.filter(|(_, [a, b])| (a - high).max() <= 0.0 && (low - b).max() <= 0.0);
        let mut found: Vec<usize> = overlapping.map(|&(index, _)| index).collect();
        found.sort_unstable();
        found.dedup();
        found
    }
}
