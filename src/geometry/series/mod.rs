//! Curves and surfaces as Fourier series, after Staib and Duncan.
//!
//! One separable evaluator serves every [`Family`]. A curve is a surface of one row, drawn out
//! along z, so it shares the formulas for normals, size and curvature.

mod basis;
mod centre_line;
mod integrals;
mod jet;
mod sampling;
mod tessellation;

pub use basis::{Basis, Factor, Family, Span, Term};
pub use centre_line::Station;
pub use integrals::Integrals;
pub use jet::{Curvature, Jet, SurfaceType};
pub use sampling::Sampling;
pub use tessellation::Tessellation;

use nalgebra::{Affine3, Vector3};

/// A shape as a sum of basis functions.
#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    basis: Basis,
    coefficients: Vec<Vector3<f64>>,
}

impl Series {
    /// A series with a coefficient for each of the basis's terms.
    pub fn from_fn(basis: Basis, coefficient: impl FnMut(Term) -> Vector3<f64>) -> Self {
        Self { basis, coefficients: basis.terms().into_iter().map(coefficient).collect() }
    }

    /// The same from a list, which is cut off or padded with zeros.
    pub fn with_coefficients(
        basis: Basis,
        coefficients: impl IntoIterator<Item = Vector3<f64>>,
    ) -> Self {
        let mut coefficients = coefficients.into_iter();
        Self::from_fn(basis, |_| coefficients.next().unwrap_or_default())
    }

    /// Its family and order.
    pub fn basis(&self) -> Basis {
        self.basis
    }

    /// One vector per term, in the order of [`Basis::terms`].
    pub fn coefficients(&self) -> &[Vector3<f64>] {
        &self.coefficients
    }

    /// The same, to change.
    pub fn coefficients_mut(&mut self) -> &mut [Vector3<f64>] {
        &mut self.coefficients
    }

    /// Each term with its coefficient.
    pub fn terms(&self) -> impl Iterator<Item = (Term, Vector3<f64>)> {
        self.basis.terms().into_iter().zip(self.coefficients.iter().copied())
    }

    /// The same series with each coefficient replaced.
    pub fn map(&self, mut change: impl FnMut(Term, Vector3<f64>) -> Vector3<f64>) -> Self {
        let coefficients = self.terms().map(|(term, old)| change(term, old)).collect();
        Self { basis: self.basis, coefficients }
    }

    /// The same shape, cut off or padded with zeros.
    pub fn with_order(&self, order: u32) -> Self {
        let known: std::collections::HashMap<_, _> = self.terms().collect();
        Self::from_fn(Basis { order, ..self.basis }, |term| {
            known.get(&term).copied().unwrap_or_default()
        })
    }

    /// The same shape with u running the other way, and so its normals too.
    pub fn reversed(&self) -> Self {
        let is_periodic = self.basis.family.spans()[0] == Span::Periodic;
        self.map(|term, coefficient| match term.u {
            Factor::Sin(_) => -coefficient,
            Factor::Cos(m) if !is_periodic && m % 2 == 1 => -coefficient,
            _ => coefficient,
        })
    }

    /// The same shape in another space. Normals still point outward under a mirroring map.
    pub fn transformed(&self, map: &Affine3<f64>) -> Self {
        let mut moved = self.map(|_, coefficient| map * coefficient);
        moved.coefficients[0] += map.matrix().column(3).xyz();
        if map.matrix().determinant() < 0.0 { moved.reversed() } else { moved }
    }

    /// Roughly the mean length of a line along u, and of one along v.
    pub fn lengths(&self) -> [f64; 2] {
        let spans = self.basis.family.spans();
        let jets = self.jets(
            &spans[0].midpoints(16),
            &spans[1].midpoints(if self.basis.family.is_curve() { 1 } else { 6 }),
        );
        let mean = |speed: fn(&Jet) -> f64| jets.iter().map(speed).sum::<f64>() / jets.len() as f64;
        [mean(|jet| jet.u.norm()) * spans[0].length(), mean(|jet| jet.v.norm()) * spans[1].length()]
    }

    /// Half the extent of a sequence along z; 0 for any other family.
    pub fn half_duration(&self) -> f64 {
        self.terms().find(|(term, _)| term.v == Factor::Ramp).map_or(0.0, |(_, ramp)| ramp.z)
    }

    /// The shape and its derivatives at every pair of parameters, u fastest.
    pub fn jets(&self, us: &[f64], vs: &[f64]) -> Vec<Jet> {
        let terms: Vec<_> = self.terms().collect();
        let groups: Vec<_> = terms.chunk_by(|(a, _), (b, _)| a.u == b.u).collect();
        let in_u = |&u: &f64| groups.iter().map(move |group| group[0].0.u.at(u));
        let waves: Vec<[f64; 3]> = us.iter().flat_map(in_u).collect();
        let mut jets = Vec::with_capacity(us.len() * vs.len());
        for &v in vs {
            let sin_cos = v.sin_cos();
            let along_v = |group: &&[(Term, Vector3<f64>)]| {
                group.iter().fold([Vector3::zeros(); 3], |sums, (term, coefficient)| {
                    let factors = term.v.at_angle(v, sin_cos);
                    [
                        sums[0] + coefficient * factors[0],
                        sums[1] + coefficient * factors[1],
                        sums[2] + coefficient * factors[2],
                    ]
                })
            };
            let row: Vec<_> = groups.iter().map(along_v).collect();
            jets.extend(waves.chunks(row.len()).map(|waves| self.jet(waves, &row)));
        }
        jets
    }

    fn jet(&self, waves: &[[f64; 3]], row: &[[Vector3<f64>; 3]]) -> Jet {
        let mut jet = Jet::default();
        for (&[wave, slope, bend], [own, along, twice]) in waves.iter().zip(row) {
            jet.position += own * wave;
            jet.u += own * slope;
            jet.v += along * wave;
            jet.uu += own * bend;
            jet.uv += along * slope;
            jet.vv += twice * wave;
        }
        if self.basis.family.is_curve() {
            jet.v = -Vector3::z();
        }
        jet
    }
}
