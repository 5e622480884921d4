//! How far each vertex is from the parts of the surface that face it.

use super::lanes::{Lanes, indices, splat};
use super::parts::{MOST_UNDIVIDED, Scalar, fill, for_parts, gather, reduce_parts};
use crate::geometry::Vec3;
use crate::kernel::constants::{
    CLEARANCE, FACING_COSINE, HOLLOW_BELOW, LANES, LOOK_ACROSS, LOOK_ALONG, MOST_SUSPECTS,
};
use crate::kernel::{Slot, Vertex};
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use rayon::prelude::*;

/// The distance to the nearest facing vertex on either side, along the normal.
#[derive(Clone, Copy, Default)]
pub struct Room {
    pub ahead: f32,
    pub behind: f32,
}

impl Room {
    const FREE: Self = Self { ahead: 1e9, behind: 1e9 };

    /// Grants as much of an outward move as leaves the given gaps, and takes it from the room. Both
    /// sides of a gap move at once, so each gets half.
    #[inline(always)]
    pub fn grant(&mut self, wanted: f32, gap_ahead: f32, gap_behind: f32) -> f32 {
        let granted = wanted
            .max((gap_behind - self.behind).min(0.0) / 2.0)
            .min((self.ahead - gap_ahead).max(0.0) / 2.0);
        self.ahead -= 2.0 * granted.max(0.0);
        self.behind += 2.0 * granted.min(0.0);
        granted
    }
}

/// The vertices, sorted into a uniform grid.
#[derive(Default)]
pub struct Scratch {
    /// Where each cell's vertices begin.
    starts: Vec<u32>,
    /// Each vertex's cell, and the vertices in the order of their cells.
    cells: Vec<u32>,
    order: Vec<u32>,
    /// Position, normal and area, one array per number.
    sorted: [Vec<f32>; 7],
}

#[simd]
pub fn clearance<S: Simd>(
    simd: S,
    slot: &mut Slot,
    edge: f32,
    scratch: &mut Scratch,
    rooms: &mut Vec<Room>,
) {
    let (report, count) = (&slot.report, slot.vertices.len());
    let (vertices, rays) = (&slot.vertices[..], &slot.rays[..]);
    // No two parts of a plump, star-shaped surface face each other closely.
    let plump =
        |v: &Vertex| v.normal.dot(&(v.position - report.centroid)) > LOOK_ALONG / 2.0 * edge;
    if reduce_parts(
        Scalar,
        count,
        (),
        |range, ()| vertices[range].iter().all(plump),
        |first, second| first && second,
    ) {
        rooms.clear();
        return rooms.resize(count, Room::FREE);
    }

    let reach = edge * LOOK_ALONG.hypot(LOOK_ACROSS);
    let extent = report.high - report.low;
    let cells_per_unit = 1.0 / (2.0 * reach).max(extent.max() / 64.0);
    let size = extent.map(|side| ((side * cells_per_unit) as usize).min(64) + 1);
    let cell = move |point: Vec3| {
        (point - report.low).zip_map(&size, |x, n| ((x * cells_per_unit) as usize).min(n - 1))
    };
    let flat = move |x: usize, y: usize, z: usize| (z * size.y + y) * size.x + x;
    let bucket = |vertex: &Vertex| {
        let cell = cell(vertex.position);
        flat(cell.x, cell.y, cell.z)
    };
    let Scratch { starts, cells, order, sorted } = scratch;
    starts.clear();
    starts.resize(size.product() + 1, 0);
    fill(
        simd,
        count,
        cells,
        #[inline(always)]
        |index| bucket(&vertices[index]) as u32,
    );
    cells.iter().for_each(|&cell| starts[cell as usize] += 1);
    (1..starts.len()).for_each(|cell| starts[cell] += starts[cell - 1]);
    order.resize(count, 0);
    for (vertex, &cell) in (0..).zip(&*cells) {
        starts[cell as usize] -= 1;
        order[starts[cell as usize] as usize] = vertex;
    }
    sorted.iter_mut().for_each(|values| values.resize(count + LANES, 0.0));
    sorted[6][count..].fill(0.0);
    let order = &order[..];
    for_parts(
        simd,
        count,
        sorted.each_mut().map(|values| &mut values[..count]),
        #[inline(always)]
        move |range, sorted| {
            for (at, &index) in order[range].iter().enumerate() {
                let vertex = &vertices[index as usize];
                sorted[6][at] = rays[index as usize].area;
                for axis in 0..3 {
                    (sorted[axis][at], sorted[axis + 3][at]) =
                        (vertex.position[axis], vertex.normal[axis]);
                }
            }
        },
    );

    let (starts, sorted) = (&starts[..], &*sorted);
    fill(
        simd,
        count,
        rooms,
        #[inline(always)]
        move |index| {
            let Vertex { position, normal, size, .. } = vertices[index];
            let (first, last) =
                (cell(position.add_scalar(-reach)), cell(position.add_scalar(reach)));
            let across = LOOK_ACROSS * edge * size.min(1.0);
            let free = splat(simd, Room::FREE.ahead);
            let (mut ahead, mut behind) = (free, free);
            for z in first.z..last.z + 1 {
                for y in first.y..last.y + 1 {
                    let end = starts[flat(last.x, y, z) + 1] as usize;
                    for at in (starts[flat(first.x, y, z)] as usize..end).step_by(LANES) {
                        let v = columns(simd, sorted, at);
                        let (x, y, z) = (v[0] - position.x, v[1] - position.y, v[2] - position.z);
                        let along = x * normal.x + y * normal.y + z * normal.z;
                        let facing = (v[3] * normal.x + v[4] * normal.y + v[5] * normal.z)
                            .simd_lt(FACING_COSINE)
                            & (x * x + y * y + z * z - along * along).simd_lt(across * across)
                            & along.abs().simd_lt(LOOK_ALONG * edge)
                            & indices(simd).simd_lt((end - at) as f32);
                        ahead = ahead.min((facing & along.simd_ge(0.0)).select(along, free));
                        behind = behind.min((facing & along.simd_lt(0.0)).select(-along, free));
                    }
                }
            }
            Room { ahead: ahead.reduce_min(), behind: behind.reduce_min() }
        },
    );

    // The two sides of a thin sheet that have passed through each other look like a crevice, and
    // would retreat from each other for ever. But a crevice has solid around it.
    let outline = slot.is_outline();
    let mut suspects = gather(
        Scalar,
        count,
        #[inline(always)]
        |index, suspects| {
            if rooms[index].ahead < Room::FREE.ahead && rays[index].offset < 0.0 {
                suspects.push(index);
            }
        },
    );
    suspects.truncate(MOST_SUSPECTS);
    let is_hollow = |&index: &usize| {
        solidity(simd, sorted, vertices[index].position, edge, outline) < HOLLOW_BELOW
    };
    let crossed: Vec<usize> = match count > MOST_UNDIVIDED {
        true => suspects.into_par_iter().filter(is_hollow).collect(),
        false => suspects.into_iter().filter(is_hollow).collect(),
    };
    for index in crossed {
        let ray = &mut slot.rays[index];
        ray.displacement = ray.direction * (rooms[index].ahead + CLEARANCE * edge) / 2.0;
        rooms[index] = Room::FREE;
    }
}

/// The surface's winding number around a point, blurred over an edge length.
#[simd]
fn solidity<S: Simd>(
    simd: S,
    sorted: &[Vec<f32>; 7],
    point: Vec3,
    edge: f32,
    outline: bool,
) -> f32 {
    let mut sum = splat(simd, 0.0);
    for at in (0..sorted[0].len() - LANES).step_by(LANES) {
        let v = columns(simd, sorted, at);
        let (x, y, z) = (v[0] - point.x, v[1] - point.y, v[2] - point.z);
        let squared = x * x + y * y + z * z + edge * edge;
        let falloff = if outline { squared } else { squared * squared.sqrt() * 2.0 };
        sum += (x * v[3] + y * v[4] + z * v[5]) * v[6] / falloff;
    }
    sum.reduce_sum() / std::f32::consts::TAU
}

#[inline(always)]
fn columns<S: Simd>(simd: S, sorted: &[Vec<f32>; 7], at: usize) -> [Lanes<S>; 7] {
    let mut columns = [splat(simd, 0.0); 7];
    for (column, values) in columns.iter_mut().zip(sorted) {
        *column = Lanes::from_slice(simd, &values[at..at + LANES]);
    }
    columns
}
