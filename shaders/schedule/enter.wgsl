// Makes each track's first shape from a mesh, with a workgroup per slot of a page.

@group(0) @binding(9) var<storage, read> entries: array<Entry>;
@group(0) @binding(10) var<storage, read> originals: array<Original>;
@group(0) @binding(11) var<storage, read> pins: array<Pin>;

@compute @workgroup_size(CLUSTER_SIZE)
fn enter(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let entry = entries[group.x];
    let start = starts[entry.slot];
    let shape = start.shape;
    for (var v = thread; v < entry.vertex_count; v += CLUSTER_SIZE) {
        var original = originals[entry.first_original + v];
        original.vertex.position = shape.centre + shape.radii * original.vertex.position;
        let n = original.ring.neighbours;
        vertices[entry.place.first_vertex + v] = original.vertex;
        rings[entry.place.first_vertex + v] = array(
            vec4(original.ring.degree, n[0], n[1], n[2]),
            vec4(n[3], n[4], n[5], n[6]),
            vec4(n[7], n[8], n[9], n[10]),
        );
    }
    if thread < start.pin_count {
        jobs[group.x].plan.pins[thread] = pins[start.first_pin + thread];
    }
    if thread == 0u {
        jobs[group.x].plan.slot = entry.slot;
        jobs[group.x].plan.space = start.space;
        jobs[group.x].plan.map = start.map;
        jobs[group.x].plan.pin_count = start.pin_count;
        var track = Track();
        track.capacity = shape.capacity;
        track.report.count = entry.vertex_count;
        tracks[entry.slot] = PlacedTrack(track, entry.place, NONE, 0u, array<u32, 3>());
    }
}
