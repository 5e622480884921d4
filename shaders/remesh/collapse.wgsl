// Merges the ends of short edges. A vertex that has gone has no neighbours, and its `link` names
// the one that took its place. `flag` marks the proposals that are worth another pass.

fn collapse() {
    if report.count <= select(FEWEST_VERTICES_3D, FEWEST_VERTICES_2D, is_outline()) {
        return;
    }
    var merged = false;
    for (var turn = 0u; turn < COLLAPSE_PASSES; turn++) {
        var proposes = false;
        for (var a = thread; a < report.count; a += THREADS) {
            var b = NONE;
            if turn == 0u || scratch[first + a].flag != 0u {
                b = propose_collapse(a);
            }
            scratch[first + a].partner = b;
            scratch[first + a].link = NONE;
            set_mark(a, NONE);
            proposes |= b != NONE;
        }
        if !anywhere(proposes) {
            break;
        }
        collapse_independent(report.iteration * COLLAPSE_PASSES + turn);
        merged = true;
    }
    if merged {
        compact();
    }
}

// Collapses are independent unless an end of one is next to an end of the other.
fn collapse_independent(salt: u32) {
    synchronise();
    for (var a = thread; a < report.count; a += THREADS) {
        if partner(a) != NONE {
            stake(a, priority(a, salt));
            stake(partner(a), priority(a, salt));
        }
    }
    synchronise();
    for (var a = thread; a < report.count; a += THREADS) {
        let b = partner(a);
        scratch[first + a].flag = u32(b != NONE && min(strongest_around(a), strongest_around(b)) < priority(a, salt));
    }
    synchronise();
    for (var a = thread; a < report.count; a += THREADS) {
        if partner(a) != NONE && scratch[first + a].flag == 0u {
            merge(a, partner(a));
        }
    }
    synchronise();
    for (var v = thread; v < report.count; v += THREADS) {
        rings[first + v] = ring_without_gone(v);
    }
    synchronise();
}

fn strongest_around(vertex: u32) -> u32 {
    var strongest = NONE;
    for (var k = 0u; k < degree(vertex); k++) {
        strongest = min(strongest, mark(neighbour(vertex, k)));
    }
    return strongest;
}

// The first edge that `a` owns, that is too short, and that can go safely.
fn propose_collapse(a: u32) -> u32 {
    for (var k = 0u; k < select(degree(a), degree(a) / 2u, is_outline()); k++) {
        let b = neighbour(a, k);
        if stretch(vertex_at(a), vertex_at(b)) < jobs[job].plan.meshing.collapse_below && can_merge(a, b) {
            return b;
        }
    }
    return NONE;
}

// Whether the merged mesh is still a manifold, with no long edge and no folded face.
fn can_merge(a: u32, b: u32) -> bool {
    if is_outline() {
        // A loop keeps four vertices.
        let third = neighbour(b, 0u);
        return third != neighbour(a, 1u) && neighbour(third, 0u) != neighbour(a, 1u);
    }
    let far = wings(a, b);
    let merged_degree = degree(a) + degree(b) - 4u;
    if b < a || min(degree(far.x), degree(far.y)) <= 3u || merged_degree < 3u || merged_degree > MAX_DEGREE {
        return false;
    }
    var in_both = 0u;
    for (var k = 0u; k < degree(a); k++) {
        in_both += u32(place_of(b, neighbour(a, k)) != NONE);
    }
    // A tiny edge goes whatever the shapes, since it is what makes them bad.
    let tiny = stretch(vertex_at(a), vertex_at(b)) < TINY_EDGE;
    return in_both == 2u && (tiny || (keeps_shape(a, b) && keeps_shape(b, a)));
}

fn keeps_shape(end: u32, other: u32) -> bool {
    let merged = midpoint(vertex_at(end), vertex_at(other));
    var keeps = true;
    for (var k = 0u; k < degree(end); k++) {
        if neighbour_before(end, k) != other && neighbour(end, k) != other {
            let p = vertex_at(neighbour_before(end, k));
            let q = vertex_at(neighbour(end, k));
            let before = normal_of(position(end), p.position, q.position);
            keeps &= max(stretch(merged, p), stretch(merged, q)) <= LONGEST_NEW_EDGE;
            keeps &= dot(normal_of(merged.position, p.position, q.position), before) >= FOLD_COSINE;
        }
    }
    return keeps;
}

// Moves `a` to the middle, hands it the neighbours of `b`, and leaves `b` with none.
fn merge(a: u32, b: u32) {
    var ring = Ring();
    if is_outline() {
        push(&ring, neighbour(b, 0u));
        push(&ring, neighbour(a, 1u));
    } else {
        push_after(&ring, a, b, 1u);
        push_after(&ring, b, a, 1u);
    }
    rings[first + a] = ring;
    rings[first + b] = Ring();
    vertices[first + a] = midpoint(vertex_at(a), vertex_at(b));
    scratch[first + b].link = a;
}

fn ring_without_gone(vertex: u32) -> Ring {
    var ring = Ring();
    for (var k = 0u; k < degree(vertex); k++) {
        let heir = scratch[first + neighbour(vertex, k)].link;
        if heir == NONE {
            push(&ring, neighbour(vertex, k));
        } else if place_of(vertex, heir) == NONE {
            push(&ring, heir);
        }
    }
    return ring;
}

// Drops the vertices that have no neighbours left, and keeps the order of the rest. No vertex
// moves up, so one workgroup's worth at a time can move in place.
fn compact() {
    var kept = 0u;
    for (var start = 0u; start < report.count; start += THREADS) {
        let old = min(start + thread, report.count - 1u);
        let vertex = vertex_at(old);
        let ring = rings[first + old];
        let stays = start + thread < report.count && ring.degree > 0u;
        let places = scan(u32(stays));
        synchronise();
        if stays {
            scratch[first + old].link = kept + places.before;
            vertices[first + kept + places.before] = vertex;
            rings[first + kept + places.before] = ring;
        }
        kept += places.total;
    }
    report.count = kept;
    synchronise();
    for (var v = thread; v < kept; v += THREADS) {
        for (var k = 0u; k < degree(v); k++) {
            rings[first + v].neighbours[k] = scratch[first + neighbour(v, k)].link;
        }
    }
    synchronise();
}
