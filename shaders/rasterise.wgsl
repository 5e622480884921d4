// Finds the lattice points inside a surface, by the parity of its crossings along x.

@group(0) @binding(8) var<storage, read> stencils: array<Export>;
@group(0) @binding(9) var<storage, read_write> bits: array<atomic<u32>>;

var<private> stencil: Export;

fn row_words() -> u32 {
    return (u32(stencil.lattice.size.x) + 31u) / 32u;
}

fn toggle(row: u32, x: u32) {
    atomicXor(&bits[stencil.first_word + row * row_words() + x / 32u], 1u << (x % 32u));
}

@compute @workgroup_size(THREADS)
fn mark_crossings(@builtin(global_invocation_id) id: vec3u) {
    stencil = stencils[id.y];
    first = stencil.first_vertex;
    if id.x < stencil.vertex_count {
        cross_cells(stencil.lattice, id.x);
    }
}

@compute @workgroup_size(THREADS)
fn fill_rows(@builtin(global_invocation_id) id: vec3u) {
    stencil = stencils[id.y];
    let size = vec3u(stencil.lattice.size);
    if id.x >= size.y * size.z {
        return;
    }
    var carry = 0u;
    for (var i = 0u; i < row_words(); i++) {
        let at = stencil.first_word + id.x * row_words() + i;
        let word = parities(atomicLoad(&bits[at])) ^ carry;
        carry = (word >> 31u) * NONE;
        atomicStore(&bits[at], word & (NONE >> (32u - min(size.x - 32u * i, 32u))));
    }
}
