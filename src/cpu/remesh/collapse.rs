//! Merges the ends of short edges.

use super::{Scratch, excess, midpoint, proposals, resolve};
use crate::cpu::parts::{Scalar, for_parts};
use crate::cpu::ring::{any_of, sum_over};
use crate::geometry::Vec3;
use crate::kernel::constants::{
    COLLAPSE_PASSES, FEWEST_VERTICES_2D, FEWEST_VERTICES_3D, FOLD_COSINE, LONGEST_NEW_EDGE,
    MAX_DEGREE, NONE, TINY_EDGE,
};
use crate::kernel::{Ring, Slot, Vertex};

pub fn collapse(slot: &mut Slot, edge: f32, below: f32, scratch: &mut Scratch) {
    let (count, outline) = (slot.vertices.len(), slot.is_outline());
    if count as u32 <= if outline { FEWEST_VERTICES_2D } else { FEWEST_VERTICES_3D } {
        return;
    }
    let mesh = &*slot;
    let mut proposed = proposals(
        count,
        #[inline(always)]
        move |a| propose(mesh, a, edge, below),
    );
    if proposed.is_empty() {
        return;
    }
    let marks = scratch.clear_marks(count);
    for pass in 0..COLLAPSE_PASSES {
        // Collapses are independent unless an end of one is next to an end of the other.
        let both_rings = |a: usize, b: usize| slot.rings[a].iter().chain(slot.rings[b].iter());
        let salt = slot.report.iteration * COLLAPSE_PASSES + pass;
        let (winners, losers) = resolve(&proposed, salt, marks, |a, b| [a, b], both_rings);
        winners.into_iter().for_each(|(a, b)| merge(slot, a, b));
        // Later passes retry only the proposals that lost.
        let retried = losers
            .into_iter()
            .filter(|_| pass + 1 < COLLAPSE_PASSES)
            .map(|(a, _)| (a, propose(slot, a, edge, below)));
        proposed = retried.filter(|&(_, b)| b != NONE).map(|(a, b)| (a, b as usize)).collect();
    }
    compact(slot, scratch);
}

/// Drops the vertices that have no neighbours left, and keeps the order of the rest.
fn compact(
    slot: &mut Slot,
    Scratch { partners: kept, marks: new_indices, vertices, rings, .. }: &mut Scratch,
) {
    kept.clear();
    for ((old, ring), new) in (0..).zip(&slot.rings).zip(new_indices.iter_mut()) {
        *new = kept.len() as u32;
        kept.extend((ring.degree > 0).then_some(old));
    }
    vertices.resize(kept.len(), Vertex::ZERO);
    rings.resize(kept.len(), Ring::ZERO);
    let (mesh, kept, new_indices) = (&*slot, &kept[..], &new_indices[..]);
    for_parts(
        Scalar,
        kept.len(),
        (&mut vertices[..], &mut rings[..]),
        #[inline(always)]
        move |range, (vertices, rings)| {
            for ((&old, vertex), ring) in kept[range].iter().zip(vertices).zip(rings) {
                (*vertex, *ring) = (mesh.vertices[old as usize], mesh.rings[old as usize]);
                let degree = ring.degree as usize;
                ring.neighbours
                    .iter_mut()
                    .take(degree)
                    .for_each(|old| *old = new_indices[*old as usize]);
            }
        },
    );
    // A small slot must not come away with the memory that a large one has left.
    if rings.capacity() <= 2 * slot.capacity as usize {
        std::mem::swap(&mut slot.vertices, vertices);
        std::mem::swap(&mut slot.rings, rings);
    } else {
        slot.vertices.clone_from(vertices);
        slot.rings.clone_from(rings);
    }
}

/// The first edge that `a` owns, that is too short, and that can go safely.
#[inline(always)]
fn propose(slot: &Slot, a: usize, edge: f32, below: f32) -> u32 {
    let (ring, vertices) = (&slot.rings[a], &slot.vertices);
    let too_short = |b: usize| excess(&vertices[a], &vertices[b], (below * edge).powi(2)) < 0.0;
    if let [next, previous] = ring.as_slice() {
        // A loop keeps four vertices.
        let step = |vertex: u32| slot.rings[vertex as usize].neighbours[0];
        let long_loop = ![step(*next), step(step(*next))].contains(previous);
        return if too_short(*next as usize) && long_loop { *next } else { NONE };
    }
    if !any_of(ring, |b| (b > a) & too_short(b)) {
        return NONE;
    }
    ring.iter()
        .find(|&b| too_short(b) && b > a && is_safe(slot, a, b, edge))
        .map_or(NONE, |b| b as u32)
}

/// Whether the merged mesh is still a manifold, with no long edge and no folded face.
fn is_safe(slot: &Slot, a: usize, b: usize, edge: f32) -> bool {
    let (rings, vertices) = (&slot.rings, &slot.vertices);
    let merged = midpoint(&vertices[a], &vertices[b]);
    let keeps_shape = |end: usize, other: usize| {
        let is_long = |vertex: usize| {
            excess(&merged, &vertices[vertex], (LONGEST_NEW_EDGE * edge).powi(2)) > 0.0
        };
        let folds = |(p, q): (usize, usize)| {
            let normal =
                |from: Vec3| (vertices[p].position - from).cross(&(vertices[q].position - from));
            let (new, old) = (normal(merged.position), normal(vertices[end].position));
            let along = new.dot(&old);
            (p != other)
                & (q != other)
                & (along * along.abs()
                    <= FOLD_COSINE.powi(2) * new.norm_squared() * old.norm_squared())
        };
        !any_of(&rings[end], |vertex| (vertex != other) & is_long(vertex))
            && !rings[end].fan().any(folds)
    };
    let stays_manifold = || {
        let (c, d) = rings[a].wings(b);
        sum_over(&rings[a], |vertex| f32::from(rings[b].holds(vertex))) == 2.0
            && rings[c].degree > 3
            && rings[d].degree > 3
    };
    // A tiny edge goes whatever the shapes, since it is what makes them bad.
    let tiny = excess(&vertices[a], &vertices[b], (TINY_EDGE * edge).powi(2)) < 0.0;
    (3..=MAX_DEGREE as u32).contains(&(rings[a].degree + rings[b].degree - 4))
        && stays_manifold()
        && (tiny || keeps_shape(a, b) && keeps_shape(b, a))
}

/// Moves `a` to the middle, hands it the neighbours of `b`, and leaves `b` with none.
fn merge(slot: &mut Slot, a: usize, b: usize) {
    let (ring_a, ring_b) = (slot.rings[a], slot.rings[b]);
    for neighbour in ring_b.iter().filter(|&neighbour| neighbour != a) {
        let ring = &mut slot.rings[neighbour];
        let rename = |vertex: usize| if vertex == b { a } else { vertex } as u32;
        *ring = if ring_a.holds(neighbour) {
            ring.without(b)
        } else {
            Ring::new(ring.iter().map(rename))
        };
    }
    slot.rings[a] = if ring_a.degree == 2 {
        Ring::new([ring_b.neighbours[0], ring_a.neighbours[1]])
    } else {
        Ring::new(ring_a.after(b).skip(1).chain(ring_b.after(a).skip(1)))
    };
    slot.rings[b] = Ring::ZERO;
    slot.vertices[a] = midpoint(&slot.vertices[a], &slot.vertices[b]);
}
