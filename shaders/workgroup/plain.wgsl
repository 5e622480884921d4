// Reductions through workgroup memory alone.

var<workgroup> terms: array<vec4f, THREADS>;
var<workgroup> subtotals: array<vec4f, SIDE>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    thread = index;
    run(group);
}

fn reduce_in_workgroup(value: vec4f, take_least: bool) -> vec4f {
    terms[thread] = value;
    workgroupBarrier();
    if thread < SIDE {
        var subtotal = terms[thread];
        for (var i = thread + SIDE; i < THREADS; i += SIDE) {
            subtotal = combine(subtotal, terms[i], take_least);
        }
        subtotals[thread] = subtotal;
    }
    workgroupBarrier();
    var result = subtotals[0];
    for (var i = 1u; i < SIDE; i++) {
        result = combine(result, subtotals[i], take_least);
    }
    return result;
}
