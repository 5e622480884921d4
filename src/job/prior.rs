//! What training has learnt about a kind of shape.

use super::{MAX_CURVE_ORDER, MAX_SURFACE_ORDER, Shape};
use crate::geometry::series::{Basis, Family};
use crate::{Error, Result};
use nalgebra::{Affine3, Matrix3, Rotation3, Vector3};
use serde::{Deserialize, Deserializer, Serialize};

/// A Gaussian over curves or closed surfaces, apart from their pose, and the poses that were seen.
///
/// A shape is `mean + Σ z · mode` in some pose, with each `z` standard normal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Prior {
    /// The name that its objects get.
    pub name: String,
    /// The shape's family and order.
    pub basis: Basis,
    /// Each term's coefficient, for a root mean square radius of about 1. A curve's z is 0.
    #[serde(deserialize_with = "shape")]
    pub mean: Vec<[f64; 3]>,
    /// One standard deviation along each principal component, the largest first.
    #[serde(deserialize_with = "shapes")]
    pub modes: Vec<Vec<[f64; 3]>>,
    /// For each frequency from 1, the standard deviation of its coefficients that the modes leave unexplained in a new shape.
    #[serde(default)]
    pub slack: Vec<f64>,
    /// Where each training shape lay: a curve in index times spacing, and a surface in its world.
    pub poses: Vec<Pose>,
}

/// Where a shape lies: it is turned, mirrored, scaled and moved, in that order.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pose {
    /// Its centre.
    #[serde(deserialize_with = "vector")]
    pub centre: [f64; 3],
    /// Its root mean square radius.
    pub scale: f64,
    /// The axis of its turn, as long as the angle in radians. A curve turns about z, from x towards y.
    #[serde(deserialize_with = "vector")]
    pub rotation: [f64; 3],
    /// Whether x is reversed, which in a patient swaps left and right.
    #[serde(default)]
    pub is_mirrored: bool,
}

impl Pose {
    /// It leaves a shape as it is.
    pub const IDENTITY: Self =
        Self { centre: [0.0; 3], scale: 1.0, rotation: [0.0; 3], is_mirrored: false };

    /// From the shape's own space.
    pub fn map(&self) -> Affine3<f64> {
        let mirror = Matrix3::from_diagonal(&Vector3::new(
            if self.is_mirrored { -1.0 } else { 1.0 },
            1.0,
            1.0,
        ));
        let linear = mirror * Rotation3::new(self.rotation.into()) * self.scale;
        Affine3::from_matrix_unchecked(
            linear.to_homogeneous().append_translation(&Vector3::from(self.centre)),
        )
    }
}

impl Prior {
    /// The kind of shape that it is of.
    pub fn shape(&self) -> Shape {
        if self.basis.family.is_solid() { Shape::Closed } else { Shape::Open }
    }

    /// Checks that the parts agree with each other.
    pub fn validate(&self) -> Result<()> {
        let (Basis { family, order }, refuse) =
            (self.basis, |reason| Err(Error::BadPrior { name: self.name.clone(), reason }));
        let most = if family.is_curve() { MAX_CURVE_ORDER } else { MAX_SURFACE_ORDER };
        if !(family.is_curve() || family == Family::Harmonic) || !(1..=most).contains(&order) {
            return refuse(
                "it is no curve of an order from 1 to 30, and no closed surface of one up to 16; train it again",
            );
        }
        let (terms, is_in_plane) =
            (self.basis.terms().len(), |number: f64| number == 0.0 || !family.is_curve());
        let is_whole = |shape: &Vec<[f64; 3]>| {
            shape.len() == terms
                && shape
                    .iter()
                    .all(|own| is_in_plane(own[2]) && own.iter().all(|number| number.abs() < 100.0))
        };
        let is_sound = |pose: &Pose| {
            pose.map().matrix().sum().is_finite()
                && pose.scale > 0.0
                && [pose.centre[2], pose.rotation[0], pose.rotation[1]].into_iter().all(is_in_plane)
        };
        let has_size = self.mean.iter().skip(1).flatten().any(|number| number.abs() > 0.01);
        let shapes = is_whole(&self.mean)
            && self.modes.iter().all(is_whole)
            && self.modes.len() <= 3 * terms;
        let slack = [0, order as usize].contains(&self.slack.len())
            && self.slack.iter().all(|slack| (0.0..100.0).contains(slack));
        if !(shapes
            && has_size
            && slack
            && !self.poses.is_empty()
            && self.poses.iter().all(is_sound))
        {
            return refuse("its mean, modes or poses are incomplete; train it again");
        }
        Ok(())
    }
}

/// Format 1, which has curves alone, gives a point as x and y, and a rotation as its angle.
#[derive(Deserialize)]
#[serde(untagged)]
enum Stored {
    InSpace([f64; 3]),
    InPlane([f64; 2]),
    AboutZ(f64),
}

impl From<Stored> for [f64; 3] {
    fn from(stored: Stored) -> Self {
        match stored {
            Stored::InSpace(vector) => vector,
            Stored::InPlane([x, y]) => [x, y, 0.0],
            Stored::AboutZ(angle) => [0.0, 0.0, angle],
        }
    }
}

fn vector<'de, D: Deserializer<'de>>(from: D) -> Result<[f64; 3], D::Error> {
    Stored::deserialize(from).map(Into::into)
}

fn shape<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<[f64; 3]>, D::Error> {
    Ok(Vec::<Stored>::deserialize(from)?.into_iter().map(Into::into).collect())
}

fn shapes<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Vec<[f64; 3]>>, D::Error> {
    let shapes = Vec::<Vec<Stored>>::deserialize(from)?;
    Ok(shapes.into_iter().map(|shape| shape.into_iter().map(Into::into).collect()).collect())
}
