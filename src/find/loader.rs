//! An image, and the back end that parts of it are loaded into.

use super::raster::{CellGrid, Raster};
use crate::Result;
use crate::geometry::{Bounds, Index3};
use crate::kernel::{Backend, Field, Lattice, ObjectSpace, Purpose};

/// The most points in one probe.
const MOST_POINTS: usize = 1 << 18;

pub struct Loader<'a, 'f, B> {
    pub backend: &'a mut B,
    pub whole: &'a Field<'f>,
    loaded: Option<Bounds<usize>>,
}

impl<'a, 'f, B: Backend> Loader<'a, 'f, B> {
    pub fn new(backend: &'a mut B, whole: &'a Field<'f>) -> Self {
        Self { backend, whole, loaded: None }
    }

    /// Whether the back end holds the whole field, which a fit then need not load again.
    pub fn holds_all(&self) -> bool {
        self.loaded == Some(self.whole.grid.bounds())
    }

    pub async fn load(&mut self, crop: Bounds<usize>) -> Result<Field<'f>> {
        let field = Field {
            corner: crop.low.into(),
            size: crop.ranges().map(|range| range.len()),
            ..self.whole.clone()
        };
        if self.loaded.take() != Some(crop) {
            self.backend.allowance().claim(Purpose::Voxels, size_of::<f32>() * crop.count())?;
            self.backend.load_field(&field).await?;
        }
        self.loaded = Some(crop);
        Ok(field)
    }

    /// A copy on the host, for work that takes so many bytes for each of its cells.
    pub async fn read(&mut self, layout: CellGrid, bytes_per_cell: usize) -> Result<Raster> {
        let (grid, [width, height, depth]) = (self.whole.grid, layout.size);
        self.load(grid.bounds()).await?;
        let bytes = size_of::<f32>() * grid.voxel_count() + bytes_per_cell * layout.count();
        self.backend.allowance().claim(Purpose::Voxels, bytes)?;
        let (space, rows) = (ObjectSpace::at(Index3::zeros(), grid), (MOST_POINTS / width).max(1));
        let strip = |(y, z): (usize, usize)| {
            let origin = layout.centre([0, y, z]) - CellGrid::of(grid).step / 2.0;
            let size = Index3::new(width as i32, rows.min(height - y) as i32, 1);
            (space, Lattice { origin, step: layout.step, size, ..Lattice::ZERO })
        };
        let strips = (0..depth).flat_map(|z| (0..height).step_by(rows).map(move |y| (y, z)));
        let values = self.backend.probe(&Vec::from_iter(strips.map(strip))).await?.concat();
        Ok(Raster::of_field(layout, values))
    }
}
