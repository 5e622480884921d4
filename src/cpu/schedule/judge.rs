//! Takes in a round's reports, or begins new courses, object by object.

use super::Schedule;
use super::merit::merit;
use crate::kernel::constants::{
    ALIKE_BOUNDS, ALIKE_RADII, EXPECTED_VERTICES, FINALISTS, MAX_VERTICES, MERIT_MEMORY,
    ROUND_LENGTH, RUNAWAY, WORST_MERIT,
};
use crate::kernel::{Course, Courses, Level, ObjectStart, Report, Rules, Slot, Standing, Track};
use rayon::prelude::*;

/// The tracks of one object.
struct Contest<'a> {
    start: &'a ObjectStart,
    tracks: &'a mut [Track],
    levels: &'a [Level],
    rules: &'a Rules,
}

impl Schedule {
    pub fn begin(&mut self, Courses { courses, levels }: &Courses) {
        (self.levels, self.has_news) = (levels.clone(), true);
        self.judge(|object, contest, standing| {
            let is_first = contest.tracks[0].is_measured == 0;
            for (slot, track) in (contest.start.first_slot..).zip(&mut *contest.tracks) {
                match is_first || slot == standing.leader {
                    true => track
                        .follow(&courses[if is_first { slot as usize } else { object }], levels),
                    false => track.drop_out(),
                }
            }
            true
        });
    }

    /// Takes the report of each slot that was due.
    pub fn take_reports(&mut self, slots: &[Slot]) {
        self.judge(|_, contest, standing| {
            let is_contested = contest.alive().count() > 1;
            let own = contest.tracks.iter_mut().zip(&slots[contest.start.first_slot as usize..]);
            for (track, slot) in own.filter(|(track, _)| track.is_due()) {
                track.record(slot.report, contest.rules, is_contested);
            }
            standing.is_running != 0
        });
    }

    /// Sums up each object for which `change` says that it has changed.
    fn judge(&mut self, change: impl Fn(usize, &mut Contest, &Standing) -> bool + Sync) {
        let (levels, rules) = (&self.levels, &self.rules);
        let own = self.tracks.chunk_by_mut(|a, b| a.object == b.object);
        let contests = self.starts.iter().zip(own).map(|(start, tracks)| Contest {
            start,
            tracks,
            levels,
            rules,
        });
        let all = Vec::from_iter(contests).into_par_iter().zip(&mut self.standings);
        all.enumerate().with_min_len(64).for_each(|(object, (mut contest, standing))| {
            if change(object, &mut contest, standing) {
                *standing = contest.sum_up();
            }
        });
    }
}

impl Contest<'_> {
    fn alive(&self) -> impl Iterator<Item = (u32, &Track)> {
        (self.start.first_slot..).zip(&*self.tracks).filter(|(_, track)| track.is_dropped == 0)
    }

    /// Once all tracks have ended a level, the best go on.
    fn sum_up(&mut self) -> Standing {
        self.rank();
        while !self.tracks.iter().any(Track::is_due)
            && self.tracks.iter().any(|track| track.next_level < track.end_level)
        {
            self.keep_finalists();
            self.rank();
        }
        for track in
            self.tracks.iter_mut().filter(|track| track.rounds_left > 0 && track.is_measured != 0)
        {
            track.grow(&self.levels[track.end_level as usize - 1], self.start.space.dimensions);
        }
        let leader =
            self.alive().reduce(|best, next| if next.1.merit > best.1.merit { next } else { best });
        let Some((leader, best)) = leader else { return Standing::ZERO };
        let alive = || self.alive().map(|(_, track)| track);
        Standing {
            report: best.report,
            leader,
            merit: best.merit,
            has_collapsed: best.has_collapsed(self.rules).into(),
            is_restless: best.is_restless,
            is_running: alive().any(Track::is_due).into(),
            share_done: alive().map(Track::share_done).fold(1.0, f32::min),
            capacity: alive().map(|track| track.capacity).sum(),
            wanted: alive().map(|track| track.report.wanted).fold(0, u32::max),
        }
    }

    fn rank(&mut self) {
        for track in self.tracks.iter_mut().filter(|track| track.is_dropped == 0) {
            let has_collapsed = track.has_collapsed(self.rules);
            track.merit = if has_collapsed {
                WORST_MERIT
            } else {
                merit(self.start, &track.report) + track.credit
            };
        }
    }

    /// Drops all tracks but a few good ones that differ from each other, and takes those to their next level.
    fn keep_finalists(&mut self) {
        let mut ranked: Vec<&mut Track> =
            self.tracks.iter_mut().filter(|track| track.is_dropped == 0).collect();
        ranked.sort_by(|a, b| b.merit.total_cmp(&a.merit));
        let mut kept: Vec<Report> = Vec::new();
        for track in ranked {
            if kept.len() < FINALISTS && !kept.iter().any(|better| are_alike(better, &track.report))
            {
                kept.push(track.report);
                track.credit += MERIT_MEMORY * merit(self.start, &track.report);
                track.enter_next_level(self.levels);
            } else {
                track.drop_out();
            }
        }
    }
}

fn are_alike(a: &Report, b: &Report) -> bool {
    let apart = (a.low - b.low).amax().max((a.high - b.high).amax());
    apart < ALIKE_BOUNDS * a.radius && (a.radius - b.radius).abs() < ALIKE_RADII * a.radius
}

impl Track {
    fn follow(&mut self, course: &Course, levels: &[Level]) {
        self.position = course.position;
        (self.next_level, self.end_level) =
            (course.first_level, course.first_level + course.level_count);
        if course.restart != 0 {
            (self.restart, self.core_depth) = (1, course.core_depth);
        }
        self.enter_next_level(levels);
    }

    fn enter_next_level(&mut self, levels: &[Level]) {
        if self.next_level < self.end_level {
            self.level = levels[self.next_level as usize];
            (self.rounds_left, self.next_level) = (self.level.rounds, self.next_level + 1);
        }
    }

    fn stop(&mut self) {
        (self.rounds_left, self.next_level) = (0, self.end_level);
    }

    fn drop_out(&mut self) {
        self.stop();
        self.is_dropped = 1;
    }

    fn has_collapsed(&self, rules: &Rules) -> bool {
        !(self.report.radius > rules.least_radius && self.report.area.is_finite())
    }

    fn share_done(&self) -> f32 {
        let levels_left = (self.end_level - self.next_level) as f32;
        1.0 - (levels_left + self.rounds_left as f32 / self.level.rounds.max(1) as f32) / 2.0
    }

    /// Ends the level if the surface has settled.
    fn record(&mut self, report: Report, rules: &Rules, is_contested: bool) {
        let before = std::mem::replace(&mut self.report, report);
        if std::mem::replace(&mut self.is_measured, 1) == 0 {
            return;
        }
        let edge = self.level.meshing.edge_length(&report);
        // Vertices may go on trembling on noise when the shape no longer changes.
        let swept = (report.volume - before.volume).abs() / report.area / ROUND_LENGTH as f32;
        let reached = (report.low - before.low).amax().max((report.high - before.high).amax());
        let steady = swept < rules.swept * edge
            && reached < rules.reached * edge
            && report.moving < rules.trembling;
        let remeshed = report.count.abs_diff(before.count) > report.count / 10;
        let settled = (report.moving < rules.moving || steady) && !remeshed;
        self.is_restless = u32::from(!settled && swept > rules.restless * report.radius);
        (self.rounds_left, self.restart) = (if settled { 0 } else { self.rounds_left - 1 }, 0);
        if self.has_collapsed(rules) || (is_contested && report.count > RUNAWAY) {
            self.stop();
        }
    }

    /// Raises the capacity to what the next round may need.
    fn grow(&mut self, last: &Level, dimensions: u32) {
        let cell = last.meshing.edge_length(&self.report).powi(dimensions as i32 - 1);
        let expected = (EXPECTED_VERTICES * self.report.area / cell) as u32;
        let needed =
            expected.max(self.report.wanted.max(self.report.count) * 5 / 4).min(MAX_VERTICES);
        if needed > self.capacity {
            self.capacity = (needed + needed / 2).min(MAX_VERTICES);
        }
    }
}
