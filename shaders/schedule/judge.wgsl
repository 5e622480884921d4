// Takes in a round's reports, or begins new courses. A thread takes an object, and
// a workgroup a cluster.

@group(0) @binding(12) var<uniform> judging: Judging;
@group(0) @binding(13) var<storage, read> courses: array<Course>;
@group(0) @binding(14) var<storage, read> levels: array<Level>;

var<workgroup> member_bounds: array<mat2x3f, CLUSTER_SIZE>;

@compute @workgroup_size(CLUSTER_SIZE)
fn judge(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let object = clusters[group.x].members[thread];
    var bounds = mat2x3(vec3(1e30), vec3(-1e30));
    if object != NONE {
        if judging.begins != 0u {
            begin_course(object);
            sum_up(object);
        } else if tracks[object].was_due != 0u {
            record(object, reports[object]);
            sum_up(object);
        }
        if standings[object].standing.has_collapsed == 0u {
            bounds = bounds_in_image(starts[object].space, standings[object].standing.report, 0.0);
        }
    }
    for (var page = thread; page < arrayLength(&control.pages) && group.x == 0u; page += CLUSTER_SIZE) {
        atomicStore(&control.pages[page].due_count, 0u);
    }
    member_bounds[thread] = bounds;
    workgroupBarrier();
    if thread == 0u {
        for (var i = 1u; i < CLUSTER_SIZE; i++) {
            bounds = mat2x3(min(bounds[0], member_bounds[i][0]), max(bounds[1], member_bounds[i][1]));
        }
        clusters[group.x].low = bounds[0];
        clusters[group.x].high = bounds[1];
    }
}

fn begin_course(slot: u32) {
    let track = &tracks[slot].track;
    let course = courses[slot];
    (*track).position = course.position;
    (*track).next_level = course.first_level;
    (*track).end_level = course.first_level + course.level_count;
    (*track).restart |= course.restart;
    (*track).core_depth = select((*track).core_depth, course.core_depth, course.restart != 0u);
    reports[slot] = (*track).report;
}

// Ends the level if the surface has settled.
fn record(slot: u32, report: Report) {
    let track = &tracks[slot].track;
    let before = (*track).report;
    let rules = judging.rules;
    (*track).report = report;
    if (*track).is_measured == 0u {
        (*track).is_measured = 1u;
        return;
    }
    let edge = edge_length((*track).level.meshing, report.scale);
    let swept = abs(report.volume - before.volume) / report.area / f32(ROUND_LENGTH);
    let reached = largest(max(abs(report.low - before.low), abs(report.high - before.high)));
    let steady = swept < rules.swept * edge && reached < rules.reached * edge && report.moving < rules.trembling;
    let remeshed = u32(abs(i32(report.count) - i32(before.count))) > report.count / 10u;
    let settled = (report.moving < rules.moving || steady) && !remeshed;
    (*track).is_restless = u32(!settled && (swept > rules.restless * report.radius || reached > edge));
    (*track).rounds_left = select((*track).rounds_left - 1u, 0u, settled);
    (*track).restart = 0u;
    if has_collapsed(slot) {
        (*track).rounds_left = 0u;
        (*track).next_level = (*track).end_level;
    }
}

fn has_collapsed(slot: u32) -> bool {
    let report = &tracks[slot].track.report;
    // Fast-math compilers drop tests for NaN, so the exponent is read instead.
    let is_finite = (bitcast<u32>((*report).area) & 0x7f800000u) != 0x7f800000u;
    return !(is_finite && (*report).radius > judging.rules.least_radius);
}

fn sum_up(slot: u32) {
    let track = &tracks[slot].track;
    while (*track).rounds_left == 0u && (*track).next_level < (*track).end_level {
        (*track).level = levels[(*track).next_level];
        (*track).rounds_left = (*track).level.rounds;
        (*track).next_level++;
    }
    let is_stalled = !grow(slot);
    let levels_left = f32((*track).end_level - (*track).next_level);
    var standing = Standing();
    standing.report = (*track).report;
    standing.has_collapsed = u32(has_collapsed(slot));
    standing.is_restless = (*track).is_restless;
    standing.is_running = u32((*track).rounds_left > 0u || (*track).is_measured == 0u);
    standing.share_done = 1.0 - (levels_left + f32((*track).rounds_left) / f32(max((*track).level.rounds, 1u))) / 2.0;
    standing.capacity = (*track).capacity;
    if is_stalled || standing.report.wanted > MAX_VERTICES || standing.report.is_cut_short != 0u {
        atomicStore(&control.is_stalled, 1u);
    }
    standings[slot] = PlacedStanding(standing, tracks[slot].place, u32(is_stalled));
}

// Raises the capacity to what the next round may need, and says whether the page has room for that.
// Where a track lies depends on the order of the threads, but no result does.
fn grow(slot: u32) -> bool {
    let track = &tracks[slot].track;
    let place = &tracks[slot].place;
    let report = (*track).report;
    if (*track).rounds_left == 0u || (*track).is_measured == 0u {
        return true;
    }
    let finest = edge_length(levels[(*track).end_level - 1u].meshing, report.scale);
    let cell = select(finest * finest, finest, starts[slot].space.dimensions == 2u);
    let expected = u32(min(EXPECTED_VERTICES * report.area / cell, f32(MAX_VERTICES)));
    let needed = min(max(expected, max(report.wanted, report.count) * 5u / 4u), MAX_VERTICES);
    if needed <= (*track).capacity {
        return true;
    }
    let capacity = min(needed + needed / 2u, MAX_VERTICES);
    (*track).capacity = capacity;
    if capacity > judging.most_resident {
        return false;
    }
    let free = atomicSub(&control.pages[(*place).page].free, i32(capacity));
    if free < i32(capacity) {
        return false;
    }
    tracks[slot].moves_from = (*place).first_vertex;
    (*place).first_vertex = u32(free) - capacity;
    (*place).room = capacity;
    return true;
}
