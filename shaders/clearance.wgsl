// How far each vertex is from the parts of the surface that face it.

// Places among each vertex's scratch values: the room on either side, along the normal.
const AHEAD = 4u;
const BEHIND = 5u;
const FREE = 1e9;

fn bucket(cell: vec3i) -> u32 {
    let hash = dot(vec3u(cell), vec3(0x9e3779b9u, 0x85ebca6bu, 0xc2b2ae35u));
    return first + (hash >> 8u) % report.count;
}

// Sorts the vertices into linked lists by cell. Only minima are taken over a list, so its order
// does not matter.
fn clearance() {
    var is_lean = false;
    for (var v = thread; v < report.count; v += THREADS) {
        is_lean |= dot(vertices[first + v].normal, position(v) - report.centroid) <= LOOK_ALONG / 2.0 * edge;
        atomicStore(&scratch[first + v].mark, NONE);
        scratch[first + v].values[AHEAD] = FREE;
        scratch[first + v].values[BEHIND] = FREE;
    }
    // No two parts of a plump, star-shaped surface face each other closely.
    if !anywhere(is_lean) {
        return;
    }
    synchronise();
    let side = 2.0 * edge * length(vec2(LOOK_ALONG, LOOK_ACROSS));
    for (var v = thread; v < report.count; v += THREADS) {
        scratch[first + v].link = atomicExchange(&scratch[bucket(vec3i(floor(position(v) / side)))].mark, v);
    }
    synchronise();
    for (var v = thread; v < report.count; v += THREADS) {
        let own = vertices[first + v];
        let corner = vec3i(floor(own.position / side - 0.5));
        for (var i = 0; i < 8; i++) {
            look_into(bucket(corner + (vec3(i, i >> 1u, i >> 2u) & vec3(1))), v, own);
        }
    }
    turn_back_crossed();
    synchronise();
}

var<workgroup> suspects: array<u32, MOST_SUSPECTS>;
var<workgroup> solidities: array<f32, THREADS>;

// The two sides of a thin sheet that have passed through each other look like a crevice, and would
// retreat from each other for ever. But a crevice has solid around it.
fn turn_back_crossed() {
    var found = 0u;
    for (var start = 0u; start < report.count; start += THREADS) {
        let v = min(start + thread, report.count - 1u);
        let suspect = start + thread == v && scratch[first + v].values[AHEAD] < FREE && rays[first + v].offset < 0.0;
        let places = scan(u32(suspect));
        if suspect && found + places.before < MOST_SUSPECTS {
            suspects[found + places.before] = v;
        }
        found += places.total;
    }
    synchronise();

    // There are mostly few suspects, so each gets a team of threads.
    found = min(found, MOST_SUSPECTS);
    let team = THREADS / max(found, 1u);
    if thread / team < found {
        solidities[thread] = solidity(position(suspects[thread / team]), thread % team, team);
    }
    workgroupBarrier();
    if thread >= found {
        return;
    }
    var solid = 0.0;
    for (var member = 0u; member < team; member++) {
        solid += solidities[thread * team + member];
    }
    if solid < HOLLOW_BELOW {
        let at = first + suspects[thread];
        rays[at].displacement = rays[at].direction * (scratch[at].values[AHEAD] + CLEARANCE * edge) / 2.0;
        scratch[at].values[AHEAD] = FREE;
        scratch[at].values[BEHIND] = FREE;
    }
}

// The surface's winding number around a point, blurred over an edge length: one team member's share.
fn solidity(point: vec3f, member: u32, team: u32) -> f32 {
    var sum = 0.0;
    for (var v = member; v < report.count; v += team) {
        let offset = position(v) - point;
        let blurred = squared(offset) + edge * edge;
        let falloff = select(blurred * sqrt(blurred) * 2.0, blurred, is_outline());
        sum += dot(offset, vertices[first + v].normal) * rays[first + v].area / falloff;
    }
    return sum / radians(360.0);
}

fn look_into(list: u32, vertex: u32, own: Vertex) {
    let across = LOOK_ACROSS * edge * min(own.size, 1.0);
    for (var other = atomicLoad(&scratch[list].mark); other != NONE; other = scratch[first + other].link) {
        let offset = position(other) - own.position;
        let along = dot(offset, own.normal);
        let faces = dot(vertices[first + other].normal, own.normal) < FACING_COSINE;
        if faces && squared(offset) - along * along < across * across && abs(along) < LOOK_ALONG * edge {
            let room = &scratch[first + vertex].values[select(BEHIND, AHEAD, along >= 0.0)];
            *room = min(*room, abs(along));
        }
    }
}

// Grants as much of an outward move as leaves the given gaps, and takes it from the room. Both
// sides of a gap move at once, so each gets half.
fn grant(vertex: u32, wanted: f32, gap_ahead: f32, gap_behind: f32) -> f32 {
    let room = &scratch[first + vertex].values;
    let granted = clamp(wanted, min(gap_behind - (*room)[BEHIND], 0.0) / 2.0, max((*room)[AHEAD] - gap_ahead, 0.0) / 2.0);
    (*room)[AHEAD] -= 2.0 * max(granted, 0.0);
    (*room)[BEHIND] += 2.0 * min(granted, 0.0);
    return granted;
}
