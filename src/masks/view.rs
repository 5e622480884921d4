//! The image around an object, and how strongly it shows a boundary.

use crate::geometry::{Bitmap, Bounds};
use crate::image::Grid;
use crate::kernel::constants::PRESENT;

/// The smoothed image in a box. Its cells are numbered x fastest.
pub struct View {
    pub bounds: Bounds<usize>,
    pub size: [usize; 3],
    pub dimensions: usize,
    values: Vec<f32>,
    /// The cells on either side of a face that its step is read over, along each axis.
    depths: [usize; 3],
}

/// Some faces between voxels.
#[derive(Clone, Copy, Default)]
pub struct Faces {
    pub count: f32,
    sum_of_steps: f32,
}

impl Faces {
    pub fn add(&mut self, step: f32) {
        (self.count, self.sum_of_steps) = (self.count + 1.0, self.sum_of_steps + step);
    }

    /// The mean step across them.
    pub fn strength(self) -> f32 {
        self.sum_of_steps / self.count.max(1.0)
    }
}

impl View {
    /// The voxels that it needs around an object.
    pub const MARGIN: usize = 2;

    pub fn new(bounds: Bounds<usize>, values: Vec<f32>, grid: &Grid) -> Self {
        let ([depth, height, width], dimensions) = (bounds.shape(), grid.dimensions());
        // Across thick slices the second voxel lies far from the edge.
        let depths = grid
            .spacing()
            .map(|step| if step > 1.5 * grid.voxel_size() { 1 } else { Self::MARGIN });
        Self { bounds, size: [width, height, depth], dimensions, values, depths }
    }

    /// Whether each cell is one of some voxels.
    pub fn cells_of(&self, voxels: &Bitmap) -> Vec<bool> {
        voxels.mask_in(self.bounds).inside.into_raw_vec_and_offset().0
    }

    pub fn cell_of(&self, voxel: [usize; 3]) -> usize {
        (0..3).map(|axis| (voxel[axis] - self.bounds.low[axis]) * self.strides()[axis]).sum()
    }

    fn strides(&self) -> [usize; 3] {
        [1, self.size[0], self.size[0] * self.size[1]]
    }

    /// The cells that share a face with one, each with the axis across that.
    pub fn neighbours(&self, cell: usize) -> impl Iterator<Item = (usize, usize)> + use<> {
        let ([width, height, _], size, strides) = (self.size, self.size, self.strides());
        let index = [cell % width, cell / width % height, cell / (width * height)];
        (0..6).filter_map(move |face| {
            let axis = face / 2;
            match face % 2 {
                0 => (index[axis] > 0).then(|| (cell - strides[axis], axis)),
                _ => (index[axis] + 1 < size[axis]).then(|| (cell + strides[axis], axis)),
            }
        })
    }

    /// The size of the step between a cell and the next along an axis, unless data is missing there.
    pub fn step(&self, cell: usize, axis: usize) -> Option<f32> {
        let stride = self.strides()[axis];
        let (index, further) = (cell / stride % self.size[axis], self.depths[axis] - 1);
        let (back, on) = (further.min(index), further.min(self.size[axis] - 2 - index));
        let [a, b, c, d] = [cell - back * stride, cell, cell + stride, cell + (1 + on) * stride]
            .map(|cell| self.values[cell]);
        (a.min(b).min(c).min(d) > PRESENT).then(|| (a + b - c - d).abs() / 2.0)
    }

    /// The boundary of some cells.
    pub fn boundary(&self, cells: &[bool]) -> Faces {
        let mut faces = Faces::default();
        for (axis, stride) in self.strides().into_iter().enumerate().take(self.dimensions) {
            let span = stride * self.size[axis];
            for first in (0..cells.len()).step_by(span) {
                let pairs =
                    cells[first..first + span].iter().zip(&cells[first + stride..first + span]);
                let crossings = (first..).zip(pairs).filter(|(_, (own, next))| own != next);
                crossings
                    .filter_map(|(cell, _)| self.step(cell, axis))
                    .for_each(|step| faces.add(step));
            }
        }
        faces
    }
}
