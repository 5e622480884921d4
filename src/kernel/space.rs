//! Object space: centred on a voxel near an object, along the image's axes, in units of the voxel
//! size (the geometric mean of the spacings).

use super::shared::shared_structs;
use crate::geometry::{Bounds, Index3, Vec3};
use crate::image::Grid;
use nalgebra::{Affine3, Matrix4, Point3, Translation3};

shared_structs! {
    /// Places object space on the image. Being relative to a whole voxel, it gives the same bits
    /// wherever the object lies in whatever crop.
    pub struct ObjectSpace {
        /// The voxel at its origin.
        pub origin: Index3,
        /// 2 or 3.
        pub dimensions: u32,
        pub voxels_per_unit: Vec3,
        pub padding: u32,
        /// The first voxel that the object may read, from the origin.
        pub first: Vec3,
        pub more_padding: u32,
        /// The last such voxel.
        pub last: Vec3,
        pub last_padding: u32,
    }
}

impl ObjectSpace {
    /// One that may read the whole of an image.
    pub fn at(origin: Index3, grid: &Grid) -> Self {
        let mut voxels_per_unit =
            Vec3::from(grid.spacing().map(|step| (grid.voxel_size() / step) as f32));
        if grid.dimensions() == 2 {
            voxels_per_unit.z = 1.0;
        }
        let last = Index3::from(grid.size().map(|side| (side - 1) as i32));
        let (dimensions, first, last) =
            (grid.dimensions() as u32, -origin.cast(), (last - origin).cast());
        Self { origin, dimensions, voxels_per_unit, first, last, ..Self::ZERO }
    }

    pub fn is_flat(&self) -> bool {
        self.dimensions == 2
    }

    /// A point in voxel coordinates, in object space.
    pub fn to_object(self, voxel: Point3<f64>) -> Vec3 {
        let from_origin = voxel.coords - self.origin.cast();
        self.flattened(from_origin.cast().component_div(&self.voxels_per_unit))
    }

    /// A point of object space, in voxel coordinates.
    pub fn to_voxel(self, point: Vec3) -> Point3<f64> {
        (point.component_mul(&self.voxels_per_unit).cast() + self.origin.cast()).into()
    }

    /// The same as a map.
    pub fn object_to_voxel(&self) -> Affine3<f64> {
        let scaling = Matrix4::new_nonuniform_scaling(&self.voxels_per_unit.cast());
        Translation3::from(self.origin.cast()) * Affine3::from_matrix_unchecked(scaling)
    }

    /// What to add to a point of this space to have it in another's.
    pub fn offset_to(&self, other: &Self) -> Vec3 {
        (self.origin - other.origin).cast().component_div(&other.voxels_per_unit)
    }

    /// A box of this space in that of the image's first voxel, where all objects can be compared.
    pub fn in_image(&self, bounds: Bounds) -> Bounds {
        bounds.map(|corner| corner + self.offset_to(&Self { origin: Index3::zeros(), ..*self }))
    }

    /// The box around the voxels that the object may read.
    pub fn bounds(&self) -> Bounds {
        let voxels = Bounds { low: self.first, high: self.last }.grown(0.5);
        voxels.map(|corner| self.flattened(corner.component_div(&self.voxels_per_unit)))
    }

    /// Those voxels' indices in the image.
    pub fn readable(&self) -> Bounds {
        Bounds { low: self.first, high: self.last }.map(|corner| corner + self.origin.cast())
    }

    fn flattened(&self, point: Vec3) -> Vec3 {
        if self.is_flat() { point.xy().push(0.0) } else { point }
    }
}
