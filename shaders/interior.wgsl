// The intensities inside the surface, and in its core.

// One word per row of the lattice, and how many points lie inside before each row.
var<workgroup> rows: array<atomic<u32>, THREADS>;
var<workgroup> ranks: array<u32, THREADS>;
var<workgroup> keys: array<vec4f, REGION_SAMPLES / 4u>;

// Each thread holds two of a region's samples.
fn sample_indices() -> vec2u {
    return vec2(2u * thread, 2u * thread + 1u);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    begin(group.y, index);
    let evidence = jobs[job].plan.evidence;
    let i = sample_indices();
    let inside = sample_inside(0.0);
    report.median = quantile(inside, inside, 0.5);
    report.texture = SIGMA_PER_MAD * deviation(inside, report.median);
    if evidence.global_outer != 0.0 {
        let far = vec2(sample_far(i.x), sample_far(i.y));
        report.surround = quantile(far, far, 0.5 - 0.25 * evidence.polarity);
    }
    var core = vec2(regions[slot].core[i.x], regions[slot].core[i.y]);
    if jobs[job].plan.restart != 0u {
        core = sample_inside(jobs[job].plan.core_depth);
        report.level = quantile(core, core, 0.5);
        report.noise = SIGMA_PER_MAD * deviation(core, report.level);
        regions[slot].core[i.x] = core.x;
        regions[slot].core[i.y] = core.y;
        for (var v = thread; v < report.count; v += THREADS) {
            vertices[first + v].travel = 0.0;
        }
    }

    let contrast = deviation(vec2(sample_around(i.x), sample_around(i.y)), report.level);
    report.spread = max(report.noise, evidence.tolerance * contrast) + FAINTEST;
    let core_density = density_of(core);
    let inside_density = density_of(inside);
    if thread < BINS {
        regions[slot].inside[thread] = mix(core_density, inside_density, evidence.adaptation);
    }
    synchronise();
    if thread == 0u {
        reports[slot] = report;
    }
}

fn sample_far(i: u32) -> f32 {
    let vertex = vertices[first + i * report.count / REGION_SAMPLES];
    return intensity_at(vertex.position + vertex.normal * report.scale * (0.5 + 0.25 * f32(i % 3u)));
}

fn sample_around(i: u32) -> f32 {
    return sample_of(i * report.count / REGION_SAMPLES, FIRST_OUTER + i % (LANES - FIRST_OUTER));
}

fn density_of(samples: vec2f) -> f32 {
    clear_histogram();
    count_sample(samples.x);
    count_sample(samples.y);
    return density();
}

fn toggle(row: u32, x: u32) {
    atomicXor(&rows[row], 1u << x);
}

// Samples at evenly spaced ranks among the lattice points that lie `inset` below the surface.
fn sample_inside(inset: f32) -> vec2f {
    var lattice = Lattice();
    lattice.size = select(vec3i(i32(INTERIOR_SIDE_3D)), vec3(vec2i(i32(INTERIOR_SIDE_2D)), 1), is_outline());
    lattice.step = (report.high - report.low) / vec3f(lattice.size);
    lattice.origin = report.low + lattice.step / 2.0;
    lattice.inset = inset;
    atomicStore(&rows[thread], 0u);
    workgroupBarrier();
    for (var v = thread; v < report.count; v += THREADS) {
        cross_cells(lattice, v);
    }
    workgroupBarrier();
    let row = parities(atomicLoad(&rows[thread])) & (NONE >> u32(32 - lattice.size.x));
    atomicStore(&rows[thread], row);
    let inside = scan(countOneBits(row));
    ranks[thread] = inside.before;
    workgroupBarrier();
    let wanted = (2u * sample_indices() + 1u) * inside.total / (2u * REGION_SAMPLES);
    if inside.total == 0u {
        return vec2(intensity_at(report.centroid));
    }
    return vec2(sample_of_rank(lattice, wanted.x), sample_of_rank(lattice, wanted.y));
}

fn sample_of_rank(lattice: Lattice, rank: u32) -> f32 {
    var row = 0u;
    for (var stride = THREADS / 2u; stride > 0u; stride /= 2u) {
        row += select(0u, stride, ranks[row + stride] <= rank);
    }
    var word = atomicLoad(&rows[row]);
    for (var skipped = ranks[row]; skipped < rank; skipped++) {
        word &= word - 1u;
    }
    let index = vec3(i32(countTrailingZeros(word)), i32(row) % lattice.size.y, i32(row) / lattice.size.y);
    return intensity_at(lattice_point(lattice, index));
}

// The median distance of the samples from a level.
fn deviation(samples: vec2f, level: f32) -> f32 {
    return quantile(samples, abs(samples - level), 0.5);
}

// A quantile of the values whose samples are present; 0 if none is. It is the largest value that
// has no more than its rank of others below it.
fn quantile(samples: vec2f, values: vec2f, share: f32) -> f32 {
    let known = samples > vec2(PRESENT);
    let own = select(vec2(1e30), values, known);
    terms[thread] = vec4(own, own);
    workgroupBarrier();
    if thread < REGION_SAMPLES / 4u {
        keys[thread] = vec4(terms[2u * thread].xy, terms[2u * thread + 1u].xy);
    }
    workgroupBarrier();
    let count = total(vec4(f32(known.x) + f32(known.y))).x;
    var below = vec2f();
    for (var i = 0u; i < REGION_SAMPLES / 4u; i++) {
        below += vec2(dot(vec4f(keys[i] < own.xxxx), vec4(1.0)), dot(vec4f(keys[i] < own.yyyy), vec4(1.0)));
    }
    let candidates = select(vec2(-1e30), own, below <= vec2(floor(count * share)));
    let found = -least(vec4(-max(candidates.x, candidates.y))).x;
    return select(0.0, found, count > 0.0);
}
