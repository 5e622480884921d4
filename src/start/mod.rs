//! From seeds, boxes and masks to first shapes.

mod ellipsoid;
pub mod find;
mod isosurface;
mod mask;
mod meshes;
mod survey;
mod target;

pub use ellipsoid::Ellipsoid;
pub use mask::{RoughMesh, bounds, rebuilt, surface_of_mask};
pub use meshes::surface_of;
pub use survey::{Background, survey};
pub use target::{Guess, Target};

/// The value that a share of the values lie below, leaving out NaN.
pub(crate) fn quantile(values: impl IntoIterator<Item = f32>, share: f32) -> Option<f32> {
    let mut values: Vec<f32> = values.into_iter().filter(|value| !value.is_nan()).collect();
    let rank = (share * values.len().checked_sub(1)? as f32).round() as usize;
    Some(*values.select_nth_unstable_by(rank, f32::total_cmp).1)
}
