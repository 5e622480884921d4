//! The voxels that one object lays claim to.

use crate::cpu::rasterise_cells;
use crate::geometry::{Bitmap, Bounds, Ellipsoid, Surface, Vec3};
use crate::image::{Grid, Mask};
use crate::kernel::{Bits, Lattice, ObjectSpace};
use nalgebra::{Matrix3, Point3, Vector3};
use std::sync::{Arc, OnceLock};

#[derive(Clone)]
pub struct Stencil {
    pub voxels: Arc<Bitmap>,
    /// Those of the mask that it began as.
    pub given: Option<Arc<Bitmap>>,
    /// An object loses no voxel to one whose rank is a higher number.
    pub rank: u32,
    pub(super) space: ObjectSpace,
    /// The ellipsoid in its bounds, and that of its moments, which only a dispute needs.
    pub(super) inscribed: Ellipsoid,
    pub(super) moments: OnceLock<Ellipsoid>,
}

impl Stencil {
    /// The rank of a mask that is kept as it was given, and that of an object that is not kept.
    pub const GIVEN: u32 = 0;
    pub const UNRANKED: u32 = u32::MAX;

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
        let [corner, size] = [corner, lattice.size].map(|index| index.map(|at| at as usize).into());
        Self {
            moments: moments.into(),
            ..Self::within(bounds, space, Bitmap::new(corner, size, bits))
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

    pub fn of_voxels(voxels: Bitmap, grid: &Grid) -> Self {
        let space = ObjectSpace::at(Vector3::from(voxels.corner).map(|at| at as i32), grid);
        Self::within(bounds_of(&voxels, &space), space, voxels)
    }

    /// Those of a mask's voxels that lie on a grid, which begins at the voxel `corner`. It has some.
    pub fn of_part(mask: &Mask, grid: &Grid, corner: [usize; 3]) -> Self {
        let (whole, shift) = (Bitmap::of_mask(mask), Vector3::from(corner));
        let part = whole.mask_in(mask.bounds().intersection(Bounds::sized(corner, grid.size())));
        let part = Mask { corner: (Vector3::from(part.corner) - shift).into(), ..part };
        let own = Self::of_voxels(whole, grid);
        own.moments();
        let origin = own.space.origin - shift.map(|at| at as i32);
        Self { voxels: Bitmap::of_mask(&part).into(), space: ObjectSpace::at(origin, grid), ..own }
    }

    fn within(bounds: Bounds, space: ObjectSpace, voxels: Bitmap) -> Self {
        let (voxels, inscribed) = (voxels.into(), Ellipsoid::inscribed(bounds));
        Self {
            voxels,
            given: None,
            rank: Self::UNRANKED,
            space,
            inscribed,
            moments: OnceLock::new(),
        }
    }

    pub fn is_kept(&self) -> bool {
        self.rank != Self::UNRANKED
    }

    /// A voxel goes to the object of lower rank, or to the one whose mask alone held it. Otherwise, of
    /// nested objects the inner one owns it, and of others the one it lies deeper in.
    pub fn takes_from(&self, owner: &Self, voxel: [usize; 3]) -> bool {
        if self.rank != owner.rank {
            return self.rank < owner.rank;
        }
        if let (Some(own), Some(other)) = (&self.given, &owner.given)
            && own.holds(voxel) != other.holds(voxel)
        {
            return own.holds(voxel);
        }
        let voxel = Point3::from(voxel.map(|index| index as f64));
        let reach = |stencil: &Self| stencil.moments().reach(stencil.space.to_object(voxel));
        let is_inner = owner.encloses(self);
        if is_inner == self.encloses(owner) { reach(self) < reach(owner) } else { is_inner }
    }

    fn encloses(&self, other: &Self) -> bool {
        self.inscribed.encloses(&other.inscribed, other.space.offset_to(&self.space))
    }

    fn moments(&self) -> &Ellipsoid {
        self.moments.get_or_init(|| {
            let (mut first, mut second) = (Vector3::zeros(), Matrix3::zeros());
            for z in self.voxels.slices() {
                self.voxels.for_each_run(z, |y, run| {
                    for point in
                        run.map(|x| self.space.to_object(Point3::new(x, y, z).cast()).cast::<f64>())
                    {
                        (first, second) = (first + point, second + point * point.transpose());
                    }
                });
            }
            let count = self.voxels.count() as f64;
            let mean = first / count;
            // A voxel's own variance keeps one slice of them from being flat.
            let covariance = second / count - mean * mean.transpose() + Matrix3::identity() / 12.0;
            Ellipsoid::of_moments(mean, covariance, self.space.is_flat())
        })
    }
}

fn bounds_of(voxels: &Bitmap, space: &ObjectSpace) -> Bounds {
    voxels.bounds().map(|voxel| voxel.cast::<f64>()).grown(0.4).map(|at| space.to_object(at.into()))
}
