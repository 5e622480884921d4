// Bisects long edges, at most one per face. An accepted proposal's `mark` is its new vertex.

fn split() {
    let count = report.count;
    var proposes = false;
    for (var a = next_step(); a < count; a += STRIDE) {
        let b = propose_split(a);
        set_word(PARTNER, a, b);
        set_mark(a, b);
        proposes |= b != NONE;
    }
    if !anywhere(proposes) {
        return;
    }
    for (var v = next_step(); v < count && !is_outline(); v += STRIDE) {
        veto(v);
    }
    for (var a = next_step(); a < count; a += STRIDE) {
        set_word(NEW_INDEX, a, u32(mark(a) != NONE));
    }
    let wanted = count + rank_by(NEW_INDEX);
    for (var a = next_step(); a < count; a += STRIDE) {
        if mark(a) != NONE {
            add_vertex(a, count + rank(NEW_INDEX, a));
        }
    }
    for (var v = next_step(); v < count; v += STRIDE) {
        set_ring(v, ring_with_middles(v));
    }
    report.wanted = max(report.wanted, wanted);
    report.count = min(wanted, jobs[job].capacity);
}

// The first edge that `a` owns, that is too long, and that is the longest of both its faces.
fn propose_split(a: u32) -> u32 {
    for (var k = 0u; k < select(degree(a), 1u, is_outline()); k++) {
        let b = neighbour(a, k);
        if stretch(vertex_at(a), vertex_at(b)) > SPLIT_ABOVE && (is_outline() || (b > a && is_longest(a, b))) {
            return b;
        }
    }
    return NONE;
}

fn is_longest(a: u32, b: u32) -> bool {
    let far = wings(a, b);
    let c = position(far.x);
    let d = position(far.y);
    let from_a = max(squared(position(a) - c), squared(position(a) - d));
    let from_b = max(squared(position(b) - c), squared(position(b) - d));
    // A little slack, so that equal edges do not hang on rounding.
    return 1.001 * squared(position(a) - position(b)) >= max(from_a, from_b);
}

// The end of an edge that proposes to split it, or NONE.
fn owner(a: u32, b: u32) -> u32 {
    return select(select(NONE, b, partner(b) == a), a, partner(a) == b);
}

// A vertex vetoes the splits that would cut one of its faces twice, or overflow its ring.
fn veto(vertex: u32) {
    var grown = degree(vertex);
    for (var k = 0u; k < degree(vertex); k++) {
        let a = neighbour_before(vertex, k);
        let b = neighbour(vertex, k);
        let far = owner(a, b);
        if far != NONE {
            grown += 1u;
            if min(owner(vertex, a), owner(vertex, b)) < far || grown > MAX_DEGREE {
                set_mark(far, NONE);
            }
        }
    }
}

fn add_vertex(a: u32, index: u32) {
    if index >= jobs[job].capacity {
        set_mark(a, NONE);
        return;
    }
    let b = partner(a);
    var ring = Ring();
    if is_outline() {
        push(&ring, b);
        push(&ring, a);
    } else {
        let far = wings(a, b);
        push(&ring, a);
        push(&ring, far.x);
        push(&ring, b);
        push(&ring, far.y);
    }
    set_ring(index, ring);
    vertices[first + index] = midpoint(vertex_at(a), vertex_at(b));
    set_mark(a, index);
}

// The new vertex in the middle of an edge, or NONE.
fn middle_of(a: u32, b: u32) -> u32 {
    let end = owner(a, b);
    if end == NONE {
        return NONE;
    }
    return mark(end);
}

fn ring_with_middles(vertex: u32) -> Ring {
    var ring = Ring();
    for (var k = 0u; k < degree(vertex); k++) {
        let b = neighbour(vertex, k);
        let across = middle_of(neighbour_before(vertex, k), b);
        if across != NONE && !is_outline() {
            push(&ring, across);
        }
        let along = middle_of(vertex, b);
        push(&ring, select(along, b, along == NONE));
    }
    return ring;
}
