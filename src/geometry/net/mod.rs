//! Smooth meshes and outlines around labelled voxels, by surface nets.
//!
//! An object's net has a node in each block of eight voxels that it partly fills, and a quad across each
//! face between one of its voxels and another. No node leaves its block, so a mesh holds the centres of
//! exactly its own voxels. Objects that touch share their nodes and triangles there, so they neither
//! overlap nor leave a gap.

mod block;
mod emit;
mod extract;
mod fair;
mod joints;
#[cfg(test)]
mod tests;

use super::{Bitmap, Bounds, Surface, Vec3};
use crate::image::Grid;
use block::SHAPES;
use joints::Joints;
use nalgebra::Affine3;
use rayon::prelude::*;

/// How far from the middle of its block a node may end, in voxels.
const SLACK: f32 = 0.46;
/// A volume is corrected while it is off by more than this share, but at most so many times.
const TOLERANCE: f64 = 2e-3;
const MOST_CORRECTIONS: usize = 6;
/// An object is enclosed if more than this share of its nodes are shared or on the border.
const ENCLOSED: f32 = 0.8;
/// The most memory that a node takes, from its net to its part of a mesh.
const NODE_BYTES: usize = 120;

/// Four coordinates fill a vector register.
type Vec4 = nalgebra::Vector4<f32>;
/// The node beyond each face of a node's block, or itself if the surface does not pass there.
type Links = [u32; 6];
/// A node, and those one step back along the first of the axes [across](across) the quad's own, both, and the second.
type Quad = [u32; 4];

#[derive(Clone, Copy)]
struct Node {
    /// The last voxel of its block.
    block: [u32; 3],
    pattern: u8,
    /// The faces across which it has a link.
    linked: u8,
    /// The faces whose inside voxels count as joined across the diagonal.
    joined: u8,
    /// The objects that have a node in this block.
    sharers: u8,
}

struct Net {
    nodes: Vec<Node>,
    /// Around the nodes' blocks.
    bounds: Bounds<usize>,
    /// Those across each axis.
    quads: [Vec<Quad>; 3],
    /// The nodes where voxels meet only at an edge or a corner.
    pinched: Vec<u32>,
    /// The nodes on the image's border, each with a one for each axis along which it may move.
    on_border: Vec<(u32, Vec3)>,
    /// From the middle of each node's block. Unlike a position, it is the same number in every net that shares it.
    offsets: Vec<Vec4>,
    /// Each shared node, and its joint.
    joints: Vec<[u32; 2]>,
    /// The object's voxels.
    content: usize,
    is_flat: bool,
}

/// Roughly the most memory that an object's boundary takes.
pub fn bytes(voxels: &Bitmap) -> usize {
    let mut runs = 0;
    voxels.slices().for_each(|z| voxels.for_each_run(z, |_, _| runs += 1));
    // A run has two faces, and the other axes have about as many.
    2 * runs * if voxels.size[2] == 1 { 2 } else { 3 } * NODE_BYTES
}

/// The boundaries of objects that share no voxel. `placing` takes voxel coordinates to the caller's.
pub fn boundaries(objects: &[&Bitmap], grid: &Grid, placing: &Affine3<f64>) -> Vec<Surface> {
    let mut spacing = Vec3::from(grid.spacing().map(|step| (step / grid.voxel_size()) as f32));
    if grid.dimensions() == 2 {
        spacing.z = spacing.xy().min();
    }
    spacing /= spacing.min();
    let faired = |voxels: &&Bitmap| {
        let (mut net, links) = Net::extract(voxels, grid.size());
        let normals = net.fair(&links, spacing);
        net.correct_volume(MOST_CORRECTIONS, |index, _| normals[index]);
        net
    };
    let mut nets: Vec<Net> = objects.par_iter().map(faired).collect();
    let mut joints = Joints::find(&mut nets);
    nets.par_iter_mut().filter(|net| !net.joints.is_empty()).for_each(|net| {
        joints.place(net);
        net.correct_welded_volume();
    });
    joints.average(&nets);
    let surface = |mut net: Net| {
        joints.place(&mut net);
        net.into_surface(spacing, placing)
    };
    nets.into_par_iter().map(surface).collect()
}

impl Net {
    /// Moves the nodes along some normals, up to so many times, while the volume is off.
    #[inline(always)]
    fn correct_volume(&mut self, most: usize, normal: impl Fn(usize, &Node) -> Vec4) {
        let shapes = &*SHAPES;
        for _ in 0..most {
            let missing = self.content as f64 - self.volume();
            if missing.abs() <= TOLERANCE * self.content as f64 {
                return;
            }
            // A shared node goes only its share of the way.
            let gain = |(index, node): (usize, &Node)| {
                let area = shapes[usize::from(node.pattern)].area;
                f64::from(normal(index, node).xyz().dot(&area) / f32::from(node.sharers))
            };
            let depth = missing / self.nodes.iter().enumerate().map(gain).sum::<f64>().max(1.0);
            self.push_out(|index, node| normal(index, node) * depth as f32);
        }
    }

    /// Makes up for the little that welding has changed. A neighbour mostly pushes back on a shared node,
    /// so these move only if there are few others.
    fn correct_welded_volume(&mut self) {
        let (shapes, held) = (&*SHAPES, self.joints.len() + self.on_border.len());
        let is_enclosed = held as f32 > ENCLOSED * self.nodes.len() as f32;
        self.correct_volume(if is_enclosed { 1 } else { 2 }, |_, node| {
            shapes[usize::from(node.pattern)].area.push(0.0)
                * f32::from(is_enclosed | (node.sharers == 1))
        });
    }

    /// With each quad as a bilinear patch, which lies midway between its two pairs of triangles.
    fn volume(&self) -> f64 {
        let mut volume = 0.0;
        for (axis, quads) in self.quads.iter().enumerate() {
            let [u, v] = across(axis).map(|axis| Vec4::ith(axis, 1.0));
            for quad in quads {
                let [first, second] = self.diagonals(quad, u, v);
                let block = Vec3::from_fn(|axis, _| {
                    (self.nodes[quad[0] as usize].block[axis] - self.bounds.low[axis] as u32) as f32
                });
                let at = |corner: usize| self.offsets[quad[corner] as usize];
                let sum = (at(0) + at(1)) + (at(2) + at(3));
                let middle = block + (sum / 4.0 - (u + v) / 2.0).xyz();
                volume +=
                    f64::from(self.facing(quad) * middle.dot(&first.xyz().cross(&second.xyz())));
            }
        }
        volume / if self.is_flat { 4.0 } else { 6.0 }
    }

    #[inline(always)]
    fn push_out(&mut self, step: impl Fn(usize, &Node) -> Vec4) {
        for (index, (offset, node)) in self.offsets.iter_mut().zip(&self.nodes).enumerate() {
            *offset = clamped(*offset + step(index, node), Vec4::new(SLACK, SLACK, SLACK, 0.0));
        }
        pin_to_border(&self.on_border, &mut self.offsets);
    }

    /// From a quad's third corner to its first, and from its fourth to its second. `u` and `v` lie across its axis.
    #[inline(always)]
    fn diagonals(&self, quad: &Quad, u: Vec4, v: Vec4) -> [Vec4; 2] {
        let at = |corner: usize| self.offsets[quad[corner] as usize];
        [at(0) - at(2) + (u + v), at(1) - at(3) + (v - u)]
    }

    /// 1 if a quad's outside lies further along its axis, and else -1.
    #[inline(always)]
    fn facing(&self, quad: &Quad) -> f32 {
        f32::from(2 * (self.nodes[quad[0] as usize].pattern & 1)) - 1.0
    }
}

fn pin_to_border(on_border: &[(u32, Vec3)], offsets: &mut [Vec4]) {
    for (index, freedom) in on_border {
        offsets[*index as usize].component_mul_assign(&freedom.push(0.0));
    }
}

/// The two other axes, in right-handed order.
#[inline(always)]
fn across(axis: usize) -> [usize; 2] {
    [(axis + 1) % 3, (axis + 2) % 3]
}

/// Comparisons become single instructions, which `clamp` and `min` do not.
#[inline(always)]
fn clamped(offset: Vec4, most: Vec4) -> Vec4 {
    offset.zip_map(&most, |value, most| {
        let value = if value < most { value } else { most };
        if value > -most { value } else { -most }
    })
}
