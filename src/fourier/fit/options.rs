//! The settings of a Fourier fit, with every choice made.

use crate::fourier::descriptors::family_of;
use crate::geometry::series::Family;
use crate::image::Grid;
use crate::job::{
    MAX_SURFACE_ORDER, Measure, Objective, Order, Polarity, Preset, Prior, Settings, Shape,
};
use crate::{Error, Result};

/// The orders that `auto` chooses from; a surface leaves out the last two.
const ORDERS: [u32; 9] = [1, 2, 3, 4, 6, 8, 12, 16, 24];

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
    /// Whether to step straight up the gradient, as the paper does.
    pub is_published: bool,
    /// Whether the mesh model may improve a large box or mask first.
    pub leans_on_mesh: bool,
    pub patience: f64,
    /// The length of a unit of object space.
    pub unit: f64,
}

impl<'a> FitOptions<'a> {
    pub fn new(settings: &'a Settings, grid: &Grid) -> Result<Self> {
        let (own, is_flat) = (&settings.fourier, grid.dimensions() == 2);
        let is_published = settings.preset == Some(Preset::Published);
        let mut family = family_of(
            if is_published && own.shape == Shape::Closed && !is_flat {
                Shape::Axial
            } else {
                own.shape
            },
            is_flat,
        )?;
        for prior in &own.priors {
            let refuse = |reason| Err(Error::BadPrior { name: prior.name.clone(), reason });
            family = own.priors[0].basis.family;
            if !is_flat {
                return refuse(
                    "it was trained on 2D shapes, and the image is 3D; give one slice, or fit without it",
                );
            } else if prior.basis.family != family
                || (own.shape == Shape::Open && family.is_solid())
            {
                return refuse(
                    "it is not the kind of curve that the shape or the first prior is; use closed or open ones alone",
                );
            }
        }
        if own.objective == Some(Objective::Integral) && own.priors.is_empty() {
            log::warn!("without a prior, the objective `integral` rewards a boundary that folds");
        }
        let measure = own.measure.unwrap_or(match settings.preset {
            Some(Preset::Membranes) => Measure::Line,
            Some(Preset::Published) => Measure::Magnitude,
            _ => Measure::Gradient,
        });
        Ok(Self {
            family,
            orders: match own.order {
                Some(Order::Fixed(order)) if !is_flat && order > MAX_SURFACE_ORDER => {
                    return Err(Error::BadSetting {
                        name: "order",
                        value: order.into(),
                        min: 1.0,
                        max: MAX_SURFACE_ORDER.into(),
                    });
                }
                Some(Order::Fixed(order)) => vec![order],
                Some(Order::Auto) => ORDERS[..ORDERS.len() - if is_flat { 0 } else { 2 }].into(),
                None => vec![if is_flat { 12 } else { 8 }],
            },
            measure,
            polarity: polarity(settings, measure, family),
            weights: weights(settings),
            priors: &own.priors,
            is_published,
            // Nuclei are round enough, and a mesh cannot read lines or maps.
            leans_on_mesh: own.mesh_first
                && measure == Measure::Gradient
                && !is_published
                && settings.preset != Some(Preset::Nuclei),
            patience: settings.patience,
            unit: grid.voxel_size(),
        })
    }

    /// Whether each row of a model is a curve in its own slice.
    pub fn is_planar(&self) -> bool {
        self.family.is_curve() || self.family == Family::Sequence
    }
}

fn polarity(settings: &Settings, measure: Measure, family: Family) -> Option<f32> {
    let object = settings.object.or(match settings.preset {
        Some(Preset::Nuclei) => Some(Polarity::Bright),
        Some(Preset::Membranes) => Some(Polarity::Dark),
        _ => None,
    });
    let brightness = object.map(|object| if object == Polarity::Bright { 1.0 } else { -1.0 });
    match (measure, family.is_solid()) {
        (Measure::Map | Measure::Magnitude, _) => Some(1.0),
        // A bright object has a dark wall, but an open shape is the line itself.
        (Measure::Line, true) => brightness,
        (Measure::Line, false) | (Measure::Gradient, true) => brightness.map(|sign| -sign),
        (Measure::Gradient, false) => None,
    }
}

fn weights(settings: &Settings) -> Weights {
    let own = &settings.fourier;
    let normalised = Weights {
        saturates: true,
        normalising: 0.5,
        threshold: 0.0,
        bending: 0.02 * settings.smoothness,
        anchor: 2.0 * own.anchoring,
        belief: 0.02 * settings.smoothness,
    };
    let integral =
        Weights { saturates: false, normalising: 0.0, bending: 0.0, anchor: 0.0, ..normalised };
    // The likelihood gives a half, but without a prior only the printed 1 keeps a curve from folding.
    let threshold = own.threshold.unwrap_or(if own.priors.is_empty() { 1.0 } else { 0.5 });
    match own.objective {
        Some(Objective::Integral) => integral,
        None if settings.preset != Some(Preset::Published) => normalised,
        Some(Objective::Normalised) => normalised,
        _ => Weights { threshold, ..integral },
    }
}
