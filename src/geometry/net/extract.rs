//! The faces of an object's voxels, as a net of nodes and quads.

use super::block::{FACES, SHAPES, Sheets};
use super::{Links, Net, Node, Quad, across};
use crate::geometry::{Bitmap, Bounds, Vec3};

impl Net {
    /// The net of some voxels of an image of `size`, and its nodes' links. In a picture, each voxel is
    /// taken as a prism, whose quads have both ends on one node.
    pub(super) fn extract(voxels: &Bitmap, size: [usize; 3]) -> (Self, Vec<Links>) {
        let is_flat = size[2] == 1;
        let mut nodes = nodes_of(voxels, is_flat);
        let (mut links, quads) = link(&nodes, voxels);
        let mut pinched = Vec::new();
        let mut on_border = Vec::new();
        for index in 0..nodes.len() {
            if SHAPES[usize::from(nodes[index].pattern)].is_pinched {
                part_sheets(&mut nodes, index, links[index]);
                pinched.push(index as u32);
            }
            let node = &mut nodes[index];
            let is_outer =
                |axis: usize| node.block[axis] == 0 || node.block[axis] as usize == size[axis];
            if is_outer(0) | is_outer(1) | (!is_flat && is_outer(2)) {
                on_border.push((index as u32, cut_links(node, index, &mut links[index], size)));
            }
        }
        let (offsets, joints) = Default::default();
        let bounds = Bounds::sized(voxels.corner, voxels.size.map(|side| side + 1));
        (
            Self {
                nodes,
                bounds,
                quads,
                pinched,
                on_border,
                offsets,
                joints,
                content: voxels.count(),
                is_flat,
            },
            links,
        )
    }
}

/// One node per block that is partly inside, x fastest.
fn nodes_of(voxels: &Bitmap, is_flat: bool) -> Vec<Node> {
    let (shapes, [width, height, depth]) = (&*SHAPES, voxels.size);
    let (slices, faces) = if is_flat { (1, 0x0f) } else { (depth + 1, 0x3f) };
    let mut nodes = Vec::new();
    for z in 0..slices {
        let before = if is_flat { z } else { z.wrapping_sub(1) };
        for y in 0..=height {
            let above = y.wrapping_sub(1);
            let rows = [
                voxels.row(above, before),
                voxels.row(y, before),
                voxels.row(above, z),
                voxels.row(y, z),
            ];
            // Bits `x` and `x + 1` of a window are the two voxels of block `x`.
            let mut windows = [0_u64; 4];
            for word in 0..=width / 32 {
                for (window, row) in windows.iter_mut().zip(rows) {
                    *window = *window >> 32 | u64::from(row.get(word).copied().unwrap_or(0)) << 1;
                }
                let [a, b, c, d] = windows;
                let (any, all) = (a | b | c | d, a & b & c & d);
                let mut mixed = ((any | any >> 1) & !(all & all >> 1)) as u32;
                while mixed != 0 {
                    let bit = mixed.trailing_zeros() as usize;
                    mixed &= mixed - 1;
                    let pattern = (a >> bit & 3
                        | (b >> bit & 3) << 2
                        | (c >> bit & 3) << 4
                        | (d >> bit & 3) << 6) as u8;
                    let [left, top, front] = voxels.corner;
                    let block = [left + 32 * word + bit, top + y, front + z].map(|at| at as u32);
                    let linked = shapes[usize::from(pattern)].crossed & faces;
                    nodes.push(Node { block, pattern, linked, joined: 0, sharers: 1 });
                }
            }
        }
    }
    nodes
}

/// It has no branches, since none could be predicted.
fn link(nodes: &[Node], voxels: &Bitmap) -> (Vec<Links>, [Vec<Quad>; 3]) {
    let is_crossed =
        |node: &Node, axis: usize| usize::from((node.pattern ^ node.pattern >> (1 << axis)) & 1);
    let mut quads = [0, 1, 2].map(|axis| {
        vec![[0; 4]; nodes.iter().map(|node| is_crossed(node, axis)).sum::<usize>() + 1]
    });
    let (mut links, mut counts) = (Vec::<Links>::with_capacity(nodes.len()), [0; 3]);
    // The latest node of each column of blocks, after a spare row.
    let stride = voxels.size[0] + 1;
    let mut latest = vec![0; stride * (voxels.size[1] + 2)];
    for (own, node) in (0_u32..).zip(nodes) {
        let [x, y] = [0, 1].map(|axis| node.block[axis] as usize - voxels.corner[axis]);
        let column = (y + 1) * stride + x;
        let earlier = [own.wrapping_sub(1), latest[column - stride], latest[column]];
        let [left, above, before] = [0, 1, 2].map(|axis| {
            std::hint::select_unpredictable(node.linked >> (2 * axis) & 1 == 1, earlier[axis], own)
        });
        latest[column] = own;
        links.push([left, own, above, own, before, own]);
        let earlier = [left, above, before];
        for axis in 0..3 {
            links[earlier[axis] as usize][2 * axis + 1] = own;
            let [u, v] = across(axis);
            quads[axis][counts[axis]] =
                [own, earlier[u], links[earlier[u] as usize][2 * v], earlier[v]];
            counts[axis] += is_crossed(node, axis);
        }
    }
    quads.iter_mut().for_each(|quads| quads.truncate(quads.len() - 1));
    (links, quads)
}

/// Where one sheet passes twice through the face between two blocks, four triangles would meet at one
/// edge. Joining the voxels across that face parts both sheets in two.
fn part_sheets(nodes: &mut [Node], index: usize, links: Links) {
    for face in [1, 3, 5] {
        let sides = [(index, face), (links[face] as usize, face - 1)];
        let passes_twice = |&(index, face): &(usize, usize)| {
            Sheets::of(nodes[index].pattern, nodes[index].joined).passes_twice(face)
        };
        let is_checkered = [0x69, 0x96]
            .map(|all| all & FACES[face])
            .contains(&(nodes[index].pattern & FACES[face]));
        if is_checkered && links[face] as usize != index && sides.iter().all(passes_twice) {
            sides.into_iter().for_each(|(index, face)| nodes[index].joined |= 1 << face);
        }
    }
}

/// Links a node on the border as if the image went on unchanged, so that the rim of a cut stays sharp.
/// Returns the axes along which it may move, as ones.
fn cut_links(node: &mut Node, index: usize, links: &mut Links, size: [usize; 3]) -> Vec3 {
    let mut pattern = node.pattern;
    let freedom = Vec3::from_fn(|axis, _| {
        let (is_first, is_last) = (node.block[axis] == 0, node.block[axis] as usize == size[axis]);
        if is_first {
            pattern |= (pattern & FACES[2 * axis + 1]) >> (1 << axis);
        } else if is_last {
            pattern |= (pattern & FACES[2 * axis]) << (1 << axis);
        }
        f32::from(!is_first && !is_last)
    });
    node.linked &= SHAPES[usize::from(pattern)].crossed;
    (0..6).filter(|face| node.linked >> face & 1 == 0).for_each(|face| links[face] = index as u32);
    freedom
}
