//! Normals, search directions, wanted sizes, and the solid's measures.

use super::ring::{Quad, average_twice, umbrella, unit, vector_area};
use crate::geometry::{Vec3, ball_radius};
use crate::kernel::constants::{LEAST_PLUMPNESS, LEAST_VARIANCE, TINY, VERTEX_AREA};
use crate::kernel::{Plan, Report, Slot};
use std::f32::consts::PI;

pub fn geometry(plan: &Plan, slot: &mut Slot, quads: &mut [Vec<Quad>; 2]) {
    let dimensions = plan.space.dimensions as f32;
    let adaptive = plan.meshing.finest < plan.meshing.coarsest;
    let (mut low, mut high) = (Vec3::repeat(f32::MAX), Vec3::repeat(f32::MIN));
    let (mut area, mut volume) = (0.0, 0.0);
    let [mut first, mut squares, mut products] = [Vec3::zeros(); 3];
    quads[0].clear();
    for (index, ring) in slot.rings.iter().enumerate() {
        let position = slot.vertices[index].position;
        let outward = vector_area(&slot.vertices, ring, position);
        let (normal, share) = (unit(outward), outward.norm());
        // The paper's pseudo-curvature, the distance from the neighbours' plane, per squared edge.
        let mut curvature = 0.0;
        if adaptive {
            let edge_squared = if dimensions == 2.0 { share * share } else { share / VERTEX_AREA };
            let height = umbrella(&slot.vertices, ring, position).dot(&normal);
            curvature = height.abs() / edge_squared.max(TINY);
        }
        quads[0].push(normal.push(curvature));
        slot.vertices[index].normal = normal;
        slot.rays[index].area = share;

        let cone = position.dot(&outward) / dimensions;
        (low, high) = (low.inf(&position), high.sup(&position));
        area += share;
        volume += cone;
        first += position * cone;
        squares += position.component_mul(&position) * cone;
        products += position.component_mul(&position.yzx()) * cone;
    }

    let volume = volume.max(TINY);
    let centroid = first * (dimensions / (dimensions + 1.0) / volume);
    let to_moment = dimensions / (dimensions + 2.0) / volume;
    let variance = (squares * to_moment - centroid.component_mul(&centroid))
        .map(|v| v.max(0.0) + LEAST_VARIANCE);
    let covariance = products * to_moment - centroid.component_mul(&centroid.yzx());
    let (squares, products) =
        invert_symmetric(variance * (dimensions + 2.0), covariance * (dimensions + 2.0));
    let radius = ball_radius(volume, dimensions == 2.0);
    let area_radius =
        if dimensions == 2.0 { area / (2.0 * PI) } else { (area / (4.0 * PI)).sqrt() };
    let plumpness = dimensions * volume / (area * area_radius).max(TINY);
    slot.report = Report {
        low,
        high,
        centroid,
        squares,
        products,
        area,
        volume,
        radius,
        scale: (area_radius * plumpness.clamp(LEAST_PLUMPNESS, 1.0).sqrt()).max(1e-3),
        ..slot.report
    };

    average_twice(&slot.rings, quads);
    let meshing = &plan.meshing;
    let allowed = meshing.tolerance / meshing.edge_length(&slot.report);
    for ((vertex, ray), mean) in slot.vertices.iter_mut().zip(&mut slot.rays).zip(&quads[0]) {
        ray.direction = unit(mean.xyz());
        vertex.size = (allowed / mean.w.max(TINY)).sqrt().max(meshing.finest).min(meshing.coarsest);
    }
}

/// The inverse of a symmetric matrix, given and returned as its diagonal and its xy, yz and zx.
fn invert_symmetric(diagonal: Vec3, others: Vec3) -> (Vec3, Vec3) {
    let squares =
        diagonal.yzx().component_mul(&diagonal.zxy()) - others.yzx().component_mul(&others.yzx());
    let products =
        others.yzx().component_mul(&others.zxy()) - others.component_mul(&diagonal.zxy());
    let determinant = diagonal.x * squares.x + others.x * products.x + others.z * products.z;
    (squares / determinant.max(TINY), products / determinant.max(TINY))
}
