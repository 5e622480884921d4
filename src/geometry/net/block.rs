//! Blocks of eight voxels. A block's *pattern* has a bit for each voxel that is inside, and bit `i` of
//! a voxel's place in the block is a step along axis `i`.

use crate::geometry::Vec3;
use std::sync::LazyLock;

/// The voxels on each face. Face `2 * axis` is the lower one across that axis, and the next the upper.
pub const FACES: [u8; 6] = [0x55, 0xaa, 0x33, 0xcc, 0x0f, 0xf0];

/// What follows from each pattern.
pub static SHAPES: LazyLock<[Shape; 256]> = LazyLock::new(|| std::array::from_fn(Shape::of));

pub struct Shape {
    /// A bit for each face that the surface passes through.
    pub crossed: u8,
    /// Whether voxels meet only at an edge or a corner, so that several sheets may pass through it.
    pub is_pinched: bool,
    /// The outward area of the voxels' own faces within the block.
    pub area: Vec3,
}

impl Shape {
    fn of(pattern: usize) -> Self {
        let pattern = pattern as u8;
        let is_crossed = |face: &usize| ![0, FACES[*face]].contains(&(pattern & FACES[*face]));
        let count = |face: usize| (pattern & FACES[face]).count_ones() as f32;
        let sheets = Sheets::of(pattern, 0);
        Self {
            crossed: (0..6).filter(is_crossed).map(|face| 1 << face).sum(),
            is_pinched: sheets.count > 1 || (0..6).any(|face| sheets.passes_twice(face)),
            area: Vec3::from_fn(|axis, _| (count(2 * axis) - count(2 * axis + 1)) / 4.0),
        }
    }
}

/// A pair of a block's voxels that share a face: the lower one, and the axis to the other.
#[derive(Clone, Copy)]
pub struct Edge {
    pub voxel: usize,
    pub axis: usize,
}

impl Edge {
    fn all() -> impl Iterator<Item = Self> {
        let all = (0..24).map(|index| Self { voxel: index % 8, axis: index / 8 });
        all.filter(|edge| edge.voxel >> edge.axis & 1 == 0)
    }

    fn ends(self) -> u8 {
        1 << self.voxel | 1 << (self.voxel | 1 << self.axis)
    }

    fn index(self) -> usize {
        8 * self.axis + self.voxel
    }
}

/// The separate sheets of surface within a block.
pub struct Sheets {
    pattern: u8,
    pub count: usize,
    of_edges: [u8; 24],
}

impl Sheets {
    /// Inside voxels that meet across a face's diagonal are apart, unless that face is among the `joined`.
    pub fn of(pattern: u8, joined: u8) -> Self {
        let mut sheets =
            Self { pattern, count: 0, of_edges: std::array::from_fn(|index| index as u8) };
        for (face, voxels) in FACES.into_iter().enumerate() {
            let edges = sheets.crossed_on(voxels);
            let cut_off = if joined >> face & 1 == 1 { !pattern } else { pattern };
            for (a, b) in edges.iter().flat_map(|a| edges.iter().map(move |b| (a, b))) {
                if edges.len() == 2 || a.ends() & b.ends() & cut_off != 0 {
                    let [from, to] = [a, b].map(|edge| sheets.of_edges[edge.index()]);
                    sheets.of_edges = sheets.of_edges.map(|own| if own == from { to } else { own });
                }
            }
        }
        let mut names = Vec::from_iter(
            sheets.crossed_on(u8::MAX).iter().map(|edge| sheets.of_edges[edge.index()]),
        );
        names.sort_unstable();
        names.dedup();
        let rank = |name| names.partition_point(|&other| other < name) as u8;
        Self { pattern, count: names.len(), of_edges: sheets.of_edges.map(rank) }
    }

    /// The sheet that crosses an edge, from 0.
    pub fn through(&self, edge: Edge) -> usize {
        self.of_edges[edge.index()].into()
    }

    /// Whether one sheet passes through a face in two places.
    pub fn passes_twice(&self, face: usize) -> bool {
        let edges = self.crossed_on(FACES[face]);
        edges.len() == 4 && edges.iter().all(|&edge| self.through(edge) == self.through(edges[0]))
    }

    /// From the middle of the block towards a sheet.
    pub fn direction(&self, sheet: usize) -> Vec3 {
        let middle = |edge: Edge| {
            Vec3::from_fn(|axis, _| {
                if axis == edge.axis { 0.0 } else { (edge.voxel >> axis & 1) as f32 - 0.5 }
            })
        };
        let edges =
            self.crossed_on(u8::MAX).into_iter().filter(|&edge| self.through(edge) == sheet);
        edges.map(middle).sum::<Vec3>().try_normalize(0.0).unwrap_or_default()
    }

    fn crossed_on(&self, voxels: u8) -> Vec<Edge> {
        let is_crossed = |edge: &Edge| (edge.ends() & self.pattern).count_ones() == 1;
        Edge::all().filter(|edge| edge.ends() & !voxels == 0).filter(is_crossed).collect()
    }
}
