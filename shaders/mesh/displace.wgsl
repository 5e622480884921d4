// Moves the vertices, as far as the guards against collisions and folds allow.

// Channels, beside those of `clearance`.
const IS_FOLDED = NEXT_IN_CELL;
const NEAR_FOLD = SUSPECT_RANK;
const SMOOTHING = 4u;

fn displace() {
    clearance();
    var moving = 0.0;
    for (var v = next_step(); v < report.count; v += STRIDE) {
        let moved = advance(v);
        moving += f32(abs(moved) > MOVING_ABOVE * edge) + f32(u32(is_pinched(v)) * PINCHED_WEIGHT);
    }
    report.moving = total(vec4(moving)).x / f32(report.count);
    report.iteration += 1u;
    unfold();
}

fn local_edge(vertex: u32) -> f32 {
    return edge * min(vertices[first + vertex].size, 1.0);
}

// Moves a vertex, and returns how far it went along its ray.
fn advance(vertex: u32) -> f32 {
    let ray = rays[first + vertex];
    let local = local_edge(vertex);
    let proposed = dot(ray.displacement, ray.direction);
    let wanted = clamp(proposed, -LONGEST_RETREAT * local, LONGEST_ADVANCE * local);
    let granted = grant(vertex, wanted, CLEARANCE * local, THINNEST * local);
    let free = position(vertex) + ray.displacement + ray.direction * (granted - proposed);
    let held = min(max(free, jobs[job].plan.position.low), jobs[job].plan.position.high);
    let moved = dot(held - position(vertex), ray.direction);
    vertices[first + vertex].position = held;
    vertices[first + vertex].travel += moved;
    return moved;
}

// Whether a vertex is on a thin sheet that wants to retreat. Such a sheet goes from its rim, so it
// has not settled even while it stands still.
fn is_pinched(vertex: u32) -> bool {
    let local = local_edge(vertex);
    return number(BEHIND, vertex) < local && rays[first + vertex].offset < -MOVING_ABOVE * local;
}

// Smooths away folds, and the rims of thin sheets that want to retreat.
fn unfold() {
    var found = false;
    for (var v = next_step(); v < report.count; v += STRIDE) {
        let folded = is_pinched(v) || is_folded(v);
        set_word(IS_FOLDED, v, u32(folded));
        found |= folded;
    }
    if !anywhere(found) {
        return;
    }
    for (var smoothing = 0u; smoothing < UNFOLD_PASSES; smoothing++) {
        for (var v = next_step(); v < report.count; v += STRIDE) {
            if smoothing == 0u {
                set_word(NEAR_FOLD, v, u32(is_near_fold(v)));
            }
            if word(NEAR_FOLD, v) != 0u {
                set_triple(SMOOTHING, v, 0.5 * umbrella(v));
            }
        }
        for (var v = next_step(); v < report.count; v += STRIDE) {
            if word(NEAR_FOLD, v) != 0u {
                let shift = triple(SMOOTHING, v);
                let normal = vertices[first + v].normal;
                let gap = CLEARANCE * local_edge(v);
                let granted = grant(v, dot(shift, normal), gap, gap);
                vertices[first + v].position += shift + normal * (granted - dot(shift, normal));
                vertices[first + v].travel += granted;
            }
        }
    }
}

fn is_near_fold(vertex: u32) -> bool {
    var folded = word(IS_FOLDED, vertex);
    for (var k = 0u; k < degree(vertex); k++) {
        folded |= word(IS_FOLDED, neighbour(vertex, k));
    }
    return folded != 0u;
}

fn is_folded(vertex: u32) -> bool {
    let normal = unit(vector_area(vertex));
    var folded = false;
    for (var k = 0u; k < degree(vertex); k++) {
        let vector = face(vertex, k);
        let along = dot(vector, normal);
        folded |= along * abs(along) <= FOLD_COSINE * FOLD_COSINE * squared(vector);
    }
    return folded;
}
