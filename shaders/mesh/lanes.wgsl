// The samples and nodes along a vertex's ray, in quarters of four lanes.
// The trellis holds each quarter of all of a slot's vertices together, so that threads read side by side.

const LAST_NODE = 2u * CENTRE;
const QUARTERS = LANES / 4u;
// Where each part of a `Trellis` begins, in quarters.
const SAMPLES = 0u;
const COSTS = QUARTERS;
const POOLED = 2u * QUARTERS;

fn quarter(which: u32, vertex: u32) -> vec4f {
    return trellis[3u * QUARTERS * first + which * room + vertex];
}

fn set_quarter(which: u32, vertex: u32, values: vec4f) {
    trellis[3u * QUARTERS * first + which * room + vertex] = values;
}

fn lane_of(part: u32, vertex: u32, lane: u32) -> f32 {
    return quarter(part + lane / 4u, vertex)[lane % 4u];
}

fn lanes_in(q: u32) -> vec4u {
    return 4u * q + vec4(0u, 1u, 2u, 3u);
}

fn node_steps(q: u32) -> vec4f {
    return vec4f(lanes_in(q)) - f32(CENTRE);
}

fn sample_steps(q: u32) -> vec4f {
    return node_steps(q) - 0.5;
}

// The values where a test holds, and zero elsewhere.
fn only(holds: vec4<bool>, values: vec4f) -> vec4f {
    return select(vec4f(), values, holds);
}

// How far intensities have departed from the object's own.
fn departure(values: vec4f, level: f32) -> vec4f {
    let polarity = jobs[job].plan.evidence.polarity;
    return select((values - level) * -polarity, abs(values - level), polarity == 0.0);
}

// The strength of the edge at each node: zero where data is missing, and in the spare last lane.
fn edges(vertex: u32, q: u32) -> vec4f {
    const_assert RIDGE_FLANK == 3u;
    let here = quarter(SAMPLES + q, vertex);
    let after = select(quarter(SAMPLES + q + 1u, vertex), here.wwww, q == QUARTERS - 1u);
    let next = vec4(here.yzw, after.x);
    var known = present(min(here, next)) & (lanes_in(q) <= vec4(LAST_NODE));
    var strength = departure(next, report.level) - departure(here, report.level);
    let measure = jobs[job].plan.evidence.measure;
    if measure == MEASURE_GRADIENT {
        strength = here;
    } else if measure == MEASURE_RIDGE {
        let before = vec4(select(quarter(SAMPLES + max(q, 1u) - 1u, vertex).yzw, here.xxx, q == 0u), here.x);
        known &= present(min(before, after));
        strength = (here + next - before - after) * -0.5 * jobs[job].plan.evidence.polarity;
    }
    return only(known, max(strength, vec4f()));
}

// Where intensities fall among the bins, which are finest near the object's own level.
fn bin_position(values: vec4f) -> vec4f {
    let distance = values - report.level;
    return (distance / (abs(distance) + BIN_SPREADS * report.spread) + 1.0) * f32(BINS / 2u);
}
