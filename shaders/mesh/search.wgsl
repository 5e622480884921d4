// Chooses a node on every ray, and turns the choice into a measurement.

// A vertex's choice, in steps from the vertex, alternates between this channel and the next.
const CHOICE = 0u;

fn search() {
    for (var v = next_step(); v < report.count; v += STRIDE) {
        pool(v);
        set_number(CHOICE, v, cheapest(POOLED, v, 0.0, 0.0));
    }
    let transition = jobs[job].plan.search.transition * (spacing / edge) * (spacing / edge);
    if IS_RESIDENT && agreed(is_outline()) {
        viterbi(transition);
    } else {
        sweep(transition);
    }
    for (var v = next_step(); v < report.count; v += STRIDE) {
        let steps = number(CHOICE, v);
        let node = u32(steps + f32(CENTRE));
        let strength = edges(v, node / 4u)[node % 4u] / (rays[first + v].strongest + report.typical_edge);
        let offset = clamp(spacing * (steps + between_nodes(v, node)), -FARTHEST_INWARD * edge, edge);
        let prior = jobs[job].plan.stiffness;
        let measurement = add_pulls(v, vec2(offset, prior.weight_floor + prior.edge_weight * strength));
        rays[first + v].offset = measurement.x;
        rays[first + v].weight = measurement.y;
    }
}

// Averages each cost with the neighbours'.
fn pool(vertex: u32) {
    let count = degree(vertex);
    var around = mat4x4f();
    for (var k = 0u; k < count; k++) {
        around += costs_of(neighbour(vertex, k));
    }
    let pooling = jobs[job].plan.search.pooling;
    let pooled = (costs_of(vertex) + around * pooling) * (1.0 / (1.0 + pooling * f32(count)));
    set_quarter(POOLED, vertex, pooled[0]);
    set_quarter(POOLED + 1u, vertex, pooled[1]);
    set_quarter(POOLED + 2u, vertex, pooled[2]);
    set_quarter(POOLED + 3u, vertex, pooled[3]);
}

fn costs_of(v: u32) -> mat4x4f {
    return mat4x4(quarter(COSTS, v), quarter(COSTS + 1u, v), quarter(COSTS + 2u, v), quarter(COSTS + 3u, v));
}

// A quarter's costs, counting each node's squared distance from a preferred place.
fn with_jumps(costs: vec4f, q: u32, preferred: f32, weight: f32) -> vec4f {
    let apart = node_steps(q) - preferred;
    return select(costs + apart * apart * weight, vec4(1e30), lanes_in(q) > vec4(LAST_NODE));
}

// The first node with the least such cost in a part of the trellis, in steps.
fn cheapest(part: u32, vertex: u32, preferred: f32, weight: f32) -> f32 {
    var best = vec2(1e30, 0.0);
    for (var q = 0u; q < QUARTERS; q++) {
        let costs = with_jumps(quarter(part + q, vertex), q, preferred, weight);
        let steps = node_steps(q);
        best = select(best, vec2(costs.x, steps.x), costs.x < best.x);
        best = select(best, vec2(costs.y, steps.y), costs.y < best.x);
        best = select(best, vec2(costs.z, steps.z), costs.z < best.x);
        best = select(best, vec2(costs.w, steps.w), costs.w < best.x);
    }
    return best.y;
}

// The paper's iterative quasi-random search. Each sweep visits the vertices in two halves that a
// golden-ratio sequence picks, so a half's updates are independent of each other.
fn sweep(transition: f32) {
    let halves = agreed_number(select(2u, 1u, jobs[job].plan.search.simultaneous != 0u));
    for (var visit = 0u; visit < SWEEPS * halves; visit++) {
        let stride = 0x9e3779b9u * (2u * (visit / halves) + 1u);
        let old = visit % 2u;
        for (var v = next_step(); v < report.count; v += STRIDE) {
            var steps = number(CHOICE + old, v);
            if halves == 1u || (v * stride) >> 31u == old {
                steps = cheapest(POOLED, v, consensus(v, CHOICE + old), transition * f32(degree(v)) / 6.0);
            }
            set_number(CHOICE + 1u - old, v, steps);
        }
    }
}

// Where on a vertex's ray its neighbours' choices lie, on average.
fn consensus(vertex: u32, choices: u32) -> f32 {
    if jobs[job].plan.search.euclidean == 0u {
        return sum_around(choices, vertex) / f32(degree(vertex));
    }
    var sum = 0.0;
    for (var k = 0u; k < degree(vertex); k++) {
        let other = neighbour(vertex, k);
        let reached = position(other) + rays[first + other].direction * (number(choices, other) * spacing);
        sum += dot(reached - position(vertex), rays[first + vertex].direction) / spacing;
    }
    return sum / f32(degree(vertex));
}

// The lowest point of the parabola through a node's cost and its neighbours', in steps.
fn between_nodes(vertex: u32, node: u32) -> f32 {
    if node == 0u || node >= LAST_NODE {
        return 0.0;
    }
    let before = lane_of(POOLED, vertex, node - 1u);
    let after = lane_of(POOLED, vertex, node + 1u);
    let bend = before - 2.0 * lane_of(POOLED, vertex, node) + after;
    return select(0.0, clamp(0.5 * (before - after) / bend, -0.5, 0.5), bend > 0.0);
}

// Merges a further measurement into one given as its offset and weight.
fn pull(measurement: vec2f, offset: f32, weight: f32) -> vec2f {
    let sum = measurement.y + weight;
    return vec2(measurement.x + (offset - measurement.x) * weight / sum, sum);
}

// Merges in the pulls towards the moment ellipsoid and towards the user's corrections.
fn add_pulls(vertex: u32, measured: vec2f) -> vec2f {
    let point = position(vertex);
    let direction = rays[first + vertex].direction;
    let roundness = jobs[job].plan.stiffness.roundness;
    var measurement = measured;
    if roundness > 0.0 {
        let radius = sqrt(max(depth_in(point, report.centroid, report.squares, report.products), 0.25));
        measurement = pull(measurement, dot(point - report.centroid, direction) * (1.0 / radius - 1.0), roundness);
    }
    for (var i = 0u; i < jobs[job].plan.pin_count; i++) {
        // A local pin holds the surface along its normal. Any other does so along the line from the
        // start, so that a surface that has passed the point comes back.
        let pin = jobs[job].plan.pins[i];
        let line = pin.point - jobs[job].plan.position.centre;
        let axis = select(unit(line), direction, is_local(pin));
        let behind = select(length(line), edge, is_local(pin));
        let margin = select(PIN_MARGIN, LOCAL_MARGIN + LOCAL_SAG * edge, is_local(pin));
        let beyond = dot(point - pin.point, axis);
        let width = PULL_CONE * edge + PULL_CONE_SLOPE * abs(beyond);
        let within = max(1.0 - (squared(point - pin.point) - beyond * beyond) / (width * width), 0.0);
        let wanted = pin.side * margin - beyond;
        let is_near_and_due = beyond < behind + margin && pin.side * (wanted - measurement.x) > 0.0;
        if beyond > -behind && select(pin.side * wanted >= 0.0, is_near_and_due, is_local(pin)) {
            let offset = dot(axis, direction) * clamp(wanted, -edge, edge);
            measurement = pull(measurement, offset, PIN_GAIN * PIN_WEIGHT * within * within);
        }
    }
    return measurement;
}
