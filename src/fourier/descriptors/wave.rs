//! How much each basis function moves and bends a shape.

use crate::geometry::series::{Family, Term};

/// What the regularisers need to know of a basis function.
#[derive(Clone, Copy)]
pub struct Wave {
    pub mean_square: f64,
    pub squared_frequency: f64,
    pub bending: f64,
}

impl Wave {
    pub fn of(family: Family, term: Term) -> Self {
        let [m, l] = [term.u, term.v].map(|factor| f64::from(factor.frequency()));
        let halves = f64::from(u8::from(m > 0.0) + u8::from(l > 0.0));
        // The last is the squared frequency that bends nothing.
        let (mean_square, squared_frequency, free) = match family {
            Family::Harmonic => (1.0, l * (l + 1.0), 2.0),
            _ => (0.5_f64.powf(halves), m * m + l * l, f64::from(family.is_curve())),
        };
        let bending = if m.max(l) > 1.0 { (squared_frequency - free).powi(2) } else { 0.0 };
        Self { mean_square, squared_frequency, bending }
    }

    /// The mean squared bending per squared coefficient.
    pub fn stiffness(self) -> f64 {
        self.mean_square * self.bending
    }
}
