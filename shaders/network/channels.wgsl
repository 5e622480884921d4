// The channels of a look: two views of the crop, where it has no data, and what the start says.

@group(0) @binding(0) var<storage, read> looks: array<Look>;
@group(0) @binding(1) var<storage, read> masks: array<f32>;
// Each look's tensors, by quads of channels and then by cells.
@group(0) @binding(2) var<storage, read_write> tensors: array<vec4f>;

var<private> space: ObjectSpace;
var<private> cells: u32;

// Where the outer tensor of a look begins.
fn outer_tensor(look: u32) -> u32 {
    let size = vec3u(looks[look].lattice.size);
    cells = size.x * size.y * size.z;
    return look * (arrayLength(&tensors) / arrayLength(&looks)) + cells * LANES / 4u;
}

// A thread per cell. In place of the views, it leaves the intensity and the weight in the core.
@compute @workgroup_size(THREADS)
fn draw(@builtin(global_invocation_id) id: vec3u) {
    let look = &looks[id.y];
    let first = outer_tensor(id.y);
    let lattice = (*look).lattice;
    let point = lattice.origin + lattice.step * vec3f(index_of(id.x, lattice.size));
    space = (*look).space;
    let intensity = mean_around(point, (*look).samples, (*look).sample_step);
    let voxel = point * space.voxels_per_unit;
    let seen = f32(intensity > PRESENT && all(voxel >= space.first - 0.5) && all(voxel <= space.last + 0.5));

    let low = (*look).box_low;
    let near_slice = saturate(SLICE_REACH - abs(point - low) / max(abs(lattice.step), vec3(TINY)));
    let in_box = select(vec3f((point > low) & (point < (*look).box_high)), near_slice, low == (*look).box_high);
    var mask = 0.0;
    if (*look).first_masked != NONE {
        mask = masks[(*look).first_masked + id.x] * seen;
    }
    let from_core = point - (*look).core_centre;
    let ball = saturate(0.5 + ((*look).ball_radius - length(from_core)) / (*look).cell) * f32((*look).ball_radius > 0.0);
    let in_core = saturate(0.5 + (1.0 - length(from_core * (*look).core_inverse_radii)) / CORE_RIM);
    let core = max(mask, seen * in_core) + EPSILON;

    // From the nearest mark inside the object, and outside.
    var nearest = vec2(FARTHEST_MARK);
    for (var i = 0u; i < (*look).mark_count; i++) {
        let mark = (*look).marks[i];
        let line = mark.end - mark.start;
        let share = saturate(dot(point - mark.start, line) / max(dot(line, line), TINY));
        let apart = (point - mark.start - share * line) * (mark.thinness / (MARK_WIDTH * (*look).cell));
        nearest = select(nearest, min(nearest, vec2(dot(apart, apart))), vec2(mark.is_inside) == vec2(1u, 0u));
    }
    let box = in_box.x * in_box.y * select(in_box.z, 1.0, space.dimensions == 2u);
    tensors[first + id.x] = vec4(intensity, core, 1.0 - seen, box);
    tensors[first + cells + id.x] = vec4(mask, ball, select(vec2f(), exp(-nearest), nearest < vec2(FARTHEST_MARK)));
}

fn index_of(at: u32, size: vec3i) -> vec3i {
    let i = i32(at);
    return vec3(i % size.x, i / size.x % size.y, i / (size.x * size.y));
}

// The mean of a cell's samples, which go on unchanged beyond the image.
fn mean_around(point: vec3f, samples: vec3i, apart: vec3f) -> f32 {
    var sums = vec2f();
    for (var i = 0u; i < u32(samples.x * samples.y * samples.z); i++) {
        let free = point + vec3f(2 * index_of(i, samples) - samples + 1) * apart / 2.0;
        let value = intensity_at(clamp(free, space.first / space.voxels_per_unit, space.last / space.voxels_per_unit));
        sums += select(vec2f(), vec2(value, 1.0), value > PRESENT);
    }
    return select(MISSING, sums.x / max(sums.y, 1.0), sums.y > 0.0);
}

// A workgroup per look makes the views: the distance from the core's robust mean, beside the mean
// distance in the whole crop and close up.
fn run(group: vec3u) {
    let first = outer_tensor(group.y);
    var level = 0.0;
    var first_level = 0.0;
    var spread = 1e30;
    var scales = vec2f();
    // The first two passes weigh by the core alone. The others also by 1 / (1 + (off / spread)²).
    for (var turn = 0u; turn < 4u; turn++) {
        var weighted = vec4f();
        var plain = vec4f();
        for (var cell = thread; cell < cells; cell += THREADS) {
            let own = tensors[first + cell].xy;
            if own.x > PRESENT {
                let far = (own.x - first_level) / spread;
                weighted += vec4(1.0, own.x, abs(own.x - level), 0.0) * (own.y / (1.0 + far * far));
                plain += vec4(1.0, abs(own.x - level), 0.0, 0.0);
            }
        }
        weighted = total_in_workgroup(weighted);
        plain = total_in_workgroup(plain);
        let means = weighted.yz / max(weighted.x, TINY);
        let wide = plain.y / max(plain.x, 1.0) + EPSILON;
        scales = vec2(wide, 2.0 * means.y + CLOSE_FLOOR * wide);
        if turn % 2u == 0u {
            level = means.x;
        } else if turn == 1u {
            first_level = level;
            spread = means.y + EPSILON;
        }
    }
    for (var cell = thread; cell < cells; cell += THREADS) {
        let own = tensors[first + cell];
        let off = select(0.0, own.x - level, own.x > PRESENT) * looks[group.y].sign;
        // Some drivers' asinh loses a negative argument.
        let views = sign(off) * asinh(abs(off) / scales) * vec2(1.0, CLOSE_GAIN);
        tensors[first + cell] = vec4(views, own.zw);
    }
}
