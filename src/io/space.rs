//! The spaces that coordinates are given in.

use serde::{Deserialize, Serialize};

/// What three numbers mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
pub enum Space {
    /// 0-based voxel indices, x first
    Voxel,
    /// Towards the patient's right, anterior and superior, as in Slicer's display and nibabel
    Ras,
    /// Towards the patient's left, posterior and superior, as in DICOM and ITK
    Lps,
    /// Index times spacing, in the image's unit, such as micrometres
    Physical,
}

impl std::fmt::Display for Space {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::Voxel => "voxel",
            Self::Ras => "RAS",
            Self::Lps => "LPS",
            Self::Physical => "physical",
        })
    }
}
