//! Nuclei as the ovals that edges support best.
//!
//! Every blob of about the typical size is snapped to the edge around it. The best ovals are kept
//! first, and those that they overlap are dropped.

use super::carve::{FURTHEST, carve};
use super::census::Census;
use super::crowd::Crowd;
use super::oval::{Oval, directions};
use super::snap::{Snapped, Snapper};
use super::volume::Tiling;
use crate::image::Mask;
use crate::kernel::Vec3;
use rayon::prelude::*;
use std::ops::Range;

/// The radii of the blobs that are snapped, in typical radii.
const SIZES: Range<f32> = 0.35..2.0;
/// The lowest blob that is snapped, in typical contrasts.
const LOWEST_BLOB: f32 = 0.05;
/// The least likeness to the typical nucleus.
const LEAST_LIKENESS: f32 = 0.25;
/// The most of an oval that may lie in better ones.
const MOST_OVERLAP: f32 = 0.35;

/// The voxels of each nucleus, in the order of their first corners.
pub fn masks(census: &Census) -> Vec<Mask> {
    let voxels = census.pyramid.voxels();
    let mut candidates = candidates(census);
    candidates.par_sort_by(|(a, _), (b, _)| b.total_cmp(a));
    let mut crowd = Crowd::new(voxels, census.typical.radius, FURTHEST);
    let probes = probes(voxels.flat);
    for (_, oval) in candidates {
        if has_room(&oval, &crowd, &probes, voxels) {
            crowd.add(oval);
        }
    }
    let mut masks = carve(&crowd, &census.pyramid);
    masks.sort_by_key(|mask| voxels.index(mask.corner));
    masks
}

/// The ovals that may be nuclei, each after its merit.
fn candidates(census: &Census) -> Vec<(f32, Oval)> {
    let snapper = Snapper::new(&census.pyramid);
    let levels = census.pyramid.levels.iter();
    let balls: Vec<Oval> = levels
        .filter(|level| SIZES.contains(&(level.blob_radius() / census.typical.radius)))
        .flat_map(|level| level.balls(LOWEST_BLOB * census.typical.contrast))
        .collect();
    let snapped = balls.into_par_iter().filter_map(|ball| snapper.snap(ball));
    let plausible = snapped.filter(|snapped| is_plausible(snapped, census));
    plausible.map(|snapped| (merit(&snapped, census), snapped.oval)).collect()
}

/// Ranks rivals for the same ground. Shape counts most, since an oval around two nuclei or around
/// a speck within one has contrast too.
fn merit(snapped: &Snapped, census: &Census) -> f32 {
    let size = snapped.oval.radius / census.typical.radius;
    let usual_size = size.powf(if size < 1.0 { 0.4 } else { -0.7 });
    snapped.alignment * usual_size * snapped.contrast.powf(0.3) * snapped.seen.powf(0.1)
}

/// An oval may be dim, or ragged, or small, but not all of these.
fn is_plausible(snapped: &Snapped, census: &Census) -> bool {
    let contrast = (snapped.contrast / census.typical.contrast).min(1.0);
    let size = (snapped.oval.radius / census.typical.radius).min(1.0);
    let edge = (contrast * snapped.alignment / census.typical.alignment).sqrt();
    // Where nuclei are clear, they are better told from the rare specks of skewed noise.
    let least_significance = (0.25 * census.typical.significance).clamp(3.5, 8.0);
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

/// Whether an oval neither lies largely in the crowd's, nor holds one of them.
fn has_room(oval: &Oval, crowd: &Crowd, probes: &[Vec3], voxels: &Tiling) -> bool {
    let near: Vec<&Oval> = crowd.near(oval).into_iter().map(|index| &crowd.ovals[index]).collect();
    if near.iter().any(|other| oval.reach(other.centre) < 0.8) {
        return false;
    }
    let points = probes.iter().map(|&probe| oval.point(probe)).filter(|&at| voxels.contains(at));
    let taken = points.clone().filter(|&at| near.iter().any(|other| other.reach(at) < 1.0));
    (taken.count() as f32) < MOST_OVERLAP * points.count() as f32
}
