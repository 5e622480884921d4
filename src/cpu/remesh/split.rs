//! Bisects long edges, at most one per face.

use super::{Scratch, excess, midpoint};
use crate::cpu::parts::{Scalar, fill, for_parts, gather};
use crate::cpu::ring::any_of;
use crate::kernel::constants::{MAX_DEGREE, NONE, SPLIT_ABOVE};
use crate::kernel::{Ring, Slot};

pub fn split(slot: &mut Slot, edge: f32, Scratch { partners, marks, .. }: &mut Scratch) {
    let (count, outline) = (slot.vertices.len(), slot.is_outline());
    let (mesh, limit) = (&*slot, (SPLIT_ABOVE * edge).powi(2));
    fill(
        Scalar,
        count,
        partners,
        #[inline(always)]
        move |a| propose(mesh, a, limit),
    );
    let partners = &partners[..];
    if partners.iter().all(|&partner| partner == NONE) {
        return;
    }
    let owner = |a: usize, b: usize| {
        let owns = |a: usize, b: usize| (partners[a] as usize == b).then_some(a);
        owns(a, b).or(owns(b, a))
    };

    // A vertex vetoes the splits that would cut one of its faces twice, or overflow its ring.
    partners.clone_into(marks);
    let is_near_split = |vertex: usize, ring: &Ring| {
        (partners[vertex] != NONE) | any_of(ring, |neighbour| partners[neighbour] != NONE)
    };
    let vetoed = gather(
        Scalar,
        if outline { 0 } else { count },
        #[inline(always)]
        |vertex, vetoed| {
            let ring = &mesh.rings[vertex];
            if !is_near_split(vertex, ring) {
                return;
            }
            let mut degree = ring.degree as usize;
            for (a, b) in ring.fan() {
                let Some(far) = owner(a, b) else { continue };
                degree += 1;
                let outranked =
                    [a, b].iter().any(|&end| owner(vertex, end).is_some_and(|near| near < far));
                if outranked || degree > MAX_DEGREE {
                    vetoed.push(far);
                }
            }
        },
    );
    vetoed.into_iter().for_each(|far| marks[far] = NONE);
    let mut wanted = count as u32;
    for mark in marks.iter_mut().filter(|mark| **mark != NONE) {
        *mark = if wanted < slot.capacity { wanted } else { NONE };
        wanted += 1;
    }
    slot.report.wanted = slot.report.wanted.max(wanted);

    for a in (0..count).filter(|&a| marks[a] != NONE) {
        let b = partners[a] as usize;
        let (before, after) = slot.rings[a].wings(b);
        let around = if outline { &[b, a][..] } else { &[a, before, b, after] };
        slot.rings.push(Ring::new(around.iter().map(|&vertex| vertex as u32)));
        slot.vertices.push(midpoint(&slot.vertices[a], &slot.vertices[b]));
    }
    let middle =
        |a: usize, b: usize| owner(a, b).map(|owner| marks[owner]).filter(|&new| new != NONE);
    for_parts(
        Scalar,
        count,
        &mut slot.rings[..count],
        #[inline(always)]
        |range, rings| {
            for (vertex, ring) in range.zip(rings) {
                if !is_near_split(vertex, ring) {
                    continue;
                }
                for (a, b) in std::mem::replace(ring, Ring::ZERO).fan() {
                    if let Some(across) = middle(a, b).filter(|_| !outline) {
                        ring.push(across);
                    }
                    ring.push(middle(vertex, b).unwrap_or(b as u32));
                }
            }
        },
    );
}

/// The first edge that `a` owns, that is too long, and that is the longest of both its faces.
#[inline(always)]
fn propose(slot: &Slot, a: usize, limit: f32) -> u32 {
    let (ring, vertices) = (&slot.rings[a], &slot.vertices);
    let too_long = |b: usize| excess(&vertices[a], &vertices[b], limit) > 0.0;
    if let [next, _] = *ring.as_slice() {
        return if too_long(next as usize) { next } else { NONE };
    }
    if !any_of(ring, |b| (b > a) & too_long(b)) {
        return NONE;
    }
    let length = |a: usize, b: usize| (vertices[a].position - vertices[b].position).norm_squared();
    let longest = |b: usize| {
        let (c, d) = ring.wings(b);
        // A little slack, so that equal edges do not hang on rounding.
        1.001 * length(a, b) >= length(a, c).max(length(b, c)).max(length(a, d)).max(length(b, d))
    };
    ring.iter().find(|&b| too_long(b) && b > a && longest(b)).map_or(NONE, |b| b as u32)
}
