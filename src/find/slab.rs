//! Stacks of a few slices, too thin to show the shape of what they cut.

use super::raster::CellGrid;
use crate::Result;
use crate::image::{Grid, Image, Mask};
use ndarray::Array3;

/// A stack is worth a look as a picture if it is thinner than this share of its narrower side.
const THIN: f32 = 0.05;

/// A thin stack as one picture.
pub struct Slab {
    /// The mean of the slices.
    pub picture: Image<'static>,
    /// In the picture's voxels.
    pub thickness: f32,
    slices: usize,
}

impl Slab {
    /// `None` for a picture or a thick stack.
    pub fn of(image: &Image<'_>) -> Result<Option<Self>> {
        let (grid, extent) = (image.grid(), CellGrid::of(image.grid()).extent());
        let [width, height, slices] = grid.size();
        if slices == 1 || extent.z > THIN * extent.xy().min() {
            return Ok(None);
        }
        let means = Array3::from_shape_fn((1, height, width), |(_, y, x)| {
            let column = (0..slices).filter_map(|z| image.value([x, y, z]));
            let known = column.filter(|value| value.is_finite());
            let (sum, count) = known.fold((0.0, 0.0), |(sum, count), v| (sum + v, count + 1.0));
            sum / count
        });
        let flat = Grid::new([width, height, 1], grid.spacing())?;
        let thickness = (slices as f64 * grid.spacing()[2] / flat.voxel_size()) as f32;
        Ok(Some(Self { picture: Image::new(means, flat)?, thickness, slices }))
    }

    /// Repeats a mask of the picture in every slice.
    pub fn extruded(&self, Mask { corner, inside }: Mask) -> Mask {
        let (_, height, width) = inside.dim();
        let shape = (self.slices, height, width);
        Mask { corner, inside: Array3::from_shape_fn(shape, |(_, y, x)| inside[[0, y, x]]) }
    }
}
