//! What a vertex's neighbours say about it.

use super::parts::{Scalar, fill};
use crate::geometry::Vec3;
use crate::kernel::{Ring, Vertex};
use nalgebra::Vector4;
use std::ops::{Add, Mul};

/// Four values per vertex that are averaged together.
pub type Quad = Vector4<f32>;

/// Seven neighbours, with the last repeated, if the ring has five to seven, as nearly all do. A loop
/// over a ring itself ends at a place that the processor cannot predict.
#[inline(always)]
pub fn usual(ring: &Ring) -> Option<[usize; 7]> {
    let (degree, [a, b, c, d, e, ..]) = (ring.degree as usize, ring.neighbours);
    let [f, g] = (5..=7)
        .contains(&degree)
        .then(|| [ring.neighbours[(degree - 1).min(5)], ring.neighbours[degree - 1]])?;
    Some([a as usize, b as usize, c as usize, d as usize, e as usize, f as usize, g as usize])
}

/// The sum of a value over a ring.
#[inline(always)]
pub fn sum_over<T: Copy + Add<Output = T> + Mul<f32, Output = T>>(
    ring: &Ring,
    values: impl Fn(usize) -> T,
) -> T {
    let Some([a, b, c, d, e, f, g]) = usual(ring) else {
        let mut sum = values(ring.neighbours[0] as usize);
        for neighbour in ring.iter().skip(1) {
            sum = sum + values(neighbour);
        }
        return sum;
    };
    let last = values(f) * f32::from(ring.degree > 5) + values(g) * f32::from(ring.degree > 6);
    (values(a) + values(b)) + (values(c) + values(d)) + (values(e) + last)
}

/// Whether any neighbour passes a test, which is cheap enough to be made for all.
#[inline(always)]
pub fn any_of(ring: &Ring, test: impl Fn(usize) -> bool) -> bool {
    match usual(ring) {
        Some([a, b, c, d, e, f, g]) => {
            test(a) | test(b) | test(c) | test(d) | test(e) | test(f) | test(g)
        }
        None => ring.iter().any(test),
    }
}

/// The outward normal, as long as the vertex's share of the area.
#[inline(always)]
pub fn vector_area(vertices: &[Vertex], ring: &Ring, centre: Vec3) -> Vec3 {
    let spoke = |neighbour: usize| vertices[neighbour].position - centre;
    if let [next, previous] = *ring.as_slice() {
        return outward(spoke(next as usize) - spoke(previous as usize)) / 2.0;
    }
    if let Some([a, b, c, d, e, f, g]) = usual(ring) {
        // Each spoke is crossed with the difference of the two beside it, which halves the products.
        let [a, b, c, d, e, f, g] =
            [spoke(a), spoke(b), spoke(c), spoke(d), spoke(e), spoke(f), spoke(g)];
        return (b.cross(&(c - a)) + d.cross(&(e - c)) + f.cross(&(g - e)) + g.cross(&a))
            * (1.0 / 6.0);
    }
    ring.fan().map(|(a, b)| spoke(a).cross(&spoke(b))).sum::<Vec3>() * (1.0 / 6.0)
}

/// The outward side of a stretch of a counter-clockwise outline.
#[inline(always)]
pub fn outward(tangent: Vec3) -> Vec3 {
    Vec3::new(tangent.y, -tangent.x, 0.0)
}

/// From a vertex to the middle of its neighbours.
#[inline(always)]
pub fn umbrella(vertices: &[Vertex], ring: &Ring, centre: Vec3) -> Vec3 {
    let sum = sum_over(ring, |neighbour| vertices[neighbour].position);
    sum * (1.0 / ring.degree as f32) - centre
}

/// The direction of a vector, or zero if it has none.
#[inline(always)]
pub fn unit(vector: Vec3) -> Vec3 {
    vector * (1.0 / vector.norm_squared().max(1e-30).sqrt())
}

/// Replaces each value in `quads[0]`, twice, by the mean over its vertex and the neighbours.
pub fn average_twice(rings: &[Ring], [values, spare]: &mut [Vec<Quad>; 2]) {
    average(rings, values, spare);
    average(rings, spare, values);
}

fn average(rings: &[Ring], from: &[Quad], to: &mut Vec<Quad>) {
    fill(
        Scalar,
        rings.len(),
        to,
        #[inline(always)]
        move |index| {
            let ring = &rings[index];
            (from[index] + sum_over(ring, |other| from[other])) * (1.0 / (ring.degree + 1) as f32)
        },
    );
}
