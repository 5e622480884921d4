//! Plans each track's next round, with the neighbours that it must make way for.

use super::Schedule;
use crate::geometry::{Bounds, SpatialGrid};
use crate::kernel::constants::{MAX_RIVALS, RIVAL_REACH};
use crate::kernel::{ObjectStart, Occupant, Plan, Report, Standing};

impl Schedule {
    /// Where each object lies.
    pub fn places(&self) -> SpatialGrid {
        let bounds = |(start, standing): (&ObjectStart, &Standing)| match standing.has_collapsed {
            0 => start.space.in_image(standing.report.bounds()),
            _ => Bounds::empty(),
        };
        SpatialGrid::of(self.starts.iter().zip(&self.standings).map(bounds))
    }

    pub fn plan(&self, object: usize, places: &SpatialGrid) -> Plan {
        let (track, start) = (&self.tracks[object], &self.starts[object]);
        let mut plan = Plan { map: start.map, ..track.plan(object as u32, start.space) };
        (plan.occupant, plan.pin_count) = (occupant(start, &track.report), start.pin_count);
        let pins = &self.pins[start.first_pin as usize..][..start.pin_count as usize];
        plan.pins[..pins.len()].copy_from_slice(pins);
        if track.is_measured != 0 {
            let rivals = self.rivals(object, &track.report, places);
            plan.rivals[..rivals.len()].copy_from_slice(&rivals);
            plan.rival_count = rivals.len() as u32;
        }
        plan
    }

    /// The objects within a track's reach; if there are too many, those in which its centre lies deepest.
    fn rivals(&self, object: usize, report: &Report, places: &SpatialGrid) -> Vec<Occupant> {
        let (space, own) = (&self.starts[object].space, &self.ellipsoids[object]);
        let rival = |other: usize| {
            let (start, theirs) = (&self.starts[other], &self.ellipsoids[other]);
            let shift = start.space.offset_to(space);
            let rival = occupant(start, &self.standings[other].report);
            let is_nested = own.encloses(theirs, shift) || theirs.encloses(own, -shift);
            (other != object && !is_nested).then(|| Occupant {
                centre: rival.centre + shift,
                start: rival.start + shift,
                ..rival
            })
        };
        let near =
            places.meeting(space.in_image(report.bounds().grown(RIVAL_REACH * report.scale)));
        let mut rivals: Vec<Occupant> = near.into_iter().filter_map(rival).collect();
        if rivals.len() > MAX_RIVALS {
            rivals.sort_by(|a, b| a.depth(report.centroid).total_cmp(&b.depth(report.centroid)));
            rivals.truncate(MAX_RIVALS);
        }
        rivals
    }
}

fn occupant(start: &ObjectStart, report: &Report) -> Occupant {
    Occupant { start: start.centre, start_radius: start.radius, ..Occupant::of(report) }
}
