//! A curve as a chain of ellipses: the paper's raw, refined and relative parameters.
//!
//! Eq. 10 loses the quadrant of its angles, so each ellipse is taken as two phasors that turn in
//! opposite directions.

use crate::fourier::Vector;
use crate::geometry::series::{Basis, Factor, Family, Series};
use nalgebra::Complex;
use serde::Serialize;
use std::f64::consts::{FRAC_PI_4, PI, TAU};

/// A phasor below this share of its ellipse's major axis has no angle of its own.
const ROUND: f64 = 1e-7;
/// An ellipse below this share of the first is rounding, and has no angles.
const NEGLIGIBLE: f64 = 1e-9;

/// One harmonic: the matrix `rotate(rotation) · diag(major, minor) · rotate(phase)`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(into = "[f64; 4]")]
pub struct Ellipse {
    /// The longer semi-axis.
    pub major: f64,
    /// The shorter one; negative if the ellipse runs clockwise.
    pub minor: f64,
    /// The angle of the major axis, above -π/2 and up to π/2.
    pub rotation: f64,
    /// How far past the major axis the ellipse starts, above -π and up to π.
    pub phase: f64,
}

impl From<Ellipse> for [f64; 4] {
    fn from(Ellipse { major, minor, rotation, phase }: Ellipse) -> Self {
        [major, minor, rotation, phase]
    }
}

impl Ellipse {
    /// The ellipse x = a cos t + b sin t, y = c cos t + d sin t.
    pub fn from_raw([a, b, c, d]: [f64; 4]) -> Self {
        let [(forward, mut ahead), (backward, mut behind)] =
            [[a + d, c - b], [a - d, c + b]].map(|[x, y]| (x.hypot(y) / 2.0, y.atan2(x)));
        let major = forward + backward;
        if backward <= ROUND * major {
            behind = -ahead;
        } else if forward <= ROUND * major {
            ahead = -behind;
        }
        let (rotation, phase) = ((ahead + behind) / 2.0, (ahead - behind) / 2.0);
        Self { major, minor: forward - backward, rotation, phase }.wrapped()
    }

    /// Its a, b, c and d.
    pub fn raw(self) -> [f64; 4] {
        let phasor =
            |length: f64, angle: f64| Complex::new(angle.cos(), angle.sin()) * (length / 2.0);
        let forward = phasor(self.major + self.minor, self.rotation + self.phase);
        let backward = phasor(self.major - self.minor, self.rotation - self.phase);
        let (sum, difference) = (forward + backward, forward - backward);
        [sum.re, -difference.im, sum.im, difference.re]
    }

    /// Half a turn of both angles changes nothing. The ranges end a little late, so that rounding
    /// does not send an angle that lies on an end to the other one.
    fn wrapped(self) -> Self {
        let turns = |angle: f64, period: f64| period * (angle / period - 0.5 - NEGLIGIBLE).ceil();
        let half_turns = turns(self.rotation, PI);
        let phase = self.phase - half_turns;
        Self { rotation: self.rotation - half_turns, phase: phase - turns(phase, TAU), ..self }
    }
}

/// A curve's centre and harmonics.
#[derive(Clone, Debug, PartialEq)]
pub struct Ellipses {
    /// The paper's a₀ and c₀.
    pub centre: [f64; 2],
    /// Each harmonic's a, b, c and d, from the first.
    pub raw: Vec<[f64; 4]>,
}

impl Ellipses {
    /// The harmonics of a curve.
    pub fn of(curve: &Series) -> Self {
        let mut raw = vec![[0.0; 4]; curve.basis().order as usize];
        for (term, coefficient) in curve.terms().filter(|(term, _)| term.u != Factor::ONE) {
            let (row, column) = (&mut raw[term.u.frequency() as usize - 1], column_of(term.u));
            (row[column], row[column + 2]) = (coefficient.x, coefficient.y);
        }
        Self { centre: curve.coefficients()[0].xy().into(), raw }
    }

    /// The closed curve with these harmonics.
    pub fn series(&self) -> Series {
        let basis = Basis { family: Family::ClosedCurve, order: self.raw.len() as u32 };
        Series::from_fn(basis, |term| match term.u.frequency() as usize {
            0 => Vector::new(self.centre[0], self.centre[1], 0.0),
            m => Vector::new(
                self.raw[m - 1][column_of(term.u)],
                self.raw[m - 1][column_of(term.u) + 2],
                0.0,
            ),
        })
    }

    /// Each harmonic by its axes and angles.
    pub fn refined(&self) -> Vec<Ellipse> {
        self.raw.iter().copied().map(Ellipse::from_raw).collect()
    }

    /// The curve with these refined parameters.
    pub fn from_refined(centre: [f64; 2], refined: &[Ellipse]) -> Self {
        Self { centre, raw: refined.iter().map(|ellipse| ellipse.raw()).collect() }
    }

    /// Parameters that depend on neither pose, start point nor direction: axes as shares of the first major one,
    /// rotations from that axis, and phases from a standard start.
    ///
    /// A symmetric shape has its angles at multiples of π/2. So that those do not wrap around, the ranges end a further π/4 on.
    pub fn relative(&self) -> Vec<Ellipse> {
        let moved = |own: Ellipse, by: f64| Ellipse {
            rotation: own.rotation + by,
            phase: own.phase + by,
            ..own
        };
        let relate = |ellipse: Ellipse| match ellipse.major {
            ..NEGLIGIBLE => Ellipse::default(),
            _ => moved(moved(ellipse, -FRAC_PI_4).wrapped(), FRAC_PI_4),
        };
        self.normalised().refined().into_iter().map(relate).collect()
    }

    /// The curve with these relative parameters whose first ellipse has a size and a rotation.
    pub fn from_relative(
        centre: [f64; 2],
        scale: f64,
        rotation: f64,
        relative: &[Ellipse],
    ) -> Self {
        let place = |own: &Ellipse| {
            let (major, minor) = (scale * own.major, scale * own.minor);
            Ellipse { major, minor, rotation: rotation + own.rotation, phase: own.phase }.raw()
        };
        Self { centre, raw: relative.iter().map(place).collect() }
    }

    /// The same shape about the origin, counter-clockwise, with its first major axis 1 long and
    /// along x, starting from an end of that axis.
    pub fn normalised(&self) -> Self {
        let mut refined = self.refined();
        let area: f64 =
            (1..).zip(&refined).map(|(m, own)| f64::from(m) * own.major * own.minor).sum();
        if area < 0.0 {
            refined.iter_mut().for_each(|own| (own.minor, own.phase) = (-own.minor, -own.phase));
        }
        let Some(&first) = refined.first().filter(|first| first.major > 0.0) else {
            return self.clone();
        };
        let from_start = |phase: f64| {
            let rotation = first.rotation + first.phase - phase;
            let each = (1..).zip(&refined).map(|(m, own)| Ellipse {
                major: own.major / first.major,
                minor: own.minor / first.major,
                rotation: own.rotation - rotation,
                phase: own.phase - f64::from(m) * phase,
            });
            Self::from_refined([0.0; 2], &each.collect::<Vec<_>>())
        };
        // Of the equally good starts, the one with the most positive coefficients, weighted so that
        // no symmetry makes a tie of two that differ.
        let positivity = |curve: &Self| -> f64 {
            (1..)
                .zip(curve.raw.as_flattened())
                .map(|(place, value)| value.powi(3) / f64::from(place).sqrt())
                .sum()
        };
        let candidates = starts(&refined).into_iter().map(from_start);
        candidates
            .max_by(|a, b| positivity(a).total_cmp(&positivity(b)))
            .unwrap_or_else(|| self.clone())
    }
}

/// The phases at which a curve may start: both ends of its first major axis. If the first ellipse
/// is a circle, as a square's is, the strongest other phasor decides instead.
fn starts(refined: &[Ellipse]) -> Vec<f64> {
    let first = refined[0];
    let phasors = (1..).zip(refined).flat_map(|(m, own)| {
        [
            (m, own.major + own.minor, own.rotation + own.phase),
            (-m, own.major - own.minor, own.rotation - own.phase),
        ]
    });
    let is_round = first.major - first.minor < 1e-4 * first.major;
    let others = phasors.skip(1).take(if is_round { usize::MAX } else { 1 });
    let (turns, _, angle) = others.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or((-1, 0.0, 0.0));
    let (lag, lead) = (f64::from(turns - 1), angle - first.rotation - first.phase);
    (0..(turns - 1i32).abs()).map(|k| (lead + TAU * f64::from(k)) / lag).collect()
}

fn column_of(wave: Factor) -> usize {
    usize::from(matches!(wave, Factor::Sin(_)))
}
