// The grain of the image near a start, and how the intensity departs in shells around it.

@group(0) @binding(0) var<storage, read> lookouts: array<Lookout>;
@group(0) @binding(1) var<storage, read_write> surveyed: array<Surroundings>;

var<private> space: ObjectSpace;
var<private> centre: vec3f;
var<workgroup> near: array<f32, 3u * THREADS>;

// The field at some points of a lattice that fills a cube around the start, and how far out each is.
struct View {
    samples: vec4f,
    // 1 is the middle of a face.
    reaches: vec4f,
}

fn own_points() -> vec4u {
    return thread + THREADS * vec4(0u, 1u, 2u, 3u);
}

// Points that are nearer or further than some reaches are left out.
fn view(radius: f32, side: u32, reaches: vec2f) -> View {
    let axes = vec3(1.0, 1.0, f32(space.dimensions - 2u));
    let count = side * side * select(side, 1u, space.dimensions == 2u);
    var found = View(vec4(MISSING), vec4f());
    for (var i = 0u; i < 3u; i++) {
        let at = own_points()[i];
        let offset = (vec3f(vec3(at % side, at / side % side, at / (side * side))) + 0.5) * 2.0 / f32(side) - 1.0;
        let reach = length(offset * axes);
        let is_own = vec4(at) == own_points();
        found.reaches = select(found.reaches, vec4(reach), is_own);
        if at < count && reach >= reaches.x && reach < reaches.y {
            found.samples = select(found.samples, vec4(intensity_at(centre + offset * axes * radius)), is_own);
        }
    }
    return found;
}

fn grain() -> f32 {
    let is_flat = space.dimensions == 2u;
    let side = select(VIEW_SIDE, GRAIN_SIDE_2D, is_flat);
    let samples = view(select(GRAIN_RADIUS_3D, GRAIN_RADIUS_2D, is_flat), side, vec2(0.0, 2.0)).samples;
    let at = own_points();
    near[at.x] = samples.x;
    near[at.y] = samples.y;
    near[at.z] = samples.z;
    workgroupBarrier();
    let next = vec4(near[at.x + 1u], near[at.y + 1u], near[min(at.z + 1u, 3u * THREADS - 1u)], MISSING);
    return quantile(abs(samples - next), present(min(samples, next)) & (at % side < vec4(side - 1u)), 0.5);
}

fn run(group: vec3u) {
    space = lookouts[group.x].space;
    centre = lookouts[group.x].centre;
    let found = &surveyed[group.x];
    var level = 0.0;
    var measured = vec2(grain(), 0.0);
    var shell_count = 0u;
    for (var index = 0u; index < lookouts[group.x].view_count; index++) {
        let radius = f32(2u << index);
        let side = select(VIEW_SIDE, clamp(4u << index, VIEW_SIDE, WIDEST_VIEW_2D), space.dimensions == 2u);
        let seen = view(radius, side, vec2(SHELL * SHELL, 1.0));
        if index == 0u {
            level = quantile(seen.samples, present(seen.samples), 0.5);
            measured.y = SIGMA_PER_MAD * deviation(seen.samples, level);
        }
        for (var shell = 2u * index; shell < 2u * index + 2u; shell++) {
            let is_within = present(seen.samples) & ((seen.reaches < vec4(SHELL)) == vec4(shell % 2u == 0u));
            if total_in_workgroup(vec4(f32(any(is_within)))).x > 0.0 && shell_count == shell {
                shell_count++;
            }
            let departures = abs(seen.samples - level);
            let typical = quantile(departures, is_within, 0.5);
            let high = quantile(departures, is_within, HIGH_DEPARTURE);
            if thread == 0u {
                (*found).typical[shell] = typical;
                (*found).high[shell] = high;
            }
        }
    }
    if thread == 0u {
        (*found).grain = measured.x;
        (*found).noise = measured.y;
        (*found).shell_count = shell_count;
    }
}
