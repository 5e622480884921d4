// Reductions within subgroups first, whatever their size. None has fewer than four threads.

var<workgroup> subtotals: array<vec4f, THREADS / 4u>;
// Where this thread writes its subgroup's subtotal, or NONE.
var<private> own_subtotal: u32;
var<private> subgroup_count: u32;

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_index) index: u32,
    @builtin(subgroup_id) subgroup: u32,
    @builtin(subgroup_invocation_id) member: u32,
    @builtin(num_subgroups) count: u32,
) {
    thread = index;
    own_subtotal = select(NONE, subgroup, member == 0u);
    subgroup_count = count;
    run(group);
}

fn reduce_in_workgroup(value: vec4f, take_least: bool) -> vec4f {
    var subtotal: vec4f;
    if take_least {
        subtotal = subgroupMin(value);
    } else {
        subtotal = subgroupAdd(value);
    }
    workgroupBarrier();
    if own_subtotal != NONE {
        subtotals[own_subtotal] = subtotal;
    }
    workgroupBarrier();
    var result = subtotals[0];
    for (var i = 1u; i < subgroup_count; i++) {
        result = combine(result, subtotals[i], take_least);
    }
    return result;
}
