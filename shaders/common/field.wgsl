// Trilinear sampling, by hand: the hardware's weights have only eight bits.

@group(1) @binding(0) var<uniform> crop: Crop;
@group(1) @binding(1) var intensity: texture_3d<f32>;
@group(1) @binding(2) var gradient: texture_3d<f32>;

fn load(field: texture_3d<f32>, voxel: vec3i) -> vec4f {
    return textureLoad(field, texel(voxel, crop.fold), 0);
}

fn blend(start: vec4f, end: vec4f, share: f32) -> vec4f {
    return start + (end - start) * share;
}

// A field at a point of object space; MISSING outside the space's voxels.
fn interpolate(field: texture_3d<f32>, point: vec3f) -> vec4f {
    let voxel = point * space.voxels_per_unit;
    let held = clamp(voxel, space.first, space.last);
    if any(abs(voxel - held) > vec3(0.5)) {
        return vec4(MISSING);
    }
    let whole = floor(held);
    let share = held - whole;
    let a = vec3i(whole) + space.origin - crop.corner;
    let b = min(a + 1, crop.size - 1);
    let near = blend(
        blend(load(field, a), load(field, vec3(b.x, a.yz)), share.x),
        blend(load(field, vec3(a.x, b.y, a.z)), load(field, vec3(b.xy, a.z)), share.x),
        share.y,
    );
    let far = blend(
        blend(load(field, vec3(a.xy, b.z)), load(field, vec3(b.x, a.y, b.z)), share.x),
        blend(load(field, vec3(a.x, b.yz)), load(field, b), share.x),
        share.y,
    );
    return blend(near, far, share.z);
}

fn intensity_at(point: vec3f) -> f32 {
    return interpolate(intensity, point).x;
}

// The interpolant at a point, continued unchanged beyond the space's voxels.
struct Slope {
    // Both are zero where data is missing.
    value: f32,
    gradient: vec3f,
    // From the nearest of the space's voxels to the point.
    beyond: vec3f,
    known: bool,
}

fn slope_at(point: vec3f) -> Slope {
    let voxel = point * space.voxels_per_unit;
    let held = clamp(voxel, space.first, space.last);
    let whole = floor(held);
    let share = held - whole;
    let a = vec3i(whole) + space.origin - crop.corner;
    let b = min(a + 1, crop.size - 1);
    let low = column_at(a.x, a, b);
    let rise = column_at(b.x, a, b) - low;
    let rows = low + rise * share.x;
    let slices = rows.xz + (rows.yw - rows.xz) * share.y;
    let along_x = rise.xz + (rise.yw - rise.xz) * share.y;
    let along_y = rows.yw - rows.xz;
    let slopes = vec3(
        along_x.x + (along_x.y - along_x.x) * share.z,
        along_y.x + (along_y.y - along_y.x) * share.z,
        slices.y - slices.x,
    );
    let within = (voxel >= space.first) & (voxel < space.last);
    let value = slices.x + slopes.z * share.z;
    let gradient = select(vec3(0.0), slopes, within) * space.voxels_per_unit;
    let known = value - dot(abs(gradient), vec3(1.0)) > PRESENT;
    let beyond = (voxel - held) / space.voxels_per_unit;
    return Slope(select(0.0, value, known), select(vec3(0.0), gradient, known), beyond, known);
}

// The four corners of a cell that share an x.
fn column_at(x: i32, a: vec3i, b: vec3i) -> vec4f {
    return vec4(
        load(intensity, vec3(x, a.y, a.z)).x,
        load(intensity, vec3(x, b.y, a.z)).x,
        load(intensity, vec3(x, a.y, b.z)).x,
        load(intensity, vec3(x, b.y, b.z)).x,
    );
}
