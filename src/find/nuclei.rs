//! Nuclei as the ellipsoids that edges support best.
//!
//! Every blob of about the typical size is snapped to the edge around it. The best ellipsoids are kept
//! first, and those that they overlap are dropped.

use super::carve::carve;
use super::packing::Packing;
use super::raster::CellGrid;
use super::snap::{Snapped, Snapper};
use super::typical::ScaleSpace;
use crate::geometry::sphere::directions;
use crate::geometry::{Ellipsoid, Vec3};
use crate::image::Mask;
use crate::policy::{Exponents, Selection, Significance};
use rayon::prelude::*;

/// The voxels of each nucleus, in the order of their first corners.
pub fn masks(scales: &ScaleSpace) -> Vec<Mask> {
    let (voxels, policy) = (scales.pyramid.voxels(), scales.policy);
    let mut candidates = candidates(scales);
    candidates.par_sort_by(|(a, _), (b, _)| b.total_cmp(a));
    let mut packing = Packing::new(voxels, scales.typical.radius, 1.0 + policy.carving.outward);
    let probes = probes(voxels.flat);
    for (_, ellipsoid) in candidates {
        if has_room(&ellipsoid, &packing, &probes, voxels, &policy.nuclei) {
            packing.add(ellipsoid);
        }
    }
    let mut masks = carve(&packing, &scales.pyramid, &policy.carving);
    masks.sort_by_key(|mask| voxels.index(mask.corner));
    masks
}

/// The ellipsoids that may be nuclei, each after its merit.
fn candidates(scales: &ScaleSpace) -> Vec<(f32, Ellipsoid)> {
    let snapper = Snapper::new(&scales.pyramid, &scales.policy.snapping);
    let Selection { sizes: [least, most], lowest_blob, .. } = scales.policy.nuclei;
    let levels = scales.pyramid.levels.iter();
    let balls: Vec<Ellipsoid> = levels
        .filter(|level| (least..most).contains(&(level.blob_radius() / scales.typical.radius)))
        .flat_map(|level| level.balls(lowest_blob * scales.typical.contrast))
        .collect();
    let snapped = balls.into_par_iter().filter_map(|ball| snapper.snap(ball));
    let plausible = snapped.filter(|snapped| is_plausible(snapped, scales));
    plausible.map(|snapped| (merit(&snapped, scales), snapped.ellipsoid)).collect()
}

/// Ranks rivals for the same ground. Shape counts most, since an ellipsoid around two nuclei or around
/// a speck within one has contrast too.
fn merit(snapped: &Snapped, scales: &ScaleSpace) -> f32 {
    let size = snapped.ellipsoid.radius / scales.typical.radius;
    let Exponents { smaller, larger, contrast, seen } = scales.policy.nuclei.merit;
    let usual_size = size.powf(if size < 1.0 { smaller } else { larger });
    snapped.alignment * usual_size * snapped.contrast.powf(contrast) * snapped.seen.powf(seen)
}

/// An ellipsoid may be dim, or ragged, or small, but not all of these.
fn is_plausible(snapped: &Snapped, scales: &ScaleSpace) -> bool {
    let policy = &scales.policy.nuclei;
    let contrast = (snapped.contrast / scales.typical.contrast).min(1.0);
    let size = (snapped.ellipsoid.radius / scales.typical.radius).min(1.0);
    let edge = (contrast * snapped.alignment / scales.typical.alignment).sqrt();
    // Where nuclei are clear, they are better told from the rare specks of skewed noise.
    let Significance { share, least, most } = policy.significance;
    edge * size * snapped.seen.powf(policy.seen_exponent) > policy.least_likeness
        && snapped.significance > (share * scales.typical.significance).max(least).min(most)
}

/// Points spread evenly through the unit ball.
fn probes(flat: bool) -> Vec<Vec3> {
    let root = if flat { 1.0 / 2.0 } else { 1.0 / 3.0 };
    let directions = directions(flat);
    let shells = [1.0, 3.0, 5.0].map(|sixths: f32| (sixths / 6.0).powf(root));
    shells.iter().flat_map(|&reach| directions.iter().map(move |to| to * reach)).collect()
}

/// Whether an ellipsoid neither lies largely in the packing's, nor holds one of them.
fn has_room(
    ellipsoid: &Ellipsoid,
    packing: &Packing,
    probes: &[Vec3],
    voxels: &CellGrid,
    policy: &Selection,
) -> bool {
    let near: Vec<&Ellipsoid> =
        packing.near(ellipsoid).into_iter().map(|index| &packing.ellipsoids[index]).collect();
    if near.iter().any(|other| ellipsoid.reach(other.centre) < policy.holds_centre) {
        return false;
    }
    let points =
        probes.iter().map(|&probe| ellipsoid.point(probe)).filter(|&at| voxels.contains(at));
    let taken = points.clone().filter(|&at| near.iter().any(|other| other.reach(at) < 1.0));
    (taken.count() as f32) < policy.most_overlap * points.count() as f32
}
