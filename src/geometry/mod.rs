//! Boxes, ellipsoids, tiles, meshes and series, which know nothing of fitting.

mod bitmap;
mod distance;
mod ellipsoid;
mod intersection;
pub mod isosurface;
pub mod matching;
mod measures;
pub mod net;
mod overlaps;
mod pieces;
pub mod series;
mod spatial_grid;
pub mod sphere;
mod surface;
pub mod tiles;
mod topology;

pub use bitmap::Bitmap;
pub use distance::squared_distances;
pub use ellipsoid::{CONCENTRIC, Ellipsoid, NESTING_SLACK, ball_radius, depth_of, harmonics};
pub use measures::Measures;
pub use pellicle_image::Bounds;
pub use pieces::Pieces;
pub use spatial_grid::SpatialGrid;
pub use surface::{Cells, Surface};

/// A point or a direction.
pub type Vec3 = nalgebra::Vector3<f32>;

/// A voxel's index, x first.
pub type Index3 = nalgebra::Vector3<i32>;

/// The value that a share of the values lie below, leaving out NaN.
pub fn quantile(values: impl IntoIterator<Item = f32>, share: f32) -> Option<f32> {
    let mut values: Vec<f32> = values.into_iter().filter(|value| !value.is_nan()).collect();
    let last = values.len().checked_sub(1)?;
    let rank = ((share * last as f32).round() as usize).min(last);
    Some(*values.select_nth_unstable_by(rank, f32::total_cmp).1)
}
