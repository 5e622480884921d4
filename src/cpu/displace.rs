//! Moves the vertices, as far as the guards against collisions and folds allow.

use super::clearance::{self, Room};
use super::parts::{Scalar, fill, gather, reduce_parts};
use super::ring::{any_of, outward, umbrella, unit, usual, vector_area};
use crate::geometry::Vec3;
use crate::kernel::constants::{
    CLEARANCE, FOLD_COSINE, LONGEST_ADVANCE, LONGEST_RETREAT, MOVING_ABOVE, PINCHED_WEIGHT,
    THINNEST, UNFOLD_PASSES,
};
use crate::kernel::{Plan, Ray, Ring, Slot, Vertex};
use fearless_simd::{f32x8, prelude::*};

#[derive(Default)]
pub struct Scratch {
    grid: clearance::Scratch,
    rooms: Vec<Room>,
    folded: Vec<bool>,
}

#[inline(always)]
pub fn displace<S: Simd>(simd: S, plan: &Plan, slot: &mut Slot, scratch: &mut Scratch) {
    let edge = plan.meshing.edge_length(&slot.report);
    clearance::clearance(simd, slot, edge, &mut scratch.grid, &mut scratch.rooms);
    step(plan, slot, edge, &mut scratch.rooms);
    unfold(simd, slot, edge, scratch);
    slot.report.iteration += 1;
}

fn step(plan: &Plan, slot: &mut Slot, edge: f32, rooms: &mut [Room]) {
    let rays = &slot.rays[..];
    let moving = reduce_parts(
        Scalar,
        rays.len(),
        (&mut slot.vertices[..], rooms),
        #[inline(always)]
        move |range, (vertices, rooms)| {
            let mut moving = 0;
            for ((vertex, ray), room) in vertices.iter_mut().zip(&rays[range]).zip(rooms) {
                let local = edge * vertex.size.min(1.0);
                let proposed = ray.displacement.dot(&ray.direction);
                let wanted = proposed.max(-LONGEST_RETREAT * local).min(LONGEST_ADVANCE * local);
                let granted = room.grant(wanted, CLEARANCE * local, THINNEST * local);
                let target =
                    vertex.position + ray.displacement + ray.direction * (granted - proposed);
                let target = target.sup(&plan.position.low).inf(&plan.position.high);
                let moved = (target - vertex.position).dot(&ray.direction);
                vertex.position = target;
                vertex.travel += moved;
                moving += u32::from(moved.abs() > MOVING_ABOVE * edge);
                moving += u32::from(is_pinched(vertex, ray, room, edge)) * PINCHED_WEIGHT;
            }
            moving
        },
        |first, second| first + second,
    );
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
fn unfold<S: Simd>(
    simd: S,
    slot: &mut Slot,
    edge: f32,
    Scratch { rooms, folded, .. }: &mut Scratch,
) {
    let (vertices, rings, rays, room) =
        (&slot.vertices[..], &slot.rings[..], &slot.rays[..], &rooms[..]);
    fill(
        simd,
        rings.len(),
        folded,
        #[inline(always)]
        move |index| {
            is_pinched(&vertices[index], &rays[index], &room[index], edge)
                || is_folded(simd, vertices, &rings[index], vertices[index].position)
        },
    );
    if !folded.contains(&true) {
        return;
    }
    let mut smoothed = gather(
        Scalar,
        rings.len(),
        #[inline(always)]
        |index, near| {
            if folded[index] | any_of(&rings[index], |neighbour| folded[neighbour]) {
                near.push((index, Vec3::zeros()));
            }
        },
    );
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
fn is_folded<S: Simd>(simd: S, vertices: &[Vertex], ring: &Ring, centre: Vec3) -> bool {
    let Some([a, b, c, d, e, f, g]) = usual(ring) else {
        return is_unusual_ring_folded(vertices, ring, centre);
    };
    // A face per lane. Those between a neighbour and its repeat have no area, and do not count.
    let mut ends = [[0.0; 7]; 3];
    for (lane, neighbour) in [a, b, c, d, e, f, g].into_iter().enumerate() {
        let position = vertices[neighbour].position;
        (ends[0][lane], ends[1][lane], ends[2][lane]) = (position.x, position.y, position.z);
    }
    let ([x, next_x], [y, next_y], [z, next_z]) = (
        spokes(simd, ends[0], centre.x),
        spokes(simd, ends[1], centre.y),
        spokes(simd, ends[2], centre.z),
    );
    let (x, y, z) = (y * next_z - z * next_y, z * next_x - x * next_z, x * next_y - y * next_x);
    let faces = [0b100_1111, 0b101_1111, 0b111_1111][ring.degree as usize - 5];
    let normal = unit(Vec3::new(x.reduce_sum(), y.reduce_sum(), z.reduce_sum()));
    let along = x * normal.x + y * normal.y + z * normal.z;
    (along * along.abs()).simd_le((x * x + y * y + z * z) * FOLD_COSINE.powi(2)).to_bitmask()
        & faces
        != 0
}

/// One coordinate of the spokes to seven neighbours, and of the spoke after each.
#[inline(always)]
fn spokes<S: Simd>(simd: S, [a, b, c, d, e, f, g]: [f32; 7], centre: f32) -> [f32x8<S>; 2] {
    let own = f32x8::from_slice(simd, &[a, b, c, d, e, f, g, a]) - centre;
    [own, own.shift_elements_left::<1>(a - centre)]
}

fn is_unusual_ring_folded(vertices: &[Vertex], ring: &Ring, centre: Vec3) -> bool {
    let normal = unit(vector_area(vertices, ring, centre));
    let spoke = |neighbour: usize| vertices[neighbour].position - centre;
    let tilted = |face: Vec3| {
        let along = face.dot(&normal);
        along * along.abs() <= FOLD_COSINE.powi(2) * face.norm_squared()
    };
    match *ring.as_slice() {
        [next, previous] => {
            tilted(outward(spoke(next as usize))) || tilted(outward(-spoke(previous as usize)))
        }
        _ => ring.fan().any(|(a, b)| tilted(spoke(a).cross(&spoke(b)))),
    }
}
