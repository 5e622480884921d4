//! Keeps edges near their wanted length, and faces well shaped.
//!
//! Every pass reads the old mesh and resolves conflicts by rules that do not depend on the order
//! of the vertices, so that the shader, which visits them all at once, builds the same mesh.

mod collapse;
mod flip;
mod split;

use super::ring::{any_of, umbrella, unit, vector_area};
use crate::geometry::Vec3;
use crate::kernel::constants::{INDEX_BITS, NONE};
use crate::kernel::{Plan, Ring, Slot, Vertex};

#[derive(Default)]
pub struct Scratch {
    /// The other end of the edge that each vertex proposes to change, or [`NONE`].
    partners: Vec<u32>,
    /// Per vertex: the best priority of the proposals that write it, or a new index.
    marks: Vec<u32>,
    /// The vertices whose proposal met a stronger one.
    losers: Vec<bool>,
    shifts: Vec<Vec3>,
}

pub fn remesh(plan: &Plan, slot: &mut Slot, scratch: &mut Scratch) {
    let edge = plan.meshing.edge_length(&slot.report);
    split::split(slot, edge, scratch);
    collapse::collapse(slot, edge, plan.meshing.collapse_below, scratch);
    if !slot.is_outline() {
        flip::flip(slot, edge, scratch);
    }
    slot.report.count = slot.vertices.len() as u32;

    scratch.shifts.clear();
    scratch.shifts.extend(slot.rings.iter().zip(&slot.vertices).map(|(ring, own)| {
        let normal = unit(vector_area(&slot.vertices, ring, own.position));
        let pull = umbrella(&slot.vertices, ring, own.position);
        (pull - normal * pull.dot(&normal)) * plan.meshing.relaxation
    }));
    slot.vertices
        .iter_mut()
        .zip(&scratch.shifts)
        .for_each(|(vertex, shift)| vertex.position += shift);
}

/// How far an edge's squared length is above a limit, given in the sizes that its ends want.
#[inline(always)]
fn excess(a: &Vertex, b: &Vertex, limit: f32) -> f32 {
    let size = if a.size < b.size { a.size } else { b.size };
    (a.position - b.position).norm_squared() - limit * size * size
}

fn midpoint(a: &Vertex, b: &Vertex) -> Vertex {
    Vertex {
        position: (a.position + b.position) / 2.0,
        travel: (a.travel + b.travel) / 2.0,
        normal: unit(a.normal + b.normal),
        size: (a.size + b.size) / 2.0,
    }
}

/// A priority that is unique to its vertex; the lowest wins. The ranking changes with the salt.
fn priority(vertex: usize, salt: u32) -> u32 {
    let hash = (vertex as u32 ^ salt.wrapping_mul(0x85eb_ca6b)).wrapping_mul(0x9e37_79b9);
    let hash = (hash ^ hash >> 15).wrapping_mul(0x85eb_ca6b);
    hash >> (INDEX_BITS + 1) << INDEX_BITS | vertex as u32
}

/// Each proposal marks the vertices that it `writes`, and is withdrawn if it `reads` one on which
/// there is a better mark. Returns whether any is left.
fn drop_conflicts<W: IntoIterator<Item = usize>, R: IntoIterator<Item = usize>>(
    salt: u32,
    Scratch { partners, marks, losers, .. }: &mut Scratch,
    writes: impl Fn(usize, usize) -> W,
    reads: impl Fn(usize, usize) -> R,
) -> bool {
    marks.clear();
    marks.resize(partners.len(), NONE);
    losers.clear();
    losers.resize(partners.len(), false);
    for (a, &b) in partners.iter().enumerate().filter(|&(_, &b)| b != NONE) {
        for vertex in writes(a, b as usize) {
            marks[vertex] = marks[vertex].min(priority(a, salt));
        }
    }
    let mut any = false;
    for (a, b) in partners.iter_mut().enumerate().filter(|(_, b)| **b != NONE) {
        if reads(a, *b as usize).into_iter().all(|vertex| marks[vertex] >= priority(a, salt)) {
            any = true;
        } else {
            (*b, losers[a]) = (NONE, true);
        }
    }
    any
}

impl Ring {
    fn holds(&self, vertex: usize) -> bool {
        any_of(self, |neighbour| neighbour == vertex)
    }

    /// The neighbours that follow one of them, all the way round.
    fn after(&self, vertex: usize) -> impl Iterator<Item = u32> {
        let place = self.iter().position(|neighbour| neighbour == vertex).unwrap_or(0);
        let (before, from) = self.as_slice().split_at(place);
        from.iter().skip(1).chain(before).copied()
    }

    /// The far corners of the two faces on the edge to a neighbour: the one before, the one after.
    fn wings(&self, vertex: usize) -> (usize, usize) {
        let before = self.fan().find(|&(_, b)| b == vertex).map_or(vertex, |(a, _)| a);
        let after = self.fan().find(|&(a, _)| a == vertex).map_or(vertex, |(_, b)| b);
        (before, after)
    }

    fn without(&self, vertex: usize) -> Self {
        Self::new(self.as_slice().iter().copied().filter(|&neighbour| neighbour as usize != vertex))
    }
}
