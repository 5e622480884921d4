// The intensities around the surface, and what each says about being inside.

fn statistics() {
    let evidence = jobs[job].plan.evidence;
    clear_tallies();
    var edge_sum = 0.0;
    for (var v = next_step(); v < report.count; v += STRIDE) {
        var strengths = vec4f();
        var levels = vec4f();
        for (var q = 0u; q < QUARTERS; q++) {
            let samples = quarter(SAMPLES + q, v);
            strengths = max(strengths, edges(v, q));
            count_samples(0u, samples, lanes_in(q) >= vec4(FIRST_OUTER));
            levels += vec4(stretch_sum(samples, q, FIRST_INNER), stretch_sum(samples, q, FIRST_OUTER));
        }
        let strongest = max(max(strengths.x, strengths.y), max(strengths.z, strengths.w));
        rays[first + v].strongest = strongest;
        edge_sum += strongest;
        set_quad(v, 0u, levels);
    }
    share_tallies();
    report.typical_edge = max(total(vec4(edge_sum)).x / f32(report.count), evidence.edge_floor) + EPSILON;
    if agreed(evidence.halfway != 0.0) {
        local_levels(evidence);
    }
    if takes_last_step() {
        weigh_regions(evidence);
    }
}

fn weigh_regions(evidence: Evidence) {
    let outside = mix(density(whole_tally(0u, false)), 1.0 / f32(BINS), evidence.uniform_share);
    var difference = 0.0;
    if thread < BINS {
        let inside = evidence.inside_bias * region_entry(INSIDE + thread);
        set_region_entry(EVIDENCE + thread, (inside - outside) / (inside + outside + EPSILON));
        difference = abs(region_entry(INSIDE + thread) - outside) / 2.0;
    }
    report.separation = total_in_workgroup(vec4(difference)).x;

    let prior = jobs[job].plan.position;
    let extent = dot(report.high - report.low, prior.inverse_radii) / f32(2u * space.dimensions);
    report.pressure = evidence.pressure + evidence.balloon * max(0.5 - report.separation, 0.0)
        + prior.extent * shortfall(extent)
        + prior.volume * shortfall(report.radius / max(prior.radius, EPSILON));
}

fn shortfall(share: f32) -> f32 {
    let leeway = jobs[job].plan.position.leeway;
    return clamp(SHORTFALL_GAIN * (1.0 - share - clamp(1.0 - share, -leeway, leeway)), -1.0, 1.0);
}

// The sum and the number of a quarter's samples that are present in a stretch of the ray.
fn stretch_sum(samples: vec4f, q: u32, first_lane: u32) -> vec2f {
    let is_counted = present(samples) & (lanes_in(q) - first_lane < vec4(LEVEL_LANES));
    return vec2(dot(only(is_counted, samples), vec4(1.0)), dot(vec4f(is_counted), vec4(1.0)));
}

// The mean intensity on either side of each vertex, over its neighbourhood.
fn local_levels(evidence: Evidence) {
    average_twice();
    for (var v = next_step(); v < report.count; v += STRIDE) {
        let sums = quad(v, 0u);
        let inner = select(report.median, sums.x / sums.y, sums.y > 0.0);
        let outer = select(inner, sums.z / sums.w, sums.w > 0.0);
        rays[first + v].inner = mix(inner, report.median, evidence.global_inner);
        rays[first + v].outer = mix(outer, report.surround, evidence.global_outer);
    }
}
