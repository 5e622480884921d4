//! Finds the cells whose bounds overlap, with a bounding volume hierarchy.

use super::Bounds;
use nalgebra::Point3;
use rayon::prelude::*;

/// Cells in a leaf: as many as one vector comparison covers.
const LANES: usize = 8;
/// A node with more leaves than this shares its work out among threads.
const MOST_ALONE: usize = 512;

#[derive(Clone, Copy)]
struct Item {
    bounds: Bounds,
    cell: u32,
}

/// The bounds of a few items, coordinate by coordinate.
struct Leaf {
    low: [[f32; LANES]; 3],
    high: [[f32; LANES]; 3],
}

impl Leaf {
    fn new(items: &[Item]) -> Self {
        let mut leaf = Self { low: [[f32::NAN; LANES]; 3], high: [[f32::NAN; LANES]; 3] };
        for (lane, Item { bounds, .. }) in items.iter().enumerate() {
            for axis in 0..3 {
                (leaf.low[axis][lane], leaf.high[axis][lane]) =
                    (bounds.low[axis], bounds.high[axis]);
            }
        }
        leaf
    }

    /// One bit for each item that meets the bounds.
    fn meeting(&self, bounds: &Bounds) -> u32 {
        let mut bits: [u32; LANES] = std::array::from_fn(|lane| 1 << lane);
        for axis in 0..3 {
            for (lane, bit) in bits.iter_mut().enumerate() {
                let meets = (self.low[axis][lane] <= bounds.high[axis])
                    & (bounds.low[axis] <= self.high[axis][lane]);
                *bit = if meets { *bit } else { 0 };
            }
        }
        bits.into_iter().fold(0, |all, bit| all | bit)
    }
}

/// A complete binary tree: node 1 is the root, and node n has the children 2n and 2n + 1.
struct Tree {
    items: Vec<Item>,
    leaves: Vec<Leaf>,
    nodes: Vec<Bounds>,
}

/// The pairs of cells whose bounds overlap or touch, and that pass a test, each once.
pub(super) fn overlapping<const N: usize>(
    points: &[Point3<f64>],
    cells: &[[u32; N]],
    test: impl Fn(u32, u32) -> bool + Sync,
) -> Vec<[u32; 2]> {
    let item = |(corners, cell): (&[u32; N], u32)| {
        // Rounding to single precision keeps order, so bounds that overlap still do afterwards.
        Item { bounds: Bounds::around(corners.map(|at| points[at as usize].cast())), cell }
    };
    Tree::new(cells.iter().zip(0..).map(item).collect()).passing([1, 1], &test)
}

impl Tree {
    fn new(mut items: Vec<Item>) -> Self {
        let width = items.len().div_ceil(LANES).next_power_of_two();
        arrange(&mut items, width);
        let mut nodes = vec![Bounds::empty(); 2 * width];
        for (node, leaf) in nodes[width..].iter_mut().zip(items.chunks(LANES)) {
            *node = leaf.iter().map(|item| item.bounds).fold(Bounds::empty(), Bounds::union);
        }
        (1..width).rev().for_each(|node| nodes[node] = nodes[2 * node].union(nodes[2 * node + 1]));
        Self { leaves: items.chunks(LANES).map(Leaf::new).collect(), items, nodes }
    }

    /// The pairs under two nodes of the same depth that pass a test.
    fn passing(
        &self,
        [first, second]: [usize; 2],
        test: &(impl Fn(u32, u32) -> bool + Sync),
    ) -> Vec<[u32; 2]> {
        if self.nodes.len() / 2 > MOST_ALONE << first.ilog2()
            && self.nodes[first].meets(self.nodes[second])
        {
            let children = Vec::from_iter(children(first, second));
            return children
                .into_par_iter()
                .flat_map_iter(|pair| self.passing(pair, test))
                .collect();
        }
        let mut found = Vec::new();
        self.visit_pairs(first, second, &mut |a, b| {
            found.extend(test(a, b).then_some([a.min(b), a.max(b)]))
        });
        found
    }

    /// Descends into two nodes of the same depth.
    fn visit_pairs(&self, first: usize, second: usize, visit: &mut impl FnMut(u32, u32)) {
        if !self.nodes[first].meets(self.nodes[second]) {
            return;
        }
        let width = self.nodes.len() / 2;
        if first >= width {
            return self.visit_leaves(first - width, second - width, visit);
        }
        children(first, second).for_each(|[first, second]| self.visit_pairs(first, second, visit));
    }

    fn visit_leaves(&self, first: usize, second: usize, visit: &mut impl FnMut(u32, u32)) {
        let Some(leaf) = self.leaves.get(second) else { return };
        let mut pairs = 0_u64;
        for (lane, item) in self.items.iter().skip(first * LANES).take(LANES).enumerate() {
            let unseen = if first == second { !1 << lane } else { !0 };
            pairs |= u64::from(leaf.meeting(&item.bounds) & unseen) << (lane * LANES);
        }
        while pairs != 0 {
            let pair = pairs.trailing_zeros() as usize;
            let cell = |leaf: usize, lane: usize| self.items[leaf * LANES + lane].cell;
            visit(cell(first, pair / LANES), cell(second, pair % LANES));
            pairs &= pairs - 1;
        }
    }
}

/// Each pair of a child of one node and a child of another, once.
fn children(first: usize, second: usize) -> impl Iterator<Item = [usize; 2]> {
    let pairs = [[0, 0], [0, 1], [1, 0], [1, 1]]
        .into_iter()
        .filter(move |[left, right]| first != second || left <= right);
    pairs.map(move |[left, right]| [2 * first + left, 2 * second + right])
}

/// Orders the items under a node of `width` leaves, splitting each node across its longest side.
fn arrange(items: &mut [Item], width: usize) {
    let split = width / 2 * LANES;
    if width == 1 {
        return;
    } else if items.len() <= split {
        return arrange(items, width / 2);
    }
    let sample = items.iter().step_by(items.len().div_ceil(16)).map(|item| item.bounds);
    let Bounds { low, high } = sample.fold(Bounds::empty(), Bounds::union);
    let side = |axis: usize| high[axis] - low[axis];
    let axis =
        (1..3).fold(0, |longest, axis| if side(axis) > side(longest) { axis } else { longest });
    items.select_nth_unstable_by(split, |a, b| a.bounds.low[axis].total_cmp(&b.bounds.low[axis]));
    let (left, right) = items.split_at_mut(split);
    if width > MOST_ALONE {
        rayon::join(|| arrange(left, width / 2), || arrange(right, width / 2));
    } else {
        arrange(left, width / 2);
        arrange(right, width / 2);
    }
}
