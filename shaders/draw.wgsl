// Appends running meshes to the vertex and index buffers that a renderer draws from.

@group(0) @binding(1) var<storage, read> reports: array<Report>;
@group(0) @binding(8) var<storage, read> drawn_meshes: array<DrawnMesh>;
@group(0) @binding(9) var<storage, read_write> drawn: array<SurfaceVertex>;
@group(0) @binding(10) var<storage, read_write> indices: array<u32>;
// The first word of the indirect draw.
@group(0) @binding(11) var<storage, read_write> index_count: atomic<u32>;

@compute @workgroup_size(THREADS)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let drawn_mesh = drawn_meshes[id.y];
    let v = id.x;
    first = drawn_mesh.first_vertex;
    if v >= reports[drawn_mesh.slot].count {
        return;
    }
    let to_world = mat3x3(drawn_mesh.x, drawn_mesh.y, drawn_mesh.z);
    let handedness = sign(determinant(to_world));
    let cofactors = mat3x3(cross(drawn_mesh.y, drawn_mesh.z), cross(drawn_mesh.z, drawn_mesh.x), cross(drawn_mesh.x, drawn_mesh.y));
    // Lengths may be in any unit, so the scale is taken out before it is squared.
    let normal = unit(cofactors * vertices[first + v].normal * (handedness / squared(drawn_mesh.x)));
    let base = drawn_mesh.first_drawn;
    drawn[base + v] = SurfaceVertex(to_world * position(v) + drawn_mesh.origin, drawn_mesh.label, normal, 0u);

    if degree(v) == 2u {
        let at = atomicAdd(&index_count, 2u);
        indices[at] = base + v;
        indices[at + 1u] = base + neighbour(v, 0u);
        return;
    }
    for (var k = 0u; k < degree(v); k++) {
        if owns_face(v, k) {
            let others = vec2(neighbour_before(v, k), neighbour(v, k));
            let at = atomicAdd(&index_count, 3u);
            let outward = select(others, others.yx, handedness < 0.0);
            indices[at] = base + v;
            indices[at + 1u] = base + outward.x;
            indices[at + 2u] = base + outward.y;
        }
    }
}
