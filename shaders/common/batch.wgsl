// The arrays of a batch, and one workgroup's place in them.
// Structs and constants are generated from `src/kernel/`.

struct Scratch {
    values: array<f32, 8>,
    partner: u32,
    mark: atomic<u32>,
    link: u32,
    flag: u32,
}

@group(0) @binding(0) var<storage, read> jobs: array<SlotJob>;
@group(0) @binding(1) var<storage, read_write> reports: array<Report>;
@group(0) @binding(2) var<storage, read_write> regions: array<Regions>;
@group(0) @binding(3) var<storage, read_write> vertices: array<Vertex>;
@group(0) @binding(4) var<storage, read_write> rings: array<Ring>;
@group(0) @binding(5) var<storage, read_write> rays: array<Ray>;
@group(0) @binding(6) var<storage, read_write> trellis: array<Trellis>;
@group(0) @binding(7) var<storage, read_write> scratch: array<Scratch>;

// This thread's index in its workgroup.
var<private> thread: u32;
var<private> job: u32;
var<private> slot: u32;
// Where the slot's vertices begin in the per-vertex arrays.
var<private> first: u32;
// The object's report as the kernel found it.
var<private> report: Report;
var<private> space: ObjectSpace;
// The length that edges aim for, and the distance between the nodes of a ray.
var<private> edge: f32;
var<private> spacing: f32;

fn begin(job_index: u32, thread_index: u32) {
    job = job_index;
    thread = thread_index;
    slot = jobs[job].plan.slot;
    first = jobs[job].first_vertex;
    report = reports[slot];
    space = jobs[job].plan.space;
    let meshing = jobs[job].plan.meshing;
    edge = edge_length(meshing, report.scale);
    spacing = meshing.reach * max(edge / f32(CENTRE), min(report.scale / FEWEST_STEPS, LEAST_STEP));
}

fn edge_length(meshing: Meshing, scale: f32) -> f32 {
    return max(scale / meshing.resolution, min(meshing.shortest_edge, scale / FEWEST_EDGES));
}

fn is_outline() -> bool {
    return space.dimensions == 2u;
}

// The squared radius of a point in an ellipsoid.
fn depth_in(point: vec3f, centre: vec3f, squares: vec3f, products: vec3f) -> f32 {
    let d = point - centre;
    return dot(squares, d * d) + 2.0 * dot(products, d * d.yzx);
}

// Each vertex has two quads of scratch values.
fn quad(vertex: u32, which: u32) -> vec4f {
    let values = &scratch[first + vertex].values;
    let at = 4u * which;
    return vec4((*values)[at], (*values)[at + 1u], (*values)[at + 2u], (*values)[at + 3u]);
}

fn set_quad(vertex: u32, which: u32, value: vec4f) {
    let values = &scratch[first + vertex].values;
    let at = 4u * which;
    (*values)[at] = value.x;
    (*values)[at + 1u] = value.y;
    (*values)[at + 2u] = value.z;
    (*values)[at + 3u] = value.w;
}
