//! The functions of one or two parameters that a Fourier shape is a sum of.

use serde::{Deserialize, Serialize};
use std::f64::consts::{PI, TAU};

/// A family of Fourier shapes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Family {
    /// An outline.
    ClosedCurve,
    /// A line with two ends.
    OpenCurve,
    /// A closed surface, with spherical harmonics for each coordinate.
    Harmonic,
    /// Staib and Duncan's closed surface: parallel slices along one axis.
    Axial,
    /// A surface with one edge.
    Sheet,
    /// A surface with two edges.
    Tube,
    /// A ring.
    Torus,
    /// A tube whose z is time: one outline per frame.
    Sequence,
}

/// How a parameter ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Span {
    /// It runs from 0 to 2π, and closes on itself.
    Periodic,
    /// It runs from 0 to π, between two edges.
    Edges,
    /// It runs from 0 to π, between two points.
    Poles,
    /// A curve has no second parameter.
    Unused,
}

impl Span {
    /// The length of the parameter's range.
    pub fn length(self) -> f64 {
        match self {
            Self::Periodic => TAU,
            Self::Edges | Self::Poles => PI,
            Self::Unused => 1.0,
        }
    }

    /// The middles of equal parts of the range.
    pub fn midpoints(self, count: usize) -> Vec<f64> {
        (0..count).map(|i| self.length() * (i as f64 + 0.5) / count as f64).collect()
    }
}

impl Family {
    /// Whether its shapes are curves in the xy-plane.
    pub fn is_curve(self) -> bool {
        matches!(self, Self::ClosedCurve | Self::OpenCurve)
    }

    /// Whether its shapes have an inside. A tube has one between its caps.
    pub fn is_solid(self) -> bool {
        !matches!(self, Self::OpenCurve | Self::Sheet)
    }

    /// How u and v end.
    pub fn spans(self) -> [Span; 2] {
        match self {
            Self::ClosedCurve => [Span::Periodic, Span::Unused],
            Self::OpenCurve => [Span::Edges, Span::Unused],
            Self::Harmonic | Self::Axial => [Span::Periodic, Span::Poles],
            Self::Sheet => [Span::Edges, Span::Edges],
            Self::Tube | Self::Sequence => [Span::Periodic, Span::Edges],
            Self::Torus => [Span::Periodic, Span::Periodic],
        }
    }
}

/// A function of one parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Factor {
    /// The cosine of a multiple of it.
    Cos(u32),
    /// The sine of a multiple of it.
    Sin(u32),
    /// The associated Legendre function of a degree and an order, scaled so that its spherical
    /// harmonic has a mean square of 1.
    Legendre(u32, u32),
    /// A straight line from 1 at 0 to -1 at π.
    Ramp,
}

impl Factor {
    /// The constant 1.
    pub const ONE: Self = Self::Cos(0);

    /// The multiple, or the degree.
    pub fn frequency(self) -> u32 {
        match self {
            Self::Cos(multiple) | Self::Sin(multiple) | Self::Legendre(multiple, _) => multiple,
            Self::Ramp => 1,
        }
    }

    /// Its value and first two derivatives. A Legendre function has none at 0 and π.
    pub fn at(self, t: f64) -> [f64; 3] {
        self.at_angle(t, t.sin_cos())
    }

    /// The same, given the parameter's sine and cosine.
    pub(super) fn at_angle(self, t: f64, sin_cos: (f64, f64)) -> [f64; 3] {
        let m = f64::from(self.frequency());
        match self {
            Self::ONE => [1.0, 0.0, 0.0],
            Self::Cos(_) | Self::Sin(_) => {
                let (sin, cos) = (m * t).sin_cos();
                let (value, slope) =
                    if matches!(self, Self::Cos(_)) { (cos, -sin) } else { (sin, cos) };
                [value, m * slope, -m * m * value]
            }
            Self::Legendre(degree, order) => legendre(degree, order, sin_cos),
            Self::Ramp => [1.0 - 2.0 * t / PI, -2.0 / PI, 0.0],
        }
    }
}

fn legendre(degree: u32, order: u32, (sin, cos): (f64, f64)) -> [f64; 3] {
    let ([l, m], scale) = ([degree, order].map(f64::from), if order > 0 { 2.0 } else { 1.0 });
    let sectoral =
        (1..=order).fold(scale, |product, k| product * (1.0 + 0.5 / f64::from(k)) * sin * sin);
    let (mut below, mut value, mut step) = (0.0, sectoral.sqrt(), 0.0);
    for l in (order + 1..=degree).map(f64::from) {
        let next = ((l * l - m * m) / (4.0 * l * l - 1.0)).sqrt();
        (below, value, step) = (value, (cos * value - step * below) / next, next);
    }
    let slope = (l * cos * value - (2.0 * l + 1.0) * step * below) / sin;
    [value, slope, -cos / sin * slope - (l * (l + 1.0) - (m / sin).powi(2)) * value]
}

/// One basis function: a factor in u times one in v.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Term {
    /// The factor in u.
    pub u: Factor,
    /// The factor in v.
    pub v: Factor,
}

/// A family, cut off at an order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Basis {
    /// The kind of shape.
    pub family: Family,
    /// The highest frequency along either parameter.
    pub order: u32,
}

impl Basis {
    /// The basis functions, grouped by their factor in u. The first is the constant.
    pub fn terms(self) -> Vec<Term> {
        let order = self.order;
        let cosines = || (0..=order).map(Factor::Cos);
        let sines = || (1..=order).map(Factor::Sin);
        let waves = || {
            let pairs = (1..=order).flat_map(|m| [Factor::Cos(m), Factor::Sin(m)]);
            [Factor::ONE].into_iter().chain(pairs)
        };
        let in_v = |u: Factor| -> Vec<Factor> {
            let m = u.frequency();
            match self.family {
                Family::ClosedCurve | Family::OpenCurve => vec![Factor::ONE],
                Family::Harmonic => (m..=order).map(|l| Factor::Legendre(l, m)).collect(),
                Family::Axial if m == 0 => cosines().chain(sines()).collect(),
                Family::Axial => sines().collect(),
                Family::Sequence if m == 0 => cosines().chain([Factor::Ramp]).collect(),
                Family::Sheet | Family::Tube | Family::Sequence => cosines().collect(),
                Family::Torus => waves().collect(),
            }
        };
        let in_u: Vec<Factor> = match self.family.spans()[0] {
            Span::Periodic => waves().collect(),
            _ => cosines().collect(),
        };
        in_u.into_iter().flat_map(|u| in_v(u).into_iter().map(move |v| Term { u, v })).collect()
    }

    /// Whether a term's coefficient may vary along an axis of the shape's own space.
    pub fn is_free(self, term: Term, axis: usize) -> bool {
        match (self.family, term.v) {
            (Family::Axial, Factor::ONE) => true,
            (Family::Axial, v) => matches!(v, Factor::Cos(_)) == (axis == 2),
            (Family::Sequence, v) => axis < 2 && v != Factor::Ramp,
            (family, _) => axis < 2 || !family.is_curve(),
        }
    }
}
