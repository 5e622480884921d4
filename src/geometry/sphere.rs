//! Points spread evenly over the unit circle and the unit sphere.

use super::{Cells, Vec3};
use std::collections::HashMap;
use std::f32::consts::TAU;

/// 32 unit vectors in the plane, or 64 in space.
pub fn directions(is_flat: bool) -> Vec<Vec3> {
    let around = |turns: f32, z: f32| {
        let (sin, cos) = (TAU * turns).sin_cos();
        (Vec3::new(cos, sin, 0.0) * (1.0 - z * z).sqrt()) + Vec3::z() * z
    };
    if is_flat {
        (0..32).map(|i| around(i as f32 / 32.0, 0.0)).collect()
    } else {
        (0..64).map(|i| around(i as f32 * 0.618_034, (i as f32 + 0.5) / 32.0 - 1.0)).collect()
    }
}

pub fn circle(count: u32) -> (Vec<Vec3>, Cells) {
    let angles = (0..count).map(|i| TAU * i as f32 / count as f32);
    let points = angles.map(|angle| Vec3::new(angle.cos(), angle.sin(), 0.0));
    (points.collect(), Cells::Segments((0..count).map(|i| [i, (i + 1) % count]).collect()))
}

pub fn icosphere(subdivisions: u32) -> (Vec<Vec3>, Cells) {
    // An icosahedron is a pentagonal antiprism with a cap on each end.
    let waist = |i: u32| {
        let angle = TAU * i as f32 / 10.0;
        Vec3::new(angle.cos(), angle.sin(), [0.5, -0.5][i as usize % 2]).normalize()
    };
    let mut points: Vec<Vec3> = (0..10).map(waist).chain([Vec3::z(), -Vec3::z()]).collect();
    let sector = |i: u32| {
        let [a, b, c, d] = [0, 1, 2, 3].map(|step| (2 * i + step) % 10);
        [[10, a, c], [a, b, c], [c, b, d], [11, d, b]]
    };
    let mut faces: Vec<[u32; 3]> = (0..5).flat_map(sector).collect();
    for _ in 0..subdivisions {
        let mut middles = HashMap::new();
        let quarter = |&[a, b, c]: &[u32; 3]| {
            let [ab, bc, ca] = [(a, b), (b, c), (c, a)].map(|(p, q)| {
                *middles.entry((p.min(q), p.max(q))).or_insert_with(|| {
                    points.push((points[p as usize] + points[q as usize]).normalize());
                    points.len() as u32 - 1
                })
            });
            [[a, ab, ca], [b, bc, ab], [c, ca, bc], [ab, bc, ca]]
        };
        faces = faces.iter().flat_map(quarter).collect();
    }
    (points, Cells::Triangles(faces))
}
