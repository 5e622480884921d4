//! A map is made to obey the user's points, and gets its mesh.

use super::extent::fit_extent;
use super::sight::{expected_dice, level_of};
use super::{Belief, Proposal};
use crate::geometry::isosurface::{Cavities, Occupancy};
use crate::geometry::{Bounds, Pieces, Vec3};
use crate::kernel::{Lattice, Map, Slot};
use crate::start::PlacedStart;

/// A map reaches beyond its object by this share of the object's longest side, and by two cells.
const MARGIN: f32 = 0.08;
/// Its cells are no smaller than this, in voxels, unless the object would have fewer than the second along its longest side.
const LEAST_CELL: f32 = 0.75;
const FEWEST_CELLS: f32 = 10.0;
/// The least radius of what is added for a point, or carved out: in cells and in voxels, and as a share of its length.
const LINK_CELLS: f32 = 1.3;
const LINK_SHARE: f32 = 0.3;
/// An outside point makes a hole of so many cells in radius, if it lies more than the second of those radii deep.
const HOLE_CELLS: f32 = 2.0;
const HOLE_DEPTH: f32 = 2.5;

/// The lattice for a map of an object with some bounds.
pub fn lattice_around(bounds: Bounds, cell: f32, target: &PlacedStart) -> Lattice {
    let bounds = bounds.union(Bounds::around(target.held_points()));
    let longest = bounds.diagonal().max();
    let cell = cell.max(LEAST_CELL.min(longest / FEWEST_CELLS));
    let bounds = bounds.grown(MARGIN * longest + 2.0 * cell).intersection(target.space.bounds());
    let mut size = bounds.diagonal().map(|side| ((side / cell).ceil() as i32).max(2));
    size.z = if target.space.is_flat() { 1 } else { size.z };
    Lattice::filling(bounds, size)
}

pub fn finished(target: &PlacedStart, mut map: Map, consensus: f32) -> Option<Proposal> {
    let level = level_of(&map.values);
    let sureness = expected_dice(&map.values, level);
    map.values.iter_mut().for_each(|value| *value *= 0.5 / level);
    fit_extent(&mut map, target);
    target.held_points().for_each(|point| obey(&mut map, point, true));
    target.points_on(-1.0).for_each(|point| obey(&mut map, point, false));

    let Lattice { origin, step, size, .. } = map.lattice;
    let occupancy = Occupancy::with_margin(size.map(|side| side as usize).into(), &map.values);
    let place = |cell: Vec3| origin + step.component_mul(&cell.add_scalar(-1.0));
    let has_holes = target.points_on(-1.0).next().is_some();
    let cavities = if has_holes { Cavities::Kept } else { Cavities::KeptIfLarge };
    let mesh = Slot::of_cells(occupancy.boundary(cavities, place));
    let belief = Belief { sureness, consensus };
    (!mesh.vertices.is_empty()).then_some(Proposal { map, mesh, belief })
}

/// Joins a point to the nearest sizeable piece of the side that it belongs to, if it is in none, or makes a hole for it.
fn obey(map: &mut Map, point: Vec3, is_inside: bool) {
    let lattice = map.lattice;
    if !lattice.bounds().contains(point) {
        return;
    }
    let size = lattice.size.map(|side| side as usize).into();
    let pieces = Pieces::of(size, |cell| (map.values[cell] > 0.5) == is_inside);
    let counts = pieces.are_substantial();
    let counts = |cell: usize| counts[pieces.numbers[cell] as usize];
    if counts(lattice.nearest(point)) {
        return;
    }
    let mut line = map.line_to(point, counts).unwrap_or_default();
    let mut radii =
        lattice.step.map(|cell| (LINK_CELLS * cell).max(LINK_SHARE * line.norm()).max(LINK_CELLS));
    let hole = (HOLE_CELLS * lattice.step.max()).max(2.0);
    if !is_inside && line.norm() > HOLE_DEPTH * hole {
        (line, radii) = (Vec3::zeros(), Vec3::repeat(hole));
    }
    for (index, value) in lattice.indices().zip(&mut map.values) {
        let offset = lattice.point(index) - point;
        let share =
            (offset.dot(&line) / line.norm_squared().max(f32::MIN_POSITIVE)).clamp(0.0, 1.0);
        let reach = (offset - share * line).component_div(&radii).norm();
        let within = (0.5 + LINK_CELLS * (1.0 - reach)).clamp(0.0, 1.0);
        *value = if is_inside { value.max(within) } else { value.min(1.0 - within) };
    }
}
