//! The hypotheses about one object, and the choice among them.

use super::hypotheses::hypotheses;
use super::merit::merit;
use super::refinement::{cut_by_border, polish, refinement};
use super::track::Track;
use super::verdict::verdict;
use crate::job::{Settings, Status};
use crate::kernel::{Report, Slot};
use crate::start::PlacedStart;

/// A hypothesis whose mesh outgrows this many vertices has leaked far, and stops.
const RUNAWAY: u32 = 5000;

/// The hypotheses that go on from the coarsest level.
const FINALISTS: usize = 3;

/// Tracks are ranked by `merit + MEMORY · earlier merit`. The sum is less noisy than one level's.
const MEMORY: f32 = 0.5;

pub struct Contest<'a> {
    pub target: &'a PlacedStart,
    settings: &'a Settings,
    /// Never empty, and in the order of their slots.
    pub tracks: Vec<Track<'a>>,
    /// Whether the winner was still changing when the rounds of its last level ran out.
    unfinished: bool,
}

impl<'a> Contest<'a> {
    /// The contest, and the first shape of each of its tracks.
    pub fn new(target: &'a PlacedStart, settings: &'a Settings) -> (Self, Vec<Slot>) {
        let hypotheses = hypotheses(target, settings).into_iter();
        let (tracks, slots) = hypotheses.map(|hypothesis| Track::new(hypothesis, target)).unzip();
        (Self { target, settings, tracks, unfinished: false }, slots)
    }

    pub fn is_running(&self) -> bool {
        self.tracks.iter().any(Track::is_running)
    }

    pub fn share_done(&self) -> f32 {
        self.tracks.iter().map(Track::share_done).fold(1.0, f32::min)
    }

    /// Takes a report for each running track. Once all have ended a level, the best go on.
    pub fn record(&mut self, reports: &mut impl Iterator<Item = Report>) {
        let contested = self.tracks.len() > 1;
        for (track, report) in
            self.tracks.iter_mut().filter(|track| track.is_running()).zip(reports)
        {
            track.record(report);
            if contested && report.count > RUNAWAY {
                track.stop();
            }
        }
        if !self.is_running() && self.tracks.iter().any(Track::has_levels_left) {
            self.keep_best(FINALISTS);
            for track in &mut self.tracks {
                track.credit += MEMORY * merit(self.target, &track.report);
                track.next_level();
            }
        }
    }

    fn merit(&self, track: &Track) -> f32 {
        if track.has_collapsed() {
            f32::MIN
        } else {
            merit(self.target, &track.report) + track.credit
        }
    }

    /// Drops all tracks but a few good ones that differ from each other.
    fn keep_best(&mut self, count: usize) {
        let mut ranked: Vec<&Track> = self.tracks.iter().collect();
        ranked.sort_by(|a, b| self.merit(b).total_cmp(&self.merit(a)));
        let mut kept: Vec<Track> = Vec::new();
        for track in ranked {
            if kept.len() < count
                && !kept.iter().any(|better| are_alike(&better.report, &track.report))
            {
                kept.push(track.clone());
            }
        }
        kept.sort_by_key(|track| track.slot);
        self.tracks = kept;
    }

    /// The track that looks best so far.
    pub fn leader(&self) -> &Track<'a> {
        let better = |best, track| if self.merit(track) > self.merit(best) { track } else { best };
        self.tracks[1..].iter().fold(&self.tracks[0], better)
    }

    /// Keeps the best track alone, and sets it to be refined.
    pub fn keep_winner(&mut self) {
        self.keep_best(1);
        let winner = &mut self.tracks[0];
        self.unfinished = winner.restless;
        if !winner.has_collapsed() {
            winner.restart(refinement(self.target, self.settings, &winner.report));
        }
    }

    /// Gives the winner its last rounds, if it needs any.
    pub fn polish(&mut self) {
        let winner = &mut self.tracks[0];
        self.unfinished |= winner.restless;
        if !winner.has_collapsed() {
            winner.follow(
                cut_by_border(self.target),
                polish(self.target, self.settings, &winner.level, &winner.report),
            );
        }
    }

    pub fn status(&self) -> Status {
        verdict(self.target, &self.tracks[0], self.unfinished)
    }
}

/// Whether two surfaces have much the same bounds and volume.
fn are_alike(a: &Report, b: &Report) -> bool {
    let apart = (a.low - b.low).amax().max((a.high - b.high).amax());
    apart < 0.1 * a.radius && (a.radius - b.radius).abs() < 0.02 * a.radius
}
