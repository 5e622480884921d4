//! The last guard against self-intersection, which the kernels make rare but do not exclude.

use super::Fitted;
use crate::assess::Verdict;
use crate::cpu::rasterise_cells;
use crate::geometry::{Cells, Vec3};
use crate::job::Status;
use crate::kernel::{FinishedMesh, Lattice, ObjectSpace, Slot};
use crate::start::rebuilt;

/// Rounds of local smoothing before a surface is built anew.
const ATTEMPTS: usize = 8;

/// Leaves a surface that does not cross itself, or none if it encloses nothing.
pub fn untangle(fitted: Fitted, space: &ObjectSpace) -> Fitted {
    let is_tangled = |mesh: &&FinishedMesh| {
        let surface = || (*mesh).clone().into_surface(|point| point.cast().into());
        !mesh.is_star_shaped && !surface().self_intersections().is_empty()
    };
    let Some(mesh) = fitted.mesh.as_ref().filter(is_tangled) else { return fitted };
    let original = Slot::of_cells((mesh.points.clone(), mesh.cells.clone()));
    let (mut slot, axes) = (original.clone(), space.dimensions as f32 - 1.0);
    let mut cell = (fitted.report.area / fitted.report.count as f32).powf(1.0 / axes);
    // A handle that has been pulled tight cannot be smoothed apart; a new isosurface cuts it.
    while !smooth_apart(&mut slot) {
        slot = rebuilt(&original, cell);
        cell *= 1.3;
    }
    if slot.vertices.is_empty() {
        return Fitted { mesh: None, verdict: Verdict::nothing(Status::Collapsed), ..fitted };
    }
    let points: Vec<Vec3> = slot.vertices.iter().map(|vertex| vertex.position).collect();
    let (cells, lattice) = (slot.cells(), Lattice::of_voxels(space, slot.bounds()));
    let bits = rasterise_cells(&points, &cells, &lattice);
    Fitted {
        mesh: Some(FinishedMesh { points, cells, is_star_shaped: false, bits }),
        lattice,
        ..fitted
    }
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
