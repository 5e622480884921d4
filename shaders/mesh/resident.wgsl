// Runs a small mesh in one workgroup: a step ends at a barrier, and a dispatch holds many kernels.

const IS_RESIDENT = true;
const STRIDE = THREADS;
const SCRATCH_WORDS = CHANNELS;

fn begin(group: vec3u) {
    report = reports[jobs[job].plan.slot];
}

fn end() {
    let is_cut_short = are_loops_cut_short(min(space.dimensions, 2u));
    synchronise();
    if thread == 0u {
        reports[jobs[job].plan.slot] = report;
    }
    synchronise();
    if is_cut_short {
        reports[jobs[job].plan.slot].is_cut_short = 1u;
    }
}

// This thread's first vertex.
fn next_step() -> u32 {
    synchronise();
    return thread;
}

// Begins a kernel's last step, if that is the work of one workgroup, and says whether it is this.
fn takes_last_step() -> bool {
    synchronise();
    return true;
}

fn reduce(value: vec4f, take_least: bool) -> vec4f {
    return reduce_in_workgroup(value, take_least);
}

// Ranks the vertices by the counts that the last step left in a channel, and returns their sum.
fn rank_by(channel: u32) -> u32 {
    let count = agreed_number(report.count);
    var sum = 0u;
    for (var start = 0u; start < count; start += THREADS) {
        let v = start + thread;
        let ranks = scan_in_workgroup(select(0u, word(channel, min(v, count - 1u)), v < count));
        if v < count {
            set_word(channel, v, sum + ranks.before);
        }
        sum += ranks.total;
    }
    return sum;
}

// In the next step, the sum of the counts before one of this thread's own vertices.
fn rank(channel: u32, vertex: u32) -> u32 {
    return word(channel, vertex);
}

// Hands on what the last step has added to the tallies.
fn share_tallies() {}

// In the last step, this thread's entry of a tally over all vertices: a sum, or else a parity.
fn whole_tally(which: u32, is_parity: bool) -> u32 {
    return atomicLoad(&tallies[which * THREADS + thread]);
}
