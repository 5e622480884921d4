//! Tells each object which neighbours it must make way for.

use super::contest::Contest;
use super::track::Track;
use crate::geometry::{Bounds, SpatialGrid};
use crate::kernel::constants::MAX_RIVALS;
use crate::kernel::{Occupant, Pin, Plan, Report};
use crate::start::PlacedStart;
use rayon::prelude::*;

/// The plan of every running track, with the objects within its reach.
pub fn plans(contests: &[Contest<'_>]) -> Vec<Plan> {
    let leaders: Vec<&Track> = contests.par_iter().map(Contest::leader).collect();
    let occupants: Vec<Occupant> = contests
        .par_iter()
        .zip(&leaders)
        .map(|(c, track)| occupant(c.target, &track.report))
        .collect();
    let standing =
        |track: &&Track| if track.has_collapsed() { Bounds::empty() } else { reach(track, 0.0) };
    let grid = SpatialGrid::of(leaders.iter().map(standing));
    let plan = |(index, track): (usize, &Track)| {
        let target = contests[index].target;
        let mut plan = Plan { occupant: occupant(target, &track.report), ..track.plan() };
        let rival = |other: usize| {
            let theirs = contests[other].target;
            let shift = theirs.space.offset_to(&target.space);
            let nested = theirs.encloses(target) || target.encloses(theirs);
            let occupant = Occupant {
                centre: occupants[other].centre + shift,
                start: occupants[other].start + shift,
                ..occupants[other]
            };
            (other != index && !nested).then_some(occupant)
        };
        let near = grid.meeting(reach(track, 0.5 * track.report.scale));
        let mut rivals: Vec<Occupant> = near.into_iter().filter_map(rival).collect();
        rivals.sort_by(|a, b| {
            a.depth(plan.occupant.centre).total_cmp(&b.depth(plan.occupant.centre))
        });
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

fn occupant(target: &PlacedStart, report: &Report) -> Occupant {
    Occupant {
        start: target.ellipsoid.centre,
        start_radius: target.ellipsoid.radius,
        ..Occupant::of(report)
    }
}

/// A track's bounds with a margin, in the space of the image's first voxel.
fn reach(track: &Track, margin: f32) -> Bounds {
    track.target.space.in_image(track.report.bounds().grown(margin))
}
