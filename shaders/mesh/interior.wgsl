// The intensities inside the surface, and in its core.
// A tally holds a word per row of a lattice: the first of the whole inside, the second of the core.

var<private> toggled_tally: u32;

fn interior() {
    let restarts = agreed(jobs[job].plan.restart != 0u);
    clear_tallies();
    for (var v = next_step(); v < report.count; v += STRIDE) {
        for (toggled_tally = 0u; toggled_tally <= u32(restarts); toggled_tally++) {
            cross_cells(interior_lattice(f32(toggled_tally) * jobs[job].plan.core_depth), v);
        }
        if restarts {
            vertices[first + v].travel = 0.0;
        }
    }
    share_tallies();
    if takes_last_step() {
        model_regions(restarts);
    }
}

// Each thread holds two of a region's samples.
fn sample_indices() -> vec2u {
    return vec2(2u * thread, 2u * thread + 1u);
}

fn model_regions(restarts: bool) {
    let evidence = jobs[job].plan.evidence;
    let i = sample_indices();
    var toggles = vec2(whole_tally(0u, true), whole_tally(1u, true));
    var inside = vec4f();
    var core = vec4(region_entry(CORE + i.x), region_entry(CORE + i.y), MISSING, MISSING);
    for (var which = 0u; which <= u32(restarts); which++) {
        let samples = sample_inside(toggles[which]);
        let median = quantile(samples, present(samples), 0.5);
        let scatter = SIGMA_PER_MAD * deviation(samples, median);
        if which == 0u {
            inside = samples;
            report.median = median;
            report.texture = scatter;
        } else {
            core = samples;
            report.level = median;
            report.noise = scatter;
            set_region_entry(CORE + i.x, core.x);
            set_region_entry(CORE + i.y, core.y);
        }
    }
    if agreed(evidence.global_outer != 0.0) {
        let far = samples_at(point_far_out(i.x), point_far_out(i.y));
        report.surround = quantile(far, present(far), 0.5 - 0.25 * evidence.polarity);
    }

    let contrast = deviation(vec4(sample_around(i.x), sample_around(i.y), MISSING, MISSING), report.level);
    report.spread = max(report.noise, evidence.tolerance * contrast) + FAINTEST;
    clear_tallies();
    count_samples(0u, core, vec4(true));
    count_samples(1u, inside, vec4(true));
    workgroupBarrier();
    let core_density = density(atomicLoad(&tallies[thread]));
    let inside_density = density(atomicLoad(&tallies[THREADS + thread]));
    if thread < BINS {
        set_region_entry(INSIDE + thread, mix(core_density, inside_density, evidence.adaptation));
    }
}

fn samples_at(a: vec3f, b: vec3f) -> vec4f {
    var samples = vec4(MISSING);
    for (var i = 0u; i < 2u; i++) {
        samples = vec4(intensity_at(select(b, a, i == 1u)), samples.xzw);
    }
    return samples;
}

fn point_far_out(i: u32) -> vec3f {
    let vertex = vertices[first + i * report.count / REGION_SAMPLES];
    return vertex.position + vertex.normal * report.scale * (0.5 + 0.25 * f32(i % 3u));
}

fn sample_around(i: u32) -> f32 {
    return lane_of(SAMPLES, i * report.count / REGION_SAMPLES, FIRST_OUTER + i % (LANES - FIRST_OUTER));
}

fn toggle(row: u32, x: u32) {
    atomicXor(&tallies[toggled_tally * THREADS + row], 1u << x);
}

// Of the points that lie `inset` below the surface.
fn interior_lattice(inset: f32) -> Lattice {
    var lattice = Lattice();
    lattice.size = select(vec3i(i32(INTERIOR_SIDE_3D)), vec3(vec2i(i32(INTERIOR_SIDE_2D)), 1), is_outline());
    lattice.step = (report.high - report.low) / vec3f(lattice.size);
    lattice.origin = report.low + lattice.step / 2.0;
    lattice.inset = inset;
    return lattice;
}

// Samples at evenly spaced ranks among the lattice points inside, given this thread's row.
fn sample_inside(toggles: u32) -> vec4f {
    let lattice = interior_lattice(0.0);
    let row = parities(toggles) & (NONE >> u32(32 - lattice.size.x));
    let inside = scan_in_workgroup(countOneBits(row));
    atomicStore(&tallies[thread], row);
    atomicStore(&tallies[THREADS + thread], inside.before);
    workgroupBarrier();
    let wanted = (2u * sample_indices() + 1u) * inside.total / (2u * REGION_SAMPLES);
    let a = select(report.centroid, point_of_rank(lattice, wanted.x), inside.total > 0u);
    let b = select(report.centroid, point_of_rank(lattice, wanted.y), inside.total > 0u);
    workgroupBarrier();
    return samples_at(a, b);
}

fn point_of_rank(lattice: Lattice, wanted: u32) -> vec3f {
    var row = 0u;
    for (var stride = THREADS / 2u; stride > 0u; stride /= 2u) {
        row += select(0u, stride, atomicLoad(&tallies[THREADS + row + stride]) <= wanted);
    }
    var bits = atomicLoad(&tallies[row]);
    for (var skipped = atomicLoad(&tallies[THREADS + row]); skipped < wanted; skipped++) {
        bits &= bits - 1u;
    }
    let index = vec3(i32(countTrailingZeros(bits)), i32(row) % lattice.size.y, i32(row) / lattice.size.y);
    return lattice.origin + lattice.step * vec3f(index);
}
