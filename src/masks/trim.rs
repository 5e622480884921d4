//! What is left of an object beside others that keep their voxels.

use crate::geometry::{Bitmap, Pieces, squared_distances};
use crate::image::{Grid, Mask};
use ndarray::Zip;

/// What lies within this many voxels of a neighbour, and of nothing that is further from it, is a sliver.
const SLIVER: f64 = 2.0;

/// An object's voxels without the others', and without the slivers and specks that a fit which has run
/// over them leaves on their far sides. The voxels that it was `given` stay.
pub fn trimmed(own: &Bitmap, others: &[&Bitmap], given: Option<&Bitmap>, grid: &Grid) -> Bitmap {
    let (bounds, spacing) = (own.bounds(), grid.spacing().map(|step| step / grid.voxel_size()));
    let is_taken = Mask::from_fn(bounds, |voxel| {
        own.holds(voxel) && others.iter().any(|other| other.holds(voxel))
    })
    .inside;
    let is_free = own.mask_in(bounds).inside & !&is_taken;
    let is_far = Zip::from(&is_free)
        .and(&squared_distances(&is_taken, spacing))
        .map_collect(|&is_free, &square| is_free && square > SLIVER.powi(2));
    let near_far = squared_distances(&is_far, spacing);
    let is_solid = Zip::from(&is_free)
        .and(&near_far)
        .map_collect(|&is_free, &square| is_free && square <= (SLIVER + 1.0).powi(2));
    let cells = is_solid.as_slice().unwrap_or_default();
    let pieces = Pieces::of(own.size, |cell| cells[cell]);
    let is_substantial = pieces.are_substantial();
    own.filtered(|voxel| {
        let [x, y, z] = [0, 1, 2].map(|axis| voxel[axis] - own.corner[axis]);
        let piece = pieces.numbers[(z * own.size[1] + y) * own.size[0] + x];
        is_substantial[piece as usize]
            || (is_free[[z, y, x]] && given.is_some_and(|given| given.holds(voxel)))
    })
}
