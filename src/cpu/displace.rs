//! Moves the vertices, as far as the guards against collisions and folds allow.

use super::clearance::{self, Room};
use super::ring::{outward, umbrella, unit, usual, vector_area};
use crate::geometry::Vec3;
use crate::kernel::constants::{
    CLEARANCE, FOLD_COSINE, LONGEST_ADVANCE, LONGEST_RETREAT, MOVING_ABOVE, PINCHED_WEIGHT,
    THINNEST, UNFOLD_PASSES,
};
use crate::kernel::{Plan, Ray, Ring, Slot, Vertex};
use fearless_simd::Simd;

#[derive(Default)]
pub struct Scratch {
    grid: clearance::Scratch,
    rooms: Vec<Room>,
    folded: Vec<bool>,
    smoothed: Vec<(usize, Vec3)>,
}

#[inline(always)]
pub fn displace<S: Simd>(simd: S, plan: &Plan, slot: &mut Slot, scratch: &mut Scratch) {
    let edge = plan.meshing.edge_length(&slot.report);
    clearance::clearance(simd, slot, edge, &mut scratch.grid, &mut scratch.rooms);
    step(plan, slot, edge, &mut scratch.rooms);
    unfold(slot, edge, scratch);
    slot.report.iteration += 1;
}

fn step(plan: &Plan, slot: &mut Slot, edge: f32, rooms: &mut [Room]) {
    let mut moving = 0;
    for ((vertex, ray), room) in slot.vertices.iter_mut().zip(&slot.rays).zip(rooms) {
        let local = edge * vertex.size.min(1.0);
        let proposed = ray.displacement.dot(&ray.direction);
        let wanted = proposed.max(-LONGEST_RETREAT * local).min(LONGEST_ADVANCE * local);
        let granted = room.grant(wanted, CLEARANCE * local, THINNEST * local);
        let target = vertex.position + ray.displacement + ray.direction * (granted - proposed);
        let target = target.sup(&plan.position.low).inf(&plan.position.high);
        let moved = (target - vertex.position).dot(&ray.direction);
        vertex.position = target;
        vertex.travel += moved;
        moving += u32::from(moved.abs() > MOVING_ABOVE * edge);
        moving += u32::from(is_pinched(vertex, ray, room, edge)) * PINCHED_WEIGHT;
    }
    slot.report.moving = moving as f32 / slot.report.count as f32;
}

/// Whether a vertex is on a thin sheet that wants to retreat. Such a sheet goes from its rim, so
/// it has not settled even while it stands still.
#[inline(always)]
fn is_pinched(vertex: &Vertex, ray: &Ray, room: &Room, edge: f32) -> bool {
    let local = edge * vertex.size.min(1.0);
    room.behind < local && ray.offset < -MOVING_ABOVE * local
}

/// Smooths away folds, and the rims of thin sheets that want to retreat.
fn unfold(slot: &mut Slot, edge: f32, Scratch { rooms, folded, smoothed, .. }: &mut Scratch) {
    folded.clear();
    folded.extend(slot.rings.iter().enumerate().map(|(index, ring)| {
        let vertex = &slot.vertices[index];
        is_pinched(vertex, &slot.rays[index], &rooms[index], edge)
            || is_folded(&slot.vertices, ring, vertex.position)
    }));
    smoothed.clear();
    if folded.contains(&true) {
        let near_fold =
            |&index: &usize| folded[index] || slot.rings[index].iter().any(|n| folded[n]);
        smoothed.extend((0..folded.len()).filter(near_fold).map(|index| (index, Vec3::zeros())));
    }
    for _ in 0..UNFOLD_PASSES {
        for (index, shift) in smoothed.iter_mut() {
            *shift =
                0.5 * umbrella(&slot.vertices, &slot.rings[*index], slot.vertices[*index].position);
        }
        for &(index, shift) in smoothed.iter() {
            let vertex = &mut slot.vertices[index];
            let (proposed, gap) =
                (shift.dot(&vertex.normal), CLEARANCE * edge * vertex.size.min(1.0));
            let granted = rooms[index].grant(proposed, gap, gap);
            vertex.position += shift + vertex.normal * (granted - proposed);
            vertex.travel += granted;
        }
    }
}

#[inline(always)]
fn is_folded(vertices: &[Vertex], ring: &Ring, centre: Vec3) -> bool {
    let normal = unit(vector_area(vertices, ring, centre));
    let spoke = |neighbour: usize| vertices[neighbour].position - centre;
    let tilted = |face: Vec3| {
        let along = face.dot(&normal);
        along * along.abs() <= FOLD_COSINE.powi(2) * face.norm_squared()
    };
    if let [next, previous] = *ring.as_slice() {
        return tilted(outward(spoke(next as usize))) || tilted(outward(-spoke(previous as usize)));
    }
    let is_tilted = |a: usize, b: usize| (a != b) & tilted(spoke(a).cross(&spoke(b)));
    match usual(ring) {
        Some([a, b, c, d, e, f, g]) => {
            is_tilted(a, b)
                | is_tilted(b, c)
                | is_tilted(c, d)
                | is_tilted(d, e)
                | is_tilted(e, f)
                | is_tilted(f, g)
                | is_tilted(g, a)
        }
        None => ring.fan().any(|(a, b)| is_tilted(a, b)),
    }
}
