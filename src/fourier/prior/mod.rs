//! Shapes by the population: their correspondence, the prior that they make, and the poses in which to look for it.

pub mod alignment;
mod components;
pub mod population;
pub mod pose_grid;
mod turning;

use super::descriptors::wave::Wave;
use crate::geometry::series::{Basis, Series};
use crate::job::{Pose, Prior};

/// A valid prior's shape in a pose, with some standard deviations of its first modes.
pub fn instance(prior: &Prior, pose: Pose, deviations: &[f64]) -> Series {
    let mut shape =
        Series::with_coefficients(prior.basis, prior.mean.iter().map(|&term| term.into()));
    for (mode, &deviation) in prior.modes.iter().zip(deviations) {
        shape
            .coefficients_mut()
            .iter_mut()
            .zip(mode)
            .for_each(|(sum, &term)| *sum += super::Vector::from(term) * deviation);
    }
    shape.transformed(&pose.map())
}

/// The root mean square distance of a shape from its constant term, or the size of a change of shape.
pub fn radius_of(basis: Basis, coefficients: &[[f64; 3]]) -> f64 {
    let squares = basis.terms().into_iter().zip(coefficients).skip(1);
    squares
        .map(|(term, own)| {
            Wave::of(basis.family, term).mean_square * super::Vector::from(*own).norm_squared()
        })
        .sum::<f64>()
        .sqrt()
}
