//! First shapes, most of which are one of a few meshes, stretched.

use crate::geometry::sphere::{circle, icosphere};
use crate::geometry::{Ellipsoid, Vec3};
use crate::kernel::Slot;
use std::sync::LazyLock;

/// The unit sphere and the unit circle.
static ROUND: LazyLock<[Slot; 2]> =
    LazyLock::new(|| [icosphere(2), circle(32)].map(Slot::of_cells));
/// Finer meshes of their bounds.
static SQUARE: LazyLock<[Slot; 2]> = LazyLock::new(|| {
    [icosphere(3), circle(128)].map(|(points, cells)| {
        Slot::of_cells((points.into_iter().map(|point| point / point.amax()).collect(), cells))
    })
});

/// A mesh that is yet to be stretched by `radii` and moved to `centre`.
#[derive(Clone, Copy)]
pub struct Stretched<'a> {
    pub mesh: &'a Slot,
    pub centre: Vec3,
    pub radii: Vec3,
}

impl<'a> Stretched<'a> {
    /// A coarse mesh of an ellipsoid that lies along the axes.
    pub fn round(ellipsoid: &Ellipsoid) -> Self {
        let mesh = &ROUND[usize::from(ellipsoid.is_flat())];
        Self { mesh, centre: ellipsoid.centre, radii: ellipsoid.radii }
    }

    /// A finer mesh of its bounds.
    pub fn square(ellipsoid: &Ellipsoid) -> Self {
        Self { mesh: &SQUARE[usize::from(ellipsoid.is_flat())], ..Self::round(ellipsoid) }
    }

    pub fn unchanged(mesh: &'a Slot) -> Self {
        Self { mesh, centre: Vec3::zeros(), radii: Vec3::repeat(1.0) }
    }
}

/// A coarse mesh of an ellipsoid that lies along the axes.
#[cfg(feature = "internals")]
pub fn mesh_of(ellipsoid: &Ellipsoid) -> Slot {
    Stretched::round(ellipsoid).mesh.stretched(ellipsoid.centre, ellipsoid.radii)
}
