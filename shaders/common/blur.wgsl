// What both ways of smoothing share: the voxels' standard values, and the filling of gaps.

@group(0) @binding(0) var<uniform> blur: Blur;
@group(0) @binding(2) var smoothed: texture_storage_3d<r32float, write>;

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

fn filled(sum: Sum) -> f32 {
    return select(sum.value, select(MISSING, sum.value / sum.cover, sum.cover >= LEAST_COVER), sum.has_gap);
}

// The crop's faces are repeated beyond it.
fn held(voxel: vec3i) -> vec3i {
    return clamp(voxel, vec3(0), blur.crop.size - 1);
}

fn standard_at(voxel: vec3i) -> f32 {
    let found = stored_at(held(voxel) + blur.crop.corner);
    return select(MISSING, clamp((found.value - blur.offset) * blur.scale, -LARGEST_VALUE, LARGEST_VALUE), found.is_finite);
}

fn store(voxel: vec3i, value: f32) {
    if all(voxel < blur.crop.size) {
        textureStore(smoothed, texel(voxel, blur.crop.fold), vec4(value));
    }
}
