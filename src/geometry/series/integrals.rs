//! Size and total curvature, from the series itself.

use super::{Jet, Series, Span};
use nalgebra::{Point3, Vector3};
use std::f64::consts::PI;

/// Integrals over a shape.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Integrals {
    /// The area; a curve's length. A tube's caps do not count.
    pub boundary: f64,
    /// The volume, a tube's between flat caps; the area inside a curve; 0 if there is no inside.
    pub content: f64,
    /// The centre of mass of the boundary.
    pub centre: Point3<f64>,
    /// The integral of the Gaussian curvature: 4π on a closed surface, and 0 on a torus.
    pub total_curvature: f64,
}

impl Series {
    /// Integrates by rules that converge exponentially on a smooth shape.
    pub fn integrals(&self) -> Integrals {
        self.integrals_with(3 * self.basis.order as usize + 8)
    }

    /// The same to a per cent or so, in a tenth of the time.
    pub(crate) fn rough_integrals(&self) -> Integrals {
        self.integrals_with(self.basis.order as usize + 2)
    }

    /// With some nodes to each half turn of a parameter.
    fn integrals_with(&self, count: usize) -> Integrals {
        let family = self.basis.family;
        let [(us, u_weights), (vs, v_weights)] = family.spans().map(|span| match span {
            Span::Unused => (vec![0.0], vec![1.0]),
            Span::Periodic => {
                let count = if family.is_curve() { 8 * count } else { 2 * count };
                (span.midpoints(count), vec![span.length() / count as f64; count])
            }
            Span::Edges | Span::Poles => gauss_legendre(count),
        });
        let weights = v_weights.iter().flat_map(|v| u_weights.iter().map(move |u| u * v));
        let origin = self.coefficients[0];
        let (mut boundary, mut flux, mut moment, mut total_curvature) =
            (0.0, 0.0, Vector3::zeros(), 0.0);
        for (jet, weight) in self.jets(&us, &vs).iter().zip(weights) {
            let area = jet.normal().norm() * weight;
            boundary += area;
            moment += (jet.position - origin) * area;
            flux += (jet.position - origin).dot(&jet.normal()) * weight;
            total_curvature += jet.curvature(0.0).gaussian * area;
        }
        if family.spans() == [Span::Periodic, Span::Edges] {
            let [top, bottom] =
                [0.0, PI].map(|v| cap_flux(&self.jets(&us, &[v]), origin) * u_weights[0]);
            flux += top - bottom;
        }
        let dimensions = if family.is_curve() { 2.0 } else { 3.0 };
        Integrals {
            boundary,
            content: if family.is_solid() { flux / dimensions } else { 0.0 },
            centre: (origin + moment / boundary.max(f64::MIN_POSITIVE)).into(),
            total_curvature,
        }
    }
}

/// The flux of position through a fan from the middle of a ring, per step of u.
fn cap_flux(ring: &[Jet], origin: Vector3<f64>) -> f64 {
    let middle = ring.iter().map(|jet| jet.position).sum::<Vector3<f64>>() / ring.len() as f64;
    let area: Vector3<f64> =
        ring.iter().map(|jet| (jet.position - middle).cross(&jet.u) / 2.0).sum();
    (middle - origin).dot(&area)
}

/// Nodes and weights on 0 to π, by Newton's method on the Legendre polynomial.
fn gauss_legendre(count: usize) -> (Vec<f64>, Vec<f64>) {
    let n = count as f64;
    let node = |i: usize| {
        let (mut x, mut slope) = ((PI * (i as f64 + 0.75) / (n + 0.5)).cos(), 1.0);
        for _ in 0..4 {
            let (below, value) =
                (1..=count).map(|k| k as f64).fold((0.0, 1.0), |(below, value), k| {
                    (value, ((2.0 * k - 1.0) * x * value - (k - 1.0) * below) / k)
                });
            slope = n * (x * value - below) / (x * x - 1.0);
            x -= value / slope;
        }
        (PI / 2.0 * (1.0 - x), PI / ((1.0 - x * x) * slope * slope))
    };
    (0..count).map(node).unzip()
}
