// Copies stretches of one array into another, with a workgroup for each.

@group(0) @binding(0) var<storage, read> stretches: array<Stretch>;
@group(0) @binding(1) var<storage, read> before: array<vec4u>;
@group(0) @binding(2) var<storage, read_write> after: array<vec4u>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    let stretch = stretches[group.x];
    for (var i = index; i < stretch.length; i += THREADS) {
        after[stretch.destination + i] = before[stretch.source + i];
    }
}
