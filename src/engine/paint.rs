//! From each object's own voxels to one label image, in which no voxel has two owners.

use super::stencil::Stencil;
use crate::image::{Grid, Labels};
use crate::{Result, with_labels};
use rayon::prelude::*;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// An object's number and its voxels.
pub type Labelled = (u32, Stencil);

/// The label image of stencils in label order, and whether each has lost any voxel to another.
pub fn paint(grid: &Grid, stencils: &[Labelled], largest: u32) -> Result<(Labels, Vec<bool>)> {
    let mut labels = Labels::try_empty(grid.shape(), largest)?;
    let has_lost: Vec<_> = stencils.iter().map(|_| AtomicBool::new(false)).collect();
    with_labels!(&mut labels, array => {
        paint_slices(array.as_slice_mut().unwrap_or_default(), grid.size(), stencils, &has_lost)
    });
    Ok((labels, has_lost.into_iter().map(AtomicBool::into_inner).collect()))
}

/// The smallest page of memory that a system has.
const PAGE_BYTES: usize = 4096;

trait Label: Copy + Default + Into<u32> + TryFrom<u32> + Send + Sync {}
impl<T: Copy + Default + Into<u32> + TryFrom<u32> + Send + Sync> Label for T {}

fn paint_slices<T: Label>(
    owners: &mut [T],
    [width, height, depth]: [usize; 3],
    stencils: &[Labelled],
    has_lost: &[AtomicBool],
) {
    let mut in_slice = vec![Vec::new(); depth];
    for ((label, stencil), has_lost) in stencils.iter().zip(has_lost) {
        stencil.voxels.slices().for_each(|z| in_slice[z].push((*label, stencil, has_lost)));
    }
    owners.par_chunks_mut(width * height).zip(in_slice).enumerate().for_each(
        |(z, (slice, present))| {
            // A fresh page that is read before it is written costs two faults.
            for (_, stencil, _) in present.iter().filter(|_| present.len() > 1) {
                let [columns, rows, _] = stencil.voxels.bounds().ranges();
                let rows = rows.step_by((PAGE_BYTES / size_of::<T>() / width).max(1));
                rows.for_each(|y| slice[y * width + columns.start] = T::default());
            }
            for &(label, stencil, has_lost) in &present {
                let label = T::try_from(label).unwrap_or_default();
                stencil.voxels.for_each_run(z, |y, columns| {
                    let run = &mut slice[y * width..][columns.clone()];
                    if present.len() == 1
                        || run.iter().fold(0, |any, &owner| any | owner.into()) == 0
                    {
                        return run.fill(label);
                    }
                    for (x, owner) in columns.zip(run) {
                        let rival = present.binary_search_by_key(&(*owner).into(), |rival| rival.0);
                        match rival.map(|rival| present[rival]) {
                            Ok((_, rival, _)) if !stencil.takes_from(rival, [x, y, z]) => {
                                has_lost.store(true, Relaxed)
                            }
                            Ok((.., rival_has_lost)) => {
                                rival_has_lost.store(true, Relaxed);
                                *owner = label;
                            }
                            Err(_) => *owner = label,
                        }
                    }
                });
            }
        },
    );
}
