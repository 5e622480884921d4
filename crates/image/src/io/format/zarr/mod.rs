//! OME-Zarr images and plain Zarr arrays, in folders.

mod ome;
#[cfg_attr(not(feature = "zarr"), path = "absent.rs")]
mod store;

use crate::Grid;
use crate::io::array::SampleType;
use crate::io::error::{ErrorKind, Outcome};
use crate::io::file;
use crate::io::header::{LabelData, LabelFormat, Sink};
pub use ome::OmeLevel;
use std::path::Path;
pub use store::read;

/// Whether a folder is marked as a group or an array of Zarr 2 or 3.
pub fn is_zarr(folder: &Path) -> bool {
    [".zgroup", ".zarray", "zarr.json"].iter().any(|name| file::exists(&folder.join(name)))
}

/// The scale and the version that labels copy from an image.
#[derive(Debug)]
pub struct Template {
    level: OmeLevel,
    zarr_format: u8,
}

impl Template {
    /// In Zarr 2, which more programs read. OME-Zarr has no orientation.
    pub fn for_grid(grid: &Grid) -> Self {
        let scale = Vec::from_iter(grid.spacing().into_iter().take(grid.dimensions()).rev());
        let (translation, unit) = (vec![0.0; scale.len()], grid.unit().map(str::to_owned));
        Self { level: OmeLevel::spatial(scale, translation, unit), zarr_format: 2 }
    }
}

impl LabelFormat for Template {
    fn file_name(&self, _: SampleType) -> &'static str {
        "labels.zarr"
    }

    fn write(&self, _: &LabelData, _: &mut dyn Sink) -> Outcome<()> {
        Err(ErrorKind::unsuitable(
            "a Zarr store is a folder, and no one file; choose another format",
        ))
    }

    fn save(&self, labels: &LabelData, path: &Path) -> Outcome<()> {
        store::write(&self.level, self.zarr_format, labels, path)
    }
}
