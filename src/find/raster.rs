//! Working copies of an image, at any blur and resolution.

use crate::Result;
use crate::cpu::smoothed;
use crate::geometry::{Bounds, Vec3, squared_distances};
use crate::image::{Grid, Image, Mask};
use crate::kernel::constants::PRESENT;
use crate::kernel::{Field, Window};
use ndarray::{Array3, ArrayView3};
use rayon::prelude::*;

/// Cells that tile an image.
///
/// Points are measured from the image's outer corner in units of its voxel size, so that they
/// mean the same at every resolution.
#[derive(Clone, Copy, Debug)]
pub struct CellGrid {
    /// Cells along each axis.
    pub size: [usize; 3],
    /// The sides of a cell.
    pub step: Vec3,
    /// Whether the image is a picture.
    pub flat: bool,
}

impl CellGrid {
    /// The voxels of a grid.
    pub fn of(grid: &Grid) -> Self {
        let flat = grid.dimensions() == 2;
        let mut step = Vec3::from(grid.spacing().map(|side| (side / grid.voxel_size()) as f32));
        if flat {
            step.z = 1.0;
        }
        Self { size: grid.size(), step, flat }
    }

    /// The same space in another number of cells.
    pub fn resized(&self, size: [usize; 3]) -> Self {
        let step = self.extent().component_div(&Vec3::from(size.map(|side| side as f32)));
        Self { size, step, flat: self.flat }
    }

    pub fn dimensions(&self) -> usize {
        if self.flat { 2 } else { 3 }
    }

    pub fn count(&self) -> usize {
        self.size.iter().product()
    }

    /// The corner opposite the origin.
    pub fn extent(&self) -> Vec3 {
        self.step.component_mul(&Vec3::from(self.size.map(|side| side as f32)))
    }

    #[inline]
    pub fn contains(&self, point: Vec3) -> bool {
        let extent = self.extent();
        (0..3).all(|axis| point[axis] >= 0.0 && point[axis] <= extent[axis])
    }

    #[inline]
    pub fn index(&self, [x, y, z]: [usize; 3]) -> usize {
        (z * self.size[1] + y) * self.size[0] + x
    }

    #[inline]
    pub fn cell(&self, index: usize) -> [usize; 3] {
        let row = index / self.size[0];
        [index % self.size[0], row % self.size[1], row / self.size[1]]
    }

    #[inline]
    pub fn centre(&self, cell: [usize; 3]) -> Vec3 {
        Vec3::from(cell.map(|index| index as f32 + 0.5)).component_mul(&self.step)
    }

    /// The cell nearest a point.
    #[inline]
    pub fn cell_at(&self, point: Vec3) -> [usize; 3] {
        [0, 1, 2].map(|axis| ((point[axis] / self.step[axis]) as usize).min(self.size[axis] - 1))
    }

    /// The cells that a box touches, x fastest.
    pub fn cells_in(&self, bounds: Bounds) -> impl Iterator<Item = [usize; 3]> + use<> {
        bounds.map(|corner| self.cell_at(corner).into()).voxels()
    }

    /// So many cells from all over.
    pub fn spread(&self, count: usize) -> impl Iterator<Item = usize> + use<> {
        // Golden-ratio steps, since a fixed stride can fall in step with the rows.
        let cells = self.count() as f64;
        (0..count).map(move |i| ((i as f64 * 0.618_033_988_749_895).fract() * cells) as usize)
    }

    /// From each cell to the nearest of some.
    pub fn distances(&self, is_one: impl Fn(usize) -> bool) -> Vec<f32> {
        let [width, height, depth] = self.size;
        let members = Array3::from_shape_fn((depth, height, width), |(z, y, x)| {
            is_one(self.index([x, y, z]))
        });
        squared_distances(&members, self.step.cast().into())
            .iter()
            .map(|square| square.sqrt() as f32)
            .collect()
    }

    /// The voxels of the owners from 1 to `count`, given the owner of each cell.
    pub fn masks(&self, owners: &[u32], voxels: &Self, count: usize) -> Vec<Option<Mask>> {
        let cells_of_voxels = [0, 1, 2].map(|axis| {
            let cell = |voxel| self.cell_at(voxels.centre([voxel; 3]))[axis];
            (0..voxels.size[axis]).map(cell).collect::<Vec<_>>()
        });
        let owner = |voxel: [usize; 3]| {
            owners[self.index([0, 1, 2].map(|axis| cells_of_voxels[axis][voxel[axis]]))] as usize
        };
        let mut bounds = vec![Bounds::empty(); count];
        Bounds::sized([0; 3], voxels.size).voxels().for_each(|voxel| {
            if let Some(all) = bounds.get_mut(owner(voxel).wrapping_sub(1)) {
                *all = all.union(Bounds::around([voxel]));
            }
        });
        let masks = bounds.into_par_iter().enumerate().map(|(index, bounds)| {
            (!bounds.is_empty()).then(|| Mask::from_fn(bounds, |voxel| owner(voxel) == index + 1))
        });
        masks.collect()
    }

    /// Visits the index of each cell that shares a face with one, and the axis that leads there.
    #[inline]
    pub fn for_neighbours(&self, index: usize, mut visit: impl FnMut(usize, usize)) {
        let (cell, mut stride) = (self.cell(index), 1);
        for (axis, side) in self.size.into_iter().enumerate() {
            if cell[axis] > 0 {
                visit(index - stride, axis);
            }
            if cell[axis] + 1 < side {
                visit(index + stride, axis);
            }
            stride *= side;
        }
    }
}

/// One value per cell; NaN where data is missing.
#[derive(Clone, Debug)]
pub struct Raster {
    pub layout: CellGrid,
    pub values: Vec<f32>,
}

impl Raster {
    /// Of values as kernels have them.
    pub fn of_field(layout: CellGrid, mut values: Vec<f32>) -> Self {
        values.par_chunks_mut(1 << 16).for_each(|chunk| {
            for value in chunk {
                *value = if *value > PRESENT { *value } else { f32::NAN };
            }
        });
        Self { layout, values }
    }

    /// Turns the standard range upside down, if asked to.
    pub fn inverted_if(mut self, is_wanted: bool) -> Self {
        if is_wanted {
            self.values.par_iter_mut().for_each(|value| *value = 1.0 - *value);
        }
        self
    }

    pub fn blurred(&self, sigma: f32) -> Result<Self> {
        let grid = Grid::new(self.layout.size, self.layout.step.cast().into())?;
        let array = ArrayView3::from_shape(grid.shape(), &self.values).expect("a value per cell");
        let sigma = f64::from(sigma) / grid.voxel_size();
        let values = smoothed(&Field::whole(&Image::new(array, grid)?, Window::IDENTITY, sigma));
        Ok(Self::of_field(self.layout, values))
    }

    /// Halves the resolution along each axis whose cells are no longer than `finest`.
    pub fn thinned(self, finest: f32) -> Self {
        let CellGrid { size, step, .. } = self.layout;
        let halve = |axis: usize| step[axis] <= finest && size[axis] > 4;
        let halved = [0, 1, 2].map(|axis| size[axis].div_ceil(if halve(axis) { 2 } else { 1 }));
        if halved == size {
            return self;
        }
        let layout = self.layout.resized(halved);
        let mut values = vec![0.0; layout.count()];
        values.par_chunks_mut(halved[0]).enumerate().for_each(|(row, values)| {
            let (y, z) = (row % halved[1], row / halved[1]);
            for (x, value) in values.iter_mut().enumerate() {
                *value = self.at(layout.centre([x, y, z]));
            }
        });
        Self { layout, values }
    }

    /// Interpolates linearly. The outermost cells extend without end.
    #[inline]
    pub fn at(&self, point: Vec3) -> f32 {
        self.among_cells(point.component_div(&self.layout.step).add_scalar(-0.5))
    }

    #[inline(always)]
    fn among_cells(&self, place: Vec3) -> f32 {
        let CellGrid { size, flat, .. } = self.layout;
        let split = |axis: usize, stride: usize| {
            let (place, last) = (place[axis].max(0.0), size[axis] - 1);
            let below = (place as u32).min(last as u32);
            let next = if (below as usize) < last { stride } else { 0 };
            (below as usize * stride, next, place - below as f32)
        };
        let ((column, dx, x), (line, dy, y)) = (split(0, 1), split(1, size[0]));
        let mix = |a: f32, b: f32, share: f32| a + (b - a) * share;
        let row = |at: usize| mix(self.values[at], self.values[at + dx], x);
        let slice = |at: usize| mix(row(at), row(at + dy), y);
        if flat {
            return slice(line + column);
        }
        let (plane, dz, z) = split(2, size[0] * size[1]);
        mix(slice(plane + line + column), slice(plane + line + column + dz), z)
    }

    /// A few thousand values from all over.
    pub fn spread(&self) -> impl Iterator<Item = f32> {
        self.layout.spread(1 << 12).map(|index| self.values[index])
    }

    /// The cells above `floor` that are higher than all that touch them. Of equals, the last wins.
    pub fn peaks(&self, floor: f32) -> Vec<usize> {
        let (Self { layout, values }, all) = (self, Bounds::sized([0; 3], self.layout.size));
        let is_peak = |index: usize| {
            let around =
                Bounds::sized(layout.cell(index), [1; 3]).grown_within([1; 3], all).voxels();
            !around.map(|cell| layout.index(cell)).any(|i| (values[i], i) > (values[index], index))
        };
        let width = layout.size[0];
        let rows = values.par_chunks(width).enumerate().flat_map_iter(|(row, values)| {
            let beaten = |x: usize, value: f32| values.get(x).is_some_and(|&other| other > value);
            let crests = values.iter().enumerate().filter(move |&(x, &value)| {
                value > floor && !beaten(x + 1, value) && !beaten(x.wrapping_sub(1), value)
            });
            crests.map(move |(x, _)| row * width + x).filter(|&index| is_peak(index))
        });
        rows.collect()
    }
}
