// Merges the ends of short edges. A vertex that has gone has no neighbours, and its HEIR is the one
// that took its place. A proposal that HAS_LOST is worth another pass.

fn collapse() {
    if agreed(report.count <= select(FEWEST_VERTICES_3D, FEWEST_VERTICES_2D, is_outline())) {
        return;
    }
    var merged = false;
    for (var attempt = 0u; attempt < COLLAPSE_PASSES; attempt++) {
        var proposes = false;
        for (var a = next_step(); a < report.count; a += STRIDE) {
            var b = NONE;
            if attempt == 0u || word(HAS_LOST, a) != 0u {
                b = propose_collapse(a);
            }
            set_word(PARTNER, a, b);
            set_word(HEIR, a, NONE);
            set_mark(a, NONE);
            proposes |= b != NONE;
        }
        if !anywhere(proposes) {
            break;
        }
        collapse_independent(report.iteration * COLLAPSE_PASSES + attempt);
        merged = true;
    }
    if merged {
        compact();
    }
}

// Collapses are independent unless an end of one is next to an end of the other.
fn collapse_independent(salt: u32) {
    for (var a = next_step(); a < report.count; a += STRIDE) {
        if partner(a) != NONE {
            stake(a, priority(a, salt));
            stake(partner(a), priority(a, salt));
        }
    }
    for (var a = next_step(); a < report.count; a += STRIDE) {
        let b = partner(a);
        set_word(HAS_LOST, a, u32(b != NONE && min(strongest_around(a), strongest_around(b)) < priority(a, salt)));
    }
    for (var a = next_step(); a < report.count; a += STRIDE) {
        if partner(a) != NONE && word(HAS_LOST, a) == 0u {
            merge(a, partner(a));
        }
    }
    for (var v = next_step(); v < report.count; v += STRIDE) {
        set_ring(v, ring_without_gone(v));
    }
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
    set_ring(a, ring);
    set_ring(b, Ring());
    vertices[first + a] = midpoint(vertex_at(a), vertex_at(b));
    set_word(HEIR, b, a);
}

fn ring_without_gone(vertex: u32) -> Ring {
    var ring = Ring();
    for (var k = 0u; k < degree(vertex); k++) {
        let heir = word(HEIR, neighbour(vertex, k));
        if heir == NONE {
            push(&ring, neighbour(vertex, k));
        } else if place_of(vertex, heir) == NONE {
            push(&ring, heir);
        }
    }
    return ring;
}

// Drops the vertices that have no neighbours left, and keeps the order of the rest. They move by
// way of the trellis, as numbers, since a GPU may flush the bits of a small integer to zero.
fn compact() {
    for (var v = next_step(); v < report.count; v += STRIDE) {
        set_word(NEW_INDEX, v, u32(degree(v) > 0u));
    }
    let kept = rank_by(NEW_INDEX);
    for (var v = next_step(); v < report.count; v += STRIDE) {
        set_word(HEIR, v, rank(NEW_INDEX, v));
    }
    for (var v = next_step(); v < report.count; v += STRIDE) {
        let count = degree(v);
        if count > 0u {
            let vertex = vertex_at(v);
            let to = word(HEIR, v);
            var entries = array<f32, MAX_DEGREE>();
            for (var k = 0u; k < count; k++) {
                entries[k] = f32(word(HEIR, neighbour(v, k)));
            }
            set_quarter(0u, to, vec4(f32(count), entries[0], entries[1], entries[2]));
            set_quarter(1u, to, vec4(entries[3], entries[4], entries[5], entries[6]));
            set_quarter(2u, to, vec4(entries[7], entries[8], entries[9], entries[10]));
            set_quarter(3u, to, vec4(vertex.position, vertex.travel));
            set_quarter(4u, to, vec4(vertex.normal, vertex.size));
        }
    }
    report.count = kept;
    for (var v = next_step(); v < kept; v += STRIDE) {
        rings[first + v] = array(vec4u(quarter(0u, v)), vec4u(quarter(1u, v)), vec4u(quarter(2u, v)));
        vertices[first + v] = Vertex(quarter(3u, v).xyz, quarter(3u, v).w, quarter(4u, v).xyz, quarter(4u, v).w);
    }
}
