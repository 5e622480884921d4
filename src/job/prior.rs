//! What training has learnt about a kind of curve.

use super::MAX_CURVE_ORDER;
use crate::geometry::series::Basis;
use crate::{Error, Result};
use serde::{Deserialize, Serialize};

/// A Gaussian over curves, apart from their pose, and the poses that were seen.
///
/// A curve is `centre + scale · rotate(mean + Σ z · mode)`, with each `z` standard normal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Prior {
    /// The name that its objects get.
    pub name: String,
    /// The curve's family and order.
    pub basis: Basis,
    /// The x and y of each term's coefficient, for a root mean square radius of about 1.
    pub mean: Vec<[f64; 2]>,
    /// One standard deviation along each principal component, the largest first.
    pub modes: Vec<Vec<[f64; 2]>>,
    /// Where each training shape lay, in index times spacing.
    pub poses: Vec<Pose>,
}

/// Where a curve lies.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pose {
    /// Its centre.
    pub centre: [f64; 2],
    /// Its root mean square radius.
    pub scale: f64,
    /// Its turn from x towards y, in radians.
    pub rotation: f64,
}

impl Prior {
    /// Checks that the parts agree with each other.
    pub fn validate(&self) -> Result<()> {
        let refuse = |reason| Err(Error::BadPrior { name: self.name.clone(), reason });
        if !self.basis.family.is_curve() || !(1..=MAX_CURVE_ORDER).contains(&self.basis.order) {
            return refuse("it is not a curve of an order from 1 to 30; train it again");
        }
        let terms = self.basis.terms().len();
        let is_whole = |shape: &Vec<[f64; 2]>| {
            shape.len() == terms && shape.as_flattened().iter().all(|number| number.abs() < 100.0)
        };
        let is_sound = |Pose { centre: [x, y], scale, rotation }: &Pose| {
            (x + y + scale + rotation).is_finite() && *scale > 0.0
        };
        let has_size = self.mean.iter().skip(1).flatten().any(|number| number.abs() > 0.01);
        let shapes = is_whole(&self.mean)
            && self.modes.iter().all(is_whole)
            && self.modes.len() <= 2 * terms;
        if !(shapes && has_size && !self.poses.is_empty() && self.poses.iter().all(is_sound)) {
            return refuse("its mean, modes or poses are incomplete; train it again");
        }
        Ok(())
    }
}
