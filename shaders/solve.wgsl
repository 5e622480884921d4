// The Bayesian step: (W + Q) u = b, by matrix-free conjugate gradients in one workgroup.
// W holds the measurements' weights, and Q = membrane K + plate K² for the Laplacian K.

// The solver's vectors, as places among each vertex's scratch values.
const SOLUTION = 0u;
const RESIDUAL = 1u;
const DIRECTION = 2u;
const ONCE = 3u;
const PRODUCT = 4u;

var<private> stiffness: Stiffness;

fn entry(vector: u32, vertex: u32) -> f32 {
    return scratch[first + vertex].values[vector];
}

fn set_entry(vector: u32, vertex: u32, value: f32) {
    scratch[first + vertex].values[vector] = value;
}

fn laplacian(vector: u32, vertex: u32) -> f32 {
    var sum = f32(degree(vertex)) * entry(vector, vertex);
    for (var k = 0u; k < degree(vertex); k++) {
        sum -= entry(vector, neighbour(vertex, k));
    }
    return LAPLACIAN_SCALE * sum;
}

// The residual, divided by the matrix's diagonal.
fn preconditioned(vertex: u32) -> f32 {
    let own = LAPLACIAN_SCALE * f32(degree(vertex));
    let prior = stiffness.membrane * own + stiffness.plate * own * (own + LAPLACIAN_SCALE);
    return entry(RESIDUAL, vertex) / (rays[first + vertex].weight + prior);
}

// The direction of the unknown: an axis, or else along the vertex's own.
fn component(axis: u32, own: vec3f) -> vec3f {
    return select(own, vec3f(vec3(axis) == vec3(0u, 1u, 2u)), stiffness.per_axis != 0u);
}

// Whether the border cuts the surface at a vertex. How it bends there is forgotten.
fn is_cut(vertex: u32) -> bool {
    let low = (space.first - 0.5) / space.voxels_per_unit;
    let high = (space.last + 0.5) / space.voxels_per_unit;
    let near = min(position(vertex) - low, high - position(vertex)) < vec3(CUT_WITHIN);
    return jobs[job].plan.position.open_border != 0u && (any(near.xy) || (near.z && !is_outline()));
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    begin(group.y, index);
    stiffness = jobs[job].plan.stiffness;
    for (var axis = 0u; axis < select(1u, space.dimensions, stiffness.per_axis != 0u); axis++) {
        for (var v = thread; v < report.count; v += THREADS) {
            let bend = select(-LAPLACIAN_SCALE * f32(degree(v)) * umbrella(v), vec3f(), is_cut(v));
            set_entry(ONCE, v, dot(bend, component(axis, vertices[first + v].normal)));
        }
        synchronise();
        for (var v = thread; v < report.count; v += THREADS) {
            let ray = rays[first + v];
            let measured = ray.offset * dot(ray.direction, component(axis, ray.direction));
            let prior = stiffness.membrane * entry(ONCE, v) + stiffness.plate * laplacian(ONCE, v);
            set_entry(RESIDUAL, v, ray.weight * measured - prior);
        }
        conjugate_gradients();
        for (var v = thread; v < report.count; v += THREADS) {
            let ray = rays[first + v];
            let so_far = select(ray.displacement, vec3f(), axis == 0u);
            rays[first + v].displacement = so_far + component(axis, ray.direction) * entry(SOLUTION, v);
        }
        synchronise();
    }
}

// Solves from zero for the right-hand side in RESIDUAL, with the diagonal as preconditioner.
fn conjugate_gradients() {
    var sum = 0.0;
    for (var v = thread; v < report.count; v += THREADS) {
        set_entry(SOLUTION, v, 0.0);
        set_entry(DIRECTION, v, preconditioned(v));
        sum += entry(DIRECTION, v) * entry(RESIDUAL, v);
    }
    var energy = total(vec4(sum)).x;
    let small_enough = SOLVED * energy + 1e-20;
    for (var i = 0u; i < stiffness.iterations && energy > small_enough; i++) {
        synchronise();
        for (var v = thread; v < report.count; v += THREADS) {
            set_entry(ONCE, v, laplacian(DIRECTION, v));
        }
        synchronise();
        sum = 0.0;
        for (var v = thread; v < report.count; v += THREADS) {
            let prior = stiffness.membrane * entry(ONCE, v) + stiffness.plate * laplacian(ONCE, v);
            set_entry(PRODUCT, v, rays[first + v].weight * entry(DIRECTION, v) + prior);
            sum += entry(PRODUCT, v) * entry(DIRECTION, v);
        }
        let stride = energy / total(vec4(sum)).x;
        sum = 0.0;
        for (var v = thread; v < report.count; v += THREADS) {
            set_entry(SOLUTION, v, entry(SOLUTION, v) + stride * entry(DIRECTION, v));
            set_entry(RESIDUAL, v, entry(RESIDUAL, v) - stride * entry(PRODUCT, v));
            sum += preconditioned(v) * entry(RESIDUAL, v);
        }
        let left = total(vec4(sum)).x;
        for (var v = thread; v < report.count; v += THREADS) {
            set_entry(DIRECTION, v, preconditioned(v) + left / energy * entry(DIRECTION, v));
        }
        energy = left;
    }
}
