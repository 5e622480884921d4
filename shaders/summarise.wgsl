// The sum, the scatter and the range of the finite stored values in each run of voxels.

@group(0) @binding(0) var<storage, read> runs: array<RowSpan>;
@group(0) @binding(1) var<storage, read_write> summaries: array<SpanStatistics>;

@compute @workgroup_size(THREADS)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&runs) {
        return;
    }
    let run = runs[id.x];
    var summary = SpanStatistics();
    for (var x = 0; x < i32(run.length); x++) {
        let voxel = stored_at(run.first + vec3(x, 0, 0));
        if voxel.is_finite {
            let is_first = summary.count == 0u;
            summary.low = select(min(summary.low, voxel.value), voxel.value, is_first);
            summary.high = select(max(summary.high, voxel.value), voxel.value, is_first);
            summary.sum += voxel.value;
            summary.count++;
        }
    }
    for (var x = 0; x < i32(run.length); x++) {
        let voxel = stored_at(run.first + vec3(x, 0, 0));
        let departure = select(0.0, voxel.value - summary.sum / f32(summary.count), voxel.is_finite);
        summary.scatter += departure * departure;
        summary.at_high += u32(voxel.is_finite && voxel.value == summary.high);
    }
    summaries[id.x] = summary;
}
