//! Round first shapes.

use crate::geometry::sphere::{circle, icosphere};
use crate::geometry::{Ellipsoid, Vec3};
use crate::kernel::Slot;
use std::sync::LazyLock;

/// The unit sphere and the unit circle.
static COARSE: LazyLock<[Slot; 2]> =
    LazyLock::new(|| [icosphere(2), circle(32)].map(Slot::of_cells));
static FINE: LazyLock<[Slot; 2]> =
    LazyLock::new(|| [icosphere(3), circle(128)].map(Slot::of_cells));

/// A coarse mesh of an ellipsoid that lies along the axes.
pub fn mesh_of(ellipsoid: &Ellipsoid) -> Slot {
    stretched(&COARSE, ellipsoid, |direction| direction)
}

/// A finer mesh of its bounds.
pub fn mesh_of_bounds(ellipsoid: &Ellipsoid) -> Slot {
    stretched(&FINE, ellipsoid, |direction| direction / direction.amax())
}

fn stretched(units: &[Slot; 2], ellipsoid: &Ellipsoid, shape: fn(Vec3) -> Vec3) -> Slot {
    let mut slot = units[usize::from(ellipsoid.is_flat())].clone();
    for vertex in &mut slot.vertices {
        vertex.position = ellipsoid.centre + ellipsoid.radii.component_mul(&shape(vertex.position));
    }
    slot
}
