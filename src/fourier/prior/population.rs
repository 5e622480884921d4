//! Shapes whose points correspond, and the prior that they make.

use super::alignment::{Aligned, Template, best_rotation};
use super::components::{Components, numbers_of, slack};
use super::{instance, radius_of};
use crate::fourier::descriptors::primitives::primitive;
use crate::fourier::{Vector, spectrum};
use crate::geometry::quantile;
use crate::geometry::series::{Family, Series};
use crate::job::{MAX_CURVE_ORDER, Pose, Prior};
use crate::{Error, Result};
use nalgebra::{Affine3, DVector, Matrix3, Rotation3, convert};
use rayon::prelude::*;

/// An order that suits most priors.
pub const PRIOR_ORDER: u32 = 14;
/// The fewest shapes that show any spread about their mean.
pub const FEWEST_SHAPES: usize = 3;

/// The mean is found from at most so many shapes, in so many passes.
const SAMPLE: usize = 40;
const PASSES: usize = 3;
/// Shapes share an orientation if half of them are within this many radians of it.
const UPRIGHT: f32 = 0.45;

/// Shapes of one basis, aligned in pose and parameter: equal parameters mean the same place on each.
#[derive(Clone, Debug)]
pub struct Population {
    /// What they are compared with: a given prior, or their own mean and modes.
    pub prior: Prior,
    /// One for each shape, in their order.
    pub members: Vec<Member>,
}

/// One shape of a [`Population`].
#[derive(Clone, Debug)]
pub struct Member {
    /// It about the origin, with a root mean square radius of 1, in the mean's orientation and parameters.
    pub aligned: Series,
    /// What takes that back to where it lay.
    pub pose: Pose,
    /// Its standard deviations along each mode.
    pub scores: Vec<f64>,
    /// The root mean square distance of its points from the mean's, at its own size.
    pub distance: f64,
}

/// Learns the mean and the modes of curves or closed surfaces of one basis, whatever their poses and parameters.
pub fn train(name: impl Into<String>, shapes: &[Series]) -> Result<Prior> {
    Population::of(shapes, false)?.into_prior(name)
}

impl Population {
    /// Aligns shapes with each other. If it `mirrors`, each may stand for its mirror image, as a left organ for a right one.
    pub fn of(shapes: &[Series], mirrors: bool) -> Result<Self> {
        let basis =
            shapes.first().ok_or(Error::TooFewShapes { count: 0, least: FEWEST_SHAPES })?.basis();
        check(shapes, &shapes[0])?;
        let (mean, upright) =
            mean_of(&Vec::from_iter(shapes.iter().step_by(shapes.len().div_ceil(SAMPLE))), mirrors);
        let aligned = align_all(&Template::new(&mean, upright), &Vec::from_iter(shapes), mirrors);
        let Components { mean, modes } =
            Components::of(&Vec::from_iter(aligned.iter().map(|one| numbers_of(&one.shape))));
        let triples = |numbers: &DVector<f64>| numbers.as_slice().as_chunks().0.to_vec();
        let (mean, modes, poses) = (
            triples(&mean),
            modes.iter().map(triples).collect(),
            aligned.iter().map(|one| one.pose).collect(),
        );
        Ok(Self::scored(
            Prior { name: String::new(), basis, mean, modes, slack: Vec::new(), poses },
            aligned,
        ))
    }

    /// Aligns shapes of a prior's basis with its mean. They are also mirrored if it was trained so.
    pub fn under(prior: &Prior, shapes: &[Series], mirrors: bool) -> Result<Self> {
        prior.validate()?;
        check(shapes, &instance(prior, Pose::IDENTITY, &[]))?;
        let aligned =
            align_all(&template_of(prior), &Vec::from_iter(shapes), mirrors || is_mirrored(prior));
        Ok(Self::scored(prior.clone(), aligned))
    }

    /// Its prior, to fit under.
    pub fn into_prior(self, name: impl Into<String>) -> Result<Prior> {
        let (basis, count) = (self.prior.basis, self.members.len());
        if count < FEWEST_SHAPES {
            return Err(Error::TooFewShapes { count, least: FEWEST_SHAPES });
        } else if !basis.family.is_curve() && basis.family != Family::Harmonic {
            return Err(Error::BadShape(
                "a prior in 3D is of closed surfaces; leave out the kind of shape",
            ));
        } else if basis.order > MAX_CURVE_ORDER {
            return Err(Error::BadSetting {
                name: "order",
                value: basis.order.into(),
                min: 1.0,
                max: MAX_CURVE_ORDER.into(),
            });
        }
        let slack = slack(&Vec::from_iter(self.members.iter().map(|member| &member.aligned)));
        let prior = Prior { name: name.into(), slack, ..self.prior };
        prior.validate().map(|()| prior)
    }

    fn scored(prior: Prior, aligned: Vec<Aligned>) -> Self {
        let numbers = |shape: &Vec<[f64; 3]>| DVector::from_column_slice(shape.as_flattened());
        let components = Components {
            mean: numbers(&prior.mean),
            modes: prior.modes.iter().map(numbers).collect(),
        };
        let member = |Aligned { shape, pose, .. }| {
            let sample = numbers_of(&shape);
            let distance = pose.scale
                * radius_of(prior.basis, (&sample - &components.mean).as_slice().as_chunks().0);
            Member { scores: components.scores(&sample), aligned: shape, pose, distance }
        };
        Self { members: aligned.into_par_iter().map(member).collect(), prior }
    }
}

fn check(shapes: &[Series], like: &Series) -> Result<()> {
    if shapes.iter().any(|shape| shape.basis() != like.basis()) {
        return Err(Error::BadShape(
            "the shapes differ in kind or order; give 2D or 3D ones alone",
        ));
    }
    let has_size = |shape: &Series| {
        radius_of(shape.basis(), bytemuck::cast_slice(shape.coefficients())).is_normal()
    };
    shapes
        .iter()
        .all(has_size)
        .then_some(())
        .ok_or(Error::BadShape("it has no extent; give one with faces or sides"))
}

pub fn is_mirrored(prior: &Prior) -> bool {
    prior.poses.iter().any(|pose| pose.is_mirrored)
}

/// To align shapes with a valid prior's mean as its own were.
pub fn template_of(prior: &Prior) -> Template {
    let variance = prior.modes.iter().flatten().flatten().map(|number| number * number).sum();
    let is_upright = usual_rotation(&prior.poses, prior.basis.family).1;
    Template::new(&instance(prior, Pose::IDENTITY, &[]), if is_upright { variance } else { 0.0 })
}

fn align_all(template: &Template, shapes: &[&Series], mirrors: bool) -> Vec<Aligned> {
    shapes.par_iter().map(|shape| template.align(shape, mirrors)).collect()
}

/// The mean, and what standing upside down should cost a shape.
///
/// Where all were scanned the same way up, one that is nearly symmetric should stay so, unless its flip
/// gains more than shapes usually differ by. That is tried first, and given up if they do not bear it out.
fn mean_of(shapes: &[&Series], mirrors: bool) -> (Series, f64) {
    let (first, family) = (most_typical(shapes), shapes[0].basis().family);
    let usual_misfit = |aligned: &[Aligned]| {
        aligned.iter().map(|one| one.misfit).sum::<f64>() / aligned.len() as f64
    };
    let mut mean = standard(first);
    // Two shapes differ by twice as much as one from the mean.
    let mut upright = usual_misfit(&align_all(&Template::new(&mean, 0.0), shapes, mirrors)) / 2.0;
    for _ in 0..PASSES {
        let aligned = align_all(&Template::new(&mean, upright), shapes, mirrors);
        let (rotation, is_upright) =
            usual_rotation(&Vec::from_iter(aligned.iter().map(|one| one.pose)), family);
        let sum: DVector<f64> = aligned.iter().map(|one| numbers_of(&one.shape)).sum();
        let terms = sum
            .as_slice()
            .as_chunks()
            .0
            .iter()
            .map(|&term| Vector::from(term) / aligned.len() as f64);
        mean = Series::with_coefficients(mean.basis(), terms)
            .transformed(&convert::<_, Affine3<f64>>(rotation));
        upright = if is_upright && upright > 0.0 { usual_misfit(&aligned) } else { 0.0 };
    }
    (standard(&mean), upright)
}

/// The one whose spectrum is nearest the others', so that their order does not matter.
fn most_typical<'a>(shapes: &[&'a Series]) -> &'a Series {
    let spectra = Vec::from_iter(shapes.iter().map(|shape| DVector::from_vec(spectrum(shape))));
    let distance =
        |own: usize| spectra.iter().map(|other| (other - &spectra[own]).norm()).sum::<f64>();
    shapes[(0..shapes.len()).min_by(|&a, &b| distance(a).total_cmp(&distance(b))).unwrap_or(0)]
}

/// The same shape about the origin and of unit size, with the poles of a surface on its longest axis.
fn standard(shape: &Series) -> Series {
    let basis = shape.basis();
    let lopsided = primitive(
        basis.family,
        Vector::zeros(),
        Matrix3::from_diagonal(&Vector::new(0.9, 0.6, 1.35)),
    );
    // A few more terms tell the ellipsoid's ends apart.
    let mut place = 0.0_f64;
    let lopsided = lopsided.with_order(basis.order).map(|term, old| {
        place += 1.0;
        let is_second = term.u.frequency().max(term.v.frequency()) == 2;
        old + Vector::from_fn(|axis, _| {
            (place * (axis as f64 + 1.7)).sin() * f64::from(is_second && basis.is_free(term, axis))
        }) / 100.0
    });
    let Aligned { shape, pose, .. } = Template::new(&lopsided, 0.0).align(shape, false);
    shape.transformed(&Pose { rotation: pose.rotation, ..Pose::IDENTITY }.map())
}

/// The mean rotation of some poses, and whether they share it.
pub fn usual_rotation(poses: &[Pose], family: Family) -> (Rotation3<f64>, bool) {
    let rotations = || poses.iter().map(|pose| Rotation3::new(pose.rotation.into()));
    let mean = best_rotation(rotations().map(Rotation3::into_inner).sum(), family).0;
    // Near 0, the angle of a matrix is its distance from no turn over root two.
    let angles = rotations()
        .map(|own| ((own.matrix() - mean.matrix()).norm() / std::f64::consts::SQRT_2) as f32);
    (mean, quantile(angles, 0.5).is_some_and(|angle| angle < UPRIGHT))
}
