//! The voxels that a user has given an object, and how ragged they are.

use crate::geometry::Bitmap;
use crate::image::Grid;
use std::sync::Arc;

/// The longest dent that counts as a notch, in voxels.
const LONGEST_NOTCH: usize = 4;
/// Across slices that are more than this many times as thick as the finest, every mask is ragged.
const THICK: f64 = 1.3;

#[derive(Clone, Debug)]
pub struct Given {
    pub voxels: Arc<Bitmap>,
    /// The notches in a hundred faces of its boundary: short dents between two voxels, with a floor. An
    /// object has none for being thin or small. They are counted in the slices that have the fewest,
    /// since people and networks label slice by slice.
    pub roughness: f32,
    /// Whether a fit by the image alone has overruled it, so that the network is to be heard.
    pub is_contested: bool,
}

impl Given {
    pub fn new(voxels: Bitmap, grid: &Grid) -> Self {
        let spacing = grid.spacing();
        let planes = &[[0, 1], [0, 2], [1, 2]][..if grid.dimensions() == 2 { 1 } else { 3 }];
        let coarseness = |&[u, v]: &[usize; 2]| spacing[u].max(spacing[v]);
        let finest = planes.iter().map(coarseness).fold(f64::MAX, f64::min);
        let in_plane = |&[u, v]: &[usize; 2]| {
            let [[notches, faces], [more_notches, more_faces]] =
                [count(&voxels, u, v), count(&voxels, v, u)];
            100.0 * (notches + more_notches) as f32 / (faces + more_faces).max(1) as f32
        };
        let judged = planes.iter().filter(|plane| coarseness(plane) <= THICK * finest);
        Self {
            roughness: judged.map(in_plane).fold(f32::MAX, f32::min),
            voxels: voxels.into(),
            is_contested: false,
        }
    }
}

/// The notches that run along an axis and open across another, and the faces across the first.
fn count(voxels: &Bitmap, along: usize, across: usize) -> [u64; 2] {
    let (mut notches, mut faces) = (0, 0);
    for (start, word) in voxels.words_in(voxels.bounds()).filter(|&(_, word)| word != 0) {
        let at = |steps: usize, sideways: isize| {
            let mut voxel = start;
            (voxel[along], voxel[across]) =
                (start[along] + steps, start[across].wrapping_add_signed(sideways));
            voxels.word_from(voxel)
        };
        let ends = word & !at(1, 0);
        faces += 2 * u64::from(ends.count_ones());
        for side in [-1, 1] {
            let mut open = ends;
            for length in 1..=LONGEST_NOTCH {
                if open == 0 {
                    break;
                }
                open &= at(length, side);
                let closed = open & at(length + 1, 0);
                (notches, open) = (notches + u64::from(closed.count_ones()), open & !closed);
            }
        }
    }
    [notches, faces]
}
