// Some slices of a buffer of packed voxels, x fastest.

@group(0) @binding(3) var<storage, read> stored: array<u32>;

fn bits_at(voxel: vec3i) -> u32 {
    let at = vec3u(voxel);
    let index = ((at.z - encoding.first_slice) * encoding.height + at.y) * encoding.width + at.x;
    let byte = encoding.first_byte + index * encoding.bytes;
    return (stored[byte / 4u] >> (8u * (byte % 4u))) & (NONE >> (32u - 8u * encoding.bytes));
}
