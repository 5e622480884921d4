//! Voxels, the grid that places them in the world, and labels; with the feature `io`, their files.
//!
//! Arrays are indexed `[z, y, x]`. Sizes and coordinates are written x first, with integers at
//! voxel centres. A picture is a volume of one slice.

mod bounds;
mod error;
mod grid;
mod image;
mod labels;
mod mask;
pub mod memory;
pub mod unit;
mod voxels;

#[cfg(feature = "io")]
pub mod io;

pub use bounds::{Bounds, Coordinate};
pub use error::{Error, MAX_VOXELS, Result};
pub use grid::Grid;
pub use image::{Image, Rescale};
pub use labels::Labels;
pub use mask::Mask;
pub use voxels::{Voxel, Voxels};
