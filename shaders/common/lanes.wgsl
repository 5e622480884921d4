// The samples and nodes along a vertex's ray.

const LAST_NODE = 2u * CENTRE;

// Kernels with a thread per sample take this many vertices per workgroup.
const RAYS_PER_GROUP = THREADS / LANES;

fn node_steps(lane: u32) -> f32 {
    return f32(lane) - f32(CENTRE);
}

fn sample_steps(lane: u32) -> f32 {
    return node_steps(lane) - 0.5;
}

fn sample_of(vertex: u32, lane: u32) -> f32 {
    return trellis[first + vertex].samples[lane];
}

// How far an intensity has departed from the object's own.
fn departure(value: f32, level: f32) -> f32 {
    let polarity = jobs[job].plan.evidence.polarity;
    return select((value - level) * -polarity, abs(value - level), polarity == 0.0);
}

// The strength of the edge at a node: zero where data is missing, and in the spare last lane.
fn edge_strength(vertex: u32, node: u32) -> f32 {
    let here = sample_of(vertex, node);
    let next = sample_of(vertex, min(node + 1u, LANES - 1u));
    if node > LAST_NODE || min(here, next) <= PRESENT {
        return 0.0;
    }
    let measure = jobs[job].plan.evidence.measure;
    if measure == MEASURE_GRADIENT {
        return here;
    }
    if measure == MEASURE_RIDGE {
        let before = sample_of(vertex, max(node, RIDGE_FLANK) - RIDGE_FLANK);
        let after = sample_of(vertex, min(node + RIDGE_FLANK + 1u, LANES - 1u));
        let height = (here + next - before - after) * -0.5 * jobs[job].plan.evidence.polarity;
        return select(0.0, max(height, 0.0), min(before, after) > PRESENT);
    }
    return max(departure(next, report.level) - departure(here, report.level), 0.0);
}

// Where an intensity falls among the bins, which are finest near the object's own level.
fn bin_position(value: f32) -> f32 {
    let distance = value - report.level;
    return (distance / (abs(distance) + BIN_SPREADS * report.spread) + 1.0) * f32(BINS / 2u);
}
