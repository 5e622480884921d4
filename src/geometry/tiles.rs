//! Cutting an image into tiles, and the rule at their seams.
//!
//! Each object is owned by one tile. That tile also fits the neighbours that it may touch, so that
//! they make way for each other as in the whole image, and then drops them.

use super::{Bounds, SpatialGrid};
use crate::image::Mask;

/// The voxels on either side of the middle of a box's longest side; `None` for one voxel.
pub fn halves(core: Bounds<usize>) -> Option<[Bounds<usize>; 2]> {
    let (axis, [mut near, mut far]) = (core.diagonal().imax(), [core; 2]);
    near.high[axis] = core.low[axis].midpoint(core.high[axis]);
    far.low[axis] = near.high[axis] + 1;
    (!far.is_empty()).then_some([near, far])
}

/// Halves a box until no part has more voxels than some.
pub fn cores(whole: Bounds<usize>, most_voxels: usize) -> Vec<Bounds<usize>> {
    match halves(whole).filter(|_| whole.count() > most_voxels) {
        Some(halves) => halves.map(|half| cores(half, most_voxels)).concat(),
        None => vec![whole],
    }
}

/// Those of the others whose likely extent meets that of one of a tile's own objects.
pub fn neighbours<T>(
    own: impl IntoIterator<Item = Bounds>,
    others: impl IntoIterator<Item = (T, Bounds)>,
) -> Vec<T> {
    let own = SpatialGrid::of(own);
    let touching = others.into_iter().filter(|&(_, extent)| !own.meeting(extent).is_empty());
    touching.map(|(other, _)| other).collect()
}

/// For each of the masks that were found in a core and its margin, whether that tile owns it.
///
/// Two tiles see an object on their seam a little differently. So that neither leaves it to the
/// other, each takes those centred within a quarter of its margin, unless an earlier tile has.
pub fn owned(
    core: Bounds<usize>,
    margin: [usize; 3],
    found: &[Mask],
    earlier: &[Mask],
) -> Vec<bool> {
    let reach = core
        .grown_within(margin.map(|side| side.div_ceil(4)), Bounds::sized([0; 3], [usize::MAX; 3]));
    let place = |mask: &Mask| mask.bounds().map(|corner| corner.cast());
    let grid = SpatialGrid::of(earlier.iter().map(place));
    let is_own = |mask: &Mask| {
        let is_same = |other: &Mask| {
            2 * mask.voxels().filter(|&voxel| other.holds(voxel)).count()
                >= mask.count().min(other.count())
        };
        let Bounds { low, high } = mask.bounds();
        reach.contains(low.zip_map(&high, usize::midpoint))
            && !grid.meeting(place(mask)).into_iter().any(|index| is_same(&earlier[index]))
    };
    found.iter().map(is_own).collect()
}
