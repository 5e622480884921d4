//! Finds the lattice points inside a surface, by the parity of its crossings along x.

use crate::geometry::{Cells, Vec3};
use crate::kernel::{Bits, Lattice, Slot};
use fearless_simd::{Level, dispatch, f32x16, i32x16, mask32x16, prelude::*};

/// The side of a square of rows that fills a SIMD vector.
const TILE: i32 = 4;

pub fn rasterise(slot: &Slot, lattice: &Lattice, bits: &mut Bits) {
    let points = slot.vertices.iter().map(|vertex| vertex.position - vertex.normal * lattice.inset);
    if slot.is_outline() {
        let segments: Vec<_> =
            (0..).zip(&slot.rings).map(|(a, ring)| [a, ring.neighbours[0]]).collect();
        fill(lattice, points, &segments, bits);
    } else {
        fill(lattice, points, &slot.triangles(), bits);
    }
}

/// The same for any closed surface, whatever its vertices' degrees.
pub fn rasterise_cells(points: &[Vec3], cells: &Cells, lattice: &Lattice) -> Bits {
    let (mut bits, points) = (Bits::new(), points.iter().copied());
    match cells {
        Cells::Segments(all) => fill(lattice, points, all, &mut bits),
        Cells::Triangles(all) => fill(lattice, points, all, &mut bits),
    }
    bits
}

/// A vertex in the lattice's coordinates. Across the rows it is also snapped to fixed point, so that
/// every side test is exact, and a row through an edge or a vertex crosses exactly one of the faces
/// that meet there.
#[derive(Clone, Copy)]
struct Corner {
    point: Vec3,
    y: i32,
    z: i32,
}

fn fill<const CORNERS: usize>(
    lattice: &Lattice,
    points: impl Iterator<Item = Vec3>,
    cells: &[[u32; CORNERS]],
    bits: &mut Bits,
) {
    let row_words = lattice.row_words();
    bits.clear();
    bits.resize(lattice.rows() * row_words, 0);
    if bits.is_empty() {
        return;
    }
    // Coordinates span less than 2^15, so that products of their differences fit 32 bits.
    let longest = lattice.size.y.max(lattice.size.z) + 4;
    let shift = longest.leading_zeros().saturating_sub(17).min(8);
    let snap = |value: f32| {
        (value.max(-2.0).min(longest as f32 - 2.0) * (1 << shift) as f32 + 1024.5) as i32 - 1024
    };
    let inverse_step = lattice.step.map(|step| 1.0 / step.max(1e-20));
    let points = points.map(|point| (point - lattice.origin).component_mul(&inverse_step));
    let corners: Vec<_> =
        points.map(|point| Corner { point, y: snap(point.y), z: snap(point.z) }).collect();
    let mut toggle = |x: f32, y: i32, z: i32| {
        // Rounds up without a call to the maths library.
        let first_inside = x as u32 as usize + usize::from(x > x as u32 as f32);
        if first_inside < lattice.size.x as usize {
            let row = z as usize * lattice.size.y as usize + y as usize;
            bits[row * row_words + first_inside / 32] ^= 1 << (first_inside % 32);
        }
    };
    let corner = |index: u32| &corners[index as usize];
    dispatch!(Level::new(), simd => for cell in cells {
        match cell[..] {
            [a, b] => cross_segment(lattice, corner(a).point, corner(b).point, &mut toggle),
            [a, b, c] => cross_triangle(simd, lattice, shift, [a, b, c].map(corner), &mut toggle),
            _ => {}
        }
    });
    let last_word = u32::MAX >> (row_words * 32 - lattice.size.x as usize);
    for row in bits.chunks_exact_mut(row_words) {
        let mut carry = 0;
        for word in row.iter_mut() {
            *word = [1, 2, 4, 8, 16].iter().fold(*word, |word, shift| word ^ word << shift) ^ carry;
            carry = (*word >> 31) * u32::MAX;
        }
        row[row_words - 1] &= last_word;
    }
}

fn cross_segment(lattice: &Lattice, a: Vec3, b: Vec3, toggle: &mut impl FnMut(f32, i32, i32)) {
    let (first, end) = (a.y.min(b.y).ceil() as i32, a.y.max(b.y).ceil() as i32);
    for y in first.max(0)..end.min(lattice.size.y) {
        toggle(a.x + (b.x - a.x) * (y as f32 - a.y) / (b.y - a.y), y, 0);
    }
}

/// Tests a tile of rows at a time, since a branch on each row would be mispredicted.
#[inline(always)]
fn cross_triangle<S: Simd>(
    simd: S,
    lattice: &Lattice,
    shift: u32,
    [a, b, c]: [&Corner; 3],
    toggle: &mut impl FnMut(f32, i32, i32),
) {
    let span = |a: i32, b: i32, c: i32, size: i32| {
        let first = (a.min(b).min(c) + (1 << shift) - 1) >> shift;
        (first.max(0), ((a.max(b).max(c) >> shift) + 1).min(size))
    };
    let (first_y, end_y) = span(a.y, b.y, c.y, lattice.size.y);
    let (mut top, end_z) = span(a.z, b.z, c.z, lattice.size.z);
    let mut left = first_y;
    loop {
        let y = i32x16::from_fn(simd, |lane| lane as i32 % TILE) + left;
        let z = i32x16::from_fn(simd, |lane| lane as i32 / TILE) + top;
        let row = [y << shift, z << shift];
        let (of_a, of_b, of_c) = (Side::of(row, b, c), Side::of(row, c, a), Side::of(row, a, b));
        let within = (of_a.left & of_b.left & of_c.left) | (of_a.right & of_b.right & of_c.right);
        let x = (of_a.area * a.point.x + of_b.area * b.point.x + of_c.area * c.point.x)
            / (of_a.area + of_b.area + of_c.area);
        let mut lanes = (within & y.simd_lt(end_y) & z.simd_lt(end_z)).to_bitmask();
        while lanes != 0 {
            let lane = lanes.trailing_zeros() as i32;
            toggle(x[lane as usize], left + lane % TILE, top + lane / TILE);
            lanes &= lanes - 1;
        }
        (left, top) = if left + TILE < end_y { (left + TILE, top) } else { (first_y, top + TILE) };
        if top >= end_z {
            return;
        }
    }
}

/// Where rows pass an edge.
struct Side<S: Simd> {
    /// Twice the signed area between the edge and each row.
    area: f32x16<S>,
    left: mask32x16<S>,
    right: mask32x16<S>,
}

impl<S: Simd> Side<S> {
    #[inline(always)]
    fn of([y, z]: [i32x16<S>; 2], from: &Corner, to: &Corner) -> Self {
        let (dy, dz) = (to.y - from.y, to.z - from.z);
        let area = (z - from.z) * dy - (y - from.y) * dz;
        // A tie goes to the side that a tiny shift of the row would take.
        let tie = if dz != 0 { -dz } else { dy };
        Self {
            area: area.to_float(),
            left: area.simd_gt(-i32::from(tie > 0)),
            right: area.simd_lt(i32::from(tie < 0)),
        }
    }
}
