//! The exact Fourier series of a polygon.

use crate::fourier::Vector;
use crate::geometry::series::{Basis, Factor, Family, Series};
use crate::{Error, Result};
use nalgebra::Vector2;
use std::f64::consts::{PI, TAU};

/// The series of a line through some points, at even speed from the first. It keeps their
/// direction. An open line is run out and back, which leaves cosines only.
pub fn of_outline(points: &[[f64; 2]], closed: bool, order: u32) -> Result<Series> {
    let mut corners: Vec<Vector2<f64>> = points.iter().map(|&point| point.into()).collect();
    let way_back: Vec<_> = if closed {
        corners.first().copied().into_iter().collect()
    } else {
        corners.iter().rev().copied().collect()
    };
    corners.extend(way_back);
    corners.dedup();
    let sides = || corners.array_windows().map(|[from, to]| (from, to - from));
    let length: f64 = sides().map(|(_, side)| side.norm()).sum();
    if !length.is_normal() {
        return Err(Error::BadShape("its outline has no length; give points that differ"));
    }
    // Unsigned, so that a figure of eight is not taken for a line.
    let swept: f64 = sides().map(|(from, side)| (from - corners[0]).perp(&side).abs()).sum();
    if closed && swept < 1e-9 * length * length {
        return Err(Error::BadShape(
            "its points lie on one line; give an outline with an inside, or describe it as open",
        ));
    }
    let coefficient = |wave: Factor| {
        let (mut t, mut sum, m) = (0.0, Vector2::zeros(), f64::from(wave.frequency()));
        for (from, side) in sides() {
            let step = TAU * side.norm() / length;
            sum += match wave {
                Factor::ONE => (from + side / 2.0) * (step / TAU),
                _ => side / step * (wave.at(t + step)[0] - wave.at(t)[0]) / (PI * m * m),
            };
            t += step;
        }
        Vector::new(sum.x, sum.y, 0.0)
    };
    let family = if closed { Family::ClosedCurve } else { Family::OpenCurve };
    Ok(Series::from_fn(Basis { family, order }, |term| coefficient(term.u)))
}
