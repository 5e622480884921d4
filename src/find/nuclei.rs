//! Nuclei as the ellipsoids that edges support best.
//!
//! Every blob of about the typical size is snapped to the edge around it. The best ellipsoids are kept
//! first, and those that they overlap are dropped.

use super::carve::{FURTHEST, carve};
use super::packing::Packing;
use super::raster::CellGrid;
use super::snap::{Snapped, Snapper};
use super::typical::ScaleSpace;
use crate::geometry::sphere::directions;
use crate::geometry::{Ellipsoid, Vec3};
use crate::image::Mask;
use rayon::prelude::*;
use std::ops::Range;

/// The radii of the blobs that are snapped, in typical radii.
const SIZES: Range<f32> = 0.35..2.0;
/// The lowest blob that is snapped, in typical contrasts.
const LOWEST_BLOB: f32 = 0.05;
/// The least likeness to the typical nucleus.
const LEAST_LIKENESS: f32 = 0.25;
/// The most of an ellipsoid that may lie in better ones.
const MOST_OVERLAP: f32 = 0.35;

/// The voxels of each nucleus, in the order of their first corners.
pub fn masks(scales: &ScaleSpace) -> Vec<Mask> {
    let voxels = scales.pyramid.voxels();
    let mut candidates = candidates(scales);
    candidates.par_sort_by(|(a, _), (b, _)| b.total_cmp(a));
    let mut packing = Packing::new(voxels, scales.typical.radius, FURTHEST);
    let probes = probes(voxels.flat);
    for (_, ellipsoid) in candidates {
        if has_room(&ellipsoid, &packing, &probes, voxels) {
            packing.add(ellipsoid);
        }
    }
    let mut masks = carve(&packing, &scales.pyramid);
    masks.sort_by_key(|mask| voxels.index(mask.corner));
    masks
}

/// The ellipsoids that may be nuclei, each after its merit.
fn candidates(scales: &ScaleSpace) -> Vec<(f32, Ellipsoid)> {
    let snapper = Snapper::new(&scales.pyramid);
    let levels = scales.pyramid.levels.iter();
    let balls: Vec<Ellipsoid> = levels
        .filter(|level| SIZES.contains(&(level.blob_radius() / scales.typical.radius)))
        .flat_map(|level| level.balls(LOWEST_BLOB * scales.typical.contrast))
        .collect();
    let snapped = balls.into_par_iter().filter_map(|ball| snapper.snap(ball));
    let plausible = snapped.filter(|snapped| is_plausible(snapped, scales));
    plausible.map(|snapped| (merit(&snapped, scales), snapped.ellipsoid)).collect()
}

/// Ranks rivals for the same ground. Shape counts most, since an ellipsoid around two nuclei or around
/// a speck within one has contrast too.
fn merit(snapped: &Snapped, scales: &ScaleSpace) -> f32 {
    let size = snapped.ellipsoid.radius / scales.typical.radius;
    let usual_size = size.powf(if size < 1.0 { 0.4 } else { -0.7 });
    snapped.alignment * usual_size * snapped.contrast.powf(0.3) * snapped.seen.powf(0.1)
}

/// An ellipsoid may be dim, or ragged, or small, but not all of these.
fn is_plausible(snapped: &Snapped, scales: &ScaleSpace) -> bool {
    let contrast = (snapped.contrast / scales.typical.contrast).min(1.0);
    let size = (snapped.ellipsoid.radius / scales.typical.radius).min(1.0);
    let edge = (contrast * snapped.alignment / scales.typical.alignment).sqrt();
    // Where nuclei are clear, they are better told from the rare specks of skewed noise.
    let least_significance = (0.25 * scales.typical.significance).clamp(3.5, 8.0);
    edge * size * snapped.seen.powf(0.2) > LEAST_LIKENESS
        && snapped.significance > least_significance
}

/// Points spread evenly through the unit ball.
fn probes(flat: bool) -> Vec<Vec3> {
    let root = if flat { 1.0 / 2.0 } else { 1.0 / 3.0 };
    let directions = directions(flat);
    let shells = [1.0, 3.0, 5.0].map(|sixths: f32| (sixths / 6.0).powf(root));
    shells.iter().flat_map(|&reach| directions.iter().map(move |to| to * reach)).collect()
}

/// Whether an ellipsoid neither lies largely in the packing's, nor holds one of them.
fn has_room(ellipsoid: &Ellipsoid, packing: &Packing, probes: &[Vec3], voxels: &CellGrid) -> bool {
    let near: Vec<&Ellipsoid> =
        packing.near(ellipsoid).into_iter().map(|index| &packing.ellipsoids[index]).collect();
    if near.iter().any(|other| ellipsoid.reach(other.centre) < 0.8) {
        return false;
    }
    let points =
        probes.iter().map(|&probe| ellipsoid.point(probe)).filter(|&at| voxels.contains(at));
    let taken = points.clone().filter(|&at| near.iter().any(|other| other.reach(at) < 1.0));
    (taken.count() as f32) < MOST_OVERLAP * points.count() as f32
}
