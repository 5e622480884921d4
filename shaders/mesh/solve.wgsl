// The Bayesian step: (W + Q) u = b, by matrix-free conjugate gradients.
// W holds the measurements' weights, and Q = membrane K + plate K² for the Laplacian K.

// The solver's vectors, as channels.
const DIRECTION = 0u;
const ONCE = 1u;
const RESIDUAL = 2u;
const PRODUCT = 3u;
const SOLUTION = 4u;
const WEIGHT = 5u;
const INVERSE_DIAGONAL = 6u;

fn laplacian(vector: u32, vertex: u32) -> f32 {
    return LAPLACIAN_SCALE * (f32(degree(vertex)) * number(vector, vertex) - sum_around(vector, vertex));
}

// Q u, where K u is in ONCE.
fn prior_at(vertex: u32) -> f32 {
    let stiffness = jobs[job].plan.stiffness;
    return stiffness.membrane * number(ONCE, vertex) + stiffness.plate * laplacian(ONCE, vertex);
}

// The direction of the unknown: an axis, or else along the vertex's own.
fn component(axis: u32, own: vec3f) -> vec3f {
    return select(own, vec3f(vec3(axis) == vec3(0u, 1u, 2u)), jobs[job].plan.stiffness.per_axis != 0u);
}

// Whether the border cuts the surface at a vertex. How it bends there is forgotten.
fn is_cut(vertex: u32) -> bool {
    let low = (space.first - 0.5) / space.voxels_per_unit;
    let high = (space.last + 0.5) / space.voxels_per_unit;
    let near = min(position(vertex) - low, high - position(vertex)) < vec3(CUT_WITHIN);
    return jobs[job].plan.position.open_border != 0u && (any(near.xy) || (near.z && !is_outline()));
}

fn solve() {
    let stiffness = jobs[job].plan.stiffness;
    let axes = agreed_number(select(1u, space.dimensions, stiffness.per_axis != 0u));
    for (var axis = 0u; axis < axes; axis++) {
        for (var v = next_step(); v < report.count; v += STRIDE) {
            let bend = select(-LAPLACIAN_SCALE * f32(degree(v)) * umbrella(v), vec3f(), is_cut(v));
            set_number(ONCE, v, dot(bend, component(axis, vertices[first + v].normal)));
        }
        var energy = 0.0;
        for (var v = next_step(); v < report.count; v += STRIDE) {
            let ray = rays[first + v];
            let measured = ray.offset * dot(ray.direction, component(axis, ray.direction));
            let residual = ray.weight * measured - prior_at(v);
            let own = LAPLACIAN_SCALE * f32(degree(v));
            let inverse = 1.0 / (ray.weight + stiffness.membrane * own + stiffness.plate * own * (own + LAPLACIAN_SCALE));
            set_number(WEIGHT, v, ray.weight);
            set_number(INVERSE_DIAGONAL, v, inverse);
            set_number(RESIDUAL, v, residual);
            set_number(DIRECTION, v, residual * inverse);
            set_number(SOLUTION, v, 0.0);
            energy += residual * residual * inverse;
        }
        conjugate_gradients(total(vec4(energy)).x, stiffness.iterations);
        for (var v = next_step(); v < report.count; v += STRIDE) {
            let ray = rays[first + v];
            let so_far = select(ray.displacement, vec3f(), axis == 0u);
            rays[first + v].displacement = so_far + component(axis, ray.direction) * number(SOLUTION, v);
        }
    }
}

// Solves from zero for the right-hand side in RESIDUAL, with the diagonal as preconditioner.
fn conjugate_gradients(first_energy: f32, iterations: u32) {
    var energy = first_energy;
    for (var i = 0u; agreed(i < iterations && energy > SOLVED * first_energy + 1e-20); i++) {
        for (var v = next_step(); v < report.count; v += STRIDE) {
            set_number(ONCE, v, laplacian(DIRECTION, v));
        }
        var sum = 0.0;
        for (var v = next_step(); v < report.count; v += STRIDE) {
            let product = number(WEIGHT, v) * number(DIRECTION, v) + prior_at(v);
            set_number(PRODUCT, v, product);
            sum += product * number(DIRECTION, v);
        }
        let stride = energy / total(vec4(sum)).x;
        sum = 0.0;
        for (var v = next_step(); v < report.count; v += STRIDE) {
            let residual = number(RESIDUAL, v) - stride * number(PRODUCT, v);
            set_number(SOLUTION, v, number(SOLUTION, v) + stride * number(DIRECTION, v));
            set_number(RESIDUAL, v, residual);
            sum += residual * residual * number(INVERSE_DIAGONAL, v);
        }
        let left = total(vec4(sum)).x;
        for (var v = next_step(); v < report.count; v += STRIDE) {
            let preconditioned = number(RESIDUAL, v) * number(INVERSE_DIAGONAL, v);
            set_number(DIRECTION, v, preconditioned + left / energy * number(DIRECTION, v));
        }
        energy = left;
    }
}
