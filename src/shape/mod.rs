//! Meshes and outlines as plain geometry, and their measures.

mod intersection;
mod measures;
mod overlaps;
pub mod series;
mod surface;
mod topology;

pub use measures::Measures;
pub use surface::{Cells, Surface};
