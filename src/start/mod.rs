//! Starts as placed: checked, each in a space of its own, and with a first shape.

mod mask;
mod placed;
mod round;
mod survey;

#[cfg(feature = "io")]
pub use mask::surface_of_mask;
pub use mask::{mask_of_surface, rebuilt};
pub use placed::{Background, Kind, PlacedStart};
pub use round::{mesh_of, mesh_of_bounds};
pub use survey::survey;
