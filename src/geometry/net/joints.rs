//! The nodes that several objects have in one block, which move as one.

use super::{Net, Node, Vec4};
use crate::geometry::Bounds;

#[derive(Default)]
pub struct Joints {
    /// Of the offsets of each one's nodes, with their count as the fourth coordinate.
    sums: Vec<Vec4>,
    /// The nets by where they begin, in which order their joints stay in the cache.
    order: Vec<usize>,
}

/// A block that a net has been seen in.
struct Visit {
    net: u32,
    node: u32,
    joint: Option<u32>,
}

impl Joints {
    /// Tells each net of its own, and takes their mean.
    pub fn find(nets: &mut [Net]) -> Self {
        if nets.len() < 2 {
            return Self::default();
        }
        let all = Bounds::around(nets.iter().flat_map(|net| net.bounds.corners()));
        let ([depth, height, width], [left, top, front]) = (all.shape(), all.low.into());
        let mut order = Vec::from_iter(0..nets.len());
        order.sort_by_key(|&net| <[usize; 3]>::from(nets[net].bounds.low.zyx()));
        let mut in_slice = vec![Vec::new(); depth];
        for &net in &order {
            nets[net].bounds.ranges()[2].clone().for_each(|z| in_slice[z - front].push(net));
        }

        // The number of each block's visit, counted through all slices, so that none needs clearing.
        let (mut numbers, mut earlier) = (vec![0_u32; width * height], 1);
        let (mut visits, mut count) = (Vec::<Visit>::new(), 0);
        for (z, present) in (front as u32..).zip(in_slice).filter(|(_, present)| present.len() > 1)
        {
            for net in present {
                let nodes = std::mem::take(&mut nets[net].nodes);
                let first = nodes.partition_point(|node| node.block[2] < z);
                let own = nodes[first..].iter().take_while(|node| node.block[2] == z);
                for (node, &Node { block: [x, y, _], .. }) in (first as u32..).zip(own) {
                    let number = &mut numbers[(y as usize - top) * width + x as usize - left];
                    let Some(visit) = visits.get_mut(number.wrapping_sub(earlier) as usize) else {
                        *number = earlier + visits.len() as u32;
                        visits.push(Visit { net: net as u32, node, joint: None });
                        continue;
                    };
                    let joint = *visit.joint.get_or_insert_with(|| {
                        nets[visit.net as usize].joints.push([visit.node, count]);
                        count += 1;
                        count - 1
                    });
                    nets[net].joints.push([node, joint]);
                }
                nets[net].nodes = nodes;
            }
            earlier += visits.drain(..).len() as u32;
        }
        let mut joints = Self { sums: vec![Vec4::zeros(); count as usize], order };
        joints.average(nets);
        joints
    }

    /// Puts each at the mean of its nodes.
    pub fn average(&mut self, nets: &[Net]) {
        self.sums.fill(Vec4::zeros());
        for net in self.order.iter().map(|&net| &nets[net]) {
            for &[node, joint] in &net.joints {
                self.sums[joint as usize] += net.offsets[node as usize] + Vec4::w();
            }
        }
    }

    /// Puts a net's nodes on their joints.
    pub fn place(&self, net: &mut Net) {
        for &[node, joint] in &net.joints {
            let sum = self.sums[joint as usize];
            net.offsets[node as usize] = sum / sum.w - Vec4::w();
            net.nodes[node as usize].sharers = sum.w as u8;
        }
    }
}
