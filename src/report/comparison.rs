//! How well two segmentations agree.

use super::Pair;
use crate::geometry::squared_distances;
use crate::image::{Grid, Mask};
use ndarray::{Array3, Zip, s};
use rayon::prelude::*;
use std::collections::BTreeMap;

/// How one object agrees with its reference.
///
/// An object's border is its voxels that have a face on the outside. Distances run from each
/// border voxel of either to the nearest of the other, are pooled, and are in the grid's unit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Agreement {
    /// The label of both; if they differ, the reference's.
    pub label: u32,
    /// Twice the shared voxels over the sum of the voxels.
    pub dice: f64,
    /// The mean distance, if both have voxels.
    pub mean_distance: Option<f64>,
    /// The 95th percentile of the distances, if both have voxels.
    pub distance_95: Option<f64>,
    /// The voxels of the object.
    pub voxels: usize,
    /// The voxels of its reference.
    pub reference_voxels: usize,
}

/// Compares the masks of each label that either side has, in label order.
pub fn compare(found: &[(u32, Mask)], reference: &[(u32, Mask)], grid: &Grid) -> Vec<Agreement> {
    let mut pairs = BTreeMap::<u32, [Option<&Mask>; 2]>::new();
    for (side, masks) in [found, reference].into_iter().enumerate() {
        masks.iter().for_each(|(label, mask)| pairs.entry(*label).or_default()[side] = Some(mask));
    }
    pairs.into_par_iter().map(|(label, pair)| agreement(label, pair, grid)).collect()
}

/// Compares the masks of each pair, in order.
pub fn compare_pairs(
    pairs: &[Pair],
    found: &[(u32, Mask)],
    reference: &[(u32, Mask)],
    grid: &Grid,
) -> Vec<Agreement> {
    let compare = |&Pair { places: [own, wanted], .. }: &Pair| {
        let pair = [own.and_then(|at| found.get(at)), wanted.and_then(|at| reference.get(at))];
        let label = pair[1].or(pair[0]).map_or(0, |&(label, _)| label);
        agreement(label, pair.map(|side| side.map(|(_, mask)| mask)), grid)
    };
    pairs.par_iter().map(compare).collect()
}

fn agreement(label: u32, pair: [Option<&Mask>; 2], grid: &Grid) -> Agreement {
    let count = |mask: &Mask| mask.inside.iter().filter(|&&inside| inside).count();
    let [voxels, reference_voxels] = pair.map(|mask| mask.map_or(0, count));
    let apart = Agreement {
        label,
        dice: 0.0,
        mean_distance: None,
        distance_95: None,
        voxels,
        reference_voxels,
    };
    let ([Some(found), Some(reference)], 1..) = (pair, voxels.min(reference_voxels)) else {
        return apart;
    };

    let [found, reference] = on_one_crop([found, reference]);
    let shared =
        Zip::from(&found).and(&reference).fold(0, |count, &a, &b| count + usize::from(a && b));
    let [found, reference] = [found, reference].map(|mask| border(&mask, grid.dimensions()));
    let (mut distances, back) =
        rayon::join(|| distances(&found, &reference, grid), || distances(&reference, &found, grid));
    distances.extend(back);
    distances.sort_unstable_by(f64::total_cmp);
    let rank = 0.95 * (distances.len() - 1) as f64;
    let [below, above] = [rank.floor(), rank.ceil()].map(|rank| distances[rank as usize]);
    Agreement {
        dice: 2.0 * shared as f64 / (voxels + reference_voxels) as f64,
        mean_distance: Some(distances.iter().sum::<f64>() / distances.len() as f64),
        distance_95: Some(below + (above - below) * rank.fract()),
        ..apart
    }
}

fn on_one_crop(masks @ [a, b]: [&Mask; 2]) -> [Array3<bool>; 2] {
    let end = |mask: &Mask, axis: usize| mask.corner[axis] + mask.inside.shape()[2 - axis];
    let low = [0, 1, 2].map(|axis| a.corner[axis].min(b.corner[axis]));
    masks.map(|mask| {
        let mut crop = Array3::from_elem(
            [2, 1, 0].map(|axis| end(a, axis).max(end(b, axis)) - low[axis]),
            false,
        );
        let [x, y, z] =
            [0, 1, 2].map(|axis| mask.corner[axis] - low[axis]..end(mask, axis) - low[axis]);
        crop.slice_mut(s![z, y, x]).assign(&mask.inside);
        crop
    })
}

fn border(mask: &Array3<bool>, dimensions: usize) -> Array3<bool> {
    Array3::from_shape_fn(mask.dim(), |(z, y, x)| {
        let is_outside = |axis: usize, step: isize| {
            let mut neighbour = [z, y, x];
            neighbour[axis] = neighbour[axis].wrapping_add_signed(step);
            mask.get(neighbour) != Some(&true)
        };
        mask[[z, y, x]]
            && (3 - dimensions..3).any(|axis| is_outside(axis, -1) || is_outside(axis, 1))
    })
}

/// From each voxel of `from` to the nearest of `to`.
fn distances(from: &Array3<bool>, to: &Array3<bool>, grid: &Grid) -> Vec<f64> {
    from.iter()
        .zip(squared_distances(to, grid.spacing()))
        .filter(|&(&is_set, _)| is_set)
        .map(|(_, square)| square.sqrt())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use nalgebra::Vector3;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 64, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default()
        })]

        #[test]
        fn distances_are_the_least_of_all_pairs(
            voxels in prop::collection::vec(prop::bool::weighted(0.05), 120),
            spacing in prop::array::uniform3(0.1..5.0),
        ) {
            let to = Array3::from_shape_vec((4, 5, 6), voxels).unwrap();
            let found = distances(&to.mapv(|_| true), &to, &Grid::new([6, 5, 4], spacing).unwrap());
            let spacing = Vector3::from(spacing);
            let place = |(z, y, x)| Vector3::new(x, y, z).cast::<f64>().component_mul(&spacing);
            for ((index, _), found) in to.indexed_iter().zip(found) {
                let others = to.indexed_iter().filter(|&(_, &is_set)| is_set);
                let all = others.map(|(other, _)| (place(index) - place(other)).norm());
                let least = all.fold(f64::INFINITY, f64::min);
                prop_assert!(found == least || (found - least).abs() < 1e-9);
            }
        }
    }
}
