//! A trained prior's shape, by its pose, the weights of its modes, and its departure from those.

use super::parameters::{Parameterisation, Turn};
use crate::fourier::Vector;
use crate::fourier::descriptors::wave::Wave;
use crate::fourier::prior::pose_grid::Placement;
use crate::fourier::prior::radius_of;
use crate::geometry::series::{Basis, Series};
use crate::job::Prior;
use nalgebra::{DMatrix, DVector, Matrix3};

/// The parameters before those of the modes: shift, turn and growth.
const POSE: usize = 7;

pub struct PosedPrior<'a> {
    prior: &'a Prior,
    first: Placement,
    /// For each term, -1 if it changes sign to keep a mirrored shape's normals outward.
    signs: Vec<f64>,
    /// A column for each mode, which moves the shape by a unit of length.
    modes: DMatrix<f64>,
    /// How far a unit moves a coefficient by itself; and which those are, of all coordinates in turn.
    unit: f64,
    free: Vec<usize>,
    /// The prior's second derivative by each parameter.
    stiffness: DVector<f64>,
}

impl<'a> PosedPrior<'a> {
    /// `belief` weighs the squared Mahalanobis distance, and `anchor` changes of pose in units of its scale.
    pub fn new(prior: &'a Prior, first: Placement, belief: f64, anchor: f64) -> Self {
        let (basis, terms, scale) = (prior.basis, prior.basis.terms(), first.scale());
        let ones = Series::from_fn(basis, |_| Vector::x());
        let signs = if first.linear.determinant() < 0.0 { ones.reversed() } else { ones };
        let lengths = Vec::from_iter(
            prior.modes.iter().map(|mode| (scale * radius_of(basis, mode)).max(1e-9)),
        );
        let unit = (scale * Wave::of(basis.family, terms[1]).mean_square.sqrt()).recip();
        let slack = |at: usize| {
            prior
                .slack
                .get(terms[at / 3].u.frequency().max(terms[at / 3].v.frequency()) as usize - 1)
        };
        let free = Vec::from_iter(
            (3..3 * terms.len())
                .filter(|&at| basis.is_free(terms[at / 3], at % 3) && slack(at) > Some(&0.0)),
        );
        let deviations =
            lengths.iter().copied().chain(free.iter().filter_map(|&at| Some(slack(at)? / unit)));
        let stiffness = [anchor / (scale * scale); POSE]
            .into_iter()
            .chain(deviations.map(|length| belief / (length * length)));
        Self {
            prior,
            first,
            signs: signs.coefficients().iter().map(|own| own.x).collect(),
            modes: DMatrix::from_fn(3 * terms.len(), lengths.len(), |at, mode| {
                prior.modes[mode][at / 3][at % 3] / lengths[mode]
            }),
            stiffness: DVector::from_vec(stiffness.collect()),
            unit,
            free,
        }
    }

    fn turn(&self, parameters: &DVector<f64>) -> Turn {
        Turn::new(parameters.fixed_rows::<3>(3).into(), self.first.scale())
    }

    /// From the turned shape's space.
    fn linear(&self, parameters: &DVector<f64>) -> Matrix3<f64> {
        self.first.linear * (parameters[6] / self.first.scale()).exp()
    }

    /// The coefficients after the turn.
    fn shape(&self, parameters: &DVector<f64>) -> Vec<Vector> {
        let mut numbers = DVector::from_column_slice(self.prior.mean.as_flattened());
        numbers.gemv(1.0, &self.modes, &parameters.rows(POSE, self.modes.ncols()), 1.0);
        let departures = &parameters.as_slice()[POSE + self.modes.ncols()..];
        self.free
            .iter()
            .zip(departures)
            .for_each(|(&at, departure)| numbers[at] += departure * self.unit);
        let rotation = self.turn(parameters).rotation().to_rotation_matrix();
        numbers.as_slice().as_chunks().0.iter().map(|&own| rotation * Vector::from(own)).collect()
    }
}

impl Parameterisation for PosedPrior<'_> {
    fn basis(&self) -> Basis {
        self.prior.basis
    }

    fn parameter_count(&self) -> usize {
        self.stiffness.len()
    }

    fn coefficients(&self, parameters: &DVector<f64>) -> Vec<Vector> {
        let linear = self.linear(parameters);
        let mut coefficients = Vec::from_iter(
            self.shape(parameters).iter().zip(&self.signs).map(|(own, &sign)| linear * own * sign),
        );
        coefficients[0] += self.first.centre + parameters.fixed_rows::<3>(0);
        coefficients
    }

    fn pull_back(
        &self,
        parameters: &DVector<f64>,
        derivatives: Vec<Vector>,
    ) -> (f64, DVector<f64>) {
        let (shape, turn, linear) =
            (self.shape(parameters), self.turn(parameters), self.linear(parameters));
        let forces = Vec::from_iter(
            derivatives.iter().zip(&self.signs).map(|(own, &sign)| linear.tr_mul(own) * sign),
        );
        let by_growth = shape.iter().zip(&forces).map(|(arm, force)| arm.dot(force)).sum::<f64>()
            / self.first.scale();
        let (mut by_shift, mut by_turn) = (derivatives[0], turn.derivative(&shape, &forces));
        if self.prior.basis.family.is_curve() {
            (by_shift.z, by_turn.x, by_turn.y) = (0.0, 0.0, 0.0);
        }
        let back = turn.rotation().inverse().to_rotation_matrix();
        let own = DVector::from_iterator(
            self.modes.nrows(),
            forces.iter().flat_map(|force| (back * force).data.0[0]),
        );
        let by_modes = self.modes.tr_mul(&own);
        let by_all = by_shift.iter().chain(&by_turn).chain([&by_growth]).chain(&by_modes).copied();
        let gradient = DVector::from_iterator(
            parameters.len(),
            by_all.chain(self.free.iter().map(|&at| own[at] * self.unit)),
        );
        let restoring = parameters.component_mul(&self.stiffness);
        (restoring.dot(parameters) / 2.0, gradient + restoring)
    }

    fn preconditioner(&self, width: f64) -> DVector<f64> {
        // An edge holds a shape with a stiffness of about a quarter over its squared width.
        self.stiffness.map(|stiffness| 1.0 / (1.0 + 4.0 * stiffness * width * width))
    }
}

#[cfg(test)]
mod tests {
    use super::super::parameters::tests::check_gradient;
    use super::*;
    use crate::fourier::descriptors::primitives::primitive;
    use crate::fourier::train;
    use crate::geometry::series::Family;
    use crate::job::Pose;
    use nalgebra::Affine3;

    #[test]
    fn pose_modes_and_slack_have_their_true_gradient() {
        let solid = |side| {
            primitive(
                Family::Harmonic,
                Vector::x(),
                Matrix3::from_diagonal(&Vector::new(side, 7.0, 9.0)),
            )
            .with_order(3)
        };
        let prior = train("", &[2.0, 3.0, 5.0, 6.0].map(solid)).unwrap();
        for is_mirrored in [false, true] {
            let pose = Pose {
                centre: [3.0, 1.0, 2.0],
                scale: 40.0,
                rotation: [0.1, 0.7, 0.4],
                is_mirrored,
            };
            check_gradient(&PosedPrior::new(
                &prior,
                Placement::of(&pose, &Affine3::identity()),
                0.02,
                1.0,
            ));
        }
    }
}
