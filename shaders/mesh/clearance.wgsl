// How far each vertex is from the parts of the surface that face it.

// Channels: a vertex's list, the room on either side of it along its normal, and three for the
// vertices that may have passed through the surface.
const NEXT_IN_CELL = 0u;
const AHEAD = 1u;
const BEHIND = 2u;
const SUSPECT_RANK = 3u;
const SUSPECTS = 4u;
const SOLIDITIES = 5u;
const FREE = 1e9;

fn bucket(cell: vec3i) -> u32 {
    let hash = dot(vec3u(cell), vec3(0x9e3779b9u, 0x85ebca6bu, 0xc2b2ae35u));
    return (hash >> 8u) % report.count;
}

// Sorts the vertices into linked lists by cell. Only minima are taken over a list, so its order
// does not matter.
fn clearance() {
    var is_lean = false;
    for (var v = next_step(); v < report.count; v += STRIDE) {
        is_lean |= dot(vertices[first + v].normal, position(v) - report.centroid) <= LOOK_ALONG / 2.0 * edge;
        set_mark(v, NONE);
        set_number(AHEAD, v, FREE);
        set_number(BEHIND, v, FREE);
    }
    // No two parts of a plump, star-shaped surface face each other closely.
    if !anywhere(is_lean) {
        return;
    }
    let side = 2.0 * edge * length(vec2(LOOK_ALONG, LOOK_ACROSS));
    for (var v = next_step(); v < report.count; v += STRIDE) {
        set_word(NEXT_IN_CELL, v, atomicExchange(&marks[first + bucket(vec3i(floor(position(v) / side)))], v));
    }
    for (var v = next_step(); v < report.count; v += STRIDE) {
        let own = vertices[first + v];
        let corner = vec3i(floor(own.position / side - 0.5));
        var gaps = vec2(FREE);
        for (var i = 0; i < 8; i++) {
            gaps = min(gaps, gaps_to(bucket(corner + (vec3(i, i >> 1u, i >> 2u) & vec3(1))), own));
        }
        set_number(AHEAD, v, gaps.x);
        set_number(BEHIND, v, gaps.y);
        set_word(SUSPECT_RANK, v, u32(is_suspect(v)));
    }
    let suspects = agreed_number(min(rank_by(SUSPECT_RANK), MOST_SUSPECTS));
    if suspects > 0u {
        turn_back_crossed(suspects);
    }
}

fn is_suspect(vertex: u32) -> bool {
    return number(AHEAD, vertex) < FREE && rays[first + vertex].offset < 0.0;
}

// The two sides of a thin sheet that have passed through each other look like a crevice, and would
// retreat from each other for ever. But a crevice has solid around it.
fn turn_back_crossed(suspects: u32) {
    for (var v = next_step(); v < report.count; v += STRIDE) {
        if is_suspect(v) && rank(SUSPECT_RANK, v) < suspects {
            set_word(SUSPECTS, rank(SUSPECT_RANK, v), v);
        }
    }
    // There are mostly few suspects, so each gets a team of threads.
    let team = min(report.count, select(THREADS * THREADS, THREADS, IS_RESIDENT)) / suspects;
    let members = min(team, THREADS);
    for (var i = next_step(); i < suspects * members; i += STRIDE) {
        set_number(SOLIDITIES, i, solidity(position(word(SUSPECTS, i / members)), i % members, members));
    }
    for (var i = next_step(); i < suspects; i += STRIDE) {
        var solid = 0.0;
        for (var member = 0u; member < members; member++) {
            solid += number(SOLIDITIES, i * members + member);
        }
        if solid < HOLLOW_BELOW {
            let v = word(SUSPECTS, i);
            rays[first + v].displacement = rays[first + v].direction * (number(AHEAD, v) + CLEARANCE * edge) / 2.0;
            set_number(AHEAD, v, FREE);
            set_number(BEHIND, v, FREE);
        }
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

// The distances to the nearest facing vertices of a list, ahead and behind.
fn gaps_to(list: u32, own: Vertex) -> vec2f {
    let across = LOOK_ACROSS * edge * min(own.size, 1.0);
    var gaps = vec2(FREE);
    for (var other = mark(list); other != NONE; other = word(NEXT_IN_CELL, other)) {
        let offset = position(other) - own.position;
        let along = dot(offset, own.normal);
        let faces = dot(vertices[first + other].normal, own.normal) < FACING_COSINE;
        if faces && squared(offset) - along * along < across * across && abs(along) < LOOK_ALONG * edge {
            gaps = min(gaps, select(vec2(FREE, -along), vec2(along, FREE), along >= 0.0));
        }
    }
    return gaps;
}

// Grants as much of an outward move as leaves the given gaps, and takes it from the room. Both
// sides of a gap move at once, so each gets half.
fn grant(vertex: u32, wanted: f32, gap_ahead: f32, gap_behind: f32) -> f32 {
    let ahead = number(AHEAD, vertex);
    let behind = number(BEHIND, vertex);
    let granted = clamp(wanted, min(gap_behind - behind, 0.0) / 2.0, max(ahead - gap_ahead, 0.0) / 2.0);
    set_number(AHEAD, vertex, ahead - 2.0 * max(granted, 0.0));
    set_number(BEHIND, vertex, behind + 2.0 * min(granted, 0.0));
    return granted;
}
