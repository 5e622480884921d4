// One layer, with a thread per cell and block of outputs. A workgroup's threads all read the same
// weights, and neighbouring inputs.

@group(0) @binding(0) var<uniform> placed: PlacedLayer;
// A row is one weight for each output of a block.
@group(0) @binding(1) var<storage, read> rows: array<mat4x4f>;
// Each look's tensors, by quads of channels and then by cells.
@group(0) @binding(2) var<storage, read_write> tensors: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> logits: array<f32>;

// A cube, or in a picture a square.
fn sized(side: u32) -> vec3u {
    return vec3(side, side, select(side, 1u, placed.dimensions == 2u));
}

fn count(size: vec3u) -> u32 {
    return size.x * size.y * size.z;
}

fn index_of(at: u32, size: vec3u) -> vec3u {
    return vec3(at % size.x, at / size.x % size.y, at / (size.x * size.y));
}

fn place_of(index: vec3u, size: vec3u) -> u32 {
    return index.x + size.x * (index.y + size.y * index.z);
}

@compute @workgroup_size(LAYER_THREADS)
fn convolve(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let layer = placed.layer;
    let source_size = sized(placed.source_side);
    let size = sized(placed.source_side / layer.stride);
    let cell = group.x * LAYER_THREADS + thread;
    let index = index_of(cell, size);
    let source = group.z * placed.look_quads + placed.first_source;
    let taps = sized(layer.size);
    var row = layer.first_row + group.y * (1u + count(taps) * layer.inputs);
    var sums = rows[row];
    for (var tap = 0u; tap < count(taps); tap++) {
        // Before the first cell, an index wraps to beyond the last.
        let other = index * layer.stride + index_of(tap, taps) - taps / 2u;
        let is_within = all(other < source_size);
        let first = source + select(0u, place_of(other, source_size), is_within);
        for (var quad = 0u; quad < layer.inputs / 4u; quad++) {
            let inputs = select(vec4f(), tensors[first + quad * count(source_size)], is_within);
            sums += rows[row + 1u] * inputs.x + rows[row + 2u] * inputs.y + rows[row + 3u] * inputs.z + rows[row + 4u] * inputs.w;
            row += 4u;
        }
    }
    if cell < count(size) {
        let destination = group.z * placed.look_quads + placed.first_target;
        join(sums[0], 4u * group.y, index, size, source, destination);
        join(sums[1], 4u * group.y + 1u, index, size, source, destination);
        join(sums[2], 4u * group.y + 2u, index, size, source, destination);
        join(sums[3], 4u * group.y + 3u, index, size, source, destination);
    }
}

fn join(sums: vec4f, quad: u32, index: vec3u, size: vec3u, source: u32, destination: u32) {
    let result = max(sums, vec4f());
    let at = quad * count(size) + place_of(index, size);
    if placed.layer.join == ADDS_REPEATED {
        let copies = sized(2u);
        for (var copy = 0u; copy < count(copies); copy++) {
            let finer = place_of(2u * index + index_of(copy, copies), size * copies);
            tensors[destination + quad * count(size * copies) + finer] += result;
        }
    } else if placed.layer.join == ADDS_SOURCE {
        tensors[destination + at] = result + tensors[source + at];
    } else {
        tensors[destination + at] = result;
    }
}

// Takes the channels that the last layer has left in each cell to one logit.
@compute @workgroup_size(LAYER_THREADS)
fn read_out(@builtin(global_invocation_id) id: vec3u) {
    let cells = count(sized(placed.source_side));
    let first = id.z * placed.look_quads + placed.first_target + id.x;
    let weights = rows[arrayLength(&rows) - 2u];
    logits[id.z * cells + id.x] = rows[arrayLength(&rows) - 1u][0].x
        + dot(weights[0], tensors[first]) + dot(weights[1], tensors[first + cells])
        + dot(weights[2], tensors[first + 2u * cells]) + dot(weights[3], tensors[first + 3u * cells]);
}
