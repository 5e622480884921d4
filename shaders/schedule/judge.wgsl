// Takes in a round's reports, or begins new courses. A thread takes an object with all its tracks,
// and a workgroup a cluster.

@group(0) @binding(12) var<uniform> judging: Judging;
@group(0) @binding(13) var<storage, read> courses: array<Course>;
@group(0) @binding(14) var<storage, read> levels: array<Level>;

var<private> start: ObjectStart;
var<private> end_slot: u32;
var<workgroup> member_bounds: array<mat2x3f, CLUSTER_SIZE>;

@compute @workgroup_size(CLUSTER_SIZE)
fn judge(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let object = clusters[group.x].members[thread];
    var bounds = mat2x3(vec3(1e30), vec3(-1e30));
    if object != NONE {
        start = starts[object];
        end_slot = start.first_slot + start.slot_count;
        if judging.begins != 0u {
            begin_courses(object);
            sum_up(object);
        } else if take_reports() {
            sum_up(object);
        }
        if standings[object].standing.has_collapsed == 0u {
            bounds = bounds_in_image(start.space, standings[object].standing.report, 0.0);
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

fn begin_courses(object: u32) {
    let is_first = tracks[start.first_slot].track.is_measured == 0u;
    for (var slot = start.first_slot; slot < end_slot; slot++) {
        let track = &tracks[slot].track;
        if !is_first && slot != standings[object].standing.leader {
            drop_track(slot);
            continue;
        }
        let course = courses[select(object, slot, is_first)];
        (*track).position = course.position;
        (*track).next_level = course.first_level;
        (*track).end_level = course.first_level + course.level_count;
        (*track).restart |= course.restart;
        (*track).core_depth = select((*track).core_depth, course.core_depth, course.restart != 0u);
        next_level(slot);
        reports[slot] = (*track).report;
    }
}

// Says whether any track was due.
fn take_reports() -> bool {
    var alive = 0u;
    for (var slot = start.first_slot; slot < end_slot; slot++) {
        alive += 1u - tracks[slot].track.is_dropped;
    }
    var was_due = false;
    for (var slot = start.first_slot; slot < end_slot; slot++) {
        if tracks[slot].was_due != 0u {
            was_due = true;
            record(slot, reports[slot], alive > 1u);
        }
    }
    return was_due;
}

// Ends the level if the surface has settled.
fn record(slot: u32, report: Report, is_contested: bool) {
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
    (*track).is_restless = u32(!settled && swept > rules.restless * report.radius);
    (*track).rounds_left = select((*track).rounds_left - 1u, 0u, settled);
    (*track).restart = 0u;
    if has_collapsed(slot) || (is_contested && report.count > RUNAWAY) {
        stop(slot);
    }
}

fn has_collapsed(slot: u32) -> bool {
    let report = &tracks[slot].track.report;
    // Fast-math compilers drop tests for NaN, so the exponent is read instead.
    let is_finite = (bitcast<u32>((*report).area) & 0x7f800000u) != 0x7f800000u;
    return !(is_finite && (*report).radius > judging.rules.least_radius);
}

fn next_level(slot: u32) {
    let track = &tracks[slot].track;
    if (*track).next_level < (*track).end_level {
        (*track).level = levels[(*track).next_level];
        (*track).rounds_left = (*track).level.rounds;
        (*track).next_level++;
    }
}

fn stop(slot: u32) {
    tracks[slot].track.rounds_left = 0u;
    tracks[slot].track.next_level = tracks[slot].track.end_level;
}

fn drop_track(slot: u32) {
    stop(slot);
    tracks[slot].track.is_dropped = 1u;
}

// Once all tracks have ended a level, the best go on.
fn sum_up(object: u32) {
    var standing = Standing();
    loop {
        standing = ranked();
        if standing.is_running != 0u || !has_levels_left() || tracks[start.first_slot].track.is_measured == 0u {
            break;
        }
        keep_finalists();
    }
    var is_stalled = false;
    for (var slot = start.first_slot; slot < end_slot; slot++) {
        if tracks[slot].track.is_dropped == 0u {
            is_stalled |= !grow(slot);
            let track = &tracks[slot].track;
            standing.capacity += (*track).capacity;
            standing.wanted = max(standing.wanted, (*track).report.wanted);
            standing.report.is_cut_short |= (*track).report.is_cut_short;
        }
    }
    if is_stalled || standing.wanted > MAX_VERTICES || standing.report.is_cut_short != 0u {
        atomicStore(&control.is_stalled, 1u);
    }
    standings[object] = PlacedStanding(standing, tracks[standing.leader].place, u32(is_stalled));
}

fn has_levels_left() -> bool {
    var found = false;
    for (var slot = start.first_slot; slot < end_slot; slot++) {
        found |= tracks[slot].track.next_level < tracks[slot].track.end_level;
    }
    return found;
}

// Gives each track its merit, and finds the leader.
fn ranked() -> Standing {
    var standing = Standing();
    standing.leader = NONE;
    standing.share_done = 1.0;
    for (var slot = start.first_slot; slot < end_slot; slot++) {
        let track = &tracks[slot].track;
        if (*track).is_dropped != 0u {
            continue;
        }
        (*track).merit = select(merit(start, (*track).report) + (*track).credit, WORST_MERIT, has_collapsed(slot));
        if standing.leader == NONE || (*track).merit > standing.merit {
            standing.leader = slot;
            standing.merit = (*track).merit;
        }
        let levels_left = f32((*track).end_level - (*track).next_level);
        let left = levels_left + f32((*track).rounds_left) / f32(max((*track).level.rounds, 1u));
        standing.share_done = min(standing.share_done, 1.0 - left / 2.0);
        standing.is_running |= u32((*track).rounds_left > 0u || (*track).is_measured == 0u);
    }
    standing.report = tracks[standing.leader].track.report;
    standing.is_restless = tracks[standing.leader].track.is_restless;
    standing.has_collapsed = u32(has_collapsed(standing.leader));
    return standing;
}

// Drops all tracks but a few good ones that differ from each other, and takes those to their next level.
fn keep_finalists() {
    var kept = vec4(NONE);
    const_assert FINALISTS <= 4u;
    for (var place = 0u; place < FINALISTS; place++) {
        var best = NONE;
        for (var slot = start.first_slot; slot < end_slot; slot++) {
            var is_open = tracks[slot].track.is_dropped == 0u;
            for (var i = 0u; i < place && kept[i] != NONE; i++) {
                is_open &= slot != kept[i] && !are_alike(tracks[kept[i]].track.report, tracks[slot].track.report);
            }
            if is_open && (best == NONE || tracks[slot].track.merit > tracks[best].track.merit) {
                best = slot;
            }
        }
        kept = select(kept, vec4(best), vec4(place) == vec4(0u, 1u, 2u, 3u));
    }
    for (var slot = start.first_slot; slot < end_slot; slot++) {
        if any(kept == vec4(slot)) {
            tracks[slot].track.credit += MERIT_MEMORY * merit(start, tracks[slot].track.report);
            next_level(slot);
        } else {
            drop_track(slot);
        }
    }
}

fn are_alike(a: Report, b: Report) -> bool {
    let apart = largest(max(abs(a.low - b.low), abs(a.high - b.high)));
    return apart < ALIKE_BOUNDS * a.radius && abs(a.radius - b.radius) < ALIKE_RADII * a.radius;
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
    let cell = select(finest * finest, finest, start.space.dimensions == 2u);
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
