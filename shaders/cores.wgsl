// Places, far apart in a box, whose intensities are commoner in the box than around it. A workgroup
// takes a box. It leaves their indices in its lattice, and after all of those works in the lattice's values.

@group(0) @binding(0) var<storage, read> searches: array<PlacedCoreSearch>;
@group(0) @binding(1) var<storage, read_write> words: array<u32>;

var<private> space: ObjectSpace;
var<private> search: CoreSearch;
var<private> first_value: u32;
var<private> size: vec3u;
var<private> level: f32;
var<private> spread: f32;

fn value_at(i: u32) -> f32 {
    return bitcast<f32>(words[first_value + i]);
}

fn set_value(i: u32, value: f32) {
    words[first_value + i] = bitcast<u32>(value);
}

fn point_at(i: u32) -> vec3f {
    return search.lattice.origin + search.lattice.step * vec3f(vec3(i % size.x, i / size.x % size.y, i / (size.x * size.y)));
}

// In half sides of the box, from its middle.
fn place_of(i: u32) -> vec3f {
    return (point_at(i) - search.centre) * search.inverse_radii;
}

fn reach_of(i: u32) -> f32 {
    let place = abs(place_of(i));
    return max(place.x, max(place.y, place.z));
}

fn bin_of(value: f32) -> u32 {
    let squashed = (value - level) / (abs(value - level) + CORE_BIN_SPREADS * spread);
    return min(u32((squashed + 1.0) * f32(CORE_BINS / 2u)), CORE_BINS - 1u);
}

// A bin's count in a tally, blurred over its neighbours.
fn blurred_count(which: u32, bin: u32) -> f32 {
    let at = which * THREADS + vec3(max(bin, 1u) - 1u, bin, min(bin + 1u, CORE_BINS - 1u));
    return f32(atomicLoad(&tallies[at.x]) + 2u * atomicLoad(&tallies[at.y]) + atomicLoad(&tallies[at.z])) / 4.0;
}

fn run(group: vec3u) {
    search = searches[group.x].search;
    first_value = searches[group.x].first_value;
    space = search.space;
    size = vec3u(search.lattice.size);
    let count = size.x * size.y * size.z;
    for (var i = thread; i < count; i += THREADS) {
        set_value(i, intensity_at(point_at(i)));
    }
    level = median_in_box(count, false);
    spread = median_in_box(count, true) * CORE_SPREAD + FAINTEST;
    weigh(count);
    for (var axis = 0u; axis < 3u; axis++) {
        synchronise();
        blur_along(axis, count);
    }
    synchronise();
    choose(count, group.x * MAX_CORES);
}

// Of the values, or of their distances from the level.
fn median_in_box(count: u32, of_distances: bool) -> f32 {
    for (var shift = begin_selection(); shift >= 0; shift = select_byte(shift, 0.5)) {
        for (var i = thread; i < count; i += THREADS) {
            if value_at(i) > PRESENT && reach_of(i) <= 1.0 {
                offer(select(value_at(i), abs(value_at(i) - level), of_distances), shift);
            }
        }
    }
    return selected();
}

// Replaces each value by how much it speaks for being in the box, from -1 to 1.
fn weigh(count: u32) {
    clear_tallies();
    var samples = vec4f();
    for (var i = thread; i < count; i += THREADS) {
        let which = u32(reach_of(i) > 1.0);
        if value_at(i) > PRESENT && (which == 0u || reach_of(i) > AROUND_BOX) {
            atomicAdd(&tallies[which * THREADS + bin_of(value_at(i))], 1u);
            samples += vec4(f32(1u - which), f32(which), 0.0, 0.0);
        }
    }
    samples = max(total_in_workgroup(samples), vec4(1.0));
    for (var i = thread; i < count; i += THREADS) {
        let bin = bin_of(value_at(i));
        let inside = blurred_count(0u, bin) / samples.x;
        let around = mix(blurred_count(1u, bin) / samples.y, 1.0 / f32(CORE_BINS), CORE_UNIFORM_SHARE);
        set_value(i, select(0.0, (inside - around) / (inside + around), value_at(i) > PRESENT));
    }
}

// Passes of [1, 2, 1], with a thread per line.
fn blur_along(axis: u32, count: u32) {
    let stride = vec3(1u, size.x, size.x * size.y)[axis];
    for (var line = thread; line < count / size[axis]; line += THREADS) {
        let start = line % stride + line / stride * stride * size[axis];
        for (var turn = 0; turn < search.passes[axis]; turn++) {
            var before = value_at(start);
            for (var at = start; at + stride < start + stride * size[axis]; at += stride) {
                let own = value_at(at);
                set_value(at, (before + 2.0 * own + value_at(at + stride)) / 4.0);
                before = own;
            }
        }
    }
}

// The best place, then the best of those far from it, and so on; NONE once there is none.
fn choose(count: u32, first_result: u32) {
    var last = vec3(1e9);
    for (var core = 0u; core < MAX_CORES; core++) {
        var best = vec2(-1e30, -1.0);
        for (var i = thread; i < count; i += THREADS) {
            let place = place_of(i);
            if reach_of(i) > CORE_REACH || distance(place, last) < CORES_APART {
                set_value(i, MISSING);
            }
            let score = value_at(i) - CORE_CENTRING * dot(place, place);
            best = select(best, vec2(score, f32(i)), score > PRESENT && score >= best.x);
        }
        let highest = -least_in_workgroup(vec4(-best.x)).x;
        let index = -least_in_workgroup(vec4(select(1.0, -best.y, best.x == highest))).x;
        last = place_of(u32(max(index, 0.0)));
        if thread == 0u {
            words[first_result + core] = select(NONE, u32(max(index, 0.0)), index >= 0.0);
        }
    }
}
