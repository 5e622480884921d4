// The vertices of a page, and what their neighbours say about them.

@group(0) @binding(3) var<storage, read_write> vertices: array<Vertex>;
// Each `Ring` as vectors, so that a usual one takes two loads.
@group(0) @binding(4) var<storage, read_write> rings: array<array<vec4u, 3>>;

// Where this object's vertices begin in the page.
var<private> first: u32;

fn degree(vertex: u32) -> u32 {
    return rings[first + vertex][0].x;
}

fn neighbour(vertex: u32, place: u32) -> u32 {
    return rings[first + vertex][(place + 1u) / 4u][(place + 1u) % 4u];
}

// The neighbour before the one at `place`: together they close a face.
fn neighbour_before(vertex: u32, place: u32) -> u32 {
    return neighbour(vertex, select(place, degree(vertex), place == 0u) - 1u);
}

// A face belongs to its lowest corner.
fn owns_face(vertex: u32, place: u32) -> bool {
    return vertex < min(neighbour_before(vertex, place), neighbour(vertex, place));
}

fn position(vertex: u32) -> vec3f {
    return vertices[first + vertex].position;
}

fn squared(vector: vec3f) -> f32 {
    return dot(vector, vector);
}

// The direction of a vector, or zero if it has none.
fn unit(vector: vec3f) -> vec3f {
    return vector / sqrt(max(squared(vector), 1e-30));
}

// The outward side of a stretch of a counter-clockwise outline.
fn outward(tangent: vec3f) -> vec3f {
    return vec3(tangent.y, -tangent.x, 0.0);
}

// Twice the vector area of the face that ends at a neighbour; on an outline, of the segment to it.
fn face(vertex: u32, place: u32) -> vec3f {
    let centre = position(vertex);
    let spoke = position(neighbour(vertex, place)) - centre;
    if degree(vertex) == 2u {
        return outward(select(-spoke, spoke, place == 0u));
    }
    return cross(position(neighbour_before(vertex, place)) - centre, spoke);
}

// The outward normal, as long as the vertex's share of the area.
fn vector_area(vertex: u32) -> vec3f {
    let count = degree(vertex);
    let centre = position(vertex);
    var before = position(neighbour(vertex, count - 1u)) - centre;
    if count == 2u {
        return outward(position(neighbour(vertex, 0u)) - centre - before) / 2.0;
    }
    var sum = vec3f();
    for (var k = 0u; k < count; k++) {
        let spoke = position(neighbour(vertex, k)) - centre;
        sum += cross(before, spoke);
        before = spoke;
    }
    return sum / 6.0;
}

// From a vertex to the middle of its neighbours.
fn umbrella(vertex: u32) -> vec3f {
    let count = degree(vertex);
    var sum = vec3f();
    for (var k = 0u; k < count; k++) {
        sum += position(neighbour(vertex, k));
    }
    return sum / f32(count) - position(vertex);
}
