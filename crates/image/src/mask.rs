//! One object's voxels.

use crate::Bounds;
use ndarray::Array3;

/// One object's voxels, cropped to a box on the image's grid.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mask {
    /// The image voxel, x first, at which the crop begins.
    pub corner: [usize; 3],
    /// Whether each voxel of the crop belongs to the object, indexed `[z, y, x]`.
    pub inside: Array3<bool>,
}

impl Mask {
    /// The voxels of a box that pass a test.
    pub fn from_fn(bounds: Bounds<usize>, is_inside: impl Fn([usize; 3]) -> bool) -> Self {
        let corner @ [left, top, front] = bounds.low.into();
        let voxel = |(z, y, x)| is_inside([left + x, top + y, front + z]);
        Self { corner, inside: Array3::from_shape_fn(bounds.shape(), voxel) }
    }

    /// The image's voxels that its crop covers.
    pub fn bounds(&self) -> Bounds<usize> {
        let (depth, height, width) = self.inside.dim();
        Bounds::sized(self.corner, [width, height, depth])
    }

    /// Whether a voxel of the image belongs to the object.
    #[inline]
    pub fn holds(&self, voxel: [usize; 3]) -> bool {
        self.inside.get([2, 1, 0].map(|axis| voxel[axis].wrapping_sub(self.corner[axis])))
            == Some(&true)
    }

    /// The object's voxels, x fastest.
    pub fn voxels(&self) -> impl Iterator<Item = [usize; 3]> {
        self.bounds()
            .voxels()
            .zip(&self.inside)
            .filter_map(|(voxel, &inside)| inside.then_some(voxel))
    }

    /// How many they are.
    pub fn count(&self) -> usize {
        self.inside.iter().filter(|&&inside| inside).count()
    }
}
