//! Between lists of cells and the rings that kernels work on.

use crate::kernel::{Ring, Slot, Vec3, Vertex};
use crate::shape::{Cells, Surface};
use nalgebra::Point3;

/// The rings of a closed, oriented manifold mesh.
pub fn rings_of_triangles(count: usize, triangles: &[[u32; 3]]) -> Vec<Ring> {
    // Each vertex's faces, as the neighbour they begin at and the one they end at.
    let mut fans = vec![[Ring::ZERO; 2]; count];
    for &[a, b, c] in triangles {
        for [vertex, from, to] in [[a, b, c], [b, c, a], [c, a, b]] {
            for (list, neighbour) in fans[vertex as usize].iter_mut().zip([from, to]) {
                list.push(neighbour);
            }
        }
    }
    let ring = |[from, to]: &[Ring; 2]| {
        let next = |now: &u32| Some(to.neighbours[from.as_slice().iter().position(|v| v == now)?]);
        Ring::new(std::iter::successors(Some(from.neighbours[0]), next).take(from.degree as usize))
    };
    fans.iter().map(ring).collect()
}

/// The rings of closed outlines.
pub fn rings_of_segments(count: usize, segments: &[[u32; 2]]) -> Vec<Ring> {
    let mut rings = vec![Ring::new([0, 0]); count];
    for &[from, to] in segments {
        rings[from as usize].neighbours[0] = to;
        rings[to as usize].neighbours[1] = from;
    }
    rings
}

/// A slot's mesh or outline, with each position passed through `place`.
pub fn surface_of(slot: &Slot, place: impl Fn(Vec3) -> Point3<f64>) -> Surface {
    let point = |vertex: &Vertex| place(vertex.position);
    let cells = if slot.is_outline() {
        let mut visited = vec![false; slot.rings.len()];
        let mut segments = Vec::with_capacity(visited.len());
        for mut vertex in 0..visited.len() as u32 {
            while !std::mem::replace(&mut visited[vertex as usize], true) {
                let next = slot.rings[vertex as usize].neighbours[0];
                segments.push([vertex, next]);
                vertex = next;
            }
        }
        Cells::Segments(segments)
    } else {
        Cells::Triangles(slot.triangles())
    };
    Surface { points: slot.vertices.iter().map(point).collect(), cells }
}
