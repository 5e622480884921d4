//! Splits a mask between seeds, at its waists.

use crate::geometry::{Bounds, squared_distances};
use crate::image::{Grid, Mask};
use nalgebra::Vector3;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Depths beyond this share of the shallowest seed's count as one, so that a mask without a waist is
/// cut midway between its seeds.
const PLATEAU: f64 = 0.95;

/// The part of each seed, which is a voxel of the mask. They hold all of it.
///
/// The parts grow from the deepest voxels outward, and among equally deep ones by their distance from the seed.
pub fn split(mask: &Mask, seeds: &[[usize; 3]], grid: &Grid) -> Vec<Mask> {
    let bounds = mask.bounds().grown_within([1; 3], grid.bounds());
    let index = |[x, y, z]: [usize; 3]| [z - bounds.low.z, y - bounds.low.y, x - bounds.low.x];
    let spacing = grid.spacing().map(|step| step / grid.voxel_size());
    let depths =
        squared_distances(&Mask::from_fn(bounds, |voxel| !mask.holds(voxel)).inside, spacing)
            .mapv_into(f64::sqrt);
    let climb = |&seed: &[usize; 3]| {
        let higher = |&voxel: &[usize; 3]| {
            let around = Bounds::around([voxel]).grown_within([1; 3], bounds).voxels();
            around
                .max_by(|&a, &b| depths[index(a)].total_cmp(&depths[index(b)]))
                .filter(|&best| depths[index(best)] > depths[index(voxel)])
        };
        std::iter::successors(Some(seed), higher).last().unwrap_or(seed)
    };
    let square = |a: [usize; 3], b: [usize; 3]| {
        (Vector3::from(a).cast::<f64>() - Vector3::from(b).cast())
            .component_mul(&Vector3::from(spacing))
            .norm_squared()
    };
    // A seed that has a lobe to itself stands for the lobe's middle.
    let peaks = Vec::from_iter(seeds.iter().map(climb));
    let is_alone = |peak: [usize; 3]| {
        peaks.iter().filter(|&&other| square(peak, other).sqrt() < depths[index(peak)]).count() == 1
    };
    let seeds = Vec::from_iter(
        seeds.iter().zip(&peaks).map(|(&seed, &peak)| if is_alone(peak) { peak } else { seed }),
    );
    let deepest = PLATEAU * seeds.iter().map(|&seed| depths[index(seed)]).fold(f64::MAX, f64::min);
    let distance = |voxel: [usize; 3], part: usize| (16.0 * square(voxel, seeds[part])) as u64;
    let entry = |voxel: [usize; 3], part: usize| {
        (depths[index(voxel)].min(deepest) as u32, Reverse(distance(voxel, part)), voxel, part)
    };

    let mut owners = depths.map(|_| None);
    let mut front =
        BinaryHeap::from_iter(seeds.iter().enumerate().map(|(part, &seed)| entry(seed, part)));
    while let Some((.., voxel, part)) = front.pop() {
        if owners[index(voxel)].is_some() {
            continue;
        }
        owners[index(voxel)] = Some(part);
        for face in 0..6 {
            let mut next = voxel;
            next[face / 2] = next[face / 2].wrapping_add_signed(if face % 2 == 0 { -1 } else { 1 });
            if mask.holds(next) && owners[index(next)].is_none() {
                front.push(entry(next, part));
            }
        }
    }

    let mut crops = vec![Bounds::empty(); seeds.len()];
    for voxel in mask.voxels() {
        // A piece without a seed goes to the nearest.
        let nearest = || (0..seeds.len()).min_by_key(|&part| distance(voxel, part)).unwrap_or(0);
        let part = *owners[index(voxel)].get_or_insert_with(nearest);
        crops[part] = crops[part].union(Bounds::around([voxel]));
    }
    let part = |(part, crop)| Mask::from_fn(crop, |voxel| owners[index(voxel)] == Some(part));
    crops.into_iter().enumerate().map(part).collect()
}
