// The cost of putting each vertex at each node of its ray.
//
// Each sample gets evidence for lying inside the object, as a weighted sum of a few terms. A node
// costs minus the evidence that it encloses, minus the strength of its edge.

// Four points, as their x, y and z.
alias Points = mat3x4f;

fn score() {
    let evidence = jobs[job].plan.evidence;
    let prior = jobs[job].plan.position;
    let facing = select(1.0, -1.0, evidence.barrier_inward != 0u);
    for (var v = next_step(); v < report.count; v += STRIDE) {
        let ray = rays[first + v];
        let vertex = vertices[first + v];
        var contrary = 0u;
        for (var q = 0u; q < QUARTERS; q++) {
            var inside = seen(quarter(SAMPLES + q, v), ray, evidence);
            if evidence.map != 0.0 && jobs[job].plan.map.size.x > 0 {
                inside += (2.0 * probabilities(points_along(vertex.position, ray.direction, q)) - 1.0) * evidence.map;
            }
            if prior.anchor != 0.0 {
                let depth = -(sample_steps(q) * spacing + vertex.travel) / prior.anchor_depth;
                inside += clamp(depth, vec4(ANCHOR_FLOOR), vec4(1.0)) * prior.anchor;
            }
            if jobs[job].plan.rival_count > 0u {
                inside -= contact(points_along(vertex.position, ray.direction, q), prior);
            }
            contrary |= dot(vec4u(facing * inside < vec4f()), vec4(1u) << lanes_met(q, evidence));
            set_quarter(COSTS + q, v, inside);
        }

        // A barrier keeps a vertex from jumping a thin layer: evidence beyond the first contrary sample is capped.
        let barrier = countTrailingZeros(contrary & (NONE << min(evidence.barrier_from, LANES)));
        let edge_weight = evidence.edge / (ray.strongest + report.typical_edge);
        var enclosed = vec4f();
        for (var q = 0u; q < QUARTERS; q++) {
            let points = points_along(vertex.position, ray.direction, q);
            let ahead = facing * quarter(COSTS + q, v);
            var inside = facing * select(ahead, min(ahead, vec4f()), lanes_met(q, evidence) > vec4(barrier));
            inside += radial(points, prior);
            for (var i = 0u; i < jobs[job].plan.pin_count; i++) {
                let pin = jobs[job].plan.pins[i];
                inside += select(correction(points, pin, prior.centre), vec4f(), is_local(pin));
            }
            let pairs = inside + vec4(0.0, inside.xyz);
            enclosed = enclosed.w + pairs + vec4(0.0, 0.0, pairs.xy);
            let resting = select(node_steps(q) * node_steps(q) * INERTIA, vec4(1e9), lanes_in(q) > vec4(LAST_NODE));
            set_quarter(COSTS + q, v, resting - enclosed * evidence.per_sample - edges(v, q) * edge_weight);
        }
    }
}

// A quarter's lanes, in the order in which a barrier is met. Flipping their bits counts from the other end.
fn lanes_met(q: u32, evidence: Evidence) -> vec4u {
    return lanes_in(q) ^ vec4(select(0u, LANES - 1u, evidence.barrier_inward != 0u));
}

fn points_along(origin: vec3f, direction: vec3f, q: u32) -> Points {
    let far = sample_steps(q) * spacing;
    return Points(far * direction.x + origin.x, far * direction.y + origin.y, far * direction.z + origin.z);
}

fn offsets(points: Points, origin: vec3f) -> Points {
    return Points(points[0] - origin.x, points[1] - origin.y, points[2] - origin.z);
}

fn squares_of(points: Points) -> Points {
    return Points(points[0] * points[0], points[1] * points[1], points[2] * points[2]);
}

fn squared_distances(points: Points, origin: vec3f) -> vec4f {
    return squares_of(offsets(points, origin)) * vec3(1.0);
}

fn saturated(values: vec4f) -> vec4f {
    return clamp(values, vec4(-1.0), vec4(1.0));
}

// What the samples' intensities say.
fn seen(samples: vec4f, ray: Ray, evidence: Evidence) -> vec4f {
    let values = only(present(samples), samples);
    var sum = vec4(report.pressure);
    if evidence.region != 0.0 {
        let places = bin_position(values);
        sum += vec4(region(places.x), region(places.y), region(places.z), region(places.w)) * evidence.region;
    }
    if evidence.halfway != 0.0 {
        sum += halfway(values, ray, evidence) * evidence.halfway;
    }
    if evidence.band != 0.0 {
        let depth = min(values - evidence.band_low, evidence.band_high - values);
        sum += saturated(depth / evidence.band_width) * evidence.band;
    }
    return only(present(samples), sum);
}

// What the histograms say at a place among the bins, interpolated between their centres.
fn region(among_bins: f32) -> f32 {
    let place = clamp(among_bins - 0.5, 0.0, f32(BINS - 1u));
    let bin = min(u32(place), BINS - 2u);
    return mix(region_entry(EVIDENCE + bin), region_entry(EVIDENCE + bin + 1u), place - f32(bin));
}

// Which side of the local level between inside and outside a sample is on. The term fades where
// the two sides are alike, or differ the wrong way round.
fn halfway(values: vec4f, ray: Ray, evidence: Evidence) -> vec4f {
    let contrast = ray.inner - ray.outer;
    if abs(contrast) < EPSILON || contrast * evidence.polarity < 0.0 {
        return vec4f();
    }
    let faint = evidence.least_contrast * report.spread;
    let trust = contrast * contrast / (contrast * contrast + faint * faint);
    return saturated(evidence.steepness * ((values - ray.outer) / contrast - evidence.level)) * trust;
}

// The object's map at four points.
fn probabilities(points: Points) -> vec4f {
    let map = jobs[job].plan.map;
    var rest = points;
    var found = vec4f();
    for (var i = 0u; i < 4u; i++) {
        let held = clamp((vec3(rest[0].x, rest[1].x, rest[2].x) - map.origin) * map.cells_per_unit, vec3f(), vec3f(map.size - 1));
        let low = vec3i(held);
        let share = held - vec3f(low);
        let strides = vec3(1, map.size.x, map.size.x * map.size.y);
        let at = i32(map.first_value) + dot(low, strides);
        let next = min(map.size - 1 - low, vec3(1)) * strides;
        let corners = vec4(at, at + next.y, at + next.z, at + next.y + next.z);
        let rows = mix(map_values(corners), map_values(corners + next.x), share.x);
        let slices = mix(rows.xz, rows.yw, share.y);
        found = vec4(found.yzw, mix(slices.x, slices.y, share.z));
        rest = Points(rest[0].yzwx, rest[1].yzwx, rest[2].yzwx);
    }
    return found;
}

fn map_values(at: vec4i) -> vec4f {
    return vec4(map_value(u32(at.x)), map_value(u32(at.y)), map_value(u32(at.z)), map_value(u32(at.w)));
}

fn map_value(at: u32) -> f32 {
    return bitcast<f32>(textureLoad(maps, vec3(at % MAP_SIDE, at / MAP_SIDE % MAP_SIDE, at / (MAP_SIDE * MAP_SIDE)), 0).x);
}

fn radial(points: Points, prior: Position) -> vec4f {
    let radii = sqrt(squares_of(offsets(points, prior.centre)) * (prior.inverse_radii * prior.inverse_radii));
    let ramp = clamp((prior.radial_zero - radii) * prior.radial_slope, vec4(-1.0), vec4(prior.radial_top));
    return ramp * prior.radial + only(radii < vec4(1.0), vec4(prior.inside));
}

// The squared radii in an occupant's ellipsoid, and the distances from its start.
fn standing(points: Points, occupant: Occupant) -> mat2x4f {
    let d = offsets(points, occupant.centre);
    let depths = squares_of(d) * occupant.squares + 2.0 * (Points(d[0] * d[1], d[1] * d[2], d[2] * d[0]) * occupant.products);
    return mat2x4(depths, sqrt(squared_distances(points, occupant.start)) - occupant.start_radius);
}

// The evidence against places that lie deeper in a neighbour, or nearer to its start.
fn contact(points: Points, prior: Position) -> vec4f {
    let own = standing(points, jobs[job].plan.occupant);
    var deepest = vec4(1e30);
    var nearest = vec4(1e30);
    for (var i = 0u; i < jobs[job].plan.rival_count; i++) {
        let theirs = standing(points, jobs[job].plan.rivals[i]);
        deepest = min(deepest, theirs[0]);
        nearest = min(nearest, theirs[1]);
    }
    return only(deepest < min(own[0], vec4(1.0)), vec4(prior.contact)) + only(nearest < own[1], vec4(prior.territory));
}

// Outweighs the image around a point outside the object. Around a point on the boundary, it does
// so in a cone on either side, along the line from the start; around one inside, on the near side.
fn correction(points: Points, pin: Pin, start: vec3f) -> vec4f {
    let apart = squared_distances(points, pin.point);
    if pin.side < 0.0 {
        let nearness = sqrt(apart / (squared_distances(points, start) + EPSILON)) / PIN_REACH;
        return clamp(nearness - 1.0, vec4(-1.0 / PIN_GAIN), vec4f()) * PIN_GAIN * PIN_WEIGHT;
    }
    let beyond = offsets(points, pin.point) * unit(pin.point - start);
    let width = abs(beyond) * PIN_CONE_SLOPE + PIN_CONE * edge;
    let within = max(1.0 - (apart - beyond * beyond) / (width * width), vec4f());
    let inside = max(saturated(-beyond / edge), vec4(pin.side - 1.0));
    return only(beyond > vec4(-length(pin.point - start)), inside * within * PIN_WEIGHT);
}
