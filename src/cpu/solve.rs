//! The Bayesian step: `(W + Q) u = b`, by matrix-free conjugate gradients.
//!
//! `W` holds the measurements' weights, and `Q = membrane K + plate K²` for the Laplacian `K`.

use super::parts::{for_parts, joined, reduce_parts};
use super::ring::sum_over;
use crate::geometry::{Bounds, Vec3};
use crate::kernel::constants::{CUT_WITHIN, LANES, LAPLACIAN_SCALE, SOLVED};
use crate::kernel::{Plan, Ring, Slot, Stiffness};
use fearless_simd::{f32x16, prelude::*};
use fearless_simd_macros::simd;
use std::ops::Range;

/// Vectors with one entry per vertex, padded with zeros to whole SIMD vectors.
#[derive(Default)]
pub struct Scratch {
    laplacian: Laplacian,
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
    let (vertices, rings, count) = (&slot.vertices[..], &slot.rings[..], slot.rings.len());
    scratch.laplacian.build(simd, rings);
    let Scratch { weights, inverse_diagonal, solution, residual, direction, once, product, .. } =
        scratch;
    for vector in [weights, inverse_diagonal, solution, residual, direction, once, product] {
        vector.resize(count, 0.0);
        vector.resize(count.next_multiple_of(LANES), 0.0);
    }
    let (is_open, Bounds { low, high }) = (plan.position.open_border != 0, plan.space.bounds());
    // How the surface bends where the border cuts it is forgotten.
    let is_cut = move |position: Vec3| {
        let room = (position - low).inf(&(high - position));
        room.iter().take(plan.space.dimensions as usize).any(|&room| room < CUT_WITHIN)
    };

    for axis in 0..if per_axis != 0 { plan.space.dimensions as usize } else { 1 } {
        let component =
            move |normal: Vec3| if per_axis != 0 { Vec3::ith(axis, 1.0) } else { normal };
        let Scratch { laplacian, weights, inverse_diagonal, residual, direction, .. } = scratch;
        for_parts(
            simd,
            count,
            &mut direction[..count],
            #[inline(always)]
            move |range, bends| {
                for (index, out) in range.zip(bends) {
                    let own = &vertices[index];
                    let bend = sum_over(&rings[index], |neighbour| {
                        own.position - vertices[neighbour].position
                    }) * LAPLACIAN_SCALE;
                    *out = if is_open && is_cut(own.position) {
                        0.0
                    } else {
                        bend.dot(&component(own.normal))
                    };
                }
            },
        );
        let (rays, bends, laplacian) = (&slot.rays[..], &direction[..], &*laplacian);
        let vectors =
            (&mut residual[..count], (&mut weights[..count], &mut inverse_diagonal[..count]));
        for_parts(
            simd,
            count,
            vectors,
            #[inline(always)]
            move |range, (residual, (weights, inverses))| {
                laplacian.apply(bends, range.clone(), residual);
                for (((index, residual), weight), inverse) in
                    range.zip(residual).zip(weights).zip(inverses)
                {
                    let (ray, own) = (&rays[index], LAPLACIAN_SCALE * rings[index].degree as f32);
                    let measured =
                        ray.offset * if per_axis != 0 { ray.direction[axis] } else { 1.0 };
                    *residual =
                        ray.weight * measured - (membrane * bends[index] + plate * *residual);
                    *weight = ray.weight;
                    *inverse =
                        (ray.weight + membrane * own + plate * own * (own + LAPLACIAN_SCALE))
                            .recip();
                }
            },
        );
        conjugate_gradients(simd, &plan.stiffness, scratch);
        let solution = &scratch.solution[..];
        for_parts(
            simd,
            count,
            &mut slot.rays[..],
            #[inline(always)]
            move |range, rays| {
                for (ray, &distance) in rays.iter_mut().zip(&solution[range]) {
                    let so_far = if axis == 0 { Vec3::zeros() } else { ray.displacement };
                    ray.displacement = so_far + component(ray.direction) * distance;
                }
            },
        );
    }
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
    } = scratch;
    let (laplacian, weights, inverses, count) =
        (&*laplacian, &weights[..], &inverse_diagonal[..], solution.len());
    let (zero, add) = (f32x16::splat(simd, 0.0), |first: f32, second: f32| first + second);
    // A part's SIMD vectors: where each is in a whole vector, and in the part's share of one.
    let vectors = |range: Range<usize>| range.step_by(LANES).zip((0..).step_by(LANES));
    macro_rules! get {
        ($vector:ident[$at:ident]) => {
            f32x16::from_slice(simd, &$vector[$at..$at + LANES])
        };
    }
    let right_side = &residual[..];
    let mut energy = reduce_parts(
        simd,
        count,
        (&mut direction[..], &mut solution[..]),
        #[inline(always)]
        move |range, (direction, solution)| {
            let mut sum = zero;
            solution.fill(0.0);
            for (at, own) in vectors(range) {
                let scaled = get!(right_side[at]) * get!(inverses[at]);
                sum += scaled * get!(right_side[at]);
                scaled.store_slice(&mut direction[own..own + LANES]);
            }
            sum.reduce_sum()
        },
        add,
    );
    let small_enough = SOLVED * energy + 1e-20;
    for _ in 0..iterations {
        if energy <= small_enough {
            break;
        }
        let along = &direction[..];
        for_parts(simd, count, &mut once[..], move |range, once| {
            laplacian.apply(along, range, once)
        });
        let once = &once[..];
        let curvature = reduce_parts(
            simd,
            count,
            &mut product[..],
            #[inline(always)]
            move |range, product| {
                let mut sum = zero;
                laplacian.apply(once, range.clone(), product);
                for (at, own) in vectors(range) {
                    let applied = get!(weights[at]) * get!(along[at])
                        + get!(once[at]) * membrane
                        + get!(product[own]) * plate;
                    sum += applied * get!(along[at]);
                    applied.store_slice(&mut product[own..own + LANES]);
                }
                sum.reduce_sum()
            },
            add,
        );
        let (length, product) = (energy / curvature, &product[..]);
        let left = reduce_parts(
            simd,
            count,
            (&mut solution[..], &mut residual[..]),
            #[inline(always)]
            move |range, (solution, residual)| {
                let mut sum = zero;
                for (at, own) in vectors(range) {
                    let left = get!(residual[own]) - get!(product[at]) * length;
                    sum += left * left * get!(inverses[at]);
                    (get!(solution[own]) + get!(along[at]) * length)
                        .store_slice(&mut solution[own..own + LANES]);
                    left.store_slice(&mut residual[own..own + LANES]);
                }
                sum.reduce_sum()
            },
            add,
        );
        let (keep, residual) = (left / std::mem::replace(&mut energy, left), &residual[..]);
        for_parts(
            simd,
            count,
            &mut direction[..],
            #[inline(always)]
            move |range, direction| {
                for (at, own) in vectors(range) {
                    let next =
                        get!(residual[at]) * get!(inverses[at]) + get!(direction[own]) * keep;
                    next.store_slice(&mut direction[own..own + LANES]);
                }
            },
        );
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
    #[inline(always)]
    fn build<S: Simd>(&mut self, simd: S, rings: &[Ring]) {
        self.regular.resize(rings.len(), [0; 6]);
        self.extra = reduce_parts(
            simd,
            rings.len(),
            &mut self.regular[..],
            #[inline(always)]
            move |range, regular| {
                let mut extra = Vec::with_capacity(range.len() / 2);
                for ((vertex, ring), out) in (range.start as u32..).zip(&rings[range]).zip(regular)
                {
                    let neighbours = ring.as_slice();
                    *out = std::array::from_fn(|i| *neighbours.get(i).unwrap_or(&vertex));
                    extra.extend(neighbours.iter().skip(6).map(|&neighbour| [vertex, neighbour]));
                }
                extra
            },
            joined,
        );
    }

    /// For some vertices; those beyond the last are left alone. Scalar loads beat the processors'
    /// gather instructions here.
    #[inline(never)]
    fn apply(&self, values: &[f32], Range { start, end }: Range<usize>, out: &mut [f32]) {
        for ((out, ring), &own) in out.iter_mut().zip(&self.regular[start..]).zip(&values[start..])
        {
            let pair = |i: usize| values[ring[i] as usize] + values[ring[i + 1] as usize];
            *out = LAPLACIAN_SCALE * (6.0 * own - (pair(0) + pair(2) + pair(4)));
        }
        let first = if start == 0 {
            0
        } else {
            self.extra.partition_point(|&[vertex, _]| (vertex as usize) < start)
        };
        for &[vertex, neighbour] in
            self.extra[first..].iter().take_while(|&&[vertex, _]| (vertex as usize) < end)
        {
            out[vertex as usize - start] +=
                LAPLACIAN_SCALE * (values[vertex as usize] - values[neighbour as usize]);
        }
    }
}
