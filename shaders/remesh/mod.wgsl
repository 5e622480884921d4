// Keeps edges near their wanted length, and faces well shaped.
//
// Every pass reads the old mesh and resolves conflicts by rules that do not depend on the order of
// the threads. A vertex's `partner` is the other end of the edge that it proposes to change.

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    begin(group.y, index);
    split();
    collapse();
    if !is_outline() {
        flip();
    }
    for (var v = thread; v < report.count; v += THREADS) {
        let normal = unit(vector_area(v));
        let pull = umbrella(v);
        set_quad(v, 0u, vec4((pull - normal * dot(pull, normal)) * jobs[job].plan.meshing.relaxation, 0.0));
    }
    synchronise();
    for (var v = thread; v < report.count; v += THREADS) {
        vertices[first + v].position += quad(v, 0u).xyz;
    }
    if thread == 0u {
        reports[slot] = report;
    }
}

fn vertex_at(index: u32) -> Vertex {
    return vertices[first + index];
}

fn partner(vertex: u32) -> u32 {
    return scratch[first + vertex].partner;
}

fn mark(vertex: u32) -> u32 {
    return atomicLoad(&scratch[first + vertex].mark);
}

fn set_mark(vertex: u32, value: u32) {
    atomicStore(&scratch[first + vertex].mark, value);
}

// An edge's length, in the sizes that its ends want.
fn stretch(a: Vertex, b: Vertex) -> f32 {
    return length(a.position - b.position) / (min(a.size, b.size) * edge);
}

fn midpoint(a: Vertex, b: Vertex) -> Vertex {
    let middle = (a.position + b.position) / 2.0;
    return Vertex(middle, (a.travel + b.travel) / 2.0, unit(a.normal + b.normal), (a.size + b.size) / 2.0);
}

fn normal_of(a: vec3f, b: vec3f, c: vec3f) -> vec3f {
    return unit(cross(b - a, c - a));
}

// A priority that is unique to its vertex; the lowest wins. The ranking changes with the salt.
fn priority(vertex: u32, salt: u32) -> u32 {
    var hash = (vertex ^ (salt * 0x85ebca6bu)) * 0x9e3779b9u;
    hash = (hash ^ (hash >> 15u)) * 0x85ebca6bu;
    return ((hash >> (INDEX_BITS + 1u)) << INDEX_BITS) | vertex;
}

fn stake(vertex: u32, key: u32) {
    atomicMin(&scratch[first + vertex].mark, key);
}

// Where in a vertex's ring another is, or NONE.
fn place_of(vertex: u32, other: u32) -> u32 {
    for (var k = 0u; k < degree(vertex); k++) {
        if neighbour(vertex, k) == other {
            return k;
        }
    }
    return NONE;
}

// The far corners of the two faces on the edge from `a` to `b`: the one before, the one after.
fn wings(a: u32, b: u32) -> vec2u {
    let place = place_of(a, b);
    return vec2(neighbour_before(a, place), neighbour(a, (place + 1u) % degree(a)));
}

fn push(ring: ptr<function, Ring>, vertex: u32) {
    if (*ring).degree < MAX_DEGREE {
        (*ring).neighbours[(*ring).degree] = vertex;
        (*ring).degree += 1u;
    }
}

// Appends the neighbours of a vertex that follow `other`, all the way round, but for `skipped`.
fn push_after(ring: ptr<function, Ring>, vertex: u32, other: u32, skipped: u32) {
    let place = place_of(vertex, other);
    for (var k = 1u + skipped; k < degree(vertex); k++) {
        push(ring, neighbour(vertex, (place + k) % degree(vertex)));
    }
}
