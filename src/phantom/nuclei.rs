//! A field of many small objects.

use super::paint::{self, Noise};
use crate::image::{Grid, Image, Labels};
use crate::job::Start;
use nalgebra::Vector3;
use ndarray::Array3;

/// The side of the lattice cell that holds one nucleus, in largest radii.
const PITCH: f64 = 2.6;
/// The smallest radius, in largest radii.
const SMALLEST: f64 = 0.7;
/// The least distance from a nucleus to its cell's wall, in largest radii.
const MARGIN: f64 = 0.15;

/// Round nuclei of several sizes, scattered over a 2D or 3D image without touching.
///
/// Points are voxel coordinates, x first. Lengths are in the grid's unit.
#[derive(Clone, Debug)]
pub struct Nuclei {
    grid: Grid,
    noise: Noise,
    spacing: Vector3<f64>,
    /// Lattice cells along each axis.
    counts: [usize; 3],
    /// The size of a lattice cell in voxels.
    pitch: Vector3<f64>,
    margin: f64,
    balls: Vec<([f64; 3], f64)>,
}

impl Nuclei {
    /// Fills a grid with nuclei up to `radius` (a voxel at least), one per 2.6 radii along each
    /// axis, without noise.
    pub fn on(grid: Grid, radius: f64) -> Self {
        Self::in_rows(grid, [usize::MAX; 3], radius)
    }

    /// The same with so many nuclei along x, y and z, or as many as there is room for.
    pub fn in_rows(grid: Grid, counts: [usize; 3], radius: f64) -> Self {
        let radius = radius.max(grid.voxel_size());
        let (size, spacing) = (grid.size(), Vector3::from(grid.spacing()));
        let counts = [0, 1, 2].map(|axis| {
            let room = (size[axis] as f64 * spacing[axis] / (PITCH * radius)) as usize;
            counts[axis].min(room).clamp(1, size[axis])
        });
        let pitch = Vector3::from_fn(|axis, _| size[axis] as f64 / counts[axis] as f64);
        let ball = |index: usize| {
            let [[x, y], [z, share]] =
                [0, 1].map(|half| paint::uniform(1, 2 * index as u64 + half).map(f64::from));
            let own_radius = radius * (SMALLEST + (1.0 - SMALLEST) * share);
            let cell =
                [index % counts[0], index / counts[0] % counts[1], index / counts[0] / counts[1]];
            let centre = [0, 1, 2].map(|axis| {
                let taken = 2.0 * (own_radius + MARGIN * radius) / spacing[axis];
                let play = if size[axis] == 1 { 0.0 } else { (pitch[axis] - taken).max(0.0) };
                (cell[axis] as f64 + 0.5) * pitch[axis] - 0.5 + play * ([x, y, z][axis] - 0.5)
            });
            (centre, own_radius)
        };
        let balls = (0..counts.iter().product()).map(ball).collect();
        Self { grid, noise: Noise::NONE, spacing, counts, pitch, margin: MARGIN * radius, balls }
    }

    /// The same field with Gaussian noise, whose standard deviation is a share of the contrast.
    pub fn with_noise(self, share: f64, seed: u64) -> Self {
        Self { noise: Noise { share, seed }, ..self }
    }

    /// The centre and radius of each nucleus, in label order.
    pub fn balls(&self) -> &[([f64; 3], f64)] {
        &self.balls
    }

    /// A seed at the centre of each nucleus, in label order.
    pub fn seeds(&self) -> Vec<Start> {
        self.balls.iter().map(|&(centre, _)| Start::seed(centre)).collect()
    }

    /// Paints the image.
    pub fn image(&self) -> Image<'static> {
        paint::image(&self.grid, self.noise, |point| self.clearance(point))
    }

    /// The label of the nucleus that holds each voxel's centre, from 1.
    pub fn truth(&self) -> Labels {
        let inside = paint::mask(&self.grid, |point| self.clearance(point));
        Labels::U32(Array3::from_shape_fn(inside.dim(), |(z, y, x)| {
            let point = [x, y, z].map(|index| index as f64);
            if inside[[z, y, x]] { self.index_of(self.cell_at(point)) as u32 + 1 } else { 0 }
        }))
    }

    fn cell_at(&self, point: [f64; 3]) -> [usize; 3] {
        [0, 1, 2].map(|axis| {
            (((point[axis] + 0.5) / self.pitch[axis]) as usize).min(self.counts[axis] - 1)
        })
    }

    fn index_of(&self, [x, y, z]: [usize; 3]) -> usize {
        (z * self.counts[1] + y) * self.counts[0] + x
    }

    /// The signed distance to the nearest boundary where that is close, else a lower bound of it.
    fn clearance(&self, point: [f64; 3]) -> f64 {
        let cell = self.cell_at(point);
        let (centre, radius) = self.balls[self.index_of(cell)];
        let offset = (Vector3::from(point) - Vector3::from(centre)).component_mul(&self.spacing);
        let to_own = offset.norm() - radius;
        // Rows are traced along x, so only the next cell on that axis can be run into.
        let to_wall = ((cell[0] + 1) as f64 * self.pitch.x - 0.5 - point[0]) * self.spacing.x;
        to_own.min(to_wall + self.margin.max(self.spacing.x / 2.0))
    }
}
