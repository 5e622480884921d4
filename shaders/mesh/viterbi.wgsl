// The exact cheapest choice of nodes around each loop of an outline, which is always resident.
// There is a thread for each pair of a node at the loop's first vertex and a node at the present one.

const VISITED = 1u;

fn jump(start: u32, end: u32, transition: f32) -> f32 {
    let apart = f32(start) - f32(end);
    return apart * apart * transition;
}

fn viterbi(transition: f32) {
    for (var v = next_step(); v < report.count; v += STRIDE) {
        set_word(VISITED, v, 0u);
    }
    synchronise();
    for (var start = 0u; start != NONE; start = agreed_number(next_loop(start))) {
        let closes = thread / LANES == thread % LANES;
        let cost = select(1e30, forward(start, NONE, transition) + lane_of(POOLED, start, thread % LANES), closes);
        let lowest = least_in_workgroup(vec4(cost)).x;
        let best = u32(least_in_workgroup(vec4(select(f32(CENTRE + LANES), f32(thread / LANES), cost == lowest))).x) % LANES;
        forward(start, best, transition);
        synchronise();
        if thread == 0u {
            trace_back(start, best, transition);
        }
    }
}

// For the first thread, the first vertex of the next loop, or NONE.
fn next_loop(start: u32) -> u32 {
    for (var v = start + 1u; v < report.count && thread == 0u; v++) {
        if word(VISITED, v) == 0u {
            return v;
        }
    }
    return NONE;
}

// The cost of the best path around a loop, from this thread's first node to its present one. The
// totals along the paths from the node `kept` overwrite the costs, which are no longer needed.
fn forward(start: u32, kept: u32, transition: f32) -> f32 {
    let node = thread % LANES;
    var arriving = jump(thread / LANES, node, transition);
    var side = 0u;
    var v = agreed_number(neighbour(start, 0u));
    while v != start {
        atomicStore(&tallies[side + thread], bitcast<u32>(arriving + lane_of(POOLED, v, node)));
        let next = agreed_number(neighbour(v, 0u));
        arriving = 1e30;
        for (var q = 0u; q < QUARTERS; q++) {
            let at = side + thread - node + 4u * q;
            let paths = bitcast<vec4f>(vec4(
                atomicLoad(&tallies[at]),
                atomicLoad(&tallies[at + 1u]),
                atomicLoad(&tallies[at + 2u]),
                atomicLoad(&tallies[at + 3u]),
            ));
            if thread == kept * LANES + q && kept != NONE {
                set_quarter(COSTS + q, v, paths);
            }
            let costs = with_jumps(paths, q, f32(node) - f32(CENTRE), transition);
            arriving = min(min(arriving, min(costs.x, costs.y)), min(costs.z, costs.w));
        }
        side ^= THREADS;
        v = next;
    }
    return arriving;
}

fn trace_back(start: u32, best: u32, transition: f32) {
    var steps = f32(best) - f32(CENTRE);
    var v = start;
    loop {
        set_number(CHOICE, v, steps);
        set_word(VISITED, v, 1u);
        v = neighbour(v, 1u);
        if v == start {
            break;
        }
        steps = cheapest(COSTS, v, steps, transition);
    }
}
