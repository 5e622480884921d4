//! Starts as placed: checked, each in a space of its own, and with a first shape.

mod given;
mod mask;
mod placed;
mod round;
mod survey;

pub use given::Given;
#[cfg(feature = "io")]
pub use mask::outline_of_mask;
pub use mask::{mask_of, mask_of_surface, rebuilt};
pub use placed::{Background, Drawn, Kind, PlacedStart};
pub use round::Stretched;
#[cfg(feature = "internals")]
pub use round::mesh_of;
pub use survey::survey;
