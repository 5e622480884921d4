// Normalises an image and smooths it with a Gaussian of up to RADIUS taps on either side, in one pass.
//
// A workgroup smooths a tile of each slice in its own memory, and marches along z with the last few
// results in registers. A line that names TAP is repeated for each tap, and Z_TAP for each along z.

const TAPS = 2u * RADIUS + 1u;
const Z_TAPS = 2u * Z_RADIUS + 1u;
const WIDE = TILE_WIDTH + 2u * RADIUS;
const TALL = TILE_HEIGHT + 2u * RADIUS;

// Each tap's weight along x, y and z. Those beyond a narrower Gaussian's ends are zero.
@group(0) @binding(1) var<uniform> weights: array<vec4f, TAPS>;

var<workgroup> tile: array<f32, WIDE * TALL>;
var<workgroup> rows: array<f32, TILE_WIDTH * TALL>;

// A gap pulls the plain sum below PRESENT. Only then are the taps looked at one by one.
fn blurred(values: array<f32, TAPS>, axis: u32) -> f32 {
    var plain = 0.0;
    plain += values[TAP] * weights[TAP][axis];
    if plain > PRESENT {
        return plain;
    }
    var sum = Sum();
    sum = add(sum, values[TAP], weights[TAP][axis]);
    return filled(sum);
}

@compute @workgroup_size(TILE_WIDTH, TILE_HEIGHT)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) own: vec3u) {
    let thread = own.y * TILE_WIDTH + own.x;
    let corner = vec2i(group.xy * vec2(TILE_WIDTH, TILE_HEIGHT));
    let first = i32(blur.first_slice + group.z * MARCH);
    let end = min(first + i32(MARCH), i32(blur.end_slice));
    var column = array<f32, TAPS>();
    for (var z = first - i32(Z_RADIUS); z < end + i32(Z_RADIUS); z++) {
        for (var i = thread; i < WIDE * TALL; i += TILE_WIDTH * TILE_HEIGHT) {
            tile[i] = standard_at(vec3(corner + vec2i(vec2(i % WIDE, i / WIDE)) - i32(RADIUS), z));
        }
        workgroupBarrier();
        var values: array<f32, TAPS>;
        for (var y = own.y; y < TALL; y += TILE_HEIGHT) {
            values[TAP] = tile[y * WIDE + own.x + TAP];
            rows[y * TILE_WIDTH + own.x] = blurred(values, 0u);
        }
        workgroupBarrier();
        values[TAP] = rows[thread + TAP * TILE_WIDTH];
        var value = blurred(values, 1u);
        if Z_RADIUS > 0u {
            column[Z_TAP] = select(column[min(Z_TAP + 1u, Z_TAPS - 1u)], value, Z_TAP + 1u == Z_TAPS);
            value = blurred(column, 2u);
        }
        if z >= first + i32(Z_RADIUS) {
            store(vec3(corner + vec2i(own.xy), z - i32(Z_RADIUS)), value);
        }
    }
}
