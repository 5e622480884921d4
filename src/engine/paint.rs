//! From each object's own voxels to one label image, in which no voxel has two owners.

use crate::image::{Grid, Labels};
use crate::kernel::{Bits, Claim, Frame, Index3, Lattice, Vec3};
use crate::{Result, with_labels};
use rayon::prelude::*;
use std::ops::Range;

/// The voxels inside one object's surface.
#[derive(Clone)]
pub struct Stencil {
    frame: Frame,
    claim: Claim,
    /// The voxel of the lattice's first point.
    corner: Index3,
    /// The centres of the voxels within the surface's bounds.
    pub lattice: Lattice,
    bits: Bits,
}

impl Stencil {
    /// A stencil that covers some bounds in object space, with no bits yet.
    pub fn around(frame: Frame, [low, high]: [Vec3; 2], claim: Claim) -> Self {
        let first = low.component_mul(&frame.voxels_per_unit).map(f32::ceil).sup(&frame.first);
        let last = high.component_mul(&frame.voxels_per_unit).map(f32::floor).inf(&frame.last);
        let (size, step) = (
            (last - first).map(|span| (span as i32 + 1).max(0)),
            frame.voxels_per_unit.map(f32::recip),
        );
        Self {
            frame,
            claim,
            corner: frame.origin + first.inf(&frame.last).map(|index| index as i32),
            lattice: Lattice { origin: first.component_mul(&step), step, size, ..Lattice::ZERO },
            bits: Bits::new(),
        }
    }

    pub fn filled(self, bits: Bits) -> Self {
        Self { bits, ..self }
    }

    /// The voxels of its lattice, x first.
    pub fn region(&self) -> [Range<usize>; 3] {
        [0, 1, 2].map(|axis| {
            self.corner[axis] as usize..(self.corner[axis] + self.lattice.size[axis]) as usize
        })
    }

    pub fn slices(&self) -> Range<usize> {
        let depth = if self.bits.is_empty() { 0 } else { self.lattice.size.z };
        self.corner.z as usize..(self.corner.z + depth) as usize
    }

    /// Calls `visit` with the row and the columns of each run of voxels in a slice of the image.
    pub fn for_each_run(&self, z: usize, mut visit: impl FnMut(usize, Range<usize>)) {
        let (row_words, height) = (self.lattice.row_words(), self.lattice.size.y as usize);
        let slice =
            &self.bits[(z - self.corner.z as usize) * height * row_words..][..height * row_words];
        for (y, row) in (self.corner.y as usize..).zip(slice.chunks_exact(row_words)) {
            let (mut begin, mut carry) = (None, 0);
            for (x, &word) in (self.corner.x as usize..).step_by(32).zip(row.iter().chain(&[0])) {
                let mut changes = word ^ (word << 1 | carry);
                carry = word >> 31;
                while changes != 0 {
                    let at = x + changes.trailing_zeros() as usize;
                    changes &= changes - 1;
                    match begin.take() {
                        Some(begin) => visit(y, begin..at),
                        None => begin = Some(at),
                    }
                }
            }
        }
    }

    /// Whether this object lies within the bounds of a larger one.
    fn is_nested_in(&self, other: &Self) -> bool {
        let slack = (self.corner - other.corner)
            .inf(&(other.corner + other.lattice.size - self.corner - self.lattice.size));
        slack.min() >= -1 && self.lattice.count() < other.lattice.count()
    }

    /// Of nested objects the inner one owns a voxel, and of others the one it lies deeper in.
    fn takes_from(&self, owner: &Self, voxel: [usize; 3]) -> bool {
        let depth = |stencil: &Self| {
            let from_origin = Index3::from(voxel.map(|index| index as i32)) - stencil.frame.origin;
            let point: Vec3 = from_origin.cast().component_div(&stencil.frame.voxels_per_unit);
            stencil.claim.depth(point)
        };
        self.is_nested_in(owner) || (!owner.is_nested_in(self) && depth(self) < depth(owner))
    }
}

/// An object's number and its voxels.
pub type Labelled = (u32, Stencil);

/// The label image of stencils in label order.
pub fn paint(grid: &Grid, stencils: &[Labelled], largest: u32) -> Result<Labels> {
    let mut labels = Labels::try_empty(grid.shape(), largest)?;
    with_labels!(&mut labels, array => {
        paint_slices(array.as_slice_mut().unwrap_or_default(), grid.size(), stencils)
    });
    Ok(labels)
}

trait Label: Copy + Default + Into<u32> + TryFrom<u32> + Send + Sync {}
impl<T: Copy + Default + Into<u32> + TryFrom<u32> + Send + Sync> Label for T {}

fn paint_slices<T: Label>(
    owners: &mut [T],
    [width, height, depth]: [usize; 3],
    stencils: &[Labelled],
) {
    let mut in_slice = vec![Vec::new(); depth];
    for stencil in stencils {
        stencil.1.slices().for_each(|z| in_slice[z].push(stencil));
    }
    owners.par_chunks_mut(width * height).zip(in_slice).enumerate().for_each(
        |(z, (slice, present))| {
            for (label, stencil) in &present {
                let label = T::try_from(*label).unwrap_or_default();
                stencil.for_each_run(z, |y, columns| {
                    let run = &mut slice[y * width..][columns.clone()];
                    if present.len() == 1
                        || run.iter().fold(0, |any, &owner| any | owner.into()) == 0
                    {
                        return run.fill(label);
                    }
                    for (x, owner) in columns.zip(run) {
                        let rival = present.binary_search_by_key(&(*owner).into(), |rival| rival.0);
                        if rival
                            .ok()
                            .is_none_or(|rival| stencil.takes_from(&present[rival].1, [x, y, z]))
                        {
                            *owner = label;
                        }
                    }
                });
            }
        },
    );
}
