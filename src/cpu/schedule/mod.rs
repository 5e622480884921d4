//! Takes tracks through their courses: `judge` after each round, and `prepare` before the next.

mod judge;
mod prepare;

use crate::geometry::Ellipsoid;
use crate::kernel::{Level, ObjectStart, Objects, Pin, Rules, Standing, Track};

#[derive(Debug)]
pub struct Schedule {
    starts: Vec<ObjectStart>,
    ellipsoids: Vec<Ellipsoid>,
    pins: Vec<Pin>,
    rules: Rules,
    levels: Vec<Level>,
    pub tracks: Vec<Track>,
    pub standings: Vec<Standing>,
    /// Whether the host has yet to hear how new courses have begun.
    pub has_news: bool,
}

impl Schedule {
    pub fn new(Objects { starts, pins, rules, .. }: &Objects) -> Self {
        let track = |start: &ObjectStart| Track { capacity: start.shape.capacity, ..Track::ZERO };
        Self {
            ellipsoids: starts.iter().map(ObjectStart::ellipsoid).collect(),
            standings: vec![Standing::ZERO; starts.len()],
            starts: starts.clone(),
            pins: pins.clone(),
            rules: *rules,
            levels: Vec::new(),
            tracks: starts.iter().map(track).collect(),
            has_news: false,
        }
    }
}
