//! Keeps edges near their wanted length, and faces well shaped.
//!
//! Every pass reads the old mesh and resolves conflicts by rules that do not depend on the order
//! of the vertices, so that the shader, which visits them all at once, builds the same mesh.

mod collapse;
mod flip;
mod split;

use super::parts::{Scalar, fill, for_parts, gather};
use super::ring::{any_of, umbrella, unit, vector_area};
use crate::geometry::Vec3;
use crate::kernel::constants::{INDEX_BITS, NONE};
use crate::kernel::{Plan, Ring, Slot, Vertex};

#[derive(Default)]
pub struct Scratch {
    /// The other end of the edge that each vertex proposes to split, or [`NONE`].
    partners: Vec<u32>,
    /// Per vertex: the best priority of the proposals that write it, or a new index.
    marks: Vec<u32>,
    /// Where a mesh is compacted to.
    vertices: Vec<Vertex>,
    rings: Vec<Ring>,
    shifts: Vec<Vec3>,
}

/// The vertex that proposes to change an edge, and the other end.
type Proposal = (usize, usize);

pub fn remesh(plan: &Plan, slot: &mut Slot, scratch: &mut Scratch) {
    let edge = plan.meshing.edge_length(&slot.report);
    split::split(slot, edge, scratch);
    collapse::collapse(slot, edge, plan.meshing.collapse_below, scratch);
    if !slot.is_outline() {
        flip::flip(slot, edge, scratch);
    }
    slot.report.count = slot.vertices.len() as u32;

    let (vertices, rings, relaxation) =
        (&slot.vertices[..], &slot.rings[..], plan.meshing.relaxation);
    fill(
        Scalar,
        rings.len(),
        &mut scratch.shifts,
        #[inline(always)]
        move |index| {
            let normal = unit(vector_area(vertices, &rings[index], vertices[index].position));
            let pull = umbrella(vertices, &rings[index], vertices[index].position);
            (pull - normal * pull.dot(&normal)) * relaxation
        },
    );
    for_parts(
        Scalar,
        rings.len(),
        &mut slot.vertices[..],
        #[inline(always)]
        |range, vertices| {
            for (vertex, shift) in vertices.iter_mut().zip(&scratch.shifts[range]) {
                vertex.position += shift;
            }
        },
    );
}

/// Those of so many vertices that name the other end of an edge, rather than [`NONE`].
#[inline(always)]
fn proposals(count: usize, propose: impl Fn(usize) -> u32 + Sync) -> Vec<Proposal> {
    gather(
        Scalar,
        count,
        #[inline(always)]
        |a, found| match propose(a) {
            NONE => {}
            b => found.push((a, b as usize)),
        },
    )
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

/// Each proposal marks the vertices that it `writes`, and loses if it `reads` one on which there is a
/// better mark. Returns the winners and the losers. The marks are [`NONE`] before and after.
fn resolve<W: IntoIterator<Item = usize>, R: IntoIterator<Item = usize>>(
    proposals: &[Proposal],
    salt: u32,
    marks: &mut [u32],
    writes: impl Fn(usize, usize) -> W,
    reads: impl Fn(usize, usize) -> R,
) -> (Vec<Proposal>, Vec<Proposal>) {
    for &(a, b) in proposals {
        writes(a, b)
            .into_iter()
            .for_each(|vertex| marks[vertex] = marks[vertex].min(priority(a, salt)));
    }
    let wins = |&(a, b): &Proposal| {
        reads(a, b).into_iter().all(|vertex| marks[vertex] >= priority(a, salt))
    };
    let outcome = proposals.iter().copied().partition(wins);
    proposals.iter().flat_map(|&(a, b)| writes(a, b)).for_each(|vertex| marks[vertex] = NONE);
    outcome
}

impl Scratch {
    fn clear_marks(&mut self, count: usize) -> &mut [u32] {
        self.marks.clear();
        self.marks.resize(count, NONE);
        &mut self.marks
    }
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
