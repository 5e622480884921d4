//! Turns of a series' parameters, which leave its shape as it is: of the sphere, or along a closed curve.

use crate::fourier::Vector;
use crate::geometry::series::{Basis, Factor, Family, Span, Term};
use nalgebra::{Quaternion, UnitQuaternion};
use std::f64::consts::{SQRT_2, TAU};

/// Turns that are tried of a sphere, and of a circle. Any other is within about 25 degrees of one.
const TRIED: [usize; 2] = [480, 48];

/// The generators of turns about x, y and z. Each is antisymmetric, and lists pairs of terms with the rate
/// at which the first turns into the second.
pub struct Turning {
    generators: [Vec<(usize, usize, f64)>; 3],
    basis: Basis,
}

impl Turning {
    pub fn of(basis: Basis) -> Self {
        let (terms, mut generators) = (basis.terms(), [const { Vec::new() }; 3]);
        for (from, &Term { u, v }) in terms.iter().enumerate() {
            let mut add = |axis: usize, u, v, rate| {
                generators[axis].extend(
                    terms.iter().position(|&term| term == Term { u, v }).map(|to| (from, to, rate)),
                );
            };
            let (m, is_cosine) = (u.frequency(), matches!(u, Factor::Cos(_)));
            if is_cosine {
                add(2, Factor::Sin(m), v, m.into());
            }
            if let Factor::Legendre(l, _) = v {
                // The ladder operators of angular momentum, for real harmonics.
                let rate =
                    f64::from((l - m) * (l + m + 1)).sqrt() / if m == 0 { SQRT_2 } else { 2.0 };
                let (next, [cos, sin]) =
                    (Factor::Legendre(l, m + 1), [Factor::Cos(m + 1), Factor::Sin(m + 1)]);
                add(
                    0,
                    if is_cosine { sin } else { cos },
                    next,
                    if is_cosine { -rate } else { rate },
                );
                add(1, if is_cosine { cos } else { sin }, next, rate);
            }
        }
        Self { generators, basis }
    }

    /// How the coefficients change per radian about an axis.
    pub fn rate(&self, axis: Vector, coefficients: &[Vector]) -> Vec<Vector> {
        let mut rates = vec![Vector::zeros(); coefficients.len()];
        for (generator, share) in
            self.generators.iter().zip(&axis).filter(|&(_, &share)| share != 0.0)
        {
            for &(from, to, rate) in generator {
                rates[to] += coefficients[from] * (share * rate);
                rates[from] -= coefficients[to] * (share * rate);
            }
        }
        rates
    }

    /// After a turn about an axis, by as many radians as that is long.
    pub fn turned(&self, turn: Vector, mut coefficients: Vec<Vector>) -> Vec<Vector> {
        if turn.xy() == nalgebra::Vector2::zeros() {
            // About z, each pair of terms turns by itself.
            for &(from, to, rate) in &self.generators[2] {
                let ((sin, cos), [a, b]) =
                    ((rate * turn.z).sin_cos(), [coefficients[from], coefficients[to]]);
                (coefficients[from], coefficients[to]) = (a * cos - b * sin, a * sin + b * cos);
            }
            return coefficients;
        }
        // The exponential's series, in steps within which it loses few digits.
        let phase = turn.norm() * f64::from(self.basis.order);
        let steps = (phase / 8.0).ceil();
        for _ in 0..steps as usize {
            let (mut term, mut size, mut power) = (coefficients.clone(), 1.0, 0.0);
            while size > 1e-9 {
                power += 1.0;
                (term, size) =
                    (self.rate(turn / (steps * power), &term), size * phase / (steps * power));
                coefficients.iter_mut().zip(&term).for_each(|(sum, term)| *sum += term);
            }
        }
        coefficients
    }

    /// Turns that are spread evenly over all that the parameters allow.
    pub fn spread(&self) -> Vec<UnitQuaternion<f64>> {
        let [of_sphere, of_circle] = TRIED;
        // Alexa's super-Fibonacci spiral.
        let spiral = |index: usize| {
            let (at, share) = (index as f64 + 0.5, (index as f64 + 0.5) / of_sphere as f64);
            let [(a, b), (c, d)] =
                [SQRT_2, 1.533_751_168_755_204].map(|period| (TAU * at / period).sin_cos());
            let [near, far] = [share, 1.0 - share].map(f64::sqrt);
            UnitQuaternion::new_normalize(Quaternion::new(near * a, near * b, far * c, far * d))
        };
        let around =
            |index: usize| UnitQuaternion::new(Vector::z() * TAU * index as f64 / of_circle as f64);
        match (self.basis.family, self.basis.family.spans()[0]) {
            (Family::Harmonic, _) => (0..of_sphere).map(spiral).collect(),
            (_, Span::Periodic) => (0..of_circle).map(around).collect(),
            _ => vec![UnitQuaternion::identity()],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::series::Series;

    #[test]
    fn turns_keep_the_shape_and_follow_each_other_as_rotations_do() {
        let basis = Basis { family: Family::Harmonic, order: 5 };
        let shape = Vec::from_iter((0..36).map(|term| {
            Vector::from_fn(|axis, _| (f64::from(term * term) * (axis as f64 + 1.3)).sin())
        }));
        let (turning, [first, second]) =
            (Turning::of(basis), [Vector::new(0.3, -1.1, 2.0), Vector::new(0.0, 0.0, -0.5)]);
        let twice = turning.turned(second, turning.turned(first, shape.clone()));
        let once = turning.turned(
            (UnitQuaternion::new(second) * UnitQuaternion::new(first)).scaled_axis(),
            shape.clone(),
        );
        assert!(once.iter().zip(&twice).all(|(a, b)| (a - b).norm() < 1e-7));
        let [before, after] =
            [shape, once].map(|own| Series::with_coefficients(basis, own).integrals().content);
        assert!((after / before - 1.0).abs() < 1e-6, "{before} and {after}");
    }
}
