//! How the optimiser's parameters give a shape, and what is known of them beforehand.

use crate::fourier::Vector;
use crate::fourier::descriptors::wave::Wave;
use crate::geometry::series::{Basis, Factor, Family, Series, Term};
use nalgebra::{DVector, Quaternion, UnitQuaternion};

/// A map from parameters to coefficients, and a prior on them.
///
/// Zero is the first shape, and a unit of any parameter moves the shape by about a unit of length.
pub trait Parameterisation: Send + Sync {
    fn basis(&self) -> Basis;

    fn parameter_count(&self) -> usize;

    fn coefficients(&self, parameters: &DVector<f64>) -> Vec<Vector>;

    /// The prior's energy; and the gradient of that plus a function whose derivatives by the
    /// coefficients are given.
    fn pull_back(&self, parameters: &DVector<f64>, derivatives: Vec<Vector>)
    -> (f64, DVector<f64>);

    /// Roughly the inverse of the Hessian's diagonal, on edges of some width.
    fn preconditioner(&self, width: f64) -> DVector<f64>;
}

/// A rotation whose three parameters each move a shape of some radius by about a unit of length.
pub struct Turn {
    /// Along its axis, the tangent of half its angle.
    gibbs: Vector,
    radius: f64,
}

impl Turn {
    pub fn new(parameters: Vector, radius: f64) -> Self {
        Self { gibbs: parameters / (2.0 * radius), radius }
    }

    pub fn rotation(&self) -> UnitQuaternion<f64> {
        UnitQuaternion::new_normalize(Quaternion::from_parts(1.0, self.gibbs))
    }

    /// Of a function by the parameters, given its derivatives by some vectors after their turn.
    pub fn derivative(&self, arms: &[Vector], forces: &[Vector]) -> Vector {
        let torque: Vector = arms.iter().zip(forces).map(|(arm, force)| arm.cross(force)).sum();
        (torque + torque.cross(&self.gibbs)) / ((1.0 + self.gibbs.norm_squared()) * self.radius)
    }
}

/// Each coefficient by itself, kept smooth and near the start.
pub struct Free {
    /// The first shape, in its own space.
    first: Series,
    waves: Vec<Wave>,
    /// The term and axis of each parameter. Three more follow if the shape turns.
    places: Vec<(usize, usize)>,
    /// How far a unit of a parameter moves each term's coefficient.
    units: Vec<f64>,
    /// From the shape's own space, for the one family whose terms differ by axis.
    turn: Option<UnitQuaternion<f64>>,
    radius: f64,
    bending: f64,
    anchor: f64,
    /// The share of the first shape's own bending that counts.
    straightening: f64,
}

impl Free {
    /// `bending` and `anchor` weigh lengths in units of `radius`.
    pub fn new(first: &Series, radius: f64, bending: f64, anchor: f64) -> Self {
        let (basis, terms) = (first.basis(), first.basis().terms());
        let turn = (basis.family == Family::Axial).then(|| {
            let axis =
                first.terms().find(|&(term, _)| term == Term { u: Factor::ONE, v: Factor::Cos(1) });
            axis.and_then(|(_, axis)| UnitQuaternion::rotation_between(&Vector::z(), &axis))
                .unwrap_or_default()
        });
        let all = (0..terms.len()).flat_map(|term| [0, 1, 2].map(|axis| (term, axis)));
        let waves: Vec<Wave> = terms.iter().map(|&term| Wave::of(basis.family, term)).collect();
        Self {
            first: first.map(|_, coefficient| turn.unwrap_or_default().inverse() * coefficient),
            places: all.filter(|&(term, axis)| basis.is_free(terms[term], axis)).collect(),
            units: waves.iter().map(|wave| wave.mean_square.sqrt().recip()).collect(),
            waves,
            turn,
            radius,
            bending: bending / radius.powi(2),
            anchor: anchor / radius.powi(2),
            straightening: 1.0,
        }
    }

    /// The same, with only this share of the first shape's own bending counted against it.
    pub fn straightened(self, share: f64) -> Self {
        Self { straightening: share, ..self }
    }

    /// The turn since the start, and the whole rotation.
    fn rotation(&self, parameters: &DVector<f64>) -> Option<(Turn, UnitQuaternion<f64>)> {
        let first = self.turn?;
        let turn = Turn::new(parameters.fixed_rows::<3>(self.places.len()).into(), self.radius);
        let rotation = turn.rotation() * first;
        Some((turn, rotation))
    }
}

impl Parameterisation for Free {
    fn basis(&self) -> Basis {
        self.first.basis()
    }

    fn parameter_count(&self) -> usize {
        self.places.len() + self.turn.map_or(0, |_| 3)
    }

    fn coefficients(&self, parameters: &DVector<f64>) -> Vec<Vector> {
        let mut coefficients = self.first.coefficients().to_vec();
        for (&(term, axis), parameter) in self.places.iter().zip(parameters) {
            coefficients[term][axis] += parameter * self.units[term];
        }
        if let Some((_, rotation)) = self.rotation(parameters) {
            coefficients.iter_mut().for_each(|coefficient| *coefficient = rotation * *coefficient);
        }
        coefficients
    }

    fn pull_back(
        &self,
        parameters: &DVector<f64>,
        mut derivatives: Vec<Vector>,
    ) -> (f64, DVector<f64>) {
        let (mut energy, mut gradient) =
            (self.anchor / 2.0 * parameters.norm_squared(), parameters * self.anchor);
        if let Some((turn, rotation)) = self.rotation(parameters) {
            let by_turn = turn.derivative(&self.coefficients(parameters), &derivatives);
            (0..3).for_each(|axis| gradient[self.places.len() + axis] += by_turn[axis]);
            derivatives
                .iter_mut()
                .for_each(|derivative| *derivative = rotation.inverse() * *derivative);
        }
        for ((&(term, axis), gradient), parameter) in
            self.places.iter().zip(&mut gradient).zip(parameters)
        {
            let bent = parameter
                + self.straightening * self.first.coefficients()[term][axis] / self.units[term];
            let restoring = self.bending * self.waves[term].bending * bent;
            energy += restoring * bent / 2.0;
            *gradient += derivatives[term][axis] * self.units[term] + restoring;
        }
        (energy, gradient)
    }

    fn preconditioner(&self, width: f64) -> DVector<f64> {
        let of = |wave: Wave| {
            1.0 / (1.0 + wave.squared_frequency + self.bending * wave.bending * width * width)
        };
        DVector::from_fn(self.parameter_count(), |index, _| {
            self.places.get(index).map_or(1.0, |&(term, _)| of(self.waves[term]))
        })
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;
    use crate::fourier::descriptors::primitives::primitive;
    use nalgebra::Rotation3;

    /// Compares the gradient of the prior plus a linear function with central differences.
    pub fn check_gradient(parameters: &dyn Parameterisation) {
        let wobble = |index: usize| (1.7 * index as f64).sin();
        let slopes: Vec<_> = (0..parameters.basis().terms().len())
            .map(|term| Vector::from_fn(|axis, _| wobble(3 * term + axis)))
            .collect();
        let value = |at: &DVector<f64>| {
            let linear: f64 =
                parameters.coefficients(at).iter().zip(&slopes).map(|(a, b)| a.dot(b)).sum();
            linear + parameters.pull_back(at, slopes.clone()).0
        };
        let at =
            DVector::from_fn(parameters.parameter_count(), |index, _| 2.0 * wobble(5 * index + 1));
        for (index, found) in parameters.pull_back(&at, slopes.clone()).1.iter().enumerate() {
            let step =
                DVector::from_fn(at.len(), |other, _| if other == index { 1e-5 } else { 0.0 });
            let expected = (value(&(&at + &step)) - value(&(&at - &step))) / 2e-5;
            assert!(
                (found - expected).abs() < 1e-6,
                "{:?}, {index}: {found} for {expected}",
                parameters.basis()
            );
        }
    }

    #[test]
    fn each_family_has_the_papers_parameters_and_their_true_gradient() {
        use Family::*;
        let counts = [
            (ClosedCurve, 18),
            (OpenCurve, 10),
            (Harmonic, 75),
            (Axial, 79 + 3),
            (Sheet, 75),
            (Tube, 135),
            (Torus, 243),
            (Sequence, 90),
        ];
        for (family, count) in counts {
            let sides = Rotation3::from_euler_angles(0.3, 0.5, 0.7).into_inner() * 9.0;
            let parameters =
                Free::new(&primitive(family, Vector::x(), sides).with_order(4), 9.0, 0.02, 2.0);
            assert_eq!(parameters.parameter_count(), count, "{family:?}");
            check_gradient(&parameters);
        }
    }
}
