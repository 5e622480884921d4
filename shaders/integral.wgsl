// Sums over Fourier models with their derivatives, and profiles across them. A workgroup takes one
// model, row by row.
//
// A row of the grid first sums the terms that share each factor in u. Its points then need one
// product per such factor, and the derivatives run the same way backwards.

@group(0) @binding(0) var<storage, read> models: array<PlacedModel>;
// For each table: the first and last-plus-one term of each factor in u; those factors' values and
// slopes, column fastest; and the same for each term's factor in v, term fastest.
@group(0) @binding(1) var<storage, read> tables: array<vec2f>;
@group(0) @binding(2) var<storage, read> coefficients: array<f32>;
@group(0) @binding(3) var<storage, read_write> results: array<f32>;

var<private> model: PlacedModel;
var<private> integrand: Integrand;
var<private> space: ObjectSpace;
var<private> thread: u32;

var<workgroup> shared_model: PlacedModel;
// For each factor in u, the sum of its terms along the row, and its slope along v.
var<workgroup> row: array<array<vec3f, 2>, MODEL_THREADS>;
// For each point: the measure's derivatives by it, by u and by v; the area's by u and by v.
var<workgroup> pulls: array<array<vec3f, 5>, MODEL_THREADS>;
var<workgroup> totals: array<vec2f, MODEL_THREADS>;

// Returns the numbers of columns and rows, in a way that makes barriers in loops over them uniform.
fn begin(model_index: u32, thread_index: u32) -> vec2u {
    thread = thread_index;
    if thread == 0u {
        shared_model = models[model_index];
    }
    let loaded = workgroupUniformLoad(&shared_model);
    model = loaded;
    integrand = loaded.integrand;
    space = loaded.integrand.space;
    return vec2(loaded.columns, loaded.rows);
}

// The terms of this thread's factor in u.
fn own_terms() -> vec2u {
    return select(vec2(0u), vec2u(tables[model.table + min(thread, model.waves - 1u)]), thread < model.waves);
}

fn along(wave: u32, column: u32) -> vec2f {
    return tables[model.table + model.waves + wave * model.columns + column];
}

fn across(term: u32, row_index: u32) -> vec2f {
    return tables[model.table + model.waves * (1u + model.columns) + row_index * model.terms + term];
}

fn sum_row(row_index: u32) {
    var sums = array<vec3f, 2>();
    let terms = own_terms();
    for (var term = terms.x; term < terms.y; term++) {
        let at = 3u * (model.first_coefficient + term);
        let coefficient = vec3(coefficients[at], coefficients[at + 1u], coefficients[at + 2u]);
        let factor = across(term, row_index);
        sums[0] += coefficient * factor.x;
        sums[1] += coefficient * factor.y;
    }
    workgroupBarrier();
    row[thread] = sums;
    workgroupBarrier();
}

// A point of the row, its tangents, unit normal and area element.
struct Patch {
    point: vec3f,
    u: vec3f,
    v: vec3f,
    normal: vec3f,
    size: f32,
}

fn patch_at(column: u32) -> Patch {
    var at = Patch();
    for (var wave = 0u; wave < model.waves; wave++) {
        let factor = along(wave, column);
        at.point += row[wave][0] * factor.x;
        at.u += row[wave][0] * factor.y;
        at.v += row[wave][1] * factor.x;
    }
    if integrand.planar != 0u {
        at.v = vec3(0.0, 0.0, -1.0);
    }
    let normal = cross(at.v, at.u);
    at.size = sqrt(dot(normal, normal) + TINY);
    at.normal = normal / at.size;
    return at;
}

// The derivatives of the measure by a factor's sum and by its slope, then those of the area.
alias Adjoint = mat4x3f;

fn spread(first_column: u32) -> Adjoint {
    var adjoint = Adjoint();
    for (var i = 0u; i < min(MODEL_THREADS, model.columns - first_column); i++) {
        let factor = along(thread, first_column + i);
        adjoint[0] += pulls[i][0] * factor.x + pulls[i][1] * factor.y;
        adjoint[1] += pulls[i][2] * factor.x;
        adjoint[2] += pulls[i][3] * factor.y;
        adjoint[3] += pulls[i][4] * factor.x;
    }
    return adjoint;
}

fn add_result(at: u32, value: vec3f) {
    results[at] += value.x;
    results[at + 1u] += value.y;
    results[at + 2u] += value.z;
}

fn gather(row_index: u32, adjoint: Adjoint) {
    let terms = own_terms();
    for (var term = terms.x; term < terms.y; term++) {
        let factor = across(term, row_index) * vec2(1.0, f32(integrand.planar == 0u));
        let at = model.first_result + 2u + 6u * term;
        add_result(at, adjoint[0] * factor.x + adjoint[1] * factor.y);
        add_result(at + 3u, adjoint[2] * factor.x + adjoint[3] * factor.y);
    }
}

@compute @workgroup_size(MODEL_THREADS)
fn integrate(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    let grid = begin(group.x, index);
    let differentiates = integrand.derivatives != 0u && thread < model.waves;
    var total = vec2(0.0);
    for (var row_index = 0u; row_index < grid.y; row_index++) {
        sum_row(row_index);
        var adjoint = Adjoint();
        for (var first_column = 0u; first_column < grid.x; first_column += MODEL_THREADS) {
            if first_column + thread < grid.x {
                let at = patch_at(first_column + thread);
                let found = boundary_at(at.point, at.normal);
                total += vec2(found.value, 1.0) * at.size;
                pulls[thread] = array(
                    found.by_position * at.size,
                    cross(found.by_normal, at.v),
                    cross(at.u, found.by_normal),
                    cross(at.normal, at.v),
                    cross(at.u, at.normal),
                );
            }
            workgroupBarrier();
            if differentiates {
                adjoint += spread(first_column);
            }
            workgroupBarrier();
        }
        if differentiates {
            gather(row_index, adjoint);
        }
    }
    totals[thread] = total;
    workgroupBarrier();
    if thread == 0u {
        for (var i = 1u; i < MODEL_THREADS; i++) {
            total += totals[i];
        }
        results[model.first_result] = total.x;
        results[model.first_result + 1u] = total.y;
    }
}

@compute @workgroup_size(MODEL_THREADS)
fn profiles(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    let grid = begin(group.x, index);
    for (var row_index = 0u; row_index < grid.y; row_index++) {
        sum_row(row_index);
        for (var column = thread; column < grid.x; column += MODEL_THREADS) {
            let at = patch_at(column);
            for (var lane = 0u; lane < LANES; lane++) {
                let distance = (f32(lane) - f32(CENTRE) - 0.5) * integrand.step;
                let place = model.first_result + (row_index * grid.x + column) * LANES + lane;
                results[place] = intensity_at(at.point + at.normal * distance);
            }
        }
    }
}
