// Voxels as their owner stores them. One of the files beside this one binds them and gives `bits_at`.

@group(0) @binding(5) var<uniform> encoding: Encoding;

struct Stored {
    value: f32,
    is_finite: bool,
}

fn stored_at(voxel: vec3i) -> Stored {
    let bits = bits_at(voxel);
    if encoding.is_float == 0u {
        return Stored(f32(i32(bits ^ encoding.sign_bit) - i32(encoding.sign_bit)), true);
    }
    // Fast-math compilers drop tests for NaN, so the exponent is read instead.
    return Stored(bitcast<f32>(bits), (bits & 0x7f800000u) != 0x7f800000u);
}
