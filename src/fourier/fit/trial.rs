//! One model on its way to a local optimum.

use super::descent::{Descent, Rule};
use super::guide::{Guide, Ties};
use super::options::{FitOptions, Weights};
use super::parameters::Parameterisation;
use super::prior_modes::PosedPrior;
use super::scale::Scale;
use super::springs::Spring;
use crate::fourier::Vector;
use crate::fourier::prior::pose_grid::Placement;
use crate::geometry::series::Series;
use crate::kernel::{BasisTable, Integrand, Pin, SeriesModel, Sums};
use crate::policy::Stepping;
use nalgebra::DVector;
use std::sync::Arc;

/// One hypothesis about an object.
pub struct Trial<'a> {
    map: Box<dyn Parameterisation + 'a>,
    /// Which prior it follows.
    pub prior: Option<usize>,
    /// The sign of the gain, if it is known.
    pub polarity: Option<f32>,
    pub evaluations: u32,
    /// Its parameters until it has a stage.
    first: DVector<f64>,
    stage: Option<Stage>,
}

/// A trial's search at one scale.
struct Stage {
    descent: Descent,
    integrand: Integrand,
    table: Arc<BasisTable>,
    weights: Weights,
    first_area: f64,
    springs: Vec<Spring>,
    ties: Option<Ties>,
}

/// What the trials of one object share at one scale, so that their energies can be compared.
pub struct Terms<'a> {
    pub integrand: Integrand,
    pub scale: Scale,
    pub first_area: f64,
    pub pins: &'a [Pin],
    pub guide: Option<&'a Guide>,
}

impl<'a> Trial<'a> {
    pub fn new(map: impl Parameterisation + 'a, polarity: Option<f32>) -> Self {
        let first = DVector::zeros(map.parameter_count());
        Self { map: Box::new(map), prior: None, polarity, evaluations: 0, first, stage: None }
    }

    /// The mean of one of the priors, in a pose.
    pub fn posed(
        options: &FitOptions<'a>,
        prior: usize,
        pose: Placement,
        polarity: Option<f32>,
    ) -> Self {
        let anchor = options.policy.poses.anchor * options.weights.anchor;
        let map = PosedPrior::new(&options.priors[prior], pose, options.weights.belief, anchor);
        Self { prior: Some(prior), ..Self::new(map, polarity) }
    }

    fn parameters(&self) -> DVector<f64> {
        self.stage.as_ref().map_or(&self.first, |stage| stage.descent.position()).clone()
    }

    /// Brings it near a guide, without the image. Returns its energy there.
    pub fn approach(&mut self, guide: &Guide, options: &FitOptions) -> f64 {
        let (policy, mut energy) = (&options.policy.guide, f64::INFINITY);
        (self.first, self.stage) = (self.parameters(), None);
        for &slack in &policy.approach {
            let (ties, preconditioner) =
                (guide.ties(&self.series(), policy, slack), Some(self.map.preconditioner(1.0)));
            let rule = Rule {
                preconditioner,
                longest: 2.0 * slack,
                tolerance: options.policy.descent.tolerance,
                steps: policy.steps,
            };
            let mut descent = Descent::new(self.parameters(), rule);
            while descent.is_running() {
                let (parameters, mut derivatives) =
                    (descent.proposal(), vec![Vector::zeros(); self.map.basis().terms().len()]);
                let tied = ties.apply(&self.map.coefficients(&parameters), &mut derivatives);
                let (prior, gradient) = self.map.pull_back(&parameters, derivatives);
                descent.record(tied + prior, gradient);
            }
            (self.first, energy) = (descent.position().clone(), descent.value());
        }
        energy
    }

    /// The best shape so far.
    pub fn series(&self) -> Series {
        Series::with_coefficients(self.map.basis(), self.map.coefficients(&self.parameters()))
    }

    /// Its energy at the last scale.
    pub fn energy(&self) -> f64 {
        self.stage.as_ref().map_or(f64::INFINITY, |stage| stage.descent.value())
    }

    pub fn is_running(&self) -> bool {
        self.stage.as_ref().is_some_and(|stage| stage.descent.is_running())
    }

    pub fn is_settled(&self) -> bool {
        self.stage.as_ref().is_some_and(|stage| stage.descent.is_settled())
    }

    /// Goes on from the best shape so far, at a new scale.
    pub fn begin(&mut self, options: &FitOptions, terms: &Terms, table: Arc<BasisTable>) {
        let width = terms.scale.edge_width();
        let Stepping { has_memory, longest, tolerance, steps } = options.policy.descent;
        let rule = Rule {
            preconditioner: has_memory.then(|| self.map.preconditioner(width)),
            longest: longest * width,
            tolerance,
            steps: (options.patience * steps) as u32,
        };
        let spring = |pin| Spring::new(pin, &self.series(), options.policy.spring);
        let gain =
            self.polarity.map_or(terms.integrand.gain, |sign| terms.integrand.gain.copysign(sign));
        self.stage = Some(Stage {
            springs: terms.pins.iter().filter_map(spring).collect(),
            ties: terms.guide.map(|guide| guide.ties(&self.series(), &options.policy.guide, 1.0)),
            descent: Descent::new(self.parameters(), rule),
            integrand: Integrand { gain, ..terms.integrand },
            table,
            weights: options.weights,
            first_area: terms.first_area,
        });
    }

    /// The model that a running trial wants summed next, and up to so many in all that it may want after it.
    pub fn proposals(&self, most: usize) -> Vec<SeriesModel> {
        let Some(stage) = &self.stage else { return Vec::new() };
        let model = |parameters| {
            model(stage.integrand, stage.table.clone(), &self.map.coefficients(&parameters))
        };
        stage.descent.proposals().take(most).map(model).collect()
    }

    /// Takes the sums over those models, as far as it turns out to want them.
    pub fn record_all(&mut self, all: &[Sums]) {
        for sums in all {
            self.record(sums);
            if !self.stage.as_ref().is_some_and(|stage| stage.descent.has_retreated()) {
                break;
            }
        }
    }

    fn record(&mut self, sums: &Sums) {
        let Some(stage) = &mut self.stage else { return };
        let parameters = stage.descent.proposal();
        let (mut energy, mut derivatives) =
            stage.weights.image_energy(sums, stage.first_area / stage.table.cell);
        for spring in &stage.springs {
            energy += spring.apply(&self.map.coefficients(&parameters), &mut derivatives);
        }
        if let Some(ties) = &stage.ties {
            energy += ties.apply(&self.map.coefficients(&parameters), &mut derivatives);
        }
        let (prior, gradient) = self.map.pull_back(&parameters, derivatives);
        stage.descent.record(energy + prior, gradient);
        self.evaluations += 1;
    }
}

pub fn model(integrand: Integrand, table: Arc<BasisTable>, coefficients: &[Vector]) -> SeriesModel {
    SeriesModel {
        integrand,
        table,
        coefficients: coefficients.iter().map(|coefficient| coefficient.cast()).collect(),
    }
}

impl Weights {
    /// The image's part of the energy, and its derivatives by the coefficients.
    pub fn image_energy(&self, sums: &Sums, first_area: f64) -> (f64, Vec<Vector>) {
        let area = f64::from(sums.area);
        let factor = -(first_area / area).powf(self.normalising) / first_area;
        let energy = factor * (f64::from(sums.measure) - self.threshold * area);
        let by_area = -factor * self.threshold - self.normalising * energy / area;
        let derivatives = sums
            .derivatives
            .iter()
            .map(|[measure, area]| measure.cast() * factor + area.cast() * by_area);
        (energy, derivatives.collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::Vec3;

    #[test]
    fn each_objective_has_its_true_derivatives_by_measure_and_area() {
        for (normalising, threshold) in [(0.5, 0.0), (0.0, 0.0), (0.0, 0.5), (1.0, 1.0)] {
            let weights = Weights {
                saturates: true,
                normalising,
                threshold,
                bending: 0.0,
                anchor: 0.0,
                belief: 0.0,
            };
            let at = |measure, area| {
                weights.image_energy(
                    &Sums { measure, area, derivatives: vec![[Vec3::x(), Vec3::y()]] },
                    90.0,
                )
            };
            let expected = Vector::new(
                at(60.5, 100.0).0 - at(59.5, 100.0).0,
                at(60.0, 100.5).0 - at(60.0, 99.5).0,
                0.0,
            );
            assert!((at(60.0, 100.0).1[0] - expected).norm() < 1e-6);
        }
    }
}
