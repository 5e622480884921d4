//! One object's voxels.

use ndarray::Array3;

/// One object's voxels, cropped to a box on the image's grid.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mask {
    /// The image voxel, x first, at which the crop begins.
    pub corner: [usize; 3],
    /// Whether each voxel of the crop belongs to the object, indexed `[z, y, x]`.
    pub inside: Array3<bool>,
}
