// The peaks and pits of the difference between two blurs.

@group(0) @binding(0) var<uniform> crop: Crop;
// Between its x and y, a height is noise.
@group(0) @binding(1) var<uniform> noise: vec4f;
@group(0) @binding(2) var finer: texture_3d<f32>;
@group(0) @binding(3) var coarser: texture_3d<f32>;
// Their number and a spare word, then as many blobs as there is room for, in any order.
@group(0) @binding(4) var<storage, read_write> found: array<atomic<u32>>;

fn height_at(cell: vec3i) -> f32 {
    let at = texel(cell, crop.fold);
    let blurs = vec2(textureLoad(finer, at, 0).x, textureLoad(coarser, at, 0).x);
    return select(0.0, blurs.x - blurs.y, all(blurs > vec2(PRESENT)));
}

@compute @workgroup_size(TILE_WIDTH, TILE_HEIGHT)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let cell = vec3i(id);
    let height = height_at(min(cell, crop.size - 1));
    if any(cell >= crop.size) || (height >= noise.x && height <= noise.y) {
        return;
    }
    for (var i = 0; i < 27; i++) {
        let other = cell + vec3(i, i / 3, i / 9) % 3 - 1;
        if i != 13 && all(other >= vec3(0)) && all(other < crop.size) {
            // Of equals, the last wins.
            let lead = (height - height_at(other)) * sign(height);
            if lead < 0.0 || (lead == 0.0 && i > 13) {
                return;
            }
        }
    }
    let at = 2u + 2u * atomicAdd(&found[0], 1u);
    if at < arrayLength(&found) {
        atomicStore(&found[at], u32((cell.z * crop.size.y + cell.y) * crop.size.x + cell.x));
        atomicStore(&found[at + 1u], bitcast<u32>(height));
    }
}
