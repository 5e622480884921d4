//! From each object's own voxels to one label image, in which no voxel has two owners.

use crate::cpu::rasterise_cells;
use crate::geometry::{Bounds, Ellipsoid, Index3, Surface, Vec3};
use crate::image::{Grid, Labels, Mask};
use crate::kernel::{Bits, Lattice, ObjectSpace};
use crate::{Result, with_labels};
use nalgebra::{Matrix3, Point3, Vector3};
use rayon::prelude::*;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The voxels inside one object's surface.
#[derive(Clone)]
pub struct Stencil {
    space: ObjectSpace,
    /// The ellipsoid in its bounds, and that of its moments.
    inscribed: Ellipsoid,
    moments: Ellipsoid,
    /// The voxel of the lattice's first point.
    corner: Index3,
    /// The centres of the voxels within the surface's bounds.
    pub lattice: Lattice,
    bits: Bits,
    is_kept: bool,
}

impl Stencil {
    /// The bits of a [lattice of voxels](Lattice::of_voxels), for a surface with some bounds and moments.
    pub fn new(
        space: ObjectSpace,
        bounds: Bounds,
        moments: Ellipsoid,
        lattice: Lattice,
        bits: Bits,
    ) -> Self {
        let first = lattice.origin.component_mul(&space.voxels_per_unit).inf(&space.last);
        let corner = space.origin + first.map(|index| index.round() as i32);
        Self {
            space,
            inscribed: Ellipsoid::inscribed(bounds),
            moments,
            corner,
            lattice,
            bits,
            is_kept: false,
        }
    }

    /// The voxels inside a closed surface in object space.
    pub fn of_surface(solid: &Surface, space: ObjectSpace) -> Self {
        let (measures, covariance) = solid.measures_and_covariance();
        let moments = Ellipsoid::of_moments(measures.centroid.coords, covariance, space.is_flat());
        let points: Vec<Vec3> = solid.points.iter().map(|point| point.coords.cast()).collect();
        let bounds = Bounds::around(points.iter().copied());
        let lattice = Lattice::of_voxels(&space, bounds);
        Self::new(space, bounds, moments, lattice, rasterise_cells(&points, &solid.cells, &lattice))
    }

    /// Those of a mask's voxels that lie on a grid, which begins at the voxel `corner`.
    pub fn of_mask(mask: &Mask, grid: &Grid, corner: [usize; 3]) -> Self {
        let on_grid =
            |voxel: [usize; 3]| Point3::from(voxel).cast::<f64>() - Vector3::from(corner).cast();
        let space = ObjectSpace::at(on_grid(mask.corner).coords.map(|at| at as i32), grid);
        let points = || mask.voxels().map(|voxel| space.to_object(on_grid(voxel)).cast::<f64>());
        let count = mask.count() as f64;
        let mean = points().sum::<Vector3<f64>>() / count;
        let spread: Matrix3<f64> =
            points().map(|point| (point - mean) * (point - mean).transpose()).sum();
        // A voxel's own variance keeps one slice of them from being flat.
        let moments = Ellipsoid::of_moments(
            mean,
            spread / count + Matrix3::identity() / 12.0,
            space.is_flat(),
        );
        let bounds = mask.bounds().map(|voxel| on_grid(voxel.into()).coords).grown(0.4);
        let bounds = bounds.map(|at| space.to_object(at.into()));
        let stencil =
            Self::new(space, bounds, moments, Lattice::of_voxels(&space, bounds), Bits::new());
        let (width, words) = (stencil.lattice.size.x as usize, stencil.lattice.row_words());
        let mut bits = vec![0; stencil.lattice.rows() * words];
        for (index, voxel) in stencil.region().voxels().enumerate() {
            let is_inside = mask.holds([0, 1, 2].map(|axis| voxel[axis] + corner[axis]));
            bits[index / width * words + index % width / 32] |=
                u32::from(is_inside) << (index % width % 32);
        }
        Self { bits, ..stencil }
    }

    /// The same, which loses no voxel to another.
    pub fn kept(self) -> Self {
        Self { is_kept: true, ..self }
    }

    /// The voxels of its lattice.
    pub fn region(&self) -> Bounds<usize> {
        let [corner, size] =
            [self.corner, self.lattice.size].map(|index| index.map(|at| at as usize));
        Bounds::sized(corner.into(), size.into())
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

    fn encloses(&self, other: &Self) -> bool {
        self.inscribed.encloses(&other.inscribed, other.space.offset_to(&self.space))
    }

    /// Of nested objects the inner one owns a voxel, and of others the one it lies deeper in.
    fn takes_from(&self, owner: &Self, voxel: [usize; 3]) -> bool {
        if self.is_kept != owner.is_kept {
            return self.is_kept;
        }
        let voxel = Point3::from(voxel.map(|index| index as f64));
        let reach = |stencil: &Self| stencil.moments.reach(stencil.space.to_object(voxel));
        let is_inner = owner.encloses(self);
        if is_inner == self.encloses(owner) { reach(self) < reach(owner) } else { is_inner }
    }
}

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
        stencil.slices().for_each(|z| in_slice[z].push((*label, stencil, has_lost)));
    }
    owners.par_chunks_mut(width * height).zip(in_slice).enumerate().for_each(
        |(z, (slice, present))| {
            // A fresh page that is read before it is written costs two faults.
            for (_, stencil, _) in present.iter().filter(|_| present.len() > 1) {
                let [columns, rows, _] = stencil.region().ranges();
                let rows = rows.step_by((PAGE_BYTES / size_of::<T>() / width).max(1));
                rows.for_each(|y| slice[y * width + columns.start] = T::default());
            }
            for &(label, stencil, has_lost) in &present {
                let label = T::try_from(label).unwrap_or_default();
                stencil.for_each_run(z, |y, columns| {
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
