//! The Bayesian step: `(W + Q) u = b`, by matrix-free conjugate gradients.
//!
//! `W` holds the measurements' weights, and `Q = membrane K + plate K²` for the Laplacian `K`.

use super::ring::sum_over;
use crate::geometry::{Bounds, Vec3};
use crate::kernel::constants::{CUT_WITHIN, LANES, LAPLACIAN_SCALE, SOLVED};
use crate::kernel::{ObjectSpace, Plan, Ring, Slot, Stiffness};
use fearless_simd::{f32x16, prelude::*};
use fearless_simd_macros::simd;

/// Vectors with one entry per vertex, padded with zeros to whole SIMD vectors.
#[derive(Default)]
pub struct Scratch {
    laplacian: Laplacian,
    bends: Vec<Vec3>,
    weights: Vec<f32>,
    inverse_diagonal: Vec<f32>,
    solution: Vec<f32>,
    residual: Vec<f32>,
    direction: Vec<f32>,
    once: Vec<f32>,
    product: Vec<f32>,
}

#[simd]
pub fn solve<S: Simd>(simd: S, plan: &Plan, slot: &mut Slot, scratch: &mut Scratch) {
    let Stiffness { membrane, plate, per_axis, .. } = plan.stiffness;
    let padded = slot.rings.len().next_multiple_of(LANES);
    scratch.laplacian.build(&slot.rings);
    scratch.bends.clear();
    scratch.bends.extend(slot.rings.iter().zip(&slot.vertices).map(|(ring, own)| {
        sum_over(ring, |neighbour| own.position - slot.vertices[neighbour].position)
            * LAPLACIAN_SCALE
    }));
    if plan.position.open_border != 0 {
        free_the_cut(&plan.space, slot, &mut scratch.bends);
    }
    fill(&mut scratch.weights, padded, slot.rays.iter().map(|ray| ray.weight));
    let diagonal = slot.rays.iter().zip(&slot.rings).map(|(ray, ring)| {
        let own = LAPLACIAN_SCALE * ring.degree as f32;
        ray.weight + membrane * own + plate * own * (own + LAPLACIAN_SCALE)
    });
    fill(&mut scratch.inverse_diagonal, padded, diagonal.map(f32::recip));
    for vector in [&mut scratch.residual, &mut scratch.once, &mut scratch.product] {
        fill(vector, padded, std::iter::empty());
    }
    slot.rays.iter_mut().for_each(|ray| ray.displacement = Vec3::zeros());

    for axis in 0..if per_axis != 0 { plan.space.dimensions as usize } else { 1 } {
        let component = |normal: Vec3| if per_axis != 0 { Vec3::ith(axis, 1.0) } else { normal };
        let bends = scratch.bends.iter().zip(&slot.vertices);
        fill(
            &mut scratch.direction,
            padded,
            bends.map(|(bend, own)| bend.dot(&component(own.normal))),
        );
        scratch.laplacian.apply(&scratch.direction, &mut scratch.once);
        for (index, ray) in slot.rays.iter().enumerate() {
            let measured = ray.offset * if per_axis != 0 { ray.direction[axis] } else { 1.0 };
            let prior = membrane * scratch.direction[index] + plate * scratch.once[index];
            scratch.residual[index] = ray.weight * measured - prior;
        }
        conjugate_gradients(simd, &plan.stiffness, scratch);
        for (ray, &distance) in slot.rays.iter_mut().zip(&scratch.solution) {
            ray.displacement += component(ray.direction) * distance;
        }
    }
}

/// Forgets how the surface bends where the border cuts it.
fn free_the_cut(space: &ObjectSpace, slot: &Slot, bends: &mut [Vec3]) {
    let Bounds { low, high } = space.bounds();
    for (bend, vertex) in bends.iter_mut().zip(&slot.vertices) {
        let room = (vertex.position - low).inf(&(high - vertex.position));
        if room.iter().take(space.dimensions as usize).any(|&room| room < CUT_WITHIN) {
            *bend = Vec3::zeros();
        }
    }
}

#[inline(always)]
fn fill(vector: &mut Vec<f32>, padded: usize, values: impl Iterator<Item = f32>) {
    vector.clear();
    vector.extend(values);
    vector.resize(padded, 0.0);
}

/// Solves from zero for the right-hand side in `residual`, with the diagonal as preconditioner.
#[inline(always)]
fn conjugate_gradients<S: Simd>(simd: S, stiffness: &Stiffness, scratch: &mut Scratch) {
    let Stiffness { membrane, plate, iterations, .. } = *stiffness;
    let Scratch {
        laplacian,
        weights,
        inverse_diagonal,
        solution,
        residual,
        direction,
        once,
        product,
        ..
    } = scratch;
    let vectors = || (0..weights.len()).step_by(LANES).map(|at| at..at + LANES);
    let zero = f32x16::splat(simd, 0.0);
    macro_rules! get {
        ($vector:ident[$at:ident]) => {
            f32x16::from_slice(simd, &$vector[$at.clone()])
        };
    }
    solution.clear();
    solution.resize(weights.len(), 0.0);
    let mut sum = zero;
    for at in vectors() {
        let scaled = get!(residual[at]) * get!(inverse_diagonal[at]);
        sum += scaled * get!(residual[at]);
        scaled.store_slice(&mut direction[at]);
    }
    let mut energy = sum.reduce_sum();
    let small_enough = SOLVED * energy + 1e-20;
    for _ in 0..iterations {
        if energy <= small_enough {
            break;
        }
        laplacian.apply(direction, once);
        laplacian.apply(once, product);
        sum = zero;
        for at in vectors() {
            let applied = get!(weights[at]) * get!(direction[at])
                + get!(once[at]) * membrane
                + get!(product[at]) * plate;
            sum += applied * get!(direction[at]);
            applied.store_slice(&mut product[at]);
        }
        let length = energy / sum.reduce_sum();
        sum = zero;
        for at in vectors() {
            let left = get!(residual[at]) - get!(product[at]) * length;
            sum += left * left * get!(inverse_diagonal[at]);
            (get!(solution[at]) + get!(direction[at]) * length)
                .store_slice(&mut solution[at.clone()]);
            left.store_slice(&mut residual[at]);
        }
        let keep = sum.reduce_sum() / energy;
        energy = sum.reduce_sum();
        for at in vectors() {
            let next = get!(residual[at]) * get!(inverse_diagonal[at]) + get!(direction[at]) * keep;
            next.store_slice(&mut direction[at]);
        }
    }
}

/// The rings, laid out so that applying `K` has no branch that depends on a vertex's degree.
#[derive(Default)]
struct Laplacian {
    /// Six neighbours of each vertex, made up with the vertex itself.
    regular: Vec<[u32; 6]>,
    /// The neighbours beyond the sixth, each after its vertex.
    extra: Vec<[u32; 2]>,
}

impl Laplacian {
    fn build(&mut self, rings: &[Ring]) {
        self.regular.clear();
        self.extra.clear();
        for (vertex, ring) in (0..).zip(rings) {
            let neighbours = ring.as_slice();
            self.regular.push(std::array::from_fn(|i| *neighbours.get(i).unwrap_or(&vertex)));
            self.extra.extend(neighbours.iter().skip(6).map(|&neighbour| [vertex, neighbour]));
        }
    }

    /// Scalar loads beat the processors' gather instructions here.
    #[inline(never)]
    fn apply(&self, values: &[f32], out: &mut [f32]) {
        for ((out, ring), &own) in out.iter_mut().zip(&self.regular).zip(values) {
            let pair = |i: usize| values[ring[i] as usize] + values[ring[i + 1] as usize];
            *out = LAPLACIAN_SCALE * (6.0 * own - (pair(0) + pair(2) + pair(4)));
        }
        for &[vertex, neighbour] in &self.extra {
            out[vertex as usize] +=
                LAPLACIAN_SCALE * (values[vertex as usize] - values[neighbour as usize]);
        }
    }
}
