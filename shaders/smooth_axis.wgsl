// A Gaussian that is too wide for a tile, one axis of some slices per dispatch.

@group(0) @binding(1) var<storage, read> taps: array<f32>;
@group(0) @binding(4) var partly_smoothed: texture_3d<f32>;

fn source(voxel: vec3i, tap: u32) -> vec3i {
    return voxel + blur.axis * (i32(tap) - i32(arrayLength(&taps) / 2u));
}

@compute @workgroup_size(TILE_WIDTH, TILE_HEIGHT)
fn first_axis(@builtin(global_invocation_id) id: vec3u) {
    let voxel = vec3i(id + vec3(0u, 0u, blur.first_slice));
    var sum = Sum();
    for (var tap = 0u; tap < arrayLength(&taps); tap++) {
        sum = add(sum, standard_at(source(voxel, tap)), taps[tap]);
    }
    store(voxel, filled(sum));
}

@compute @workgroup_size(TILE_WIDTH, TILE_HEIGHT)
fn next_axis(@builtin(global_invocation_id) id: vec3u) {
    let voxel = vec3i(id + vec3(0u, 0u, blur.first_slice));
    var sum = Sum();
    for (var tap = 0u; tap < arrayLength(&taps); tap++) {
        sum = add(sum, textureLoad(partly_smoothed, texel(held(source(voxel, tap)), blur.crop.fold), 0).x, taps[tap]);
    }
    store(voxel, filled(sum));
}
