//! The knobs of a fit.

use super::{FourierSettings, MAX_CURVE_ORDER, Order};
use crate::{Error, Result};
use serde::{Deserialize, Serialize};

/// What is fitted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
pub enum Model {
    /// A mesh that takes any shape
    #[default]
    Mesh,
    /// A Fourier series: a smooth shape in a few dozen numbers
    Fourier,
}

/// A policy of levels, weights and thresholds for one kind of image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
pub enum Preset {
    /// The brain in an MRI of the head
    Brain,
    /// Round, bright objects on a dark ground, which may touch
    Nuclei,
    /// Cells between bright walls
    Membranes,
    /// The method as its authors published it
    Published,
    /// A whole cell around each nucleus that is given as a start
    Cells,
}

/// How an object differs from what surrounds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
pub enum Polarity {
    /// Brighter than its surroundings
    Bright,
    /// Darker than its surroundings
    Dark,
}

/// Everything that steers a fit. The defaults need no tuning.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// What is fitted.
    pub model: Model,
    /// The policy for one kind of image; `None` suits any.
    pub preset: Option<Preset>,
    /// Multiplies the surface's stiffness: 0.01 to 100.
    pub smoothness: f64,
    /// Multiplies the number of vertices along a line on the surface: 0.25 to 16.
    pub detail: f64,
    /// Counts only edges of this polarity; `None` decides at each vertex.
    pub object: Option<Polarity>,
    /// The diameter of a typical object, in the image's unit, for a search that would guess it wrong.
    pub size: Option<f64>,
    /// The width of the Gaussian that smooths the image, in voxels: 0 to 8.
    pub blur: f64,
    /// Multiplies the number of iterations after which a fit gives up: 0.1 to 100.
    pub patience: f64,
    /// Whether masks keep their voxels, and are only meshed and measured. Two or more seeds in one split it,
    /// and other starts take only voxels that are free.
    pub keep: bool,
    /// The knobs that only a Fourier model has.
    pub fourier: FourierSettings,
    /// For experiments: pieces of TOML that are laid over the preset's [policy](crate::policy_of).
    /// Its keys may change in any release.
    pub tuning: Vec<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            model: Model::Mesh,
            preset: None,
            smoothness: 1.0,
            detail: 1.0,
            object: None,
            size: None,
            blur: 0.5,
            patience: 1.0,
            keep: false,
            fourier: FourierSettings::default(),
            tuning: Vec::new(),
        }
    }
}

impl Settings {
    /// [Validates](Self::validate) all but the tuning.
    pub(crate) fn check_knobs(&self) -> Result<()> {
        let FourierSettings { order, threshold, anchoring, priors, .. } = &self.fourier;
        priors.iter().try_for_each(super::Prior::validate)?;
        if self.model == Model::Mesh && self.fourier != FourierSettings::default() {
            return Err(Error::Conflict(
                "a mesh has no shape, order, measure or prior; use the Fourier model",
            ));
        }
        if order.is_some() && !priors.is_empty() {
            return Err(Error::Conflict(
                "a prior brings its own order; give the order when you train it",
            ));
        }
        if self.size.is_some_and(|size| !(size.is_finite() && size > 0.0)) {
            return Err(Error::Conflict(
                "a size is a diameter in the image's unit; give a positive number",
            ));
        }

        let order = if let Some(Order::Fixed(order)) = *order { order } else { 1 };
        let ranges = [
            ("order", order.into(), 1.0, MAX_CURVE_ORDER.into()),
            ("threshold", threshold.unwrap_or(0.0), 0.0, 2.0),
            ("anchoring", *anchoring, 0.0, 100.0),
            ("smoothness", self.smoothness, 0.01, 100.0),
            ("detail", self.detail, 0.25, 16.0),
            ("blur", self.blur, 0.0, 8.0),
            ("patience", self.patience, 0.1, 100.0),
        ];
        match ranges.into_iter().find(|(_, value, min, max)| !(min..=max).contains(&value)) {
            Some((name, value, min, max)) => Err(Error::BadSetting { name, value, min, max }),
            None => Ok(()),
        }
    }
}
