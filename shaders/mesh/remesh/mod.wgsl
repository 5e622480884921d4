// Keeps edges near their wanted length, and faces well shaped.
//
// Every pass reads the old mesh and resolves conflicts by rules that do not depend on the order of
// the threads. A vertex's `partner` is the other end of the edge that it proposes to change.

// Channels.
const PARTNER = 0u;
const HEIR = 1u;
const HAS_LOST = 2u;
const NEW_INDEX = 3u;
const SLIDE = 0u;

fn remesh() {
    split();
    collapse();
    if agreed(!is_outline()) {
        flip();
    }
    for (var v = next_step(); v < report.count; v += STRIDE) {
        let normal = unit(vector_area(v));
        let pull = umbrella(v);
        set_triple(SLIDE, v, (pull - normal * dot(pull, normal)) * jobs[job].plan.meshing.relaxation);
    }
    for (var v = next_step(); v < report.count; v += STRIDE) {
        vertices[first + v].position += triple(SLIDE, v);
    }
}

fn vertex_at(index: u32) -> Vertex {
    return vertices[first + index];
}

fn partner(vertex: u32) -> u32 {
    return word(PARTNER, vertex);
}

fn mark(vertex: u32) -> u32 {
    return atomicLoad(&marks[first + vertex]);
}

fn set_mark(vertex: u32, value: u32) {
    atomicStore(&marks[first + vertex], value);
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
    atomicMin(&marks[first + vertex], key);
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

fn set_ring(vertex: u32, ring: Ring) {
    let n = ring.neighbours;
    rings[first + vertex] = array(vec4(ring.degree, n[0], n[1], n[2]), vec4(n[3], n[4], n[5], n[6]), vec4(n[7], n[8], n[9], n[10]));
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
