//! A trained prior's curve, by its pose and the weights of its modes.

use super::parameters::Parameterisation;
use crate::fourier::Vector;
use crate::fourier::prior::training::{flat, mean_square, similarity};
use crate::geometry::series::Basis;
use crate::job::{Pose, Prior};
use nalgebra::{DVector, Matrix3};

/// The parameters before those of the modes: shift, growth and turn.
const POSE: usize = 4;

pub struct PosedPrior<'a> {
    prior: &'a Prior,
    /// In object space.
    first: Pose,
    /// How far one standard deviation of each mode moves the curve.
    lengths: Vec<f64>,
    /// The weight of the squared Mahalanobis distance.
    belief: f64,
    anchor: f64,
}

impl<'a> PosedPrior<'a> {
    /// `anchor` weighs changes of pose in units of its scale.
    pub fn new(prior: &'a Prior, first: Pose, belief: f64, anchor: f64) -> Self {
        let lengths = prior
            .modes
            .iter()
            .map(|mode| (first.scale * mean_square(mode).sqrt()).max(1e-9))
            .collect();
        Self { prior, first, lengths, belief, anchor: anchor / first.scale.powi(2) }
    }

    fn similarity(&self, parameters: &DVector<f64>) -> Matrix3<f64> {
        let Pose { scale, rotation, .. } = self.first;
        similarity(scale * (parameters[2] / scale).exp(), rotation + parameters[3] / scale)
    }

    /// The prior's second derivative by each parameter.
    fn stiffness(&self) -> DVector<f64> {
        let of_modes = self.lengths.iter().map(|length| self.belief / (length * length));
        DVector::from_iterator(
            self.parameter_count(),
            [self.anchor; POSE].into_iter().chain(of_modes),
        )
    }

    /// The coefficients about the centre.
    fn shape(&self, parameters: &DVector<f64>) -> Vec<Vector> {
        let mut shape: Vec<Vector> = self.prior.mean.iter().map(flat).collect();
        for ((mode, length), parameter) in
            self.prior.modes.iter().zip(&self.lengths).zip(parameters.iter().skip(POSE))
        {
            shape
                .iter_mut()
                .zip(mode)
                .for_each(|(sum, term)| *sum += flat(term) * (parameter / length));
        }
        let similarity = self.similarity(parameters);
        shape.into_iter().map(|coefficient| similarity * coefficient).collect()
    }
}

impl Parameterisation for PosedPrior<'_> {
    fn basis(&self) -> Basis {
        self.prior.basis
    }

    fn parameter_count(&self) -> usize {
        POSE + self.lengths.len()
    }

    fn coefficients(&self, parameters: &DVector<f64>) -> Vec<Vector> {
        let mut coefficients = self.shape(parameters);
        coefficients[0] += flat(&self.first.centre) + flat(&[parameters[0], parameters[1]]);
        coefficients
    }

    fn pull_back(
        &self,
        parameters: &DVector<f64>,
        derivatives: Vec<Vector>,
    ) -> (f64, DVector<f64>) {
        let (shape, similarity) = (self.shape(parameters), self.similarity(parameters));
        let over_terms = |product: fn(&Vector, &Vector) -> f64| {
            shape.iter().zip(&derivatives).map(|(arm, force)| product(arm, force)).sum::<f64>()
                / self.first.scale
        };
        let by_pose = [
            derivatives[0].x,
            derivatives[0].y,
            over_terms(|a, b| a.dot(b)),
            over_terms(|a, b| a.cross(b).z),
        ];
        let own: Vec<Vector> =
            derivatives.iter().map(|derivative| similarity.tr_mul(derivative)).collect();
        let by_modes = self.prior.modes.iter().zip(&self.lengths).map(|(mode, length)| {
            mode.iter().zip(&own).map(|(term, force)| flat(term).dot(force)).sum::<f64>() / length
        });
        let restoring = parameters.component_mul(&self.stiffness());
        let gradient =
            DVector::from_iterator(parameters.len(), by_pose.into_iter().chain(by_modes));
        (restoring.dot(parameters) / 2.0, gradient + restoring)
    }

    fn preconditioner(&self, width: f64) -> DVector<f64> {
        // An edge holds a curve with a stiffness of about a quarter over its squared width.
        self.stiffness().map(|stiffness| 1.0 / (1.0 + 4.0 * stiffness * width * width))
    }
}

#[cfg(test)]
mod tests {
    use super::super::parameters::tests::check_gradient;
    use super::*;
    use crate::fourier::{of_outline, train};

    #[test]
    fn pose_and_modes_have_their_true_gradient() {
        let triangle = |tip| of_outline(&[[0.0, 0.0], [9.0, 1.0], [tip, 7.0]], true, 4).unwrap();
        let prior = train("", &[2.0, 3.0, 5.0, 6.0].map(triangle)).unwrap();
        check_gradient(&PosedPrior::new(
            &prior,
            Pose { centre: [3.0, 1.0], scale: 40.0, rotation: 0.4 },
            0.02,
            1.0,
        ));
    }
}
