//! The voxels that a pane shows. Only these go to the GPU, so an image of any size can be looked at.

use crate::{Editor, Pane};
use nalgebra::{Matrix4, Point3, Vector3};

/// As `Cell` in the shader.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Cell {
    value: f32,
    label: u32,
}

/// A lattice of voxels in one slice.
#[derive(Clone, Copy, PartialEq)]
pub struct Patch {
    first: [usize; 3],
    /// The voxel axes along its rows and its columns, and the voxels from one cell to the next.
    axes: [(usize, usize); 2],
    pub counts: [usize; 2],
}

impl Patch {
    /// What a slice's pane shows, with at most about two cells along each of its physical pixels.
    pub fn of(pane: &Pane, focus: [f64; 3], size: [usize; 3], pixel_ratio: f32) -> Option<Self> {
        let cut = pane.axis?;
        let corner = |at: f32| pane.to_voxel().transform_point(&Point3::new(at, at, 0.0));
        let (low, high) = corner(-1.0).inf_sup(&corner(1.0));
        let mut patch =
            Self { first: focus.map(|at| at as usize), axes: [(0, 1); 2], counts: [0; 2] };
        for (place, axis) in (0..3).filter(|&axis| axis != cut).enumerate() {
            let pixels_per_voxel =
                pane.from_voxel.column(axis).xy().component_mul(&pane.size).norm() / 2.0;
            let stride = ((1.0 / (pixels_per_voxel * pixel_ratio)) as usize).max(1);
            let [first, last] =
                [low[axis], high[axis] + 1.0].map(|at| (at as usize).min(size[axis] - 1) / stride);
            (patch.first[axis], patch.axes[place]) = (first * stride, (axis, stride));
            patch.counts[place] = last.saturating_sub(first) + 1;
        }
        Some(patch)
    }

    /// From voxels to cells.
    pub fn locator(&self) -> Matrix4<f32> {
        let mut matrix = Matrix4::zeros();
        for (row, (axis, stride)) in self.axes.into_iter().enumerate() {
            let along = Vector3::ith(axis, 1.0).push(-(self.first[axis] as f32));
            matrix.set_row(row, &(along / stride as f32).transpose());
        }
        matrix
    }

    /// Row by row.
    pub fn cells(&self, editor: &Editor) -> Vec<Cell> {
        let (image, labels) = (&editor.input().image, &editor.scene().segmentation().labels);
        let [(across, step), (down, row_step)] = self.axes;
        let cell = |index: usize| {
            let mut voxel = self.first;
            voxel[across] += index % self.counts[0] * step;
            voxel[down] += index / self.counts[0] * row_step;
            // Missing data is black. A shader need not know NaN.
            let value = image.value(voxel).filter(|value| !value.is_nan()).unwrap_or(f64::MIN);
            Cell { value: value.clamp(-1e30, 1e30) as f32, label: labels.get(voxel) }
        };
        (0..self.counts[0] * self.counts[1]).map(cell).collect()
    }
}
