// Samples the field on lattices.

@group(0) @binding(0) var<storage, read> probes: array<Probe>;
@group(0) @binding(1) var<storage, read_write> probed: array<f32>;

var<private> space: ObjectSpace;

@compute @workgroup_size(THREADS)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let lattice = probes[id.y].lattice;
    space = probes[id.y].space;
    let size = vec3u(lattice.size);
    let index = vec3(id.x % size.x, id.x / size.x % size.y, id.x / (size.x * size.y));
    if index.z < size.z {
        probed[probes[id.y].first_value + id.x] = intensity_at(lattice.origin + lattice.step * vec3f(index));
    }
}
