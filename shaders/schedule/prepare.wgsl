// Moves the tracks that have grown, and plans their next round, with a workgroup per slot of a page.

@compute @workgroup_size(CLUSTER_SIZE)
fn prepare(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let slot = jobs[group.x].plan.slot;
    let place = tracks[slot].place;
    let moves_from = tracks[slot].moves_from;
    for (var v = thread; v < tracks[slot].track.report.count && moves_from != NONE; v += CLUSTER_SIZE) {
        vertices[place.first_vertex + v] = vertices[moves_from + v];
        rings[place.first_vertex + v] = rings[moves_from + v];
    }
    storageBarrier();
    if thread != 0u {
        return;
    }
    let track = &tracks[slot].track;
    let is_due = ((*track).rounds_left > 0u || (*track).is_measured == 0u) && atomicLoad(&control.is_stalled) == 0u;
    let job = &jobs[group.x];
    tracks[slot].moves_from = NONE;
    tracks[slot].was_due = u32(is_due);
    (*job).is_due = u32(is_due);
    if !is_due {
        return;
    }
    jobs[atomicAdd(&control.pages[place.page].due_count, 1u)].due_job = group.x;
    (*job).first_vertex = place.first_vertex;
    (*job).room = place.room;
    (*job).capacity = (*track).capacity;
    (*job).plan.position = (*track).position;
    (*job).plan.meshing = (*track).level.meshing;
    (*job).plan.evidence = (*track).level.evidence;
    (*job).plan.search = (*track).level.search;
    (*job).plan.stiffness = (*track).level.stiffness;
    (*job).plan.restart = (*track).restart;
    (*job).plan.core_depth = (*track).core_depth;
    (*job).plan.occupant = occupant(starts[slot], (*track).report, vec3f());
    if (*track).is_measured != 0u {
        find_rivals(group.x, slot, (*track).report);
    }
}

fn occupant(start: ObjectStart, report: Report, shift: vec3f) -> Occupant {
    return Occupant(report.centroid + shift, start.radius, report.squares, 0u, report.products, 0u, start.centre + shift, 0u);
}

fn meet(a: mat2x3f, b: mat2x3f) -> bool {
    return all(a[0] <= b[1]) && all(b[0] <= a[1]);
}

// Whether one start is nested in another, once it is moved by an offset.
fn encloses(outer: ObjectStart, inner: ObjectStart, offset: vec3f) -> bool {
    let apart = abs(inner.centre + offset - outer.centre);
    let is_concentric = length(apart * inverse_radii(inner)) < CONCENTRIC;
    return largest(apart + inner.radii - outer.radii) <= NESTING_SLACK || (is_concentric && outer.radius > inner.radius);
}

// The objects within a track's reach; if there are too many, those in which its centre lies deepest.
fn find_rivals(job: u32, object: u32, report: Report) {
    let start = starts[object];
    let reach = bounds_in_image(start.space, report, RIVAL_REACH * report.scale);
    // Each one's depth, and its object, which breaks ties.
    var ranks = array<vec2f, MAX_RIVALS>();
    var count = 0u;
    for (var cluster = 0u; cluster < arrayLength(&clusters); cluster++) {
        if !meet(reach, mat2x3(clusters[cluster].low, clusters[cluster].high)) {
            continue;
        }
        for (var i = 0u; i < CLUSTER_SIZE && clusters[cluster].members[i] != NONE; i++) {
            let other = clusters[cluster].members[i];
            let theirs = starts[other];
            let rivalling = standings[other].standing.report;
            let shift = vec3f(theirs.space.origin - start.space.origin) / start.space.voxels_per_unit;
            if other == object || standings[other].standing.has_collapsed != 0u
                || !meet(reach, bounds_in_image(theirs.space, rivalling, 0.0))
                || encloses(start, theirs, shift) || encloses(theirs, start, -shift) {
                continue;
            }
            let rival = occupant(theirs, rivalling, shift);
            let own = vec2(depth_in(report.centroid, rival.centre, rival.squares, rival.products), f32(other));
            var at = count;
            if count == MAX_RIVALS {
                at = 0u;
                for (var k = 1u; k < MAX_RIVALS; k++) {
                    at = select(at, k, comes_before(ranks[at], ranks[k]));
                }
                if comes_before(ranks[at], own) {
                    continue;
                }
            }
            ranks[at] = own;
            jobs[job].plan.rivals[at] = rival;
            count = min(count + 1u, MAX_RIVALS);
        }
    }
    jobs[job].plan.rival_count = count;
}

fn comes_before(a: vec2f, b: vec2f) -> bool {
    return a.x < b.x || (a.x == b.x && a.y < b.y);
}
