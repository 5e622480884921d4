//! The last guard against self-intersection, which the kernels make rare but do not exclude.

use crate::geometry::{Cells, Vec3};
use crate::kernel::Slot;
use crate::start::rebuilt;

/// Rounds of local smoothing before a surface is built anew.
const ATTEMPTS: usize = 8;

/// Leaves a surface that does not cross itself, or none if it encloses nothing. Returns whether it
/// changed anything.
pub fn untangle(slot: &mut Slot) -> bool {
    if tangled_vertices(slot).is_none() {
        return false;
    }
    // A handle that has been pulled tight cannot be smoothed apart; a new isosurface cuts it.
    let original = slot.clone();
    let axes = if slot.is_outline() { 1.0 } else { 2.0 };
    let mut cell = (slot.report.area / slot.report.count as f32).powf(1.0 / axes);
    while !smooth_apart(slot) {
        *slot = rebuilt(&original, cell);
        cell *= 1.3;
    }
    true
}

/// The corners of the cells that cross another, if any do.
fn tangled_vertices(slot: &Slot) -> Option<Vec<bool>> {
    let surface = slot.surface();
    let crossings = surface.self_intersections();
    let mut tangled = (!crossings.is_empty()).then(|| vec![false; slot.vertices.len()])?;
    for &cell in crossings.as_flattened() {
        let corners = match &surface.cells {
            Cells::Triangles(triangles) => &triangles[cell as usize][..],
            Cells::Segments(segments) => &segments[cell as usize][..],
        };
        corners.iter().for_each(|&corner| tangled[corner as usize] = true);
    }
    Some(tangled)
}

/// Smooths ever more widely around the crossings. Returns whether none is left.
fn smooth_apart(slot: &mut Slot) -> bool {
    for attempt in 0..ATTEMPTS {
        let Some(mut loose) = tangled_vertices(slot) else { return true };
        for _ in 0..attempt / 3 {
            loose = (0..loose.len())
                .map(|i| loose[i] || slot.rings[i].iter().any(|n| loose[n]))
                .collect();
        }
        for index in (0..loose.len()).filter(|&index| loose[index]) {
            let ring = &slot.rings[index];
            let sum: Vec3 = ring.iter().map(|neighbour| slot.vertices[neighbour].position).sum();
            let position = &mut slot.vertices[index].position;
            *position = position.lerp(&(sum / ring.degree as f32), 0.5);
        }
    }
    false
}
