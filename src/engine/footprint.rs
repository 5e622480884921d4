//! The host's memory that the stages of a job take. On real images, a job's claims come to
//! between 1 and 1.6 times what it holds at its peak.

use super::outcome::Outcome;
use crate::image::{Grid, Labels};
use crate::job::{Hint, Start};
use crate::kernel::Field;

/// For each start: its target, its first mesh, and the copy of both in its group.
pub fn of_starts(starts: &[(u32, &Start)], grid: &Grid) -> usize {
    let per_vertex = 2 * crate::mesh::VERTEX_BYTES;
    let of_start = |(_, start): &(u32, &Start)| match &start.hint {
        Hint::Mask(mask) => {
            let (voxels, axes) = (mask.inside.len(), grid.dimensions() as f64);
            let boundary = (4.0 * (voxels as f64).powf(1.0 - 1.0 / axes)) as usize;
            voxels + boundary.min(3000) * per_vertex
        }
        Hint::Surface(surface) => surface.points.len() * per_vertex,
        _ => 0,
    };
    starts.iter().map(of_start).sum::<usize>() + starts.len() * (2 << 10)
}

/// The tables and trials of so many Fourier models.
pub fn of_series(count: usize, grid: &Grid) -> usize {
    count * if grid.dimensions() == 2 { 32 << 10 } else { 128 << 10 }
}

/// The smoothed crop, and its gradient.
pub fn of_field(field: &Field) -> usize {
    field.size.iter().product::<usize>() * size_of::<f32>() * if field.gradient { 4 } else { 1 }
}

/// The surfaces, with room to write and draw them, and the slices of the labels that they touch.
pub fn of_results<'a>(
    outcomes: impl Iterator<Item = &'a Outcome>,
    grid: &Grid,
    largest: u32,
) -> usize {
    let (mut bytes, mut is_touched) = (0, vec![false; grid.size()[2]]);
    for Outcome { shape, stencil, .. } in outcomes {
        bytes += shape.as_ref().map_or(0, |(surface, _)| 200 * surface.points.len()) + (2 << 10);
        if let Some(stencil) = stencil {
            bytes += stencil.voxels.bytes();
            is_touched[stencil.voxels.slices()].fill(true);
        }
    }
    let slices = is_touched.iter().filter(|&&is_touched| is_touched).count();
    bytes + slices * grid.size()[0] * grid.size()[1] * Labels::bytes_per_label(largest)
}
