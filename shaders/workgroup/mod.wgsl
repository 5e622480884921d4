// What the threads of one workgroup do together, in a fixed order. Every thread must make each call.
// One of the files beside this one has the entry point, which calls `run`, and `reduce_in_workgroup`.

const SIDE = 16u;

// This thread's index in its workgroup.
var<private> thread: u32;
var<workgroup> agreement: u32;
var<workgroup> counts: array<u32, THREADS>;
var<workgroup> subcounts: array<u32, SIDE>;
// Two counters or words of bits per thread.
var<workgroup> tallies: array<atomic<u32>, 2u * THREADS>;

// Makes every thread's writes visible to the others.
fn synchronise() {
    storageBarrier();
    workgroupBarrier();
}

// The first thread's number. A compiler knows that it is uniform, so barriers may depend on it.
fn agreed_number(number: u32) -> u32 {
    if thread == 0u {
        agreement = number;
    }
    return workgroupUniformLoad(&agreement);
}

fn agreed(condition: bool) -> bool {
    return agreed_number(u32(condition)) != 0u;
}

fn combine(a: vec4f, b: vec4f, take_least: bool) -> vec4f {
    return select(a + b, min(a, b), take_least);
}

fn total_in_workgroup(value: vec4f) -> vec4f {
    return reduce_in_workgroup(value, false);
}

fn least_in_workgroup(value: vec4f) -> vec4f {
    return reduce_in_workgroup(value, true);
}

fn clear_tallies() {
    workgroupBarrier();
    atomicStore(&tallies[thread], 0u);
    atomicStore(&tallies[THREADS + thread], 0u);
    workgroupBarrier();
}

struct Scan {
    // The sum over the threads before this one, and over all.
    before: u32,
    total: u32,
}

fn scan_in_workgroup(count: u32) -> Scan {
    workgroupBarrier();
    counts[thread] = count;
    workgroupBarrier();
    if thread < SIDE {
        var running = 0u;
        for (var i = thread * SIDE; i < (thread + 1u) * SIDE; i++) {
            let own = counts[i];
            counts[i] = running;
            running += own;
        }
        subcounts[thread] = running;
    }
    workgroupBarrier();
    var result = Scan(counts[thread], 0u);
    for (var i = 0u; i < SIDE; i++) {
        result.before += select(0u, subcounts[i], i < thread / SIDE);
        result.total += subcounts[i];
    }
    return result;
}

// Mesa's software driver allows a thread 65,535 turns of loops in all, and then silently ends every
// loop after one. `two` must be 2, but not a constant.
fn are_loops_cut_short(two: u32) -> bool {
    var turns = 0u;
    loop {
        turns++;
        continuing {
            break if turns * turns > two;
        }
    }
    return turns < 2u;
}
