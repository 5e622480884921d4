// The next octave: each cell is the mean of `blur.axis` cells along each axis.

@group(0) @binding(1) var<uniform> finer_crop: Crop;
@group(0) @binding(4) var finer: texture_3d<f32>;

@compute @workgroup_size(TILE_WIDTH, TILE_HEIGHT)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let cell = vec3i(id + vec3(0u, 0u, blur.first_slice));
    let count = blur.axis.x * blur.axis.y * blur.axis.z;
    var sum = Sum();
    for (var i = 0; i < count; i++) {
        let within = vec3(i, i / blur.axis.x, i / (blur.axis.x * blur.axis.y)) % blur.axis;
        let source = min(cell * blur.axis + within, finer_crop.size - 1);
        sum = add(sum, textureLoad(finer, texel(source, finer_crop.fold), 0).x, 1.0 / f32(count));
    }
    store(cell, filled(sum));
}
