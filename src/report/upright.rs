//! The space that images are shown in.

use crate::geometry::Bounds;
use crate::image::Grid;
use nalgebra::{Affine3, Matrix4, Point3};

/// One axis of upright space.
#[derive(Clone, Copy, Debug)]
pub struct UprightAxis {
    /// The voxel axis that it runs along.
    pub source: usize,
    /// How many voxels lie along it.
    pub voxels: usize,
    /// The distance from one voxel to the next: negative where the axis is flipped.
    pub step: f32,
}

impl UprightAxis {
    pub(super) fn position(&self, index: usize) -> f32 {
        index as f32 * self.step
    }

    pub(super) fn nearest_index(&self, position: f32) -> usize {
        ((position / self.step).round() as usize).min(self.voxels - 1)
    }
}

/// The box around some points; `None` if there are none.
pub(super) fn around(points: impl IntoIterator<Item: Into<[f32; 3]>>) -> Option<Bounds> {
    Some(Bounds::around(points)).filter(|bounds| !bounds.is_empty())
}

/// How an image lies in upright space.
///
/// That is the voxel grid, stretched to true aspect, with its axes swapped and flipped to come
/// nearest to left, posterior and inferior. Every view then has its lower axis pointing right and
/// its higher axis pointing down. The unit is the mean voxel size.
#[derive(Clone, Debug)]
pub struct Upright {
    /// Left, posterior and inferior; without an orientation, x, y and z.
    pub axes: [UprightAxis; 3],
    /// From voxel coordinates to upright ones.
    pub from_voxel: Affine3<f64>,
    /// The whole image, to the far sides of its outer voxels.
    pub extent: Bounds,
}

impl Upright {
    /// That of an image on this grid.
    pub fn new(grid: &Grid) -> Self {
        const ORDERS: [[usize; 3]; 6] =
            [[2, 1, 0], [2, 0, 1], [1, 2, 0], [1, 0, 2], [0, 2, 1], [0, 1, 2]];
        let (to_world, spacing) = (grid.voxel_to_world().matrix(), grid.spacing());
        let cosine = |axis: usize, source: usize| to_world[(axis, source)] / spacing[source];
        let agreement =
            |order: &[usize; 3]| (0..3).map(|axis| cosine(axis, order[axis]).abs()).sum::<f64>();
        let order = ORDERS
            .into_iter()
            .max_by(|a, b| agreement(a).total_cmp(&agreement(b)))
            .unwrap_or([0, 1, 2]);

        let mut matrix = Matrix4::from_diagonal(&[0.0, 0.0, 0.0, 1.0].into());
        let axes = [0, 1, 2].map(|axis| {
            let source = order[axis];
            let is_flipped = grid.is_oriented() && cosine(axis, source) > 0.0;
            let length =
                if source < grid.dimensions() { spacing[source] / grid.voxel_size() } else { 1.0 };
            matrix[(axis, source)] = if is_flipped { -length } else { length };
            UprightAxis { source, voxels: grid.size()[source], step: matrix[(axis, source)] as f32 }
        });
        let near = Point3::from(axes.map(|axis| -0.5 * axis.step));
        let far = Point3::from(axes.map(|axis| (axis.voxels as f32 - 0.5) * axis.step));
        let extent = Bounds::around([near, far]);
        Self { axes, from_voxel: Affine3::from_matrix_unchecked(matrix), extent }
    }

    pub(super) fn place(&self, voxel: [f64; 3]) -> Point3<f32> {
        (self.from_voxel * Point3::from(voxel)).cast()
    }

    /// The axis across the image's own slices.
    pub fn slice_axis(&self) -> usize {
        self.axes.iter().position(|axis| axis.source == 2).unwrap_or(2)
    }
}

/// The axes that point right and down in a view across `normal`.
pub(super) fn in_plane(normal: usize) -> [usize; 2] {
    [[1, 2], [0, 2], [0, 1]][normal]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn axes_point_left_posterior_and_inferior_however_the_file_is_stored() {
        #[rustfmt::skip]
        let sagittal = Matrix4::new(
            0.1,  0.0, -3.0, 5.0,
            1.0,  0.1,  0.0, 6.0,
            0.0, -1.0,  0.2, 7.0,
            0.0,  0.0,  0.0, 1.0,
        );
        let upright = Upright::new(&Grid::oriented([8, 9, 10], sagittal).unwrap());
        assert_eq!(
            upright.axes.map(|axis| (axis.source, axis.step > 0.0)),
            [(2, true), (0, false), (1, true)]
        );
        assert!((upright.axes[0].step / upright.axes[2].step - 3.0).abs() < 0.02);
    }
}
