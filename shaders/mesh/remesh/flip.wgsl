// Flips edges to even out the vertices' degrees.

fn flip() {
    for (var a = next_step(); a < report.count; a += STRIDE) {
        set_word(PARTNER, a, propose_flip(a));
        set_mark(a, NONE);
    }
    for (var a = next_step(); a < report.count; a += STRIDE) {
        if partner(a) != NONE {
            let corners = vec4(a, partner(a), wings(a, partner(a)));
            for (var i = 0u; i < 4u; i++) {
                stake(corners[i], priority(a, report.iteration));
            }
        }
    }
    for (var a = next_step(); a < report.count; a += STRIDE) {
        if partner(a) != NONE {
            let far = wings(a, partner(a));
            if min(min(mark(a), mark(partner(a))), min(mark(far.x), mark(far.y))) < priority(a, report.iteration) {
                set_word(PARTNER, a, NONE);
            }
        }
    }
    for (var a = next_step(); a < report.count; a += STRIDE) {
        let b = partner(a);
        if b != NONE {
            let far = wings(a, b);
            disconnect(a, b);
            disconnect(b, a);
            connect_after(far.x, b, far.y);
            connect_after(far.y, a, far.x);
        }
    }
}

// The first edge that `a` owns whose flip evens out the degrees without making a crease or a long edge.
fn propose_flip(a: u32) -> u32 {
    let count = degree(a);
    for (var k = 0u; k < count; k++) {
        let c = neighbour(a, (k + count - 2u) % count);
        let b = neighbour_before(a, k);
        let d = neighbour(a, k);
        if count + degree(b) > degree(c) + degree(d) + 2u && b > a && can_flip(a, b, c, d) {
            return b;
        }
    }
    return NONE;
}

// The faces acb and abd would become acd and bdc.
fn can_flip(a: u32, b: u32, c: u32, d: u32) -> bool {
    if min(degree(a), degree(b)) <= 3u || max(degree(c), degree(d)) >= MAX_DEGREE || place_of(c, d) != NONE {
        return false;
    }
    let before = dot(normal_of(position(a), position(c), position(b)), normal_of(position(a), position(b), position(d)));
    let after = dot(normal_of(position(a), position(c), position(d)), normal_of(position(b), position(d), position(c)));
    return after >= min(FLIP_COSINE, before) && stretch(vertex_at(c), vertex_at(d)) <= LONGEST_NEW_EDGE;
}

fn disconnect(vertex: u32, other: u32) {
    var ring = Ring();
    for (var k = 0u; k < degree(vertex); k++) {
        if neighbour(vertex, k) != other {
            push(&ring, neighbour(vertex, k));
        }
    }
    set_ring(vertex, ring);
}

fn connect_after(vertex: u32, earlier: u32, added: u32) {
    var ring = Ring();
    push_after(&ring, vertex, earlier, 0u);
    push(&ring, earlier);
    push(&ring, added);
    set_ring(vertex, ring);
}
