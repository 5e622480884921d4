//! Takes in a round's reports, or begins new courses.

use super::Schedule;
use crate::kernel::constants::{EXPECTED_VERTICES, MAX_VERTICES, ROUND_LENGTH};
use crate::kernel::{Course, Courses, Level, Report, Rules, Slot, Standing, Track};

impl Schedule {
    pub fn begin(&mut self, Courses { courses, levels }: &Courses) {
        (self.levels, self.has_news) = (levels.clone(), true);
        for (object, course) in courses.iter().enumerate() {
            self.tracks[object].follow(course);
            self.sum_up(object);
        }
    }

    /// Takes the report of each slot that was due.
    pub fn take_reports(&mut self, slots: &[Slot]) {
        for (object, slot) in slots.iter().enumerate() {
            if self.tracks[object].is_due() {
                self.tracks[object].record(slot.report, &self.rules);
                self.sum_up(object);
            }
        }
    }

    fn sum_up(&mut self, object: usize) {
        let track = &mut self.tracks[object];
        while track.rounds_left == 0 && track.next_level < track.end_level {
            track.level = self.levels[track.next_level as usize];
            (track.rounds_left, track.next_level) = (track.level.rounds, track.next_level + 1);
        }
        if track.rounds_left > 0 && track.is_measured != 0 {
            let last = &self.levels[track.end_level as usize - 1];
            track.grow(last, self.starts[object].space.dimensions);
        }
        let levels_left = (track.end_level - track.next_level) as f32;
        let left = levels_left + track.rounds_left as f32 / track.level.rounds.max(1) as f32;
        self.standings[object] = Standing {
            report: track.report,
            has_collapsed: track.has_collapsed(&self.rules).into(),
            is_restless: track.is_restless,
            is_running: track.is_due().into(),
            share_done: 1.0 - left / 2.0,
            capacity: track.capacity,
            ..Standing::ZERO
        };
    }
}

impl Track {
    fn follow(&mut self, course: &Course) {
        self.position = course.position;
        (self.next_level, self.end_level) =
            (course.first_level, course.first_level + course.level_count);
        if course.restart != 0 {
            (self.restart, self.core_depth) = (1, course.core_depth);
        }
    }

    fn has_collapsed(&self, rules: &Rules) -> bool {
        !(self.report.radius > rules.least_radius && self.report.area.is_finite())
    }

    /// Ends the level if the surface has settled.
    fn record(&mut self, report: Report, rules: &Rules) {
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
        // The tip of a long tube sweeps little, but reaches further.
        self.is_restless =
            u32::from(!settled && (swept > rules.restless * report.radius || reached > edge));
        (self.rounds_left, self.restart) = (if settled { 0 } else { self.rounds_left - 1 }, 0);
        if self.has_collapsed(rules) {
            (self.rounds_left, self.next_level) = (0, self.end_level);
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
