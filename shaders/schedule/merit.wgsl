// How good a coarse surface looks, without knowing the truth. `src/cpu/schedule/merit.rs` gives the reasons.

fn merit(start: ObjectStart, report: Report) -> f32 {
    let dimensions = f32(start.space.dimensions);
    if start.is_box != 0u {
        let per_side = inverse_radii(start) / 2.0;
        let costs = gap_costs((report.low - (start.centre - start.radii)) * per_side)
            + gap_costs((start.centre + start.radii - report.high) * per_side);
        let outer = 1.5 * max(report.exposed - 0.3, 0.0);
        return report.support + 0.4 * report.evenness - costs / (2.0 * dimensions) - outer;
    }
    let supported = -log(1.05 - report.support);
    let variety = log(min(report.texture / max(report.contrast, TINY) + 0.15, 1.5));
    let depth = dimensions * report.volume / report.area;
    let thickness = depth / start.radius;
    let misfit = 1.25 * max(log(thickness / 1.6), 0.0) + 0.2 * max(log(1.15 / thickness), 0.0);
    let adrift = max(1.0 - report.support / 0.3, 0.0);
    let boundary = supported + 0.45 * report.evenness + 0.6 * report.separation - adrift;
    return boundary + 0.4 * log(report.radius / depth) + 0.9 * variety - 1.2 * report.exposed - misfit;
}

fn gap_costs(gaps: vec3f) -> f32 {
    let none = vec3f();
    let short = 0.9 * max(gaps, none) + 0.8 * max(gaps - 0.1, none) + 2.5 * max(gaps - 0.25, none);
    return dot(short + max(-gaps, none) + 12.0 * max(-gaps - STRAINING, none), vec3(1.0));
}
