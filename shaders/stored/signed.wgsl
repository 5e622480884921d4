// A texture of signed integers.

@group(0) @binding(3) var stored: texture_3d<i32>;

fn bits_at(voxel: vec3i) -> u32 {
    return bitcast<u32>(textureLoad(stored, voxel, 0).x);
}
