//! Smooths a net without shrinking it.
//!
//! Diffusion takes the steps out, and pulls each part in by its curvature. That loss along the normal is
//! diffused too and given back. It is a scalar, the same all round a vessel, so even one that has shrunk
//! to a line gets its width again.

use super::block::SHAPES;
use super::{Links, Net, SLACK, Vec4, across, clamped, pin_to_border};
use crate::geometry::Vec3;
use rayon::prelude::*;

/// The sweeps of a diffusion, how far each goes towards the neighbours' mean, and its momentum.
const SWEEPS: f32 = 5.0;
const RATE: f32 = 0.8;
const MOMENTUM: f32 = 0.2;
/// Across thick slices a terrace is wider: more sweeps for each further voxel's width of thickness, up to
/// so many, and the momentum that makes their reach grow in proportion.
const SWEEPS_PER_THICKNESS: f32 = 4.0;
const MOST_SWEEPS: f32 = 64.0;
const REACH_OF_MOMENTUM: f32 = 12.0;
/// How far a node may stray from the middle of its block meanwhile, except across thick slices.
const LEEWAY: f32 = 0.9;
/// The weight of the voxels' own faces in a normal. They decide where a part has shrunk to nothing.
const FACE_WEIGHT: f32 = 0.1;
const NODES_PER_TASK: usize = 1 << 14;

impl Net {
    /// `spacing` is in units of the finest. Returns the unit normals.
    pub(super) fn fair(&mut self, links: &[Links], spacing: Vec3) -> Vec<Vec4> {
        let sweeps = spacing
            .map(|step| (SWEEPS + SWEEPS_PER_THICKNESS * (step - 1.0)).min(MOST_SWEEPS).round());
        let momentum = |sweeps: f32| {
            1.0 - (1.0 - MOMENTUM) * REACH_OF_MOMENTUM / (REACH_OF_MOMENTUM + sweeps - SWEEPS)
        };
        let leeway = spacing.map(|step| (LEEWAY / step).max(SLACK)).push(0.0);
        // For each set of links: the share of each, and their pull when all nodes are in the middles of their blocks.
        let stencils: [(f32, Vec4); 64] = std::array::from_fn(|linked| {
            let along = |axis: usize| {
                (linked >> (2 * axis + 1) & 1) as f32 - (linked >> (2 * axis) & 1) as f32
            };
            (RATE / linked.count_ones().max(1) as f32, Vec4::new(along(0), along(1), along(2), 0.0))
        });

        let (mut now, mut before) =
            (vec![Vec4::zeros(); links.len()], vec![Vec4::zeros(); links.len()]);
        for sweep in 0..sweeps.max() as usize {
            let is_running = sweeps.map(|sweeps| f32::from((sweep as f32) < sweeps)).push(0.0);
            let momentum = sweeps.map(momentum).push(0.0);
            self.sweep(links, &now, &mut before, |linked, own, differences, before| {
                let (share, pull) = stencils[linked];
                let step = (differences + pull) * share + (own - before).component_mul(&momentum);
                clamped(own + step.component_mul(&is_running), leeway)
            });
            std::mem::swap(&mut now, &mut before);
            pin_to_border(&self.on_border, &mut now);
        }
        self.offsets = now;
        let normals = self.unit_normals(before);

        let loss = |(offset, normal): (&Vec4, &Vec4)| -offset.dot(normal);
        let mut now = Vec::from_iter(self.offsets.iter().zip(&normals).map(loss));
        let (mut before, momentum) = (now.clone(), momentum(sweeps.max()));
        for _ in 0..sweeps.max() as usize {
            self.sweep(links, &now, &mut before, |linked, own, differences, before| {
                own + differences * stencils[linked].0 + (own - before) * momentum
            });
            std::mem::swap(&mut now, &mut before);
        }
        self.push_out(|index, _| normals[index] * now[index]);
        normals
    }

    /// Replaces each earlier value by a function of its node's links, its present value, the sum of
    /// the neighbours' differences from that, and itself.
    #[inline(always)]
    fn sweep<T>(
        &self,
        links: &[Links],
        now: &[T],
        before: &mut [T],
        next: impl Fn(usize, T, T, T) -> T + Sync,
    ) where
        T: Copy + Send + Sync + std::ops::Add<Output = T> + std::ops::Mul<f32, Output = T>,
    {
        before.par_chunks_mut(NODES_PER_TASK).enumerate().for_each(|(task, values)| {
            let first = task * NODES_PER_TASK;
            let nodes = self.nodes[first..].iter().zip(&links[first..]).zip(&now[first..]);
            for (value, ((node, links), &own)) in values.iter_mut().zip(nodes) {
                let at = |face: usize| now[links[face] as usize];
                let sum = (at(0) + at(1)) + (at(2) + at(3)) + (at(4) + at(5));
                *value = next(usize::from(node.linked) % 64, own, sum + own * -6.0, *value);
            }
        });
    }

    /// They take the place of some other values.
    fn unit_normals(&self, mut normals: Vec<Vec4>) -> Vec<Vec4> {
        let shapes = &*SHAPES;
        normals.fill(Vec4::zeros());
        for (axis, quads) in self.quads.iter().enumerate() {
            let [u, v] = across(axis).map(|axis| Vec4::ith(axis, 1.0));
            for quad in quads {
                let [first, second] = self.diagonals(quad, u, v);
                let area = (first.xyz().cross(&second.xyz()) * (self.facing(quad) / 8.0)).push(0.0);
                quad.iter().for_each(|&corner| normals[corner as usize] += area);
            }
        }
        for (normal, node) in normals.iter_mut().zip(&self.nodes) {
            *normal += shapes[usize::from(node.pattern)].area.push(0.0) * FACE_WEIGHT;
        }
        pin_to_border(&self.on_border, &mut normals);
        for (normal, node) in normals.iter_mut().zip(&self.nodes) {
            *normal *= f32::from(node.linked != 0) / (normal.norm_squared() + f32::EPSILON).sqrt();
        }
        normals
    }
}
