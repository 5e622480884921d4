//! Hands a finished mesh over, and checks that it is star-shaped.

use super::rasterise::rasterise_cells;
use crate::geometry::{Cells, Vec3};
use crate::kernel::constants::{STAR_MARGIN, STAR_RAY_X, STAR_RAY_Y, STAR_RAY_Z};
use crate::kernel::{FinishedMesh, Lattice, Slot};

pub fn export(slot: &Slot, lattice: &Lattice) -> FinishedMesh {
    let points: Vec<Vec3> = slot.vertices.iter().map(|vertex| vertex.position).collect();
    let (cells, at) = (slot.cells(), |index: u32| points[index as usize] - slot.report.centroid);
    let add = |[a, b]: [u32; 2], [c, d]: [u32; 2]| [a + c, b + d];
    let found = match &cells {
        Cells::Triangles(all) => {
            all.iter().map(|corners| cell_from_centre(corners.map(at))).fold([0; 2], add)
        }
        // An outline is seen as a cone, with its tip above the centre.
        Cells::Segments(all) => {
            let cones = all.iter().map(|&[a, b]| [at(a), at(b), Vec3::z() * at(a).norm()]);
            cones.map(cell_from_centre).fold([0; 2], add)
        }
    };
    let bits = rasterise_cells(&points, &cells, lattice);
    FinishedMesh { points, cells, is_star_shaped: found == [0, 1], bits }
}

/// For one cell seen from the centre: 1 unless it clearly faces away, and 1 if it may lie in the
/// direction `STAR_RAY`. A closed surface with none of the first and one of the second cannot cross itself.
#[inline(always)]
fn cell_from_centre([a, b, c]: [Vec3; 3]) -> [u32; 2] {
    let reach = a.norm_squared().max(b.norm_squared()).max(c.norm_squared());
    let ray = Vec3::new(STAR_RAY_X, STAR_RAY_Y, STAR_RAY_Z);
    let least_turn = a.cross(&b).dot(&ray).min(b.cross(&c).dot(&ray)).min(c.cross(&a).dot(&ray));
    let faces_away = a.cross(&b).dot(&c) > STAR_MARGIN * reach * reach.sqrt();
    [u32::from(!faces_away), u32::from(least_turn >= -STAR_MARGIN * reach)]
}
