// The arrays that the schedule's kernels share. Each binds only those that it uses.

@group(0) @binding(0) var<storage, read_write> jobs: array<SlotJob>;
@group(0) @binding(1) var<storage, read_write> reports: array<Report>;
@group(0) @binding(2) var<storage, read> starts: array<ObjectStart>;
@group(0) @binding(5) var<storage, read_write> tracks: array<PlacedTrack>;
@group(0) @binding(6) var<storage, read_write> standings: array<PlacedStanding>;
// Objects that lie near each other, with the bounds of them all.
@group(0) @binding(7) var<storage, read_write> clusters: array<Cluster>;
@group(0) @binding(8) var<storage, read_write> control: Control;

struct Control {
    // 1 once a track has found no room, so that no round may run.
    is_stalled: atomic<u32>,
    pages: array<PageControl>,
}

struct PageControl {
    // The vertices that are left of its heap.
    free: atomic<i32>,
    // The arguments of an indirect dispatch with a workgroup for each job that is due.
    across: u32,
    due_count: atomic<u32>,
    layers: u32,
}

// The bounds of a surface, with a margin, in the space of the image's first voxel.
fn bounds_in_image(space: ObjectSpace, report: Report, margin: f32) -> mat2x3f {
    let offset = vec3f(space.origin) / space.voxels_per_unit;
    return mat2x3(report.low - margin + offset, report.high + margin + offset);
}

fn inverse_radii(start: ObjectStart) -> vec3f {
    return select(vec3f(), 1.0 / start.radii, start.radii > vec3f());
}

fn largest(vector: vec3f) -> f32 {
    return max(vector.x, max(vector.y, vector.z));
}
