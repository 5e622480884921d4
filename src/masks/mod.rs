//! Objects as voxels: how far to trust a mask beside its fit, and edits to one.

mod changes;
mod merge;
#[cfg(feature = "io")]
mod solid;
mod split;
mod trim;
mod trust;
mod view;

pub use merge::merged;
#[cfg(feature = "io")]
pub use solid::solid;
pub use split::split;
pub use trim::trimmed;
pub use trust::{Choice, choose};
pub use view::View;
