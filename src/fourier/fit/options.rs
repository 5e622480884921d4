//! The settings of a Fourier fit, with every choice made.

use super::finish::series_space;
use crate::fourier::descriptors::family_of;
use crate::geometry::series::Family;
use crate::image::Grid;
use crate::job::{MAX_SURFACE_ORDER, Measure, Objective, Order, Polarity, Prior, Settings, Shape};
use crate::kernel::ObjectSpace;
use crate::policy::{FourierPolicy, Policy};
use crate::{Error, Result};
use nalgebra::Affine3;

/// The image's term is `(measure - threshold · area) / (area^normalising · first area^(1 - normalising))`.
#[derive(Clone, Copy, Debug)]
pub struct Weights {
    pub saturates: bool,
    pub normalising: f64,
    pub threshold: f64,
    pub bending: f64,
    pub anchor: f64,
    /// The weight of a trained prior.
    pub belief: f64,
}

pub struct FitOptions<'a> {
    pub family: Family,
    /// The orders to choose from, lowest first.
    pub orders: Vec<u32>,
    pub measure: Measure,
    /// The sign of the gain, if it is known.
    pub polarity: Option<f32>,
    pub weights: Weights,
    pub priors: &'a [Prior],
    pub policy: &'a FourierPolicy,
    /// Whether the mesh model may improve a large box or mask first.
    pub leans_on_mesh: bool,
    pub patience: f64,
    /// From the space of finished series and of priors to voxel coordinates.
    to_voxel: Affine3<f64>,
}

impl<'a> FitOptions<'a> {
    pub fn new(settings: &'a Settings, whole: &'a Policy, grid: &Grid) -> Result<Self> {
        let (own, policy, is_flat) = (&settings.fourier, &whole.fourier, grid.dimensions() == 2);
        let shape = if own.shape == Shape::Closed { policy.closed } else { own.shape };
        let mut family = family_of(shape, is_flat)?;
        for prior in &own.priors {
            let refuse = |reason| Err(Error::BadPrior { name: prior.name.clone(), reason });
            family = own.priors[0].basis.family;
            if is_flat && !prior.basis.family.is_curve() {
                return refuse(
                    "it was trained on solids, and the image is 2D; give a volume, or fit without it",
                );
            } else if !is_flat && prior.basis.family.is_curve() {
                return refuse(
                    "it was trained on 2D shapes, and the image is 3D; give one slice, or fit without it",
                );
            } else if prior.basis.family != family
                || (own.shape != Shape::Closed && family.is_solid())
            {
                return refuse(
                    "it is not of the kind that the shape or the first prior is; use priors of one kind, and name no other shape",
                );
            }
        }
        if own.objective == Some(Objective::Integral) && own.priors.is_empty() {
            log::warn!("without a prior, the objective `integral` rewards a boundary that folds");
        }
        let measure = own.measure.unwrap_or(policy.measure);
        let orders = match own.order {
            Some(Order::Fixed(order)) => vec![order],
            Some(Order::Auto) => policy.orders.clone(),
            None => vec![policy.order],
        };
        if let Some(&order) = orders.iter().find(|&&order| !is_flat && order > MAX_SURFACE_ORDER) {
            let (value, max) = (order.into(), MAX_SURFACE_ORDER.into());
            return Err(Error::BadSetting { name: "order", value, min: 1.0, max });
        }
        Ok(Self {
            family,
            orders,
            measure,
            polarity: polarity(settings.object.or(whole.find.polarity), measure, family),
            weights: weights(settings, policy),
            priors: &own.priors,
            policy,
            // A mesh cannot read lines or maps.
            leans_on_mesh: own.mesh_first
                && policy.start.mesh_first
                && measure == Measure::Gradient,
            patience: settings.patience,
            to_voxel: series_space(grid).inverse(),
        })
    }

    /// Whether solids under a prior are tied to a mesh.
    pub fn has_guides(&self) -> bool {
        self.leans_on_mesh && self.family == Family::Harmonic
    }

    /// From the space of priors.
    pub fn to_object(&self, space: &ObjectSpace) -> Affine3<f64> {
        space.object_to_voxel().inverse() * self.to_voxel
    }

    /// Whether each row of a model is a curve in its own slice.
    pub fn is_planar(&self) -> bool {
        self.family.is_curve() || self.family == Family::Sequence
    }
}

fn polarity(object: Option<Polarity>, measure: Measure, family: Family) -> Option<f32> {
    let brightness = object.map(|object| if object == Polarity::Bright { 1.0 } else { -1.0 });
    match (measure, family.is_solid()) {
        (Measure::Map | Measure::Magnitude, _) => Some(1.0),
        // A bright object has a dark wall, but an open shape is the line itself.
        (Measure::Line, true) => brightness,
        (Measure::Line, false) | (Measure::Gradient, true) => brightness.map(|sign| -sign),
        (Measure::Gradient, false) => None,
    }
}

fn weights(settings: &Settings, policy: &FourierPolicy) -> Weights {
    let own = &settings.fourier;
    let normalised = Weights {
        saturates: true,
        normalising: policy.normalising,
        threshold: 0.0,
        bending: policy.bending * settings.smoothness,
        anchor: policy.anchor * own.anchoring,
        belief: policy.belief * settings.smoothness,
    };
    let integral =
        Weights { saturates: false, normalising: 0.0, bending: 0.0, anchor: 0.0, ..normalised };
    let usual =
        if own.priors.is_empty() { policy.threshold.alone } else { policy.threshold.with_prior };
    match own.objective.unwrap_or(policy.objective) {
        Objective::Integral => integral,
        Objective::Normalised => normalised,
        Objective::Posterior => Weights { threshold: own.threshold.unwrap_or(usual), ..integral },
    }
}
