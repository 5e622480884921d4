//! The line through the middle of a tube, and its width along that.

use super::{Family, Jet, Series, Span};
use nalgebra::{Point3, Vector3};
use std::f64::consts::PI;

const STATIONS: usize = 101;

/// A place along a tube.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Station {
    /// How far along the centre line it lies.
    pub distance: f64,
    /// The middle of the tube there.
    pub centre: Point3<f64>,
    /// That of the circle with the area of its section, at right angles to the line.
    pub diameter: f64,
}

impl Series {
    /// From one end of a tube to the other; empty for any other family.
    pub fn centre_line(&self) -> Vec<Station> {
        if self.basis.family != Family::Tube {
            return Vec::new();
        }
        // A cosine series slows down towards an edge.
        let vs = Vec::from_iter(
            (0..STATIONS).map(|at| (1.0 - 2.0 * at as f64 / (STATIONS - 1) as f64).acos()),
        );
        let us = Span::Periodic.midpoints(4 * self.basis.order as usize + 8);
        let rings = Vec::from_iter(self.jets(&us, &vs).chunks(us.len()).map(ring));
        let mut distance = 0.0;
        let station = |(at, &(centre, area)): (usize, &(Vector3<f64>, Vector3<f64>))| {
            let [before, after] =
                [at.saturating_sub(1), (at + 1).min(STATIONS - 1)].map(|at| rings[at].0);
            distance += (centre - before).norm();
            let section = (after - before)
                .try_normalize(0.0)
                .map_or(area.norm(), |along| area.dot(&along).abs());
            Station { distance, centre: centre.into(), diameter: 2.0 * (section / PI).sqrt() }
        };
        rings.iter().enumerate().map(station).collect()
    }
}

/// Its centre of length, and its area as a normal.
fn ring(jets: &[Jet]) -> (Vector3<f64>, Vector3<f64>) {
    let speed = |jet: &Jet| jet.u.norm() + f64::MIN_POSITIVE.sqrt();
    let centre = jets.iter().map(|jet| jet.position * speed(jet)).sum::<Vector3<f64>>()
        / jets.iter().map(speed).sum::<f64>();
    let swept: Vector3<f64> = jets.iter().map(|jet| (jet.position - centre).cross(&jet.u)).sum();
    (centre, swept * PI / jets.len() as f64)
}
