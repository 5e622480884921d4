// Samples the field along rays, and on lattices.

// Fills each vertex's samples: intensities between the nodes, or the gradient energy at them.
@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    begin(group.y, index);
    let vertex = group.x * RAYS_PER_GROUP + thread / LANES;
    let lane = thread % LANES;
    if vertex >= report.count {
        return;
    }
    let at_nodes = jobs[job].plan.evidence.measure == MEASURE_GRADIENT;
    let distance = select(sample_steps(lane), node_steps(lane), at_nodes) * spacing;
    let direction = rays[first + vertex].direction;
    var point = position(vertex) + direction * distance;
    if jobs[job].plan.position.open_border != 0u {
        let nearest = clamp(point, space.first / space.voxels_per_unit, space.last / space.voxels_per_unit);
        point = select(point, nearest, abs(direction) < vec3(HEAD_ON));
    }
    var value = intensity_at(point);
    if at_nodes && value > PRESENT {
        value = squared(interpolate(gradient, point).xyz);
    }
    trellis[first + vertex].samples[lane] = value;
}

@group(0) @binding(8) var<storage, read> probes: array<Probe>;
@group(0) @binding(9) var<storage, read_write> probed: array<f32>;

@compute @workgroup_size(THREADS)
fn probe(@builtin(global_invocation_id) id: vec3u) {
    let lattice = probes[id.y].lattice;
    space = probes[id.y].space;
    let size = vec3u(lattice.size);
    let index = vec3(id.x % size.x, id.x / size.x % size.y, id.x / (size.x * size.y));
    if index.z < size.z {
        probed[probes[id.y].first_value + id.x] = intensity_at(lattice.origin + lattice.step * vec3f(index));
    }
}
