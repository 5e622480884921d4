//! How well the image supports the surface as it stands.

use super::lanes::{Lanes, departure, only, present};
use super::parts::for_parts;
use super::ring::{Quad, average_twice};
use super::sample::ScalarField;
use crate::geometry::Vec3;
use crate::kernel::constants::{
    ACROSS_PARTS, ACROSS_WIDTHS, EPSILON, FAINTEST, FULL_SUPPORT, LANES, MEASURE_RIDGE,
    SUPPORT_OVER_NOISE,
};
use crate::kernel::{Plan, Slot};
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

#[simd]
pub fn assess<S: Simd>(
    simd: S,
    volume: &ScalarField,
    plan: &Plan,
    slot: &mut Slot,
    quads: &mut [Vec<Quad>; 2],
    own: &mut Vec<Quad>,
) {
    let report = slot.report;
    let least_reach = report.volume / (ACROSS_PARTS * report.area).max(EPSILON);
    // A wall is compared with the cell inside it; any other boundary, across itself.
    let ridge = plan.evidence.measure == MEASURE_RIDGE;
    let (inward, outward) = if ridge { (-2.0, 0.0) } else { (-1.0, 1.0) };
    let vertices = &slot.vertices[..];
    quads[0].resize(vertices.len(), Quad::zeros());
    for_parts(
        simd,
        vertices.len(),
        &mut quads[0][..],
        #[inline(always)]
        move |range, quads| {
            for (chunk, quads) in vertices[range].chunks(LANES).zip(quads.chunks_mut(LANES)) {
                let mut inner = [Lanes::splat(simd, 0.0); 3];
                let mut outer = inner;
                for (lane, vertex) in chunk.iter().enumerate() {
                    // An edge is as wide as a voxel is along the normal.
                    let width = vertex.normal.component_div(&plan.space.voxels_per_unit).norm();
                    let across = vertex.normal * least_reach.max(ACROSS_WIDTHS * width);
                    for axis in 0..3 {
                        inner[axis][lane] = vertex.position[axis] + inward * across[axis];
                        outer[axis][lane] = vertex.position[axis] + outward * across[axis];
                    }
                }
                let (inner, outer) =
                    (volume.sample(&plan.space, inner), volume.sample(&plan.space, outer));
                let (known, polarity) = (present(inner) & present(outer), plan.evidence.polarity);
                let rise = departure(outer, report.median, polarity)
                    - departure(inner, report.median, polarity);
                let (rise, step, inner) =
                    (only(known, rise.max(0.0)), only(known, outer - inner), only(known, inner));
                let quad = |lane| {
                    Quad::new(rise[lane], step[lane], f32::from(known.test(lane)), inner[lane])
                };
                for (lane, out) in quads.iter_mut().enumerate() {
                    *out = quad(lane);
                }
            }
        },
    );

    own.clone_from(&quads[0]);
    average_twice(&slot.rings, quads);
    let vertices = || own.iter().zip(&quads[0]).zip(&slot.rays).filter(|((own, _), _)| own.z > 0.0);

    // The inner side's departure from its neighbourhood's mean tells how noisy the image is here.
    let terms = vertices().map(|((own, mean), ray)| {
        Vec3::new(1.0, own.y.abs(), (own.w - mean.w / mean.z).abs()) * ray.area
    });
    let sums: Vec3 = terms.sum();
    let known_area = sums.x.max(EPSILON);
    let contrast = sums.y / known_area + EPSILON;
    let needed = (SUPPORT_OVER_NOISE * sums.z / known_area).max(FAINTEST);
    let (mut even, mut support) = (0.0, 0.0);
    for ((own, mean), ray) in vertices() {
        even += (own.x / contrast).min(1.0) * ray.area;
        // Noise averages out over a neighbourhood, and a real edge does not.
        if mean.y.abs() > needed * mean.z {
            support += (own.y.abs() / (FULL_SUPPORT * contrast)).min(1.0) * ray.area;
        }
    }
    slot.report.evenness = even / known_area;
    slot.report.exposed = 1.0 - sums.x / report.area.max(EPSILON);
    slot.report.support = (support / known_area).min(1.0);
    slot.report.contrast = contrast;
}
