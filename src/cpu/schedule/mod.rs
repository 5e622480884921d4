//! Takes tracks through their courses: `judge` after each round, and `prepare` before the next.

mod judge;
mod merit;
mod prepare;

use crate::geometry::Ellipsoid;
use crate::kernel::{Level, ObjectStart, Objects, Pin, Rules, Standing, Track};

#[derive(Debug)]
pub struct Schedule {
    starts: Vec<ObjectStart>,
    ellipsoids: Vec<Ellipsoid>,
    pins: Vec<Pin>,
    pin_reaches: Vec<f32>,
    rules: Rules,
    levels: Vec<Level>,
    /// One for each slot.
    pub tracks: Vec<Track>,
    /// One for each object.
    pub standings: Vec<Standing>,
    /// Whether the host has yet to hear how new courses have begun.
    pub has_news: bool,
}

impl Schedule {
    pub fn new(Objects { starts, pins, shapes, rules, .. }: &Objects) -> Self {
        let tracks = shapes.iter().map(|shape| Track {
            object: shape.object,
            capacity: shape.capacity,
            credit: shape.credit,
            ..Track::ZERO
        });
        Self {
            ellipsoids: starts.iter().map(ObjectStart::ellipsoid).collect(),
            standings: vec![Standing::ZERO; starts.len()],
            starts: starts.clone(),
            pins: pins.clone(),
            pin_reaches: shapes.iter().map(|shape| shape.pin_reach).collect(),
            rules: *rules,
            levels: Vec::new(),
            tracks: tracks.collect(),
            has_news: false,
        }
    }
}
