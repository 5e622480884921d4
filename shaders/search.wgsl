// Chooses a node on every ray, and turns the choice into a measurement.
// A vertex's choice, in steps from the vertex, alternates between its first two scratch values.

// Averages each cost with the neighbours', with a thread per node.
@compute @workgroup_size(THREADS)
fn pool(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    begin(group.y, index);
    let vertex = group.x * RAYS_PER_GROUP + thread / LANES;
    let node = thread % LANES;
    if vertex >= report.count {
        return;
    }
    var around = 0.0;
    for (var k = 0u; k < degree(vertex); k++) {
        around += trellis[first + neighbour(vertex, k)].costs[node];
    }
    let pooling = jobs[job].plan.search.pooling;
    let own = trellis[first + vertex].costs[node];
    trellis[first + vertex].pooled[node] = (own + around * pooling) / (1.0 + pooling * f32(degree(vertex)));
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    begin(group.y, index);
    let transition = jobs[job].plan.search.transition * (spacing / edge) * (spacing / edge);
    if is_outline() {
        viterbi(transition);
    } else {
        sweep(transition);
    }
    synchronise();
    for (var v = thread; v < report.count; v += THREADS) {
        let steps = scratch[first + v].values[0];
        let node = u32(steps + f32(CENTRE));
        let strength = edge_strength(v, node) / (rays[first + v].strongest + report.typical_edge);
        let offset = clamp(spacing * (steps + between_nodes(v, node)), -FARTHEST_INWARD * edge, edge);
        let prior = jobs[job].plan.stiffness;
        let measurement = add_pulls(v, vec2(offset, prior.weight_floor + prior.edge_weight * strength));
        rays[first + v].offset = measurement.x;
        rays[first + v].weight = measurement.y;
    }
}

fn pooled(vertex: u32, node: u32) -> f32 {
    return trellis[first + vertex].pooled[node];
}

// The first node with the least cost, counting its squared distance from a preferred place.
fn cheapest(vertex: u32, preferred: f32, weight: f32) -> f32 {
    var best = vec2(1e30, 0.0);
    for (var node = 0u; node <= LAST_NODE; node++) {
        let apart = node_steps(node) - preferred;
        let cost = pooled(vertex, node) + apart * apart * weight;
        best = select(best, vec2(cost, node_steps(node)), cost < best.x);
    }
    return best.y;
}

// The paper's iterative quasi-random search. Each sweep visits the vertices in two halves that a
// golden-ratio sequence picks, so a half's updates are independent of each other.
fn sweep(transition: f32) {
    for (var v = thread; v < report.count; v += THREADS) {
        scratch[first + v].values[0] = cheapest(v, 0.0, 0.0);
    }
    let halves = select(2u, 1u, jobs[job].plan.search.simultaneous != 0u);
    for (var turn = 0u; turn < SWEEPS * halves; turn++) {
        synchronise();
        let stride = 0x9e3779b9u * (2u * (turn / halves) + 1u);
        let old = turn % 2u;
        for (var v = thread; v < report.count; v += THREADS) {
            var steps = scratch[first + v].values[old];
            if halves == 1u || (v * stride) >> 31u == old {
                steps = cheapest(v, consensus(v, old), transition * f32(degree(v)) / 6.0);
            }
            scratch[first + v].values[1u - old] = steps;
        }
    }
}

// Where on a vertex's ray its neighbours' choices lie, on average.
fn consensus(vertex: u32, old: u32) -> f32 {
    var sum = 0.0;
    for (var k = 0u; k < degree(vertex); k++) {
        let other = neighbour(vertex, k);
        var steps = scratch[first + other].values[old];
        if jobs[job].plan.search.euclidean != 0u {
            let reached = position(other) + rays[first + other].direction * (steps * spacing);
            steps = dot(reached - position(vertex), rays[first + vertex].direction) / spacing;
        }
        sum += steps;
    }
    return sum / f32(degree(vertex));
}

// The lowest point of the parabola through a node's cost and its neighbours', in steps.
fn between_nodes(vertex: u32, node: u32) -> f32 {
    if node == 0u || node >= LAST_NODE {
        return 0.0;
    }
    let before = pooled(vertex, node - 1u);
    let after = pooled(vertex, node + 1u);
    let bend = before - 2.0 * pooled(vertex, node) + after;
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
        // Along the line from the start, so that a surface that has passed the point comes back.
        let pin = jobs[job].plan.pins[i];
        let line = pin.point - jobs[job].plan.position.centre;
        let beyond = dot(point - pin.point, unit(line));
        let width = PULL_CONE * edge + PULL_CONE_SLOPE * abs(beyond);
        let within = max(1.0 - (squared(point - pin.point) - beyond * beyond) / (width * width), 0.0);
        let excess = beyond + select(0.0, PIN_MARGIN, pin.reach > 0.0);
        if beyond > -length(line) && (excess > 0.0 || pin.reach == 0.0) {
            let offset = -dot(unit(line), direction) * clamp(excess, -edge, edge);
            measurement = pull(measurement, offset, PIN_GAIN * PIN_WEIGHT * within * within);
        }
    }
    return measurement;
}
