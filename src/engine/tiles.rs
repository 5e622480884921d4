//! The engine's rule at seams, for programs that share an image out among machines.
//!
//! Each object is [`owned`] by one tile, which fits it beside its [`neighbours`] and then drops
//! those. Voxels that objects of two tiles both hold are shared out by [`paint`].

pub use crate::geometry::tiles::owned;

use super::paint;
use super::stencil::Stencil;
use crate::Result;
use crate::geometry::{Bounds, tiles};
use crate::image::{Grid, Labels, Mask};
use crate::job::Start;
use rayon::prelude::*;

/// The places in `others` of the starts whose objects may touch those of a tile's `own`.
pub fn neighbours(own: &[Start], others: &[Start], grid: &Grid) -> Vec<usize> {
    let extent = |start: &Start| start.hint.likely_extent(grid);
    tiles::neighbours(own.iter().map(extent), others.iter().map(extent).enumerate())
}

/// The labels of a part of an image, which lies on `grid` from the voxel `corner`. Of nested objects
/// the inner one owns a voxel, and of others the one that it lies deeper in.
pub fn paint(masks: &[(u32, Mask)], grid: &Grid, corner: [usize; 3]) -> Result<Labels> {
    let present = masks
        .par_iter()
        .filter(|(_, mask)| mask.bounds().meets(Bounds::sized(corner, grid.size())));
    let mut stencils: Vec<_> =
        present.map(|(label, mask)| (*label, Stencil::of_part(mask, grid, corner))).collect();
    stencils.sort_by_key(|&(label, _)| label);
    Ok(paint::paint(grid, &stencils, stencils.last().map_or(0, |&(label, _)| label))?.0)
}
