// The arrays of a page, and one object's place in them.
// Structs and constants are generated from `src/kernel/`.
//
// A kernel is a sequence of steps over all vertices, each written as
//
//     for (var v = next_step(); v < report.count; v += STRIDE) { ... }
//
// A step sees what all earlier ones wrote, and `total` sums over the step that has just ended.
// `resident.wgsl` and `spread.wgsl` are the two ways to run such steps.

@group(0) @binding(0) var<storage, read> jobs: array<SlotJob>;
@group(0) @binding(1) var<storage, read_write> reports: array<Report>;
@group(0) @binding(2) var<storage, read_write> marks: array<atomic<u32>>;
@group(0) @binding(5) var<storage, read_write> rays: array<Ray>;
@group(0) @binding(6) var<storage, read_write> trellis: array<vec4f>;
// Each slot's `Regions`, and then each slot's channels.
@group(0) @binding(7) var<storage, read_write> scratch: array<u32>;
// The values of all maps, row after row. WebGPU grants a kernel no ninth array.
@group(0) @binding(8) var maps: texture_3d<u32>;
// The first word of the first has a bit for each kernel that this dispatch runs, and that of the second
// its `turn`. They are indexed by a zero that is no constant, or Mesa would compile anew for each value.
@group(2) @binding(0) var<uniform> kernel_bits: array<vec4u, 2>;
@group(2) @binding(1) var<uniform> turns: array<vec4u, 2>;

// Channels hold a word per vertex, one channel after another. As many words as fit lie here, so a
// kernel puts first those that neighbours read.
var<workgroup> resident: array<u32, max(RESIDENT_WORDS, 1u)>;

var<private> job: u32;
// The vertices that the slot has room for in the page, and where its channels begin.
var<private> room: u32;
var<private> first_word: u32;
var<private> channel_length: u32;
var<private> report: Report;
var<private> space: ObjectSpace;
// The length that edges aim for, and the distance between the nodes of a ray.
var<private> edge: f32;
var<private> spacing: f32;

// `run_kernels` is generated: for each kernel of the module, as in `if begins(SCORE, kernels) { score(); }`.
fn run(group: vec3u) {
    let own_job = select(group.y, jobs[group.y].due_job, IS_RESIDENT);
    if jobs[own_job].is_due == 0u || group.x * THREADS >= jobs[own_job].capacity {
        return;
    }
    job = own_job;
    first = jobs[job].first_vertex;
    room = jobs[job].room;
    first_word = arrayLength(&jobs) * REGION_WORDS + first * SCRATCH_WORDS;
    space = jobs[job].plan.space;
    begin(group);
    run_kernels(kernel_bits[group.z].x);
    end();
}

fn begins(kernel: u32, kernels: u32) -> bool {
    let meshing = jobs[job].plan.meshing;
    edge = edge_length(meshing, report.scale);
    spacing = meshing.reach * max(edge / f32(CENTRE), min(report.scale / FEWEST_STEPS, LEAST_STEP));
    channel_length = select(report.count, jobs[job].capacity, kernel == REMESH);
    return (kernels & kernel) != 0u;
}

// A map already obeys the pins inside and outside its object, so they need only hold their own place.
fn is_local(pin: Pin) -> bool {
    return pin.side != 0.0 && jobs[job].plan.map.size.x > 0;
}

fn is_outline() -> bool {
    return space.dimensions == 2u;
}

fn total(value: vec4f) -> vec4f {
    return reduce(value, false);
}

fn least(value: vec4f) -> vec4f {
    return reduce(value, true);
}

fn anywhere(condition: bool) -> bool {
    return agreed(total(vec4(f32(condition))).x > 0.0);
}

// An entry of the slot's `Regions`.
fn region_entry(at: u32) -> f32 {
    return bitcast<f32>(scratch[job * REGION_WORDS + at]);
}

fn set_region_entry(at: u32, entry: f32) {
    scratch[job * REGION_WORDS + at] = bitcast<u32>(entry);
}

fn word(channel: u32, vertex: u32) -> u32 {
    let at = channel * channel_length + vertex;
    if at < RESIDENT_WORDS {
        return resident[at];
    }
    return scratch[first_word + at];
}

fn set_word(channel: u32, vertex: u32, bits: u32) {
    let at = channel * channel_length + vertex;
    if at < RESIDENT_WORDS {
        resident[at] = bits;
    } else {
        scratch[first_word + at] = bits;
    }
}

fn number(channel: u32, vertex: u32) -> f32 {
    return bitcast<f32>(word(channel, vertex));
}

fn set_number(channel: u32, vertex: u32, value: f32) {
    set_word(channel, vertex, bitcast<u32>(value));
}

// Three channels, from a given one.
fn triple(channel: u32, vertex: u32) -> vec3f {
    return vec3(number(channel, vertex), number(channel + 1u, vertex), number(channel + 2u, vertex));
}

fn set_triple(channel: u32, vertex: u32, value: vec3f) {
    set_number(channel, vertex, value.x);
    set_number(channel + 1u, vertex, value.y);
    set_number(channel + 2u, vertex, value.z);
}

// The first four channels, or the second.
fn quad(vertex: u32, which: u32) -> vec4f {
    return vec4(triple(4u * which, vertex), number(4u * which + 3u, vertex));
}

fn set_quad(vertex: u32, which: u32, value: vec4f) {
    set_triple(4u * which, vertex, value.xyz);
    set_number(4u * which + 3u, vertex, value.w);
}

// A channel's sum over a vertex's neighbours. The first seven are read without a loop.
fn sum_around(channel: u32, vertex: u32) -> f32 {
    let near = rings[first + vertex][0];
    let far = rings[first + vertex][1];
    var sum = number(channel, near.y) + number(channel, near.z);
    if near.x > 2u { sum += number(channel, near.w); }
    if near.x > 3u { sum += number(channel, far.x); }
    if near.x > 4u { sum += number(channel, far.y); }
    if near.x > 5u { sum += number(channel, far.z); }
    if near.x > 6u { sum += number(channel, far.w); }
    for (var k = 7u; k < near.x; k++) {
        sum += number(channel, neighbour(vertex, k));
    }
    return sum;
}

// Replaces each vertex's first quad, twice, by the mean over the vertex and its neighbours.
fn average_twice() {
    for (var source = 0u; source < 8u; source += 4u) {
        for (var v = next_step(); v < report.count; v += STRIDE) {
            let share = 1.0 / f32(degree(v) + 1u);
            for (var channel = source; channel < source + 4u; channel++) {
                set_number(channel ^ 4u, v, (number(channel, v) + sum_around(channel, v)) * share);
            }
        }
    }
}
