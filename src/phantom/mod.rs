//! Made-up images with exact answers.

mod figure;
mod nuclei;
mod paint;

pub use figure::Figure;
pub use nuclei::Nuclei;

use crate::image::{Grid, Image, Labels};
use nalgebra::Vector3;
use ndarray::{Array3, Zip};
use paint::Noise;

/// Voxels from the middle of the image to the figure's centre, so that no symmetry hides a bias.
const OFF_CENTRE: [f64; 3] = [0.3, -0.2, 0.1];

/// The width of the broken cube's gaps, in voxels.
const GAP: f64 = 4.0;

/// One [`Figure`] in the middle of an image, scaled to the image's shortest side.
///
/// Points are voxel coordinates, x first. Lengths are in the grid's unit.
#[derive(Clone, Debug)]
pub struct Phantom {
    figure: Figure,
    grid: Grid,
    noise: Noise,
    centre: Vector3<f64>,
    spacing: Vector3<f64>,
    /// The length of the figure's own unit.
    scale: f64,
}

impl Phantom {
    /// That of the demo and the viewers: a U under noise of half its contrast.
    pub fn demo() -> Self {
        Self::new(Figure::U).with_noise(0.5, 1)
    }

    /// The figure on 96 unit voxels along each side (the disc: in one slice), without noise.
    pub fn new(figure: Figure) -> Self {
        let slices = if figure == Figure::Disc { 1 } else { 96 };
        Self::on(figure, Grid::new([96, 96, slices], [1.0; 3]).expect("the grid is valid"))
    }

    /// The figure on any grid whose axes are at right angles, without noise.
    pub fn on(figure: Figure, grid: Grid) -> Self {
        let size = Vector3::from(grid.size().map(|side| side as f64));
        let spacing = Vector3::from(grid.spacing());
        let mut centre = size.add_scalar(-1.0) / 2.0;
        let mut scale = f64::INFINITY;
        for axis in 0..grid.dimensions() {
            centre[axis] += OFF_CENTRE[axis];
            scale = scale.min(size[axis] * spacing[axis] / 2.0);
        }
        Self { figure, grid, noise: Noise::NONE, centre, spacing, scale }
    }

    /// The same phantom with Gaussian noise, whose standard deviation is a share of the contrast.
    pub fn with_noise(self, share: f64, seed: u64) -> Self {
        Self { noise: Noise { share, seed }, ..self }
    }

    /// The image's grid.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// Paints the image.
    pub fn image(&self) -> Image<'static> {
        paint::image(&self.grid, self.noise, |point| match self.figure {
            Figure::BrokenCube => self.distance(point).max(self.depth_in_gaps(point)),
            _ => self.distance(point),
        })
    }

    /// Whether each voxel's centre is inside the figure, indexed `[z, y, x]`.
    pub fn truth(&self) -> Array3<bool> {
        paint::mask(&self.grid, |point| self.distance(point))
    }

    /// The exact distance from a point to the true boundary: negative inside.
    pub fn distance(&self, point: [f64; 3]) -> f64 {
        self.figure.distance(self.offset(point) / self.scale) * self.scale
    }

    /// The lowest and the highest corner of the figure's bounds.
    pub fn bounds(&self) -> [[f64; 3]; 2] {
        let reach = self.figure.half_size();
        [self.place(-reach), self.place(reach)]
    }

    /// The centre and radius of a ball that reaches halfway to the nearest boundary.
    pub fn ball(&self) -> ([f64; 3], f64) {
        let centre = self.place(self.figure.inner_point());
        (centre, -self.distance(centre) / 2.0)
    }

    /// The Dice overlap of all labelled voxels with the truth.
    ///
    /// # Panics
    ///
    /// If the labels have another shape than the phantom.
    pub fn dice(&self, labels: &Labels) -> f64 {
        let (mut shared, mut total) = (0_u64, 0_u64);
        Zip::from(&self.truth()).and(&labels.to_u32()).for_each(|&truth, &label| {
            shared += u64::from(truth && label != 0);
            total += u64::from(truth) + u64::from(label != 0);
        });
        2.0 * shared as f64 / total as f64
    }

    fn offset(&self, point: [f64; 3]) -> Vector3<f64> {
        (Vector3::from(point) - self.centre).component_mul(&self.spacing)
    }

    /// The voxel coordinates of a point in the figure's own space.
    fn place(&self, own: Vector3<f64>) -> [f64; 3] {
        let mut point = self.centre + (own * self.scale).component_div(&self.spacing);
        if self.grid.dimensions() == 2 {
            point.z = 0.0;
        }
        point.into()
    }

    fn depth_in_gaps(&self, point: [f64; 3]) -> f64 {
        let depths = self.spacing * (GAP / 2.0) - self.offset(point).abs();
        depths.rows(0, self.grid.dimensions()).max()
    }
}

/// An image as the bytes of a NRRD file, with voxels of a millimetre.
pub fn as_nrrd(image: &Image) -> Vec<u8> {
    let [x, y, z] = image.grid().size();
    let name = image.voxels().type_name().replace("float32", "float").replace("float64", "double");
    let endian = if cfg!(target_endian = "big") { "big" } else { "little" };
    let header = format!(
        "NRRD0004\ntype: {name}\ndimension: 3\nsizes: {x} {y} {z}\nspace: left-posterior-superior\n\
         space directions: (1,0,0) (0,1,0) (0,0,1)\nspace origin: (0,0,0)\n\
         space units: \"mm\" \"mm\" \"mm\"\nendian: {endian}\nencoding: raw\n\n"
    );
    crate::with_voxels!(image.voxels(), array => {
        [header.as_bytes(), bytemuck::cast_slice(array.as_slice().unwrap_or_default())].concat()
    })
}

#[cfg(test)]
mod tests;
