//! Pairs the objects of two segmentations by their overlap, whatever their numbers.

use crate::geometry::{Bitmap, SpatialGrid};
use crate::image::Mask;
use rayon::prelude::*;
use std::fmt;

/// A pair with this intersection over union counts as a detection.
const DETECTED: f64 = 0.5;

/// One object of either side, or one of each.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pair {
    /// The place of the found object, and that of the reference's.
    pub places: [Option<usize>; 2],
    /// Their intersection over their union.
    pub overlap: f64,
}

/// Every object once: those of the reference in order, and then the others. The best overlaps are paired first.
pub fn pair_by_overlap(found: &[(u32, Mask)], reference: &[(u32, Mask)]) -> Vec<Pair> {
    let [found, reference] = [found, reference].map(|masks| {
        let voxels = masks.par_iter().map(|(_, mask)| Bitmap::of_mask(mask));
        voxels.map(|voxels| (voxels.count(), voxels)).collect::<Vec<_>>()
    });
    let bounds = |(_, voxels): &(usize, Bitmap)| voxels.bounds().map(|corner| corner.cast::<f32>());
    let (grid, found) = (SpatialGrid::of(found.iter().map(bounds)), &found);
    let candidates = reference.par_iter().enumerate().flat_map_iter(|(place, wanted)| {
        grid.meeting(bounds(wanted)).into_iter().filter_map(move |other| {
            let shared = wanted.1.shared_with(&found[other].1);
            (shared > 0).then(|| {
                (shared as f64 / (wanted.0 + found[other].0 - shared) as f64, place, other)
            })
        })
    });
    let mut candidates: Vec<_> = candidates.collect();
    candidates.sort_by(|a, b| b.0.total_cmp(&a.0));

    let alone = |places| Pair { places, overlap: 0.0 };
    let mut pairs = Vec::from_iter((0..reference.len()).map(|place| alone([None, Some(place)])));
    let mut is_free = vec![true; found.len()];
    for (overlap, place, other) in candidates {
        if pairs[place].places[0].is_none() && std::mem::take(&mut is_free[other]) {
            pairs[place] = Pair { places: [Some(other), Some(place)], overlap };
        }
    }
    pairs.extend(
        (0..found.len()).filter(|&other| is_free[other]).map(|other| alone([Some(other), None])),
    );
    pairs
}

/// How many objects were found, at an intersection over union of 0.5. It prints with its precision, recall and F1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Detection {
    /// The pairs that overlap so much.
    pub matched: usize,
    /// The other found objects.
    pub extra: usize,
    /// The other objects of the reference.
    pub missed: usize,
}

impl Detection {
    /// Counts the pairs.
    pub fn of(pairs: &[Pair]) -> Self {
        let matched = pairs.iter().filter(|pair| pair.overlap >= DETECTED).count();
        let others =
            |side: usize| pairs.iter().filter(|pair| pair.places[side].is_some()).count() - matched;
        Self { matched, extra: others(0), missed: others(1) }
    }
}

impl fmt::Display for Detection {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { matched, extra, missed } = *self;
        let share = |hits: usize, errors: usize| hits as f64 / (hits + errors).max(1) as f64;
        write!(
            formatter,
            "{matched} matched, {extra} extra and {missed} missed at an IoU of {DETECTED}: precision {:.4}, recall {:.4}, F1 {:.4}",
            share(matched, extra),
            share(matched, missed),
            share(2 * matched, extra + missed)
        )
    }
}
