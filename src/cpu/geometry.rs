//! Normals, search directions, wanted sizes, and the solid's measures.

use super::parts::{Scalar, for_parts, reduce_parts};
use super::ring::{Quad, average_twice, umbrella, unit, vector_area};
use crate::geometry::{Vec3, ball_radius};
use crate::kernel::constants::{LEAST_PLUMPNESS, LEAST_VARIANCE, TINY, VERTEX_AREA};
use crate::kernel::{Plan, Report, Slot};
use std::f32::consts::PI;

/// The bounds of some vertices, their area, and the moments of their cones from the origin.
struct Sums {
    low: Vec3,
    high: Vec3,
    area: f32,
    volume: f32,
    moments: [Vec3; 3],
}

impl Sums {
    fn merged(self, other: Self) -> Self {
        Self {
            low: self.low.inf(&other.low),
            high: self.high.sup(&other.high),
            area: self.area + other.area,
            volume: self.volume + other.volume,
            moments: [0, 1, 2].map(|index| self.moments[index] + other.moments[index]),
        }
    }
}

pub fn geometry(plan: &Plan, slot: &mut Slot, quads: &mut [Vec<Quad>; 2]) {
    let (dimensions, count) = (plan.space.dimensions as f32, slot.vertices.len());
    let adaptive = plan.meshing.finest < plan.meshing.coarsest;
    let (vertices, rings) = (&slot.vertices[..], &slot.rings[..]);
    quads[0].resize(count, Quad::zeros());
    let sums = reduce_parts(
        Scalar,
        count,
        (&mut slot.rays[..], &mut quads[0][..]),
        #[inline(always)]
        move |range, (rays, quads)| {
            let (mut low, mut high) = (Vec3::repeat(f32::MAX), Vec3::repeat(f32::MIN));
            let (mut area, mut volume) = (0.0, 0.0);
            let [mut first, mut squares, mut products] = [Vec3::zeros(); 3];
            for ((index, ray), quad) in range.zip(rays).zip(quads) {
                let ring = &rings[index];
                let position = vertices[index].position;
                let outward = vector_area(vertices, ring, position);
                let (normal, share) = (unit(outward), outward.norm());
                // The paper's pseudo-curvature, the distance from the neighbours' plane, per squared edge.
                let mut curvature = 0.0;
                if adaptive {
                    let edge_squared =
                        if dimensions == 2.0 { share * share } else { share / VERTEX_AREA };
                    let height = umbrella(vertices, ring, position).dot(&normal);
                    curvature = height.abs() / edge_squared.max(TINY);
                }
                // The ray holds the normal until the vertices may be written.
                (*quad, ray.direction, ray.area) = (normal.push(curvature), normal, share);

                let cone = position.dot(&outward) / dimensions;
                (low, high) = (low.inf(&position), high.sup(&position));
                area += share;
                volume += cone;
                first += position * cone;
                squares += position.component_mul(&position) * cone;
                products += position.component_mul(&position.yzx()) * cone;
            }
            Sums { low, high, area, volume, moments: [first, squares, products] }
        },
        Sums::merged,
    );

    let Sums { low, high, area, volume, moments: [first, squares, products] } = sums;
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
    let (meshing, means) = (plan.meshing, &quads[0][..]);
    let allowed = meshing.tolerance / meshing.edge_length(&slot.report);
    for_parts(
        Scalar,
        count,
        (&mut slot.vertices[..], &mut slot.rays[..]),
        #[inline(always)]
        move |range, (vertices, rays)| {
            for ((vertex, ray), mean) in vertices.iter_mut().zip(rays).zip(&means[range]) {
                vertex.normal = std::mem::replace(&mut ray.direction, unit(mean.xyz()));
                vertex.size =
                    (allowed / mean.w.max(TINY)).sqrt().max(meshing.finest).min(meshing.coarsest);
            }
        },
    );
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
