// Where a surface crosses the rows of a lattice. The including shader defines `toggle`.

fn on_lattice(lattice: Lattice, vertex: u32) -> vec3f {
    let point = position(vertex) - vertices[first + vertex].normal * lattice.inset;
    return (point - lattice.origin) / max(lattice.step, vec3(1e-20));
}

fn cross_row(lattice: Lattice, x: f32, y: i32, z: i32) {
    let first_inside = u32(max(ceil(x), 0.0));
    if first_inside < u32(lattice.size.x) {
        toggle(u32(z * lattice.size.y + y), first_inside);
    }
}

// Toggles the crossings of the cells that a vertex owns.
fn cross_cells(lattice: Lattice, a: u32) {
    let here = on_lattice(lattice, a);
    if degree(a) == 2u {
        let next = on_lattice(lattice, neighbour(a, 0u));
        let end = min(i32(ceil(max(here.y, next.y))), lattice.size.y);
        for (var y = max(i32(ceil(min(here.y, next.y))), 0); y < end; y++) {
            cross_row(lattice, here.x + (next.x - here.x) * (f32(y) - here.y) / (next.y - here.y), y, 0);
        }
        return;
    }
    for (var k = 0u; k < degree(a); k++) {
        if owns_face(a, k) {
            cross_triangle(lattice, here, on_lattice(lattice, neighbour_before(a, k)), on_lattice(lattice, neighbour(a, k)));
        }
    }
}

// Corners are snapped to fixed point across the rows, so that every side test is exact and a row
// through an edge or a vertex crosses exactly one of the faces that meet there.
fn cross_triangle(lattice: Lattice, a: vec3f, b: vec3f, c: vec3f) {
    // Coordinates span less than 2^15, so that products of their differences fit 32 bits.
    let longest = max(lattice.size.y, lattice.size.z) + 4;
    let shift = clamp(countLeadingZeros(u32(longest)), 17u, 25u) - 17u;
    let ys = snap(vec3(a.y, b.y, c.y), longest, shift);
    let zs = snap(vec3(a.z, b.z, c.z), longest, shift);
    let rows = span(ys, lattice.size.y, shift);
    let slices = span(zs, lattice.size.z, shift);
    // The side opposite each corner.
    let dy = ys.zxy - ys.yzx;
    let dz = zs.zxy - zs.yzx;
    // A tie goes to the side that a tiny shift of the row would take.
    let tie = select(dy, -dz, dz != vec3(0));
    for (var z = slices.x; z < slices.y; z++) {
        for (var y = rows.x; y < rows.y; y++) {
            let areas = dy * ((z << shift) - zs.yzx) - dz * ((y << shift) - ys.yzx);
            let signs = sign(select(tie, areas, areas != vec3(0)));
            if abs(signs.x + signs.y + signs.z) == 3 {
                let weights = vec3f(areas);
                let x = dot(weights, vec3(a.x, b.x, c.x)) / (weights.x + weights.y + weights.z);
                cross_row(lattice, x, y, z);
            }
        }
    }
}

fn snap(values: vec3f, longest: i32, shift: u32) -> vec3i {
    let held = clamp(values, vec3(-2.0), vec3(f32(longest) - 2.0));
    return vec3i(held * f32(1u << shift) + 1024.5) - 1024;
}

// The first whole coordinate within some fixed-point ones, and the one after the last.
fn span(values: vec3i, size: i32, shift: u32) -> vec2i {
    let low = (min(values.x, min(values.y, values.z)) + (1 << shift) - 1) >> shift;
    let high = max(values.x, max(values.y, values.z)) >> shift;
    return vec2(max(low, 0), min(high + 1, size));
}

// Turns a word of toggles into the parity at each of its bits.
fn parities(toggles: u32) -> u32 {
    var word = toggles;
    for (var shift = 1u; shift < 32u; shift *= 2u) {
        word ^= word << shift;
    }
    return word;
}
