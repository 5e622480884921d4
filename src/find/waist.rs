//! Tells two nuclei that touch from one that took two ellipsoids.

use super::packing::Packing;
use super::pyramid::Pyramid;
use super::raster::Raster;
use crate::geometry::{Ellipsoid, Vec3};
use crate::policy::Joining;
use rayon::prelude::*;
use std::f32::consts::PI;

/// For each ellipsoid, the first ellipsoid of the object that it is part of.
pub fn wholes(
    packing: &Packing,
    pyramid: &Pyramid,
    thresholds: &[f32],
    policy: &Joining,
) -> Vec<usize> {
    let partners = packing.ellipsoids.par_iter().enumerate().map(|(index, ellipsoid)| {
        let mut earlier = packing.near(ellipsoid).into_iter().take_while(|&other| other < index);
        let partner = earlier.find(|&other| {
            let threshold = thresholds[index].min(thresholds[other]);
            are_one([ellipsoid, &packing.ellipsoids[other]], pyramid, threshold, policy)
        });
        partner.unwrap_or(index)
    });
    let mut wholes: Vec<usize> = partners.collect();
    for index in 0..wholes.len() {
        wholes[index] = wholes[wholes[index]];
    }
    wholes
}

fn are_one([a, b]: [&Ellipsoid; 2], pyramid: &Pyramid, threshold: f32, policy: &Joining) -> bool {
    let (a_to_b, b_to_a) = (a.reach(b.centre), b.reach(a.centre));
    let joint = a.centre.lerp(&b.centre, b_to_a / (a_to_b + b_to_a));
    if a.reach(joint) > policy.reach {
        return false;
    }
    let roots = &pyramid.level(policy.blur * a.radius.min(b.radius)).volume;
    let excess = |point: Vec3| roots.at(point).powi(2) - threshold;
    let [in_a, in_b] = [a, b].map(|ellipsoid| {
        [0.0, 0.25, 0.5]
            .map(|share| excess(ellipsoid.centre.lerp(&joint, share)))
            .iter()
            .sum::<f32>()
            / 3.0
    });
    // The threshold lies about halfway up, so the contrast is twice the excess.
    let seamless = excess(joint) > (1.0 - 2.0 * policy.seam) * in_a.min(in_b);

    let along = (b.centre - a.centre).normalize();
    let across = Vec3::z().cross(&along).try_normalize(1e-3).unwrap_or(Vec3::x());
    let turns = if roots.layout.flat { 1 } else { 4 };
    let furthest = policy.widest * a.radius.max(b.radius);
    seamless
        && (0..turns).all(|turn| {
            let (sin, cos) = (PI * turn as f32 / turns as f32).sin_cos();
            let ray = (across * cos + along.cross(&across) * sin) * furthest;
            let widths = [a.centre, b.centre, joint].map(|at| width(roots, at, ray, threshold));
            matches!(widths, [Some(a), Some(b), Some(joint)] if joint > policy.waist * a.min(b))
        })
}

/// The bright stretch through a point, in rays; `None` if it goes on beyond one on either side.
fn width(roots: &Raster, point: Vec3, ray: Vec3, threshold: f32) -> Option<f32> {
    const STEPS: usize = 32;
    let end = |ray: Vec3| {
        let mut profile = [0.0; STEPS];
        roots.along(point, ray / STEPS as f32, &mut profile);
        profile.iter().position(|root| root * root < threshold)
    };
    Some((end(ray)? + end(-ray)?) as f32 / STEPS as f32)
}
