// Normalises and smooths an image with a separable Gaussian, one axis of some slices per dispatch.

@group(0) @binding(0) var<uniform> blur: Blur;
@group(0) @binding(1) var<storage, read> taps: array<f32>;
@group(0) @binding(2) var smoothed: texture_storage_3d<r32float, write>;
@group(0) @binding(4) var partly_smoothed: texture_3d<f32>;

struct Sum {
    value: f32,
    // The weight that fell on data, and whether any did not.
    cover: f32,
    has_gap: bool,
}

fn add(sum: Sum, value: f32, weight: f32) -> Sum {
    if value <= PRESENT {
        return Sum(sum.value, sum.cover, true);
    }
    return Sum(sum.value + value * weight, sum.cover + weight, sum.has_gap);
}

fn finish(voxel: vec3u, sum: Sum) {
    let filled = select(MISSING, sum.value / sum.cover, sum.cover >= LEAST_COVER);
    if all(voxel < textureDimensions(smoothed)) {
        textureStore(smoothed, voxel, vec4(select(sum.value, filled, sum.has_gap)));
    }
}

fn source(voxel: vec3u, tap: u32) -> vec3i {
    let offset = blur.axis * (i32(tap) - i32(blur.tap_count / 2u));
    return clamp(vec3i(voxel) + offset, vec3(0), vec3i(textureDimensions(smoothed)) - 1);
}

fn normalise(voxel: Stored) -> f32 {
    if !voxel.is_finite {
        return MISSING;
    }
    return clamp((voxel.value - blur.offset) * blur.scale, -LARGEST_VALUE, LARGEST_VALUE);
}

@compute @workgroup_size(TILE_WIDTH, TILE_HEIGHT)
fn first_axis(@builtin(global_invocation_id) id: vec3u) {
    let voxel = id + vec3(0u, 0u, blur.first_slice);
    var sum = Sum();
    for (var tap = 0u; tap < blur.tap_count; tap++) {
        sum = add(sum, normalise(stored_at(source(voxel, tap) + blur.corner)), taps[tap]);
    }
    finish(voxel, sum);
}

@compute @workgroup_size(TILE_WIDTH, TILE_HEIGHT)
fn next_axis(@builtin(global_invocation_id) id: vec3u) {
    let voxel = id + vec3(0u, 0u, blur.first_slice);
    var sum = Sum();
    for (var tap = 0u; tap < blur.tap_count; tap++) {
        sum = add(sum, textureLoad(partly_smoothed, source(voxel, tap), 0).x, taps[tap]);
    }
    finish(voxel, sum);
}
