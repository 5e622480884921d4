//! A Gaussian prior from example curves.

use crate::fourier::Vector;
use crate::geometry::series::{Factor, Family, Series};
use crate::job::{MAX_CURVE_ORDER, Pose, Prior};
use crate::{Error, Result};
use nalgebra::{DMatrix, DVector, Matrix3};
use rayon::prelude::*;
use std::f64::consts::{PI, TAU};

/// An order that suits most priors.
pub const PRIOR_ORDER: u32 = 14;
/// The fewest shapes that show any spread about their mean.
pub const FEWEST_SHAPES: usize = 3;

/// The first harmonic varies by at least this share of the radius, and the others less in
/// proportion. It lets a shape depart a little from all that training has shown.
const LEAST_DEVIATION: f64 = 0.005;
/// Passes of aligning every shape with the mean.
const PASSES: usize = 4;
/// The start points that are tried.
const STARTS: usize = 720;
/// Of equally good alignments, as a symmetric shape has, this favours the one that turns least.
const UPRIGHT: f64 = 0.02;

/// Learns the mean and the modes of curves of one basis, whatever their poses, start points and
/// directions.
pub fn train(name: impl Into<String>, curves: &[Series]) -> Result<Prior> {
    if curves.len() < FEWEST_SHAPES {
        return Err(Error::TooFewShapes { count: curves.len(), least: FEWEST_SHAPES });
    }
    let basis = curves[0].basis();
    if !basis.family.is_curve() || curves.iter().any(|curve| curve.basis() != basis) {
        return Err(Error::BadShape(
            "a prior is trained on 2D shapes of one kind and order; give masks or outlines of one slice",
        ));
    }
    if basis.order > MAX_CURVE_ORDER {
        return Err(Error::BadSetting {
            name: "order",
            value: basis.order.into(),
            min: 1.0,
            max: MAX_CURVE_ORDER.into(),
        });
    }
    let (shapes, mut poses): (Vec<Series>, Vec<Pose>) = curves.iter().map(standardised).unzip();
    let (mut mean, mut samples) = (numbers(&shapes[0]), Vec::new());
    for _ in 0..PASSES {
        samples = shapes
            .par_iter()
            .zip(&mut poses)
            .map(|(shape, pose)| aligned(shape, &mean, pose))
            .collect();
        mean = samples.iter().sum::<DVector<f64>>() / samples.len() as f64;
    }

    let deviations =
        DMatrix::from_columns(&samples.iter().map(|sample| sample - &mean).collect::<Vec<_>>());
    let mut covariance = &deviations * deviations.transpose() / (samples.len() - 1) as f64;
    for (index, term) in basis.terms().into_iter().flat_map(|term| [term; 2]).enumerate().skip(2) {
        covariance[(index, index)] += (LEAST_DEVIATION / f64::from(term.u.frequency())).powi(2);
    }
    let eigen = covariance.symmetric_eigen();
    let mut modes: Vec<_> = eigen
        .eigenvectors
        .column_iter()
        .zip(&eigen.eigenvalues)
        .map(|(mode, variance)| mode * variance.max(0.0).sqrt())
        .collect();
    modes.sort_by(|a, b| b.norm().total_cmp(&a.norm()));
    // The centre is part of the pose.
    modes.truncate(mean.len() - 2);
    let pairs = |numbers: &DVector<f64>| numbers.as_slice().as_chunks().0.to_vec();
    let prior = Prior {
        name: name.into(),
        basis,
        mean: pairs(&mean),
        modes: modes.iter().map(pairs).collect(),
        poses,
    };
    prior.validate().map(|()| prior)
}

/// A valid prior's curve in a pose, with some standard deviations of its first modes.
pub fn instance(prior: &Prior, pose: Pose, deviations: &[f64]) -> Series {
    let (similarity, mut terms) = (similarity(pose.scale, pose.rotation), 0..);
    let mut curve = Series::from_fn(prior.basis, |_| {
        let term = terms.next().unwrap_or_default();
        let modes = prior
            .modes
            .iter()
            .zip(deviations)
            .map(|(mode, deviation)| flat(&mode[term]) * *deviation);
        similarity * (flat(&prior.mean[term]) + modes.sum::<Vector>())
    });
    curve.coefficients_mut()[0] += flat(&pose.centre);
    curve
}

pub fn flat(&[x, y]: &[f64; 2]) -> Vector {
    Vector::new(x, y, 0.0)
}

/// Scales and turns the xy-plane.
pub fn similarity(scale: f64, rotation: f64) -> Matrix3<f64> {
    Matrix3::new_rotation(rotation) * scale
}

/// The mean squared distance of a curve from its constant term.
pub fn mean_square(coefficients: &[[f64; 2]]) -> f64 {
    coefficients[1..].as_flattened().iter().map(|number| number * number).sum::<f64>() / 2.0
}

fn numbers(curve: &Series) -> DVector<f64> {
    DVector::from_vec(curve.coefficients().iter().flat_map(|term| [term.x, term.y]).collect())
}

/// The curve about the origin, of unit size and counter-clockwise; and where it was.
fn standardised(curve: &Series) -> (Series, Pose) {
    let scale = mean_square(numbers(curve).as_slice().as_chunks().0).sqrt();
    let shape =
        curve.map(|term, old| if term.u == Factor::ONE { Vector::zeros() } else { old / scale });
    let pose = Pose { centre: curve.coefficients()[0].xy().into(), scale, rotation: 0.0 };
    (if shape.integrals().content < 0.0 { shape.reversed() } else { shape }, pose)
}

/// The coefficients of a shape from the start point and at the rotation that bring it nearest the
/// mean. The first ellipse would not do for this: a round one has no direction.
fn aligned(shape: &Series, mean: &DVector<f64>, pose: &mut Pose) -> DVector<f64> {
    let terms: Vec<_> = shape.terms().collect();
    let from_start = |start: f64| {
        let terms = &terms;
        terms.iter().enumerate().map(move |(index, (term, own))| {
            let (sin, cos) = (f64::from(term.u.frequency()) * start).sin_cos();
            match (term.u, shape.basis().family) {
                (Factor::Sin(_), _) => own * cos - terms[index - 1].1 * sin,
                (Factor::Cos(1..), Family::ClosedCurve) => own * cos + terms[index + 1].1 * sin,
                _ => own * cos,
            }
        })
    };
    let correlation = |start: f64| {
        let pairs = mean.as_slice().as_chunks().0.iter().map(flat).zip(from_start(start));
        let [along, across] = pairs
            .fold([0.0; 2], |[along, across], (a, b)| [along + a.dot(&b), across + a.cross(&b).z]);
        (f64::hypot(along, across) + UPRIGHT * along, start, across.atan2(along))
    };
    // An open curve can only start from its other end.
    let (count, step) =
        if shape.basis().family.is_solid() { (STARTS, TAU / STARTS as f64) } else { (2, PI) };
    let best =
        (0..count).map(|index| correlation(index as f64 * step)).max_by(|a, b| a.0.total_cmp(&b.0));
    let (_, start, rotation) = best.unwrap_or_default();
    pose.rotation = rotation;
    let turned = from_start(start).map(|term| similarity(1.0, -rotation) * term);
    DVector::from_vec(turned.flat_map(|term| [term.x, term.y]).collect())
}
