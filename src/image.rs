//! Voxels, the grid that places them in the world, and labels.
//!
//! Arrays are indexed `[z, y, x]`. Sizes and coordinates are written x first, with integers at
//! voxel centres. A picture is a volume of one slice.

pub use pellicle_image::memory::OutOfMemory;
pub use pellicle_image::{
    Bounds, Error, Grid, Image, Labels, MAX_VOXELS, Mask, Rescale, Voxel, Voxels,
};
