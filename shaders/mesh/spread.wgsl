// Runs a large mesh with a thread per vertex, and a dispatch per step of one kernel.
// `resident.wgsl` says what each function is for.
//
// Every dispatch walks through the kernel from its start. It skips all steps but its own, and takes
// earlier totals from a journal, so loops and early exits go the same way each time. A workgroup
// leaves its part of a total, and the next dispatch sums the parts.

const IS_RESIDENT = false;
const RESIDENT_WORDS = 0u;
const STRIDE = 1u << 30u;
const SCRATCH_WORDS = CHANNELS + LEDGERS;
// What follows the channels, each with a word per vertex of the slot's room. Tallies take two.
const PARTS = CHANNELS;
const JOURNAL = CHANNELS + 1u;
const TALLIES = CHANNELS + 2u;
// The most totals over two steps in a row.
const OPEN_TOTALS = 8u;

// Twice the number of this dispatch's step, from 1, plus 1 if it is the kernel's last dispatch.
var<private> turn: u32;
var<private> own_group: u32;
var<private> group_count: u32;
var<private> steps_begun: u32;
var<private> totals_taken: u32;
var<private> ranks_before: u32;

// The report as the kernel found it is kept in the second half of the array.
fn begin(group: vec3u) {
    turn = turns[group.z].x;
    own_group = group.x;
    group_count = (jobs[job].capacity + THREADS - 1u) / THREADS;
    let slot = jobs[job].plan.slot;
    let copy = slot + arrayLength(&reports) / 2u;
    report = reports[select(copy, slot, turn / 2u == 1u)];
    if turn == 2u && own_group == 0u && thread == 0u {
        reports[copy] = report;
    }
}

// A kernel of one step changes no report.
fn end() {
    if turn % 2u == 1u && turn > 3u && own_group == 0u && thread == 0u {
        report.is_cut_short |= u32(steps_begun > turn / 2u || are_loops_cut_short(min(space.dimensions, 2u)));
        reports[jobs[job].plan.slot] = report;
    }
}

// How many dispatches ago the step that was begun last has run; negative if it has not yet.
fn age() -> i32 {
    return i32(turn / 2u) - i32(steps_begun);
}

fn own_vertex() -> u32 {
    return own_group * THREADS + thread;
}

fn next_step() -> u32 {
    steps_begun++;
    return select(NONE, own_vertex(), age() == 0);
}

fn takes_last_step() -> bool {
    return agreed(turn % 2u == 1u && own_group == 0u);
}

fn entry_at(ledger: u32, index: u32) -> vec4f {
    let at = first_word + ledger * room + 4u * index;
    return bitcast<vec4f>(vec4(scratch[at], scratch[at + 1u], scratch[at + 2u], scratch[at + 3u]));
}

fn set_entry_at(ledger: u32, index: u32, entry: vec4f) {
    for (var i = 0u; i < 4u && thread == 0u; i++) {
        scratch[first_word + ledger * room + 4u * index + i] = bitcast<u32>(entry[i]);
    }
}

fn first_part() -> u32 {
    return totals_taken % OPEN_TOTALS * group_count;
}

// This thread's share of the parts that the first so many workgroups have left.
fn share_of_parts(groups: u32, take_least: bool) -> vec4f {
    var share = vec4(select(0.0, 1e30, take_least));
    for (var group = thread; group < groups; group += THREADS) {
        share = combine(share, entry_at(PARTS, first_part() + group), take_least);
    }
    return share;
}

fn reduce(value: vec4f, take_least: bool) -> vec4f {
    var result = vec4f();
    if agreed(age() == 0 || age() == 1) {
        let share = share_of_parts(select(0u, group_count, age() == 1), take_least);
        let reduced = reduce_in_workgroup(select(share, value, age() == 0), take_least);
        if age() == 0 {
            set_entry_at(PARTS, first_part() + own_group, reduced);
        } else {
            result = reduced;
            if own_group == 0u {
                set_entry_at(JOURNAL, totals_taken, reduced);
            }
        }
    } else if age() > 1 {
        result = entry_at(JOURNAL, totals_taken);
    }
    totals_taken++;
    return result;
}

fn rank_by(channel: u32) -> u32 {
    var count = 0u;
    if agreed(age() == 0) {
        let v = own_vertex();
        count = select(0u, word(channel, min(v, report.count - 1u)), v < report.count);
        let ranks = scan_in_workgroup(count);
        if v < report.count {
            set_word(channel, v, ranks.before);
        }
    }
    if agreed(age() == 1) {
        ranks_before = u32(total_in_workgroup(share_of_parts(own_group, false)).x);
    }
    return u32(total(vec4(f32(count))).x);
}

fn rank(channel: u32, vertex: u32) -> u32 {
    return ranks_before + word(channel, vertex);
}

fn share_tallies() {
    workgroupBarrier();
    for (var which = 0u; which < 2u && age() == 0; which++) {
        scratch[first_word + (TALLIES + which) * room + own_vertex()] = atomicLoad(&tallies[which * THREADS + thread]);
    }
}

fn whole_tally(which: u32, is_parity: bool) -> u32 {
    var whole = 0u;
    for (var group = 0u; group < group_count; group++) {
        let part = scratch[first_word + (TALLIES + which) * room + group * THREADS + thread];
        whole = select(whole + part, whole ^ part, is_parity);
    }
    return whole;
}
