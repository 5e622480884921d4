//! A manifold mesh or outline around the filled cells of a coarse grid, by surface nets.

use super::{Cells, Pieces, Vec3};

/// Cavities with less than this share of all full cells are flaws.
pub const FLAW: f32 = 0.15;

/// What becomes of the empty places that a solid encloses.
#[derive(Clone, Copy, PartialEq)]
pub enum Cavities {
    Filled,
    KeptIfLarge,
    Kept,
}

/// How full each cell is, x fastest, with an empty margin on every side that has neighbours.
pub struct Occupancy {
    pub size: [usize; 3],
    pub shares: Vec<f32>,
}

impl Occupancy {
    /// Some cells, with the margin put around them.
    pub fn with_margin([width, height, depth]: [usize; 3], inner: &[f32]) -> Self {
        let z_margin = usize::from(depth > 1);
        let size = [width + 2, height + 2, depth + 2 * z_margin];
        let mut shares = vec![0.0; size.iter().product()];
        for (row, values) in inner.chunks(width).enumerate() {
            let (y, z) = (row % height + 1, row / height + z_margin);
            shares[(z * size[1] + y) * size[0] + 1..][..width].copy_from_slice(values);
        }
        Self { size, shares }
    }

    /// The boundary of the cells that are mostly full, without specks. `place` takes cell
    /// coordinates to the caller's.
    pub fn boundary(&self, cavities: Cavities, place: impl Fn(Vec3) -> Vec3) -> (Vec<Vec3>, Cells) {
        // A sliver that fills no cell still gets a surface.
        let level = self.shares.iter().fold(0.0_f32, |most, &share| most.max(share)) * 0.49;
        let full: Vec<bool> =
            self.shares.iter().map(|&share| share >= level && share > 0.0).collect();
        let pieces = Pieces::of(self.size, |cell| full[cell]);
        let is_substantial = pieces.are_substantial();
        let mut full: Vec<bool> =
            pieces.numbers.iter().map(|&piece| is_substantial[piece as usize]).collect();
        while self.thicken_contacts(&mut full) {}
        let flaw = FLAW * pieces.sizes.iter().sum::<usize>() as f32;
        let Pieces { numbers: gaps, sizes } = Pieces::of(self.size, |cell| !full[cell]);
        let is_flaw = |gap: u32| match cavities {
            Cavities::Filled => true,
            Cavities::KeptIfLarge => sizes[gap as usize] as f32 <= flaw,
            // Number 0 is no gap, but the solid itself.
            Cavities::Kept => gap == 0,
        };
        let full: Vec<bool> = gaps.iter().map(|&gap| gap != gaps[0] && is_flaw(gap)).collect();
        self.net(&full, level, place)
    }

    fn strides(&self) -> Vec<usize> {
        let [width, height, depth] = self.size;
        [1, width, width * height][..if depth == 1 { 2 } else { 3 }].to_vec()
    }

    /// The offsets of a block's four or eight cells; bit `i` of a place is a step along axis `i`.
    fn block(&self) -> Vec<usize> {
        let double = |block: Vec<usize>, stride| {
            [block.clone(), block.iter().map(|o| o + stride).collect()].concat()
        };
        self.strides().into_iter().fold(vec![0], double)
    }

    /// Fills a cell wherever two full or two empty cells meet only at an edge or a corner, where
    /// the boundary would not be a manifold. Returns whether it filled any.
    fn thicken_contacts(&self, full: &mut [bool]) -> bool {
        let block = self.block();
        let mut changed = false;
        for first in 0..full.len() - block[block.len() - 1] {
            let pattern =
                (0..block.len()).fold(0, |bits, i| bits | u8::from(full[first + block[i]]) << i);
            let suspects = ambiguous_corners(pattern) & !pattern;
            let empty =
                (0..block.len()).filter(|i| suspects >> i & 1 == 1).map(|i| first + block[i]);
            if let Some(cell) = empty.max_by(|&a, &b| self.shares[a].total_cmp(&self.shares[b])) {
                full[cell] = true;
                changed = true;
            }
        }
        changed
    }

    /// One vertex per block that the boundary crosses, and one quad or segment per crossing.
    fn net(&self, full: &[bool], level: f32, place: impl Fn(Vec3) -> Vec3) -> (Vec<Vec3>, Cells) {
        let (strides, [width, height, _]) = (self.strides(), self.size);
        let mut vertex_of_block = vec![u32::MAX; full.len()];
        let mut sums: Vec<(Vec3, f32)> = Vec::new();
        let (mut quads, mut segments) = (Vec::new(), Vec::new());
        for (axis, &stride) in strides.iter().enumerate() {
            for cell in (0..full.len() - stride).filter(|&cell| full[cell] != full[cell + stride]) {
                let (from, to) = (self.shares[cell], self.shares[cell + stride]);
                let crosses = (from >= level) == full[cell] && (to >= level) != full[cell];
                let along =
                    if crosses { ((level - from) / (to - from)).clamp(0.1, 0.9) } else { 0.5 };
                let index = [cell % width, cell / width % height, cell / (width * height)];
                let crossing = Vec3::from(index.map(|i| i as f32)) + Vec3::ith(axis, along);
                let mut vertex = |block: usize| {
                    if vertex_of_block[block] == u32::MAX {
                        vertex_of_block[block] = sums.len() as u32;
                        sums.push((Vec3::zeros(), 0.0));
                    }
                    let (sum, count) = &mut sums[vertex_of_block[block] as usize];
                    (*sum, *count) = (*sum + crossing, *count + 1.0);
                    vertex_of_block[block]
                };
                if strides.len() == 2 {
                    let [a, b] = [cell - strides[1 - axis], cell].map(&mut vertex);
                    segments.push(if full[cell] == (axis == 0) { [a, b] } else { [b, a] });
                } else {
                    let (u, v) = (strides[(axis + 1) % 3], strides[(axis + 2) % 3]);
                    let [a, b, c, d] = [cell - u - v, cell - v, cell, cell - u].map(&mut vertex);
                    quads.push(if full[cell] { [a, b, c, d] } else { [d, c, b, a] });
                }
            }
        }
        let cells = match strides.len() {
            2 => Cells::Segments(segments),
            _ => Cells::Triangles(triangulate(sums.len(), &quads)),
        };
        (sums.iter().map(|&(sum, count)| place(sum / count)).collect(), cells)
    }
}

/// The corners of a block that take part in a contact along only an edge or a corner.
fn ambiguous_corners(pattern: u8) -> u8 {
    // Each face of the block, as its two diagonals.
    const FACES: [(u8, u8); 6] =
        [(0x09, 0x06), (0x90, 0x60), (0x21, 0x12), (0x84, 0x48), (0x41, 0x14), (0x82, 0x28)];
    const OPPOSITES: [u8; 4] = [0x81, 0x42, 0x24, 0x18];
    if OPPOSITES.contains(&pattern) || OPPOSITES.contains(&!pattern) {
        return u8::MAX;
    }
    let checkered = |&&(a, b): &&(u8, u8)| [a, b].contains(&(pattern & (a | b)));
    FACES.iter().find(checkered).map_or(0, |(a, b)| a | b)
}

/// Cuts each quad along the diagonal whose ends have fewer neighbours, which keeps every degree
/// below 12.
fn triangulate(count: usize, quads: &[[u32; 4]]) -> Vec<[u32; 3]> {
    let mut degrees = vec![0_u8; count];
    quads.as_flattened().iter().for_each(|&corner| degrees[corner as usize] += 1);
    let halves = |&quad: &[u32; 4]| {
        let [a, b, c, d] = quad.map(|corner| degrees[corner as usize]);
        let turn = usize::from((a.max(c), a + c) > (b.max(d), b + d));
        let [a, b, c, d] = [0, 1, 2, 3].map(|i| quad[(i + turn) % 4]);
        degrees[a as usize] += 1;
        degrees[c as usize] += 1;
        [[a, b, c], [a, c, d]]
    };
    quads.iter().flat_map(halves).collect()
}
