// The intensities around the surface, and what each says about being inside.

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    begin(group.y, index);
    let evidence = jobs[job].plan.evidence;
    clear_histogram();
    var edge_sum = 0.0;
    for (var v = thread; v < report.count; v += THREADS) {
        var strongest = 0.0;
        for (var lane = 0u; lane < LANES; lane++) {
            strongest = max(strongest, edge_strength(v, lane));
            if lane >= FIRST_OUTER {
                count_sample(sample_of(v, lane));
            }
        }
        rays[first + v].strongest = strongest;
        edge_sum += strongest;
    }
    if evidence.halfway != 0.0 {
        local_levels(evidence);
    }

    let outside = mix(density(), 1.0 / f32(BINS), evidence.uniform_share);
    var difference = 0.0;
    if thread < BINS {
        let inside = evidence.inside_bias * regions[slot].inside[thread];
        regions[slot].evidence[thread] = (inside - outside) / (inside + outside + EPSILON);
        difference = abs(regions[slot].inside[thread] - outside) / 2.0;
    }
    let sums = total(vec4(edge_sum, difference, 0.0, 0.0));

    let prior = jobs[job].plan.position;
    let extent = dot(report.high - report.low, prior.inverse_radii) / f32(2u * space.dimensions);
    report.typical_edge = max(sums.x / f32(report.count), evidence.edge_floor) + EPSILON;
    report.separation = sums.y;
    report.pressure = evidence.pressure + evidence.balloon * max(0.5 - sums.y, 0.0)
        + prior.extent * shortfall(extent)
        + prior.volume * shortfall(report.radius / max(prior.radius, EPSILON));
    synchronise();
    if thread == 0u {
        reports[slot] = report;
    }
}

fn shortfall(share: f32) -> f32 {
    let leeway = jobs[job].plan.position.leeway;
    return clamp(SHORTFALL_GAIN * (1.0 - share - clamp(1.0 - share, -leeway, leeway)), -1.0, 1.0);
}

// The sum and the number of the samples present in a stretch of a ray.
fn stretch_sum(vertex: u32, first_lane: u32) -> vec2f {
    var sum = vec2f();
    for (var lane = first_lane; lane < first_lane + LEVEL_LANES; lane++) {
        let value = sample_of(vertex, lane);
        sum += select(vec2f(), vec2(value, 1.0), value > PRESENT);
    }
    return sum;
}

// The mean intensity on either side of each vertex, over its neighbourhood.
fn local_levels(evidence: Evidence) {
    for (var v = thread; v < report.count; v += THREADS) {
        set_quad(v, 0u, vec4(stretch_sum(v, FIRST_INNER), stretch_sum(v, FIRST_OUTER)));
    }
    average_twice();
    for (var v = thread; v < report.count; v += THREADS) {
        let sums = quad(v, 0u);
        let inner = select(report.median, sums.x / sums.y, sums.y > 0.0);
        let outer = select(inner, sums.z / sums.w, sums.w > 0.0);
        rays[first + v].inner = mix(inner, report.median, evidence.global_inner);
        rays[first + v].outer = mix(outer, report.surround, evidence.global_outer);
    }
}
