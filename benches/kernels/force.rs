//! The vector field convolution force: an edge map, convolved with vectors that point to their
//! origin and weaken with distance.

use crate::fft::Cube;
use pellicle::internals::Cpu;
use pellicle::internals::{Backend, Field, Index3, Lattice, ObjectSpace, Vec3, Window};
use pellicle::{Image, Result};

/// How far the kernel reaches, in voxels.
const RADIUS: usize = 32;

/// The spectra of the kernel's x and y components as one complex cube, and of its z component.
/// They depend on no image, so making them is not timed.
pub struct Kernel {
    side: usize,
    spectra: [Cube; 2],
}

impl Kernel {
    /// The vectors' length is their distance to the power of `-decay`.
    pub fn new(size: [usize; 3], decay: f32) -> Self {
        let side = (size.into_iter().fold(0, usize::max) + RADIUS).next_power_of_two();
        let vector = |index: [usize; 3]| {
            let offset =
                Vec3::from(index.map(|at| ((at + side / 2) % side) as f32 - (side / 2) as f32));
            let is_near = (1.0..=RADIUS as f32).contains(&offset.norm());
            if is_near { -offset * offset.norm().powf(-decay - 1.0) } else { Vec3::zeros() }
        };
        let in_plane = Cube::from_fn(side, |index| vector(index).xy().into());
        let across = Cube::from_fn(side, |index| [vector(index).z, 0.0]);
        Self { side, spectra: [in_plane, across].map(Cube::transformed) }
    }
}

/// A vector at each voxel of an image with unit spacing.
pub struct Force {
    size: [usize; 3],
    vectors: Vec<Vec3>,
}

impl Force {
    /// The edge map is the squared gradient of the image under a Gaussian, as in the paper's
    /// equation 3, less its mean, so that noise does not pull towards the image's middle.
    pub async fn new(
        image: &Image<'_>,
        space: ObjectSpace,
        sigma: f64,
        kernel: &Kernel,
    ) -> Result<Self> {
        let size @ [width, height, depth] = image.grid().size();
        let (mut cpu, bounds) = (Cpu::default(), space.bounds());
        cpu.load_field(&Field::whole(image, Window::of(image)?, sigma)).await?;
        let voxels = Lattice::filling(bounds, Index3::from(size.map(|side| side as i32)));
        let smoothed = cpu.probe(&[(space, voxels)]).await?.remove(0);

        let strides = [1, width, width * height];
        let mut edges = vec![0.0; smoothed.len()];
        for (y, z) in (1..depth - 1).flat_map(|z| (1..height - 1).map(move |y| (y, z))) {
            let row = (z * height + y) * width;
            for at in row + 1..row + width - 1 {
                edges[at] = strides
                    .map(|step| (smoothed[at + step] - smoothed[at - step]).powi(2))
                    .iter()
                    .sum();
            }
        }
        let mean =
            (edges.iter().map(|&edge| f64::from(edge)).sum::<f64>() / edges.len() as f64) as f32;
        let padded = Cube::from_fn(kernel.side, |[x, y, z]| {
            let is_inside = x < width && y < height && z < depth;
            [
                if is_inside { (edges[(z * height + y) * width + x] - mean).max(0.0) } else { 0.0 },
                0.0,
            ]
        });

        let spectrum = padded.transformed();
        let [[x, y], [z, _]] =
            kernel.spectra.each_ref().map(|kernel| spectrum.convolved(kernel).parts);
        let rows =
            (0..depth).flat_map(|z| (0..height).map(move |y| (z * kernel.side + y) * kernel.side));
        // The method keeps only the direction, so that far edges pull as hard as near ones.
        let direction =
            |at: usize| Vec3::new(x[at], y[at], z[at]).try_normalize(1e-20).unwrap_or_default();
        Ok(Self { size, vectors: rows.flat_map(|row| row..row + width).map(direction).collect() })
    }

    /// Trilinear, at a point in voxel coordinates.
    pub fn at(&self, point: Vec3) -> Vec3 {
        let [width, height, _] = self.size;
        let last = Vec3::from(self.size.map(|side| side as f32 - 1.001));
        let point = point.sup(&Vec3::zeros()).inf(&last);
        let corner = point.map(|at| at as usize);
        let share = point - corner.map(|at| at as f32);
        let row = |y: usize, z: usize| {
            let at = ((corner.z + z) * height + corner.y + y) * width + corner.x;
            self.vectors[at].lerp(&self.vectors[at + 1], share.x)
        };
        row(0, 0).lerp(&row(1, 0), share.y).lerp(&row(0, 1).lerp(&row(1, 1), share.y), share.z)
    }
}
