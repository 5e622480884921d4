//! The principal components of aligned shapes, and what they leave out of a new one.

use crate::geometry::series::Series;
use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

/// The most modes that are kept.
const MOST_MODES: usize = 32;
/// A mode that is smaller is rounding.
const LEAST_MODE: f64 = 1e-6;
/// The groups that are left out in turn, of at most so many shapes.
const FOLDS: usize = 10;
const MOST_VALIDATED: usize = 200;
/// The first harmonic may depart from all that training has shown by at least this share of the radius, and the others less in proportion.
const LEAST_SLACK: f64 = 0.005;

pub struct Components {
    pub mean: DVector<f64>,
    /// One standard deviation along each, the largest first.
    pub modes: Vec<DVector<f64>>,
}

pub fn numbers_of(shape: &Series) -> DVector<f64> {
    DVector::from_column_slice(bytemuck::cast_slice(shape.coefficients()))
}

impl Components {
    /// Of at least one sample.
    pub fn of(samples: &[DVector<f64>]) -> Self {
        let mean = samples.iter().sum::<DVector<f64>>() / samples.len() as f64;
        let deviations =
            DMatrix::from_columns(&Vec::from_iter(samples.iter().map(|sample| sample - &mean)))
                / (samples.len().max(2) as f64 - 1.0).sqrt();
        // The smaller of its two squares has the same eigenvalues.
        let modes = if samples.len() <= mean.len() {
            &deviations * (deviations.transpose() * &deviations).symmetric_eigen().eigenvectors
        } else {
            let eigen = (&deviations * deviations.transpose()).symmetric_eigen();
            eigen.eigenvectors
                * DMatrix::from_diagonal(
                    &eigen.eigenvalues.map(|variance| variance.max(0.0).sqrt()),
                )
        };
        let signed = modes.column_iter().map(|mode| mode * mode[mode.iamax()].signum());
        // What no sample varies in, such as a curve's z, stays exactly 0.
        let varies = deviations.abs().column_sum().map(|sum| f64::from(sum > 0.0));
        let mut modes = Vec::from_iter(
            signed.map(|mode| mode.component_mul(&varies)).filter(|mode| mode.norm() > LEAST_MODE),
        );
        modes.sort_by(|a, b| b.norm().total_cmp(&a.norm()));
        modes.truncate(MOST_MODES);
        Self { mean, modes }
    }

    /// The standard deviations of each mode that bring the mean nearest a sample.
    pub fn scores(&self, sample: &DVector<f64>) -> Vec<f64> {
        let deviation = sample - &self.mean;
        self.modes
            .iter()
            .map(|mode| mode.dot(&deviation) / mode.norm_squared().max(f64::MIN_POSITIVE))
            .collect()
    }

    /// What is left of it after those.
    pub fn residual(&self, sample: &DVector<f64>) -> DVector<f64> {
        self.modes
            .iter()
            .zip(self.scores(sample))
            .fold(sample - &self.mean, |left, (mode, score)| left - mode * score)
    }
}

/// For each frequency, the standard deviation of what the modes of other shapes leave of a coefficient.
pub fn slack(shapes: &[&Series]) -> Vec<f64> {
    let (basis, terms) = (shapes[0].basis(), shapes[0].basis().terms());
    let samples = Vec::from_iter(
        shapes.iter().step_by(shapes.len().div_ceil(MOST_VALIDATED)).map(|shape| numbers_of(shape)),
    );
    let left_out = |fold: usize| {
        let part = |is_out: bool| {
            samples
                .iter()
                .enumerate()
                .filter(move |(at, _)| (at % FOLDS == fold) == is_out)
                .map(|(_, sample)| sample)
        };
        let others = Components::of(&Vec::from_iter(part(false).cloned()));
        Vec::from_iter(part(true).map(|sample| others.residual(sample)))
    };
    let residuals: Vec<_> =
        (0..FOLDS.min(samples.len())).into_par_iter().flat_map(left_out).collect();
    let of_frequency = |frequency: u32| {
        let own = (0..terms.len())
            .filter(|&term| terms[term].u.frequency().max(terms[term].v.frequency()) == frequency);
        let squares = Vec::from_iter(own.flat_map(|term| {
            residuals.iter().map(move |left| left.fixed_rows::<3>(3 * term).norm_squared())
        }));
        let axes = if basis.family.is_curve() { 2.0 } else { 3.0 };
        // A surface has more terms to each frequency, and each has twice the mean square.
        let least = LEAST_SLACK / f64::from(frequency)
            * (residuals.len() as f64 / squares.len() as f64 * (4.0 - axes)).sqrt();
        (squares.iter().sum::<f64>() / (axes * squares.len() as f64)).sqrt().hypot(least)
    };
    (1..=basis.order).map(of_frequency).collect()
}
