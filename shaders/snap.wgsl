// Snaps an ellipsoid to the edge around it, and measures its rim. A workgroup takes one oval: all of
// its threads sample the rays, and then one reads each.

@group(0) @binding(0) var<storage, read> snap: Snap;
@group(0) @binding(1) var<storage, read> ovals: array<Oval>;
@group(0) @binding(2) var<storage, read_write> snapped: array<Snapped>;

var<private> space: ObjectSpace;
var<private> polarity: f32;
var<private> centre: vec3f;
var<private> axes: mat3x3f;
var<workgroup> samples: array<f32, SNAP_RAYS * LANES>;

fn ray() -> u32 {
    return thread % SNAP_RAYS;
}

fn direction() -> vec3f {
    return vec3(snap.rays[0][ray()], snap.rays[1][ray()], snap.rays[2][ray()]);
}

fn at(lane: u32) -> f32 {
    return samples[lane * SNAP_RAYS + ray()];
}

fn four_from(lane: u32) -> vec4f {
    return vec4(at(lane), at(lane + 1u), at(lane + 2u), at(lane + 3u));
}

fn radius() -> f32 {
    return pow(max(determinant(axes), LEAST_OVAL), 1.0 / f32(space.dimensions));
}

fn root_at(point: vec3f) -> f32 {
    let value = intensity_at(point);
    let root = sqrt(max(value, 0.0) + snap.lift) + min(value, 0.0) * 0.5 / sqrt(snap.lift);
    return select(MISSING, polarity * root, value > PRESENT);
}

// The samples lie a step apart, to either side of the boundary.
fn sample_rays(step: f32) {
    workgroupBarrier();
    for (var lane = thread / SNAP_RAYS; lane < LANES && ray() < snap.ray_count; lane += THREADS / SNAP_RAYS) {
        let reach = 1.0 + (f32(lane) - f32(CENTRE) - 0.5) * step;
        samples[lane * SNAP_RAYS + ray()] = root_at(centre + axes * direction() * reach);
    }
    workgroupBarrier();
}

fn fall_at(node: u32) -> f32 {
    let around = four_from(node - 1u);
    return select(0.0, max(dot(around, vec4(0.5, 0.5, -0.5, -0.5)), 0.0), all(around > vec4(PRESENT)));
}

// Moves and strains the oval towards its rays' edges, and says whether it is still one.
fn round_of(width: f32) -> bool {
    let step = clamp(LEAST_SNAP_CELLS * snap.cell / radius(), SNAP_STEP, RIM_STEP);
    sample_rays(step);
    let is_ray = thread < snap.ray_count;
    let is_seen = is_ray && at(CENTRE + 1u) > PRESENT;
    var steepest = 0.0;
    var moments = vec2f();
    for (var node = 1u; node < LANES - 2u && is_seen; node++) {
        let offset = f32(node) - f32(CENTRE);
        let fall = fall_at(node) * max(1.0 - offset * offset / (width * width), 0.0);
        steepest = max(steepest, fall);
        // The centroid of a high power of the falls is their peak, to a fraction of a step.
        moments += fall * fall * fall * fall * vec2(1.0, offset);
    }
    let totals = total_in_workgroup(vec4(f32(is_seen), sqrt(steepest), 0.0, 0.0));
    let usual = totals.y * totals.y / max(totals.x * totals.x, 1.0);
    let to = direction();
    let edge = step * moments.y / max(moments.x, FAINTEST_POWER) * 2.0 * steepest / max(steepest + usual, FAINTEST_POWER);
    let pull = edge + snap.rounding * (radius() / length(axes * to) - 1.0);
    let share = select(0.0, pull / f32(snap.ray_count), is_ray);
    // The pulls' harmonics of degree 0 to 2.
    let shift = total_in_workgroup(share * vec4(to, 1.0));
    let dimensions = f32(space.dimensions);
    let gain = dimensions * (dimensions + 2.0) / 2.0;
    let mean = dimensions / 2.0 * shift.w * vec3(1.0, 1.0, dimensions - 2.0);
    let most = vec3(MOST_STRAIN);
    let stretch = clamp(gain * total_in_workgroup(share * vec4(to * to, 0.0)).xyz - mean, -most, most);
    let shear = clamp(gain * total_in_workgroup(share * vec4(to * to.yzx, 0.0)).xyz, -most, most);
    centre += axes * shift.xyz * dimensions;
    axes += axes * mat3x3(stretch.x, shear.x, shear.z, shear.x, stretch.y, shear.y, shear.z, shear.y, stretch.z);
    return usual > 0.0 && determinant(axes) > LEAST_OVAL;
}

// The cosine between the fall at the end of this thread's ray and the normal there.
fn cosine() -> f32 {
    let point = centre + axes * direction();
    let span = max(RIM_SPAN * radius(), 0.5 * snap.cell);
    var fall = vec3f();
    for (var axis = 0u; axis < space.dimensions; axis++) {
        let along = vec3f(vec3(axis) == vec3(0u, 1u, 2u));
        let ends = vec2(root_at(point - span * along), root_at(point + span * along));
        fall += along * select(0.0, ends.x - ends.y, all(ends > vec2(PRESENT)));
    }
    let normal = mat3x3(cross(axes[1], axes[2]), cross(axes[2], axes[0]), cross(axes[0], axes[1])) * direction();
    return max(dot(fall, normal), 0.0) / sqrt(dot(fall, fall) * dot(normal, normal) + FAINTEST_POWER);
}

// A missing sample takes the value of the one that is next nearer to the boundary.
fn fill_gaps() {
    for (var i = 0u; i < LANES / 2u - 1u; i++) {
        let inner = CENTRE - 1u - i;
        let outer = CENTRE + 2u + i;
        samples[inner * SNAP_RAYS + ray()] = select(at(inner + 1u), at(inner), at(inner) > PRESENT);
        samples[outer * SNAP_RAYS + ray()] = select(at(outer - 1u), at(outer), at(outer) > PRESENT);
    }
}

fn mean_of(values: vec4f, weight: f32) -> vec4f {
    return total_in_workgroup(select(vec4f(), values * weight, weight > 0.0));
}

fn measure(index: u32, is_whole: bool) {
    sample_rays(RIM_STEP);
    let is_seen = is_whole && thread < snap.ray_count && all(four_from(CENTRE - 1u) > vec4(PRESENT));
    var inner = 0.0;
    var cos = 0.0;
    var steepest = vec2f();
    var lowest = 0.0;
    var seam = 0.0;
    var changes = vec2f();
    if is_seen {
        fill_gaps();
        inner = dot(four_from(3u), vec4(0.25));
        cos = cosine();
        lowest = at(0u);
        for (var i = 0u; i < CENTRE; i++) {
            let fall = fall_at(i + 4u);
            steepest = select(steepest, vec2(fall, abs(f32(i) - 3.0)), fall > steepest.x);
            lowest = min(lowest, at(i));
            seam = max(seam, at(i) - lowest);
        }
        for (var i = 0u; i < 5u; i++) {
            changes += abs(vec2(at(i + 2u) - at(i + 1u), at(i + 11u) - at(i + 10u))) / 5.0;
        }
    }
    let totals = total_in_workgroup(vec4(f32(is_seen), inner, 0.0, 0.0));
    let level = totals.y / max(totals.x, 1.0);
    let weight = f32(is_seen) / max(totals.x, 1.0);

    let fall = fall_at(CENTRE);
    let near = min(four_from(8u), four_from(9u));
    let valley = min(min(near.x, near.y), min(near.z, near.w)) - level;
    let far = max(four_from(10u), four_from(12u));
    let rise = max(max(far.x, far.y), max(far.z, far.w)) - level - valley;
    let slope = max(at(10u) - (at(13u) + at(14u) + at(15u)) / 3.0, 0.0);
    let cube = cos * cos * cos;
    inner -= level;
    let a = mean_of(vec4(0.0, fall, sqrt(fall), steepest.x), weight);
    let b = mean_of(vec4(steepest.y, cube, cube * cube * cube * cos, inner * inner), weight);
    let c = mean_of(vec4(valley, valley * valley, sqrt(max(inner - valley, 0.0)), rise), weight);
    let d = mean_of(vec4(changes.x, sqrt(changes.y), seam, slope), weight);
    let found = &snapped[index];
    if thread == 0u {
        (*found).oval = Oval(centre, polarity, axes[0], 0u, axes[1], 0u, axes[2], 0u);
        (*found).rim = Rim(totals.x / f32(snap.ray_count), a.y, a.z, a.w, b.x, b.y, b.z, b.w, c.x, c.y, c.z, c.w, d.x, d.y, d.z, d.w);
        (*found).level = level;
    }
    for (var first = 0u; first < LANES; first += 4u) {
        let values = four_from(first) - level;
        let means = mean_of(values, weight);
        let squares = mean_of(values * values, weight);
        if thread < 4u {
            (*found).profile[first + thread] = means[thread];
            (*found).squares[first + thread] = squares[thread];
        }
    }
}

fn run(group: vec3u) {
    let oval = ovals[group.x];
    space = snap.space;
    polarity = oval.polarity;
    centre = oval.centre;
    axes = mat3x3(oval.x, oval.y, oval.z);
    var is_whole = true;
    for (var round = 0u; round < SNAP_ROUNDS; round++) {
        is_whole &= round_of(snap.widths[round]);
    }
    measure(group.x, is_whole);
}
