//! The line through the middle of a long mesh.
//!
//! Closest points cannot draw a straight tube round a bend. Distances along the mesh can.

use crate::fourier::Vector;
use crate::geometry::{Cells, Surface};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The slices whose centres make the line.
const SLICES: usize = 32;
/// A line is bent if it is this many times as long as its ends are apart: a right angle's arc is.
const BENT: f64 = 1.1;
/// A mesh whose line is shorter than this many radii is a lump, with no direction of its own.
const SLENDER: f64 = 4.0;

/// A tube, roughly.
pub struct Spine {
    pub line: Vec<Vector>,
    pub radius: f64,
}

/// The spine of a mesh that is long and bent; `None` for any other.
pub fn bent_spine(surface: &Surface) -> Option<Spine> {
    let Cells::Triangles(triangles) = &surface.cells else { return None };
    let mut neighbours = vec![Vec::new(); surface.points.len()];
    for &[a, b, c] in triangles {
        for [from, to] in [[a, b], [b, c], [c, a]] {
            neighbours[from as usize].push(to as usize);
        }
    }
    let from = |vertex: usize| distances(surface, &neighbours, vertex);
    let (_, one_end) = from(triangles.first()?[0] as usize);
    let (from_one, other_end) = from(one_end);
    let (from_other, _) = from(other_end);

    let mut slices = [const { Vec::new() }; SLICES];
    for (point, (one, other)) in surface.points.iter().zip(from_one.iter().zip(&from_other)) {
        let share = one / (one + other);
        if share.is_finite() {
            slices[((share * SLICES as f64) as usize).min(SLICES - 1)].push(point.coords);
        }
    }
    let (mut line, mut radii) = (Vec::new(), 0.0);
    for slice in slices.iter().filter(|slice| !slice.is_empty()) {
        let centre = slice.iter().sum::<Vector>() / slice.len() as f64;
        radii +=
            slice.iter().map(|point| (point - centre).norm()).sum::<f64>() / slice.len() as f64;
        line.push(centre);
    }
    let length: f64 = line.array_windows().map(|[from, to]| (to - from).norm()).sum();
    let (span, radius) = ((line.last()? - line[0]).norm(), radii / line.len() as f64);
    (length > BENT * span && length > SLENDER * radius).then_some(Spine { line, radius })
}

/// Each vertex's distance from one along the edges, infinite if none lead there; and the farthest.
fn distances(surface: &Surface, neighbours: &[Vec<usize>], first: usize) -> (Vec<f64>, usize) {
    let (mut found, mut farthest) = (vec![f64::INFINITY; neighbours.len()], first);
    // The bits of a distance are in the same order as it is.
    let mut waiting = BinaryHeap::from([Reverse((0, first))]);
    while let Some(Reverse((bits, vertex))) = waiting.pop() {
        if found[vertex].is_infinite() {
            (found[vertex], farthest) = (f64::from_bits(bits), vertex);
            waiting.extend(neighbours[vertex].iter().map(|&next| {
                let side = (surface.points[next] - surface.points[vertex]).norm();
                Reverse(((found[vertex] + side).to_bits(), next))
            }));
        }
    }
    (found, farthest)
}
