//! The cost of putting each vertex at each node of its ray.
//!
//! Each sample gets evidence for lying inside the object, as a weighted sum of a few terms. A node
//! costs minus the evidence that it encloses, minus the strength of its edge.

use super::lanes::{self, Lanes, along, edges, load, only, present, splat};
use super::parts::for_parts;
use super::ring::unit;
use super::sample::ScalarField;
use super::statistics::bin_position;
use crate::geometry::Vec3;
use crate::kernel::constants::{
    ANCHOR_FLOOR, BINS, CENTRE, EPSILON, INERTIA, PIN_CONE, PIN_CONE_SLOPE, PIN_GAIN, PIN_REACH,
    PIN_WEIGHT,
};
use crate::kernel::{Evidence, Occupant, Pin, Plan, Position, Ray, Report, Slot};
use fearless_simd::{i32x16, prelude::*};
use fearless_simd_macros::simd;

#[simd]
pub fn score<S: Simd>(simd: S, map: Option<&ScalarField>, plan: &Plan, slot: &mut Slot) {
    let (evidence, position, report) = (&plan.evidence, &plan.position, &slot.report);
    let distances = lanes::sample_steps(simd) * plan.meshing.step(report);
    let nodes = lanes::node_steps(simd);
    let resting = nodes.simd_gt(CENTRE as f32).select(splat(simd, 1e9), nodes * nodes * INERTIA);
    let (regions, map) = (&slot.regions, map.filter(|_| plan.map.exists() && evidence.map != 0.0));
    let (vertices, rays) = (&slot.vertices[..], &slot.rays[..]);
    for_parts(
        simd,
        vertices.len(),
        &mut slot.trellis[..],
        #[inline(always)]
        move |range, trellis| {
            for ((vertex, ray), column) in
                vertices[range.clone()].iter().zip(&rays[range]).zip(trellis)
            {
                let samples = load(simd, &column.samples);
                let points = along(vertex.position, ray.direction, distances);

                let mut seen = splat(simd, report.pressure);
                if evidence.region != 0.0 {
                    seen += region(samples, report, &regions.evidence) * evidence.region;
                }
                if evidence.halfway != 0.0 {
                    seen += halfway(samples, ray, evidence, report) * evidence.halfway;
                }
                if evidence.band != 0.0 {
                    let depth = (samples - evidence.band_low).min(-samples + evidence.band_high);
                    seen += saturate(depth * (1.0 / evidence.band_width)) * evidence.band;
                }
                let mut inside = only(present(samples), seen);
                if let Some(map) = map {
                    inside += (map.probability(&plan.map, points) * 2.0 - 1.0) * evidence.map;
                }
                if position.anchor != 0.0 {
                    let depth = (distances + vertex.travel) * (-1.0 / position.anchor_depth);
                    inside += depth.max(ANCHOR_FLOOR).min(1.0) * position.anchor;
                }
                if plan.rival_count > 0 {
                    inside -= contact(points, plan);
                }
                inside = barrier(inside, evidence);
                if position.inside != 0.0 || position.radial != 0.0 {
                    inside += radial(points, position);
                }

                let pins = plan.pins.iter().take(plan.pin_count as usize);
                for pin in pins.filter(|pin| !plan.is_local(pin)) {
                    inside +=
                        correction(points, pin, position.centre, plan.meshing.edge_length(report));
                }

                let edge_weight = evidence.edge / (ray.strongest + report.typical_edge);
                let gain = running_sum(inside) * evidence.per_sample
                    + edges(samples, evidence, report.level) * edge_weight;
                column.costs = (resting - gain).to_array();
            }
        },
    );
}

#[inline(always)]
fn saturate<S: Simd>(values: Lanes<S>) -> Lanes<S> {
    values.max(-1.0).min(1.0)
}

/// What the histograms say, interpolated between the bins' centres.
#[inline(always)]
fn region<S: Simd>(samples: Lanes<S>, report: &Report, table: &[f32; BINS]) -> Lanes<S> {
    let position = (bin_position(samples, report) - 0.5).max(0.0).min(BINS as f32 - 1.0);
    let whole = position.floor().min(BINS as f32 - 2.0);
    let bins = whole.to_int::<i32x16<S>>().to_array();
    let (mut below, mut above) = (whole, whole);
    for (lane, &bin) in bins.iter().enumerate() {
        (below[lane], above[lane]) = (table[bin as usize % BINS], table[(bin as usize + 1) % BINS]);
    }
    below + (above - below) * (position - whole)
}

/// Which side of the local level between inside and outside a sample is on. The term fades where
/// the two sides are alike, or differ the wrong way round.
#[inline(always)]
fn halfway<S: Simd>(
    samples: Lanes<S>,
    ray: &Ray,
    evidence: &Evidence,
    report: &Report,
) -> Lanes<S> {
    let contrast = ray.inner - ray.outer;
    if contrast.abs() < EPSILON || contrast * evidence.polarity < 0.0 {
        return splat(samples.simd, 0.0);
    }
    let trust =
        contrast.powi(2) / (contrast.powi(2) + (evidence.least_contrast * report.spread).powi(2));
    let Evidence { steepness, level, .. } = *evidence;
    saturate((samples - ray.outer) * (steepness / contrast) - steepness * level) * trust
}

/// Keeps a vertex from jumping a thin layer: evidence beyond the first contrary sample is capped.
#[inline(always)]
fn barrier<S: Simd>(inside: Lanes<S>, evidence: &Evidence) -> Lanes<S> {
    let inward = evidence.barrier_inward != 0;
    let ahead = if inward { -inside.reverse() } else { inside };
    let contrary = ahead.simd_lt(0.0).to_bitmask() >> evidence.barrier_from;
    let first = evidence.barrier_from + contrary.trailing_zeros();
    let beyond = lanes::indices(inside.simd).simd_gt(first as f32);
    let capped = beyond.select(ahead.min(0.0), ahead);
    if inward { -capped.reverse() } else { capped }
}

#[inline(always)]
fn offsets<S: Simd>([x, y, z]: [Lanes<S>; 3], from: Vec3) -> [Lanes<S>; 3] {
    [x - from.x, y - from.y, z - from.z]
}

#[inline(always)]
fn radial<S: Simd>(points: [Lanes<S>; 3], position: &Position) -> Lanes<S> {
    let ([x, y, z], scale) = (offsets(points, position.centre), position.inverse_radii);
    let (x, y, z) = (x * scale.x, y * scale.y, z * scale.z);
    let radius = (x * x + y * y + z * z).sqrt();
    let ramp = ((-radius + position.radial_zero) * position.radial_slope)
        .max(-1.0)
        .min(position.radial_top);
    ramp * position.radial + only(radius.simd_lt(1.0), splat(x.simd, position.inside))
}

/// The squared radius in an occupant's ellipsoid, and the distance from its start.
#[inline(always)]
fn standing<S: Simd>(points: [Lanes<S>; 3], occupant: &Occupant) -> (Lanes<S>, Lanes<S>) {
    let ([x, y, z], squares, products) =
        (offsets(points, occupant.centre), occupant.squares, 2.0 * occupant.products);
    let depth = x * (x * squares.x + y * products.x)
        + y * (y * squares.y + z * products.y)
        + z * (z * squares.z + x * products.z);
    let [x, y, z] = offsets(points, occupant.start);
    (depth, (x * x + y * y + z * z).sqrt() - occupant.start_radius)
}

/// The evidence against places that lie deeper in a neighbour, or nearer to its start.
#[inline(always)]
fn contact<S: Simd>(points: [Lanes<S>; 3], plan: &Plan) -> Lanes<S> {
    let simd = points[0].simd;
    let (own_depth, own_distance) = standing(points, &plan.occupant);
    let (mut deepest, mut nearest) = (splat(simd, f32::MAX), splat(simd, f32::MAX));
    for rival in plan.rivals.iter().take(plan.rival_count as usize) {
        let (depth, distance) = standing(points, rival);
        (deepest, nearest) = (deepest.min(depth), nearest.min(distance));
    }
    only(deepest.simd_lt(own_depth.min(1.0)), splat(simd, plan.position.contact))
        + only(nearest.simd_lt(own_distance), splat(simd, plan.position.territory))
}

/// Outweighs the image around a point outside the object. Around a point on the boundary, it does
/// so in a cone on either side, along the line from the start; around one inside, on the near side.
#[inline(always)]
fn correction<S: Simd>(points: [Lanes<S>; 3], pin: &Pin, start: Vec3, edge: f32) -> Lanes<S> {
    let [x, y, z] = offsets(points, pin.point);
    let squared = x * x + y * y + z * z;
    if pin.side < 0.0 {
        let [x, y, z] = offsets(points, start);
        let nearness = (squared / (x * x + y * y + z * z + EPSILON)).sqrt() * (1.0 / PIN_REACH);
        return (nearness - 1.0).max(-1.0 / PIN_GAIN).min(0.0) * (PIN_GAIN * PIN_WEIGHT);
    }
    let (axis, length) = (unit(pin.point - start), (pin.point - start).norm());
    let beyond = x * axis.x + y * axis.y + z * axis.z;
    let width = beyond.abs() * PIN_CONE_SLOPE + PIN_CONE * edge;
    let within = (-(squared - beyond * beyond) / (width * width) + 1.0).max(0.0);
    let inside = saturate(beyond * (-1.0 / edge)).max(pin.side - 1.0);
    only(beyond.simd_gt(-length), inside * within * PIN_WEIGHT)
}

/// The sum of each lane and those before it.
#[inline(always)]
fn running_sum<S: Simd>(mut values: Lanes<S>) -> Lanes<S> {
    values += values.shift_elements_right::<1>(0.0);
    values += values.shift_elements_right::<2>(0.0);
    values += values.shift_elements_right::<4>(0.0);
    values + values.shift_elements_right::<8>(0.0)
}
