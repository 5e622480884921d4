//! Makes one mask of several.

use crate::Result;
use crate::geometry::Bounds;
use crate::image::{Grid, Mask};
use crate::job::{Hint, Start};
use crate::start::mask_of;

/// The first start, with the voxels of all.
pub fn merged(starts: Vec<Start>, grid: &Grid) -> Result<Option<Start>> {
    let masks = starts.iter().map(|start| mask_of(&start.hint, start.label.unwrap_or(0), grid));
    let masks = masks.collect::<Result<Vec<_>>>()?;
    let Some(bounds) = masks.iter().map(|mask| mask.bounds()).reduce(Bounds::union) else {
        return Ok(None);
    };
    let hint =
        Hint::Mask(Mask::from_fn(bounds, |voxel| masks.iter().any(|mask| mask.holds(voxel))));
    Ok(starts.into_iter().next().map(|first| Start { hint, ..first }))
}
