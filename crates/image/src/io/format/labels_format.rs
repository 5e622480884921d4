//! Labels in another format than their image's.

use super::{nifti, nrrd, tiff, zarr};
use crate::Grid;
use crate::io::header::{LabelFormat, LabelTemplate};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// A format that the labels of any image can be written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
pub enum LabelsFormat {
    /// 3D Slicer's segmentation, with names and colours
    #[serde(rename = "seg.nrrd")]
    #[cfg_attr(feature = "clap", value(name = "seg.nrrd"))]
    Slicer,
    /// NIfTI
    #[serde(rename = "nii.gz")]
    #[cfg_attr(feature = "clap", value(name = "nii.gz"))]
    Nifti,
    /// TIFF, with ImageJ's calibration
    Tif,
    /// OME-Zarr, with names and colours
    Zarr,
}

impl LabelTemplate {
    /// The same labels in a format. `grid` is that of the image's file, and `slicer_grid` is where 3D Slicer shows it.
    pub fn in_format(self, format: LabelsFormat, grid: &Grid, slicer_grid: &Grid) -> Self {
        let (ending, other): (_, Arc<dyn LabelFormat>) = match format {
            LabelsFormat::Slicer => (".seg.nrrd", Arc::new(nrrd::Segmentation::on(slicer_grid))),
            LabelsFormat::Nifti => (".nii.gz", Arc::new(nifti::header_for(grid))),
            LabelsFormat::Tif => (".tif", Arc::new(tiff::Template::for_grid(grid))),
            LabelsFormat::Zarr => (".zarr", Arc::new(zarr::Template::for_grid(grid))),
        };
        // The image's own header says more than its grid does.
        if self.name_ends_with(ending) { self } else { Self::new(other, grid.size()) }
    }
}
