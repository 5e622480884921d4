// How well the image supports the surface as it stands.

fn assess() {
    for (var v = next_step(); v < report.count; v += STRIDE) {
        let own = crossing(v);
        set_quad(v, 0u, own);
        set_quarter(POOLED, v, own);
    }
    average_twice();

    // The inner side's departure from its neighbourhood's mean tells how noisy the image is here.
    var sums = vec4f();
    for (var v = next_step(); v < report.count; v += STRIDE) {
        let own = quarter(POOLED, v);
        if own.z > 0.0 {
            let mean = quad(v, 0u);
            sums += vec4(1.0, abs(own.y), abs(own.w - mean.w / mean.z), 0.0) * rays[first + v].area;
        }
    }
    sums = total(sums);
    let known_area = max(sums.x, EPSILON);
    let contrast = sums.y / known_area + EPSILON;
    let needed = max(SUPPORT_OVER_NOISE * sums.z / known_area, FAINTEST);
    var shares = vec4f();
    for (var v = next_step(); v < report.count; v += STRIDE) {
        let own = quarter(POOLED, v);
        let mean = quad(v, 0u);
        // Noise averages out over a neighbourhood, and a real edge does not.
        let support = select(0.0, abs(own.y) / (FULL_SUPPORT * contrast), abs(mean.y) > needed * mean.z);
        shares += min(vec4(own.x / contrast, support, 0.0, 0.0), vec4(1.0)) * rays[first + v].area;
    }
    shares = total(shares) / known_area;
    report.evenness = shares.x;
    report.exposed = 1.0 - sums.x / max(report.area, EPSILON);
    report.support = min(shares.y, 1.0);
    report.contrast = contrast;
}

// Across the surface at a vertex: the step away from the inside's intensity, the signed step, 1,
// and the inner intensity. All are zero where data is missing.
fn crossing(vertex: u32) -> vec4f {
    let normal = vertices[first + vertex].normal;
    // An edge is as wide as a voxel is along the normal.
    let width = length(normal / space.voxels_per_unit);
    let across = normal * max(report.volume / max(ACROSS_PARTS * report.area, EPSILON), ACROSS_WIDTHS * width);
    // A wall is compared with the cell inside it; any other boundary, across itself.
    let middle = position(vertex) - select(vec3f(), across, jobs[job].plan.evidence.measure == MEASURE_RIDGE);
    let sides = samples_at(middle - across, middle + across);
    let inner = sides.x;
    let outer = sides.y;
    let departures = departure(sides, report.median);
    let rise = departures.y - departures.x;
    return select(vec4f(), vec4(max(rise, 0.0), outer - inner, 1.0, inner), min(inner, outer) > PRESENT);
}
