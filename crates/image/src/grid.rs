//! The map between voxel indices and the world.

use crate::Bounds;
use crate::error::{Error, MAX_VOXELS, Result};
use nalgebra::{Affine3, Matrix3, Matrix4, Point3, Vector3};

/// An image's size, and where each of its voxels lies.
///
/// The world is RAS where the grid is oriented, and index times spacing where it is not.
#[derive(Clone, Debug, PartialEq)]
pub struct Grid {
    size: [usize; 3],
    to_world: Affine3<f64>,
    to_voxel: Affine3<f64>,
    oriented: bool,
    unit: Option<String>,
}

impl Grid {
    /// A grid with no orientation. Size and spacing are x first.
    pub fn new(size: [usize; 3], spacing: [f64; 3]) -> Result<Self> {
        if spacing.iter().any(|&step| step <= 0.0) {
            return Err(Error::DegenerateGrid);
        }
        let scaling = Matrix4::new_nonuniform_scaling(&spacing.into());
        Ok(Self { oriented: false, ..Self::oriented(size, scaling)? })
    }

    /// A grid placed in RAS space by any invertible affine map. The last row is not read.
    pub fn oriented(size: [usize; 3], mut voxel_to_ras: Matrix4<f64>) -> Result<Self> {
        if size.contains(&0) {
            return Err(Error::EmptyImage { size });
        }
        let count = size.iter().fold(1_u64, |count, &side| count.saturating_mul(side as u64));
        if count > MAX_VOXELS {
            return Err(Error::TooManyVoxels { count });
        }
        voxel_to_ras.set_row(3, &[0.0, 0.0, 0.0, 1.0].into());
        let axes: Matrix3<f64> = voxel_to_ras.fixed_view::<3, 3>(0, 0).into();
        let skew = axes.determinant() / axes.column_iter().map(|axis| axis.norm()).product::<f64>();
        let to_world = Affine3::from_matrix_unchecked(voxel_to_ras);
        let usable = skew.abs() > 1e-6 && voxel_to_ras.iter().all(|entry| entry.is_finite());
        let to_voxel = to_world.try_inverse().filter(|_| usable).ok_or(Error::DegenerateGrid)?;
        Ok(Self { size, to_world, to_voxel, oriented: true, unit: None })
    }

    /// The same grid with its unit of length named, such as `mm` or `um`.
    pub fn with_unit(self, unit: impl Into<String>) -> Self {
        Self { unit: Some(unit.into()), ..self }
    }

    /// The same origin and axis directions with another voxel size.
    pub fn with_spacing(&self, spacing: [f64; 3]) -> Result<Self> {
        let wanted = Self::new(self.size, spacing)?.to_world.into_inner();
        let to_unit_axes = Matrix4::new_nonuniform_scaling(&self.spacing().map(f64::recip).into());
        let grid = Self::oriented(self.size, self.to_world.matrix() * to_unit_axes * wanted)?;
        Ok(Self { oriented: self.oriented, unit: self.unit.clone(), ..grid })
    }

    /// Voxels along x, y and z.
    pub fn size(&self) -> [usize; 3] {
        self.size
    }

    /// The shape of an array on this grid: z, y, x.
    pub fn shape(&self) -> [usize; 3] {
        [self.size[2], self.size[1], self.size[0]]
    }

    /// All its voxels.
    pub fn bounds(&self) -> Bounds<usize> {
        Bounds::sized([0; 3], self.size())
    }

    /// The number of voxels.
    pub fn voxel_count(&self) -> usize {
        self.size.iter().product()
    }

    /// 2 for an image of one slice, else 3.
    pub fn dimensions(&self) -> usize {
        if self.size[2] == 1 { 2 } else { 3 }
    }

    /// The distance between neighbouring voxels along x, y and z.
    pub fn spacing(&self) -> [f64; 3] {
        [0, 1, 2].map(|axis| (self.to_world * Vector3::ith(axis, 1.0)).norm())
    }

    /// The geometric mean of the spacings along the image's two or three axes.
    pub fn voxel_size(&self) -> f64 {
        let axes = self.dimensions();
        self.spacing()[..axes].iter().product::<f64>().powf(1.0 / axes as f64)
    }

    /// Whether the world is the patient's RAS space.
    pub fn is_oriented(&self) -> bool {
        self.oriented
    }

    /// The unit of length, where the image names one.
    pub fn unit(&self) -> Option<&str> {
        self.unit.as_deref()
    }

    /// The map from voxel indices to the world.
    pub fn voxel_to_world(&self) -> &Affine3<f64> {
        &self.to_world
    }

    /// The map from the world to voxel indices.
    pub fn world_to_voxel(&self) -> &Affine3<f64> {
        &self.to_voxel
    }

    /// Whether another grid puts each voxel within a hundredth of a voxel of where this one does.
    pub fn coincides_with(&self, other: &Self) -> bool {
        let there_and_back = other.to_voxel * self.to_world;
        (0..8).all(|corner| {
            let index =
                [0, 1, 2].map(|axis| ((corner >> axis & 1) * (self.size[axis] - 1)) as f64).into();
            nalgebra::distance(&there_and_back.transform_point(&index), &index) <= 0.01
        })
    }

    /// Whether a point in voxel coordinates lies in one of the voxels.
    pub fn contains(&self, point: Point3<f64>) -> bool {
        (0..3).all(|axis| (-0.5..=self.size[axis] as f64 - 0.5).contains(&point[axis]))
    }
}
