// The cost of putting each vertex at each node of its ray, with a thread per sample.
//
// Each sample gets evidence for lying inside the object, as a weighted sum of a few terms. A node
// costs minus the evidence that it encloses, minus the strength of its edge.

var<workgroup> before_barrier: array<f32, THREADS>;
var<workgroup> evidences: array<f32, THREADS>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    begin(group.y, index);
    if group.x * RAYS_PER_GROUP >= report.count {
        return;
    }
    let wanted = group.x * RAYS_PER_GROUP + thread / LANES;
    let vertex = min(wanted, report.count - 1u);
    let lane = thread % LANES;
    let evidence = jobs[job].plan.evidence;
    let prior = jobs[job].plan.position;
    let ray = rays[first + vertex];
    let distance = sample_steps(lane) * spacing;
    let point = position(vertex) + ray.direction * distance;

    var inside = seen(sample_of(vertex, lane), ray, evidence) - contact(point, prior);
    if prior.anchor != 0.0 {
        let depth = -(distance + vertices[first + vertex].travel) / prior.anchor_depth;
        inside += clamp(depth, ANCHOR_FLOOR, 1.0) * prior.anchor;
    }
    before_barrier[thread] = inside;
    workgroupBarrier();
    inside = barrier(lane, evidence) + radial(point, prior);
    for (var i = 0u; i < jobs[job].plan.pin_count; i++) {
        inside += correction(point, jobs[job].plan.pins[i], prior.centre);
    }
    evidences[thread] = inside;
    workgroupBarrier();

    var gain = edge_strength(vertex, lane) * evidence.edge / (ray.strongest + report.typical_edge);
    for (var i = thread - lane; i <= thread; i++) {
        gain += evidences[i] * evidence.per_sample;
    }
    let resting = select(node_steps(lane) * node_steps(lane) * INERTIA, 1e9, lane > LAST_NODE);
    if wanted == vertex {
        trellis[first + vertex].costs[lane] = resting - gain;
    }
}

fn saturated(value: f32) -> f32 {
    return clamp(value, -1.0, 1.0);
}

// What a sample's intensity says.
fn seen(value: f32, ray: Ray, evidence: Evidence) -> f32 {
    if value <= PRESENT {
        return 0.0;
    }
    var sum = report.pressure;
    if evidence.region != 0.0 {
        sum += region(value) * evidence.region;
    }
    if evidence.halfway != 0.0 {
        sum += halfway(value, ray, evidence) * evidence.halfway;
    }
    let depth = min(value - evidence.band_low, evidence.band_high - value);
    return sum + saturated(depth / evidence.band_width) * evidence.band;
}

// What the histograms say, interpolated between the bins' centres.
fn region(value: f32) -> f32 {
    let place = clamp(bin_position(value) - 0.5, 0.0, f32(BINS - 1u));
    let bin = min(u32(place), BINS - 2u);
    return mix(regions[slot].evidence[bin], regions[slot].evidence[bin + 1u], place - f32(bin));
}

// Which side of the local level between inside and outside a sample is on. The term fades where
// the two sides are alike, or differ the wrong way round.
fn halfway(value: f32, ray: Ray, evidence: Evidence) -> f32 {
    let contrast = ray.inner - ray.outer;
    if abs(contrast) < EPSILON || contrast * evidence.polarity < 0.0 {
        return 0.0;
    }
    let least = evidence.least_contrast * report.spread;
    let trust = contrast * contrast / (contrast * contrast + least * least);
    return saturated(evidence.steepness * ((value - ray.outer) / contrast - evidence.level)) * trust;
}

// Keeps a vertex from jumping a thin layer: evidence beyond the first contrary sample is capped.
fn barrier(lane: u32, evidence: Evidence) -> f32 {
    let inward = evidence.barrier_inward != 0u;
    let facing = select(1.0, -1.0, inward);
    // Flipping the lane's bits counts from the other end.
    let flip = select(0u, LANES - 1u, inward);
    var ahead = facing * before_barrier[thread];
    for (var earlier = evidence.barrier_from; earlier < (lane ^ flip); earlier++) {
        if facing * before_barrier[thread - lane + (earlier ^ flip)] < 0.0 {
            ahead = min(ahead, 0.0);
        }
    }
    return facing * ahead;
}

fn radial(point: vec3f, prior: Position) -> f32 {
    let radius = length((point - prior.centre) * prior.inverse_radii);
    let ramp = clamp((prior.radial_zero - radius) * prior.radial_slope, -1.0, prior.radial_top);
    return ramp * prior.radial + select(0.0, prior.inside, radius < 1.0);
}

// The squared radius in an occupant's ellipsoid, and the distance from its start.
fn standing(point: vec3f, occupant: Occupant) -> vec2f {
    let depth = depth_in(point, occupant.centre, occupant.squares, occupant.products);
    return vec2(depth, length(point - occupant.start) - occupant.start_radius);
}

// The evidence against places that lie deeper in a neighbour, or nearer to its start.
fn contact(point: vec3f, prior: Position) -> f32 {
    let own = standing(point, jobs[job].plan.occupant);
    var best = vec2(1e30);
    for (var i = 0u; i < jobs[job].plan.rival_count; i++) {
        best = min(best, standing(point, jobs[job].plan.rivals[i]));
    }
    return select(0.0, prior.contact, best.x < min(own.x, 1.0)) + select(0.0, prior.territory, best.y < own.y);
}

// Outweighs the image around a point outside the object. Around a point on the boundary, it does
// so in a cone on either side, along the line from the start.
fn correction(point: vec3f, pin: Pin, start: vec3f) -> f32 {
    let offset = point - pin.point;
    if pin.reach > 0.0 {
        let nearness = sqrt(squared(offset) / (squared(point - start) + EPSILON)) / pin.reach;
        return clamp(nearness - 1.0, -1.0 / PIN_GAIN, 0.0) * PIN_GAIN * PIN_WEIGHT;
    }
    let beyond = dot(offset, unit(pin.point - start));
    let width = abs(beyond) * PIN_CONE_SLOPE + PIN_CONE * edge;
    let within = max(1.0 - (squared(offset) - beyond * beyond) / (width * width), 0.0);
    return select(0.0, saturated(-beyond / edge) * within * PIN_WEIGHT, beyond > -length(pin.point - start));
}
