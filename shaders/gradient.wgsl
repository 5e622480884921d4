// The gradient of the smoothed field, by central differences, per unit of object space.
// A thread marches along z, so that it reads each voxel of its column once.

@group(0) @binding(0) var<uniform> crop: Crop;
@group(0) @binding(1) var smoothed: texture_3d<f32>;
@group(0) @binding(2) var slopes: texture_storage_3d<rgba32float, write>;
@group(0) @binding(3) var<uniform> voxels_per_unit: vec4f;

fn value_at(x: i32, y: i32, z: i32) -> f32 {
    return textureLoad(smoothed, texel(clamp(vec3(x, y, z), vec3(0), crop.size - 1), crop.fold), 0).x;
}

@compute @workgroup_size(TILE_WIDTH, TILE_HEIGHT)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let x = i32(id.x);
    let y = i32(id.y);
    let first = i32(id.z * MARCH);
    var column = vec3(0.0, value_at(x, y, first - 1), value_at(x, y, first));
    for (var z = first; z < first + i32(MARCH) && all(vec3(x, y, z) < crop.size); z++) {
        column = vec3(column.yz, value_at(x, y, z + 1));
        let after = vec3(value_at(x + 1, y, z), value_at(x, y + 1, z), column.z);
        let before = vec3(value_at(x - 1, y, z), value_at(x, y - 1, z), column.x);
        // Missing data makes no edge.
        let slope = select(vec3f(), (after - before) / 2.0, min(after, before) > vec3(PRESENT));
        textureStore(slopes, texel(vec3(x, y, z), crop.fold), vec4(slope, 0.0) * voxels_per_unit);
    }
}
