// Where a voxel lies in its texture. Slices that are too wide are cut into squares, which are stacked.

fn texel(voxel: vec3i, fold: Fold) -> vec3i {
    let square = voxel.xy >> vec2(fold.shift);
    return vec3(voxel.xy - (square << vec2(fold.shift)), voxel.z + dot(square, vec2i(vec2(fold.x_stride, fold.y_stride))));
}
