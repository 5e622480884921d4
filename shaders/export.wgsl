// Packs a finished mesh for the host, and checks that it is star-shaped, in a workgroup per mesh.
// It leaves whether it is, the points, and then each face's corners or each vertex's successor.

@group(0) @binding(8) var<storage, read> exports: array<Export>;
@group(0) @binding(9) var<storage, read_write> packed: array<u32>;

// For one cell seen from the centre: 1 unless it clearly faces away, and 1 if it may lie in the
// direction STAR_RAY. A closed surface with none of the first and one of the second cannot cross itself.
fn cell_from_centre(a: vec3f, b: vec3f, c: vec3f) -> vec2f {
    let reach = max(squared(a), max(squared(b), squared(c)));
    let turns = vec3(STAR_RAY_X, STAR_RAY_Y, STAR_RAY_Z) * mat3x3(cross(a, b), cross(b, c), cross(c, a));
    let faces_away = dot(cross(a, b), c) > STAR_MARGIN * reach * sqrt(reach);
    return vec2(f32(!faces_away), f32(all(turns >= vec3(-STAR_MARGIN * reach))));
}

fn run(group: vec3u) {
    let mesh = exports[group.y];
    first = mesh.first_vertex;
    let first_corner = mesh.first_packed + 1u + 3u * mesh.vertex_count;
    var found = vec2f();
    var faces = 0u;
    for (var start = 0u; start < mesh.vertex_count; start += THREADS) {
        let v = start + thread;
        var owned = 0u;
        var here = vec3f();
        if v < mesh.vertex_count {
            let point = position(v);
            here = point - mesh.centre;
            for (var axis = 0u; axis < 3u; axis++) {
                packed[mesh.first_packed + 1u + 3u * v + axis] = bitcast<u32>(point[axis]);
            }
            if degree(v) == 2u {
                packed[first_corner + v] = neighbour(v, 0u);
                // An outline is seen as a cone, with its tip above the centre.
                found += cell_from_centre(here, position(neighbour(v, 0u)) - mesh.centre, vec3(0.0, 0.0, length(here)));
            }
            for (var k = 0u; k < degree(v) && degree(v) > 2u; k++) {
                owned |= u32(owns_face(v, k)) << k;
            }
        }
        let ranks = scan_in_workgroup(countOneBits(owned));
        for (var at = first_corner + 3u * (faces + ranks.before); owned != 0u; at += 3u) {
            let k = countTrailingZeros(owned);
            let others = vec2(neighbour_before(v, k), neighbour(v, k));
            packed[at] = v;
            packed[at + 1u] = others.x;
            packed[at + 2u] = others.y;
            found += cell_from_centre(here, position(others.x) - mesh.centre, position(others.y) - mesh.centre);
            owned &= owned - 1u;
        }
        faces += ranks.total;
    }
    let is_star_shaped = all(total_in_workgroup(vec4(found, 0.0, 0.0)).xy == vec2(0.0, 1.0));
    if thread == 0u {
        packed[mesh.first_packed] = u32(is_star_shaped);
    }
    synchronise();
    if are_loops_cut_short(min(mesh.vertex_count, 2u)) {
        packed[mesh.first_packed] = NONE;
    }
}
