// A texture of unsigned integers, or of the bits of any other type.

@group(0) @binding(3) var stored: texture_3d<u32>;

fn bits_at(voxel: vec3i) -> u32 {
    return textureLoad(stored, texel(voxel, encoding.fold), 0).x;
}
