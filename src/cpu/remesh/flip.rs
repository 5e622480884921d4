//! Flips edges to even out the vertices' degrees.

use super::{Scratch, excess, proposals, resolve};
use crate::cpu::ring::unit;
use crate::kernel::constants::{FLIP_COSINE, LONGEST_NEW_EDGE, MAX_DEGREE, NONE};
use crate::kernel::{Ring, Slot};

pub fn flip(slot: &mut Slot, edge: f32, scratch: &mut Scratch) {
    let (count, mesh) = (slot.rings.len(), &*slot);
    let proposed = proposals(
        count,
        #[inline(always)]
        move |a| propose(mesh, a, edge),
    );
    let corners = |a: usize, b: usize| {
        let (c, d) = slot.rings[a].wings(b);
        [a, b, c, d]
    };
    let (winners, _) =
        resolve(&proposed, slot.report.iteration, scratch.clear_marks(count), corners, corners);
    let rings = &mut slot.rings;
    for (a, b) in winners {
        let (c, d) = rings[a].wings(b);
        (rings[a], rings[b]) = (rings[a].without(b), rings[b].without(a));
        rings[c] = Ring::new(rings[c].after(b).chain([b as u32, d as u32]));
        rings[d] = Ring::new(rings[d].after(a).chain([a as u32, c as u32]));
    }
}

/// The first edge that `a` owns whose flip evens out the degrees without making a crease or a long edge.
#[inline(always)]
fn propose(slot: &Slot, a: usize, edge: f32) -> u32 {
    let ring = slot.rings[a].as_slice();
    let degree = |vertex: usize| slot.rings[vertex].degree as usize;
    let [.., second_last, last] = *ring else { return NONE };
    let (mut c, mut b) = (second_last as usize, last as usize);
    for &d in ring {
        let d = d as usize;
        if ring.len() + degree(b) > degree(c) + degree(d) + 2
            && b > a
            && is_safe(slot, [a, b, c, d], edge)
        {
            return b as u32;
        }
        (c, b) = (b, d);
    }
    NONE
}

/// The faces `acb` and `abd` would become `acd` and `bdc`.
fn is_safe(slot: &Slot, [a, b, c, d]: [usize; 4], edge: f32) -> bool {
    let degree = |vertex: usize| slot.rings[vertex].degree as usize;
    let at = |vertex: usize| slot.vertices[vertex].position;
    let normal = |p, q, r| unit((at(q) - at(p)).cross(&(at(r) - at(p))));
    degree(a).min(degree(b)) > 3
        && degree(c).max(degree(d)) < MAX_DEGREE
        && !slot.rings[c].holds(d)
        && excess(&slot.vertices[c], &slot.vertices[d], (LONGEST_NEW_EDGE * edge).powi(2)) <= 0.0
        && normal(a, c, d).dot(&normal(b, d, c))
            >= FLIP_COSINE.min(normal(a, c, b).dot(&normal(a, b, d)))
}
