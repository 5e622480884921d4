//! The settings of a Fourier model, and what its fit adds to an object.

use super::Prior;
use crate::geometry::series::{Curvature, Series};
use serde::{Deserialize, Serialize};

/// The highest order of a fitted curve.
pub const MAX_CURVE_ORDER: u32 = 30;
/// The highest order of a fitted surface.
pub const MAX_SURFACE_ORDER: u32 = 16;

/// The kind of shape to fit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    /// A closed surface; in 2D, an outline
    #[default]
    Closed,
    /// A sheet; in 2D, a line with two ends
    Open,
    /// A tube, open at both ends
    Tube,
    /// A ring
    Torus,
    /// An outline that moves through a stack of frames, with z as time
    Sequence,
    /// The paper's closed surface: parallel slices along an axis that may turn
    Axial,
}

/// Where a series is cut off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    /// At the lowest order that fits nearly as well as any.
    Auto,
    /// At this harmonic.
    #[serde(untagged)]
    Fixed(u32),
}

impl std::str::FromStr for Order {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.parse() {
            _ if text.eq_ignore_ascii_case("auto") => Ok(Self::Auto),
            Ok(order) => Ok(Self::Fixed(order)),
            Err(_) => Err("give a whole number, or auto"),
        }
    }
}

/// What marks a boundary in the image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    /// A gradient across it
    Gradient,
    /// A gradient in any direction
    Magnitude,
    /// A thin line or wall along it, by the Laplacian of a Gaussian
    Line,
    /// A high value: the image is a map of boundary strength or probability
    Map,
}

/// What a fit maximises.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Objective {
    /// The saturated measure over the root of the area, near a smooth shape and near the start.
    Normalised,
    /// The paper's eq. 30 and 31: the measure less a threshold, and the prior.
    Posterior,
    /// The paper's eq. 22 and 23: the measure alone. It rewards folds, and needs a prior.
    Integral,
}

/// The knobs of a Fourier model. What is `None` follows the preset.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FourierSettings {
    /// The kind of shape.
    pub shape: Shape,
    /// The order of the series.
    pub order: Option<Order>,
    /// What marks a boundary.
    pub measure: Option<Measure>,
    /// What is maximised.
    pub objective: Option<Objective>,
    /// What [`Objective::Posterior`] subtracts, as a share of the typical edge: 0 to 2.
    pub threshold: Option<f64>,
    /// Multiplies the pull towards the start: 0 to 100.
    pub anchoring: f64,
    /// Whether the mesh model improves a large box or mask before a closed series refines it.
    pub mesh_first: bool,
    /// Trained shapes, which bring their own kind and order. Each object takes the best fitting.
    pub priors: Vec<Prior>,
}

impl Default for FourierSettings {
    fn default() -> Self {
        Self {
            shape: Shape::Closed,
            order: None,
            measure: None,
            objective: None,
            threshold: None,
            anchoring: 1.0,
            mesh_first: true,
            priors: Vec::new(),
        }
    }
}

/// A fitted Fourier model.
#[derive(Clone, Debug, PartialEq)]
pub struct FourierFit {
    /// The shape: a surface in world coordinates, a curve in index times spacing.
    pub series: Series,
    /// The curvatures at each point of the object's surface.
    pub curvatures: Vec<Curvature>,
    /// The name of the prior that fitted best.
    pub prior: Option<String>,
}
