// Slices with their outlines, and shaded surfaces. Outlines and surfaces come straight from the scene's buffers.
// The host puts the constant COLOURS in front.

struct Pane {
    from_world: mat4x4f,
    to_voxel: mat4x4f,
    voxel_to_cell: mat4x4f,
    palette: array<vec4f, COLOURS>,
    voxels: vec3f,
    // 2 in a picture, 3 in a volume.
    corners_per_cell: u32,
    pixels: vec2f,
    // The values that are black and white.
    greys: vec2f,
    cell_counts: vec2u,
    selected: u32,
}

// A voxel of the slice.
struct Cell {
    value: f32,
    label: u32,
}

// As `pellicle::SurfaceVertex`.
struct Vertex {
    position: vec3f,
    label: u32,
    normal: vec3f,
}

@group(0) @binding(0) var<uniform> pane: Pane;
@group(0) @binding(1) var<storage, read> cells: array<Cell>;
@group(0) @binding(2) var<storage, read> vertices: array<Vertex>;
@group(0) @binding(3) var<storage, read> indices: array<u32>;
// The first word of the indirect draw.
@group(0) @binding(4) var<storage, read> index_count: u32;

struct Fragment {
    @builtin(position) clip: vec4f,
    // A voxel in a slice, and a normal on a surface.
    @location(0) vector: vec3f,
    @location(1) @interpolate(flat) colour: vec4f,
}

fn colour_of(label: u32) -> vec4f {
    return pane.palette[(label - 1u) % COLOURS];
}

fn cell_at(place: vec2f) -> Cell {
    let cell = min(vec2u(max(place, vec2(0.0))), pane.cell_counts - 1u);
    return cells[cell.y * pane.cell_counts.x + cell.x];
}

fn grey_at(place: vec2f) -> f32 {
    let span = pane.greys.y - pane.greys.x;
    return saturate((cell_at(place).value - pane.greys.x) / select(span, 1e-6, span == 0.0));
}

@vertex
fn place_slice(@builtin(vertex_index) index: u32) -> Fragment {
    let clip = vec2f(vec2(index & 1u, index >> 1u)) * 4.0 - 1.0;
    return Fragment(vec4(clip, 0.9, 1.0), (pane.to_voxel * vec4(clip, 0.0, 1.0)).xyz, vec4f());
}

// Greys are interpolated. Labels are not, so they show the very voxels that are saved.
@fragment
fn paint_slice(fragment: Fragment) -> @location(0) vec4f {
    if any(fragment.vector < vec3(-0.5)) || any(fragment.vector > pane.voxels - 0.5) {
        return vec4(0.0, 0.0, 0.0, 1.0);
    }
    let place = (pane.voxel_to_cell * vec4(fragment.vector, 1.0)).xy;
    let low = floor(place);
    let left = vec2(grey_at(low), grey_at(low + vec2(0.0, 1.0)));
    let right = vec2(grey_at(low + vec2(1.0, 0.0)), grey_at(low + 1.0));
    let rows = mix(left, right, place.x - low.x);
    let grey = vec3(mix(rows.x, rows.y, place.y - low.y));
    let label = cell_at(place + 0.5).label;
    return vec4(mix(grey, colour_of(label).rgb, select(0.14, 0.0, label == 0u)), 1.0);
}

// A corner of the rectangle around a line, as a triangle strip counts them.
fn thick_line(ends: array<vec3f, 2>, corner: u32, width: f32) -> vec4f {
    let along = normalize((ends[1].xy - ends[0].xy) * pane.pixels + 1e-9);
    let side = vec2f(vec2(corner & 1u, corner >> 1u)) * 2.0 - 1.0;
    let offset = 0.5 * side.x * along + side.y * vec2(-along.y, along.x);
    let end = ends[corner & 1u];
    return vec4(end.xy + offset * width / pane.pixels, end.z, 1.0);
}

// One instance per cell: the line along which the slice cuts it.
@vertex
fn place_outline(@builtin(vertex_index) corner: u32, @builtin(instance_index) cell: u32) -> Fragment {
    let first = cell * pane.corners_per_cell;
    if first >= index_count {
        return Fragment();
    }
    var points: array<vec3f, 3>;
    for (var i = 0u; i < pane.corners_per_cell; i++) {
        points[i] = (pane.from_world * vec4(vertices[indices[first + i]].position, 1.0)).xyz;
    }
    var ends = array(vec3(points[0].xy, 0.0), vec3(points[1].xy, 0.0));
    if pane.corners_per_cell == 3u {
        var found = 0u;
        for (var i = 0u; i < 3u; i++) {
            let a = points[i];
            let b = points[(i + 1u) % 3u];
            if (a.z < 0.0) != (b.z < 0.0) {
                ends[found] = vec3(mix(a.xy, b.xy, a.z / (a.z - b.z)), 0.0);
                found++;
            }
        }
        if found == 0u {
            return Fragment();
        }
    }
    let label = vertices[indices[first]].label;
    return Fragment(thick_line(ends, corner, select(1.4, 2.4, label == pane.selected)), vec3f(), colour_of(label));
}

@vertex
fn place_line(
    @builtin(vertex_index) corner: u32,
    @location(0) first: vec3f,
    @location(1) last: vec3f,
    @location(2) colour: vec4f,
    @location(3) width: f32,
) -> Fragment {
    return Fragment(thick_line(array(first, last), corner, width), vec3f(), colour);
}

@fragment
fn paint_line(fragment: Fragment) -> @location(0) vec4f {
    return fragment.colour;
}

@vertex
fn place_surface(@location(0) position: vec3f, @location(1) normal: vec3f, @location(2) label: u32) -> Fragment {
    // The view's own axes, in the world. Depth grows away from the eye.
    let axes = transpose(pane.from_world);
    let turned = normal * mat3x3(normalize(axes[0].xyz), normalize(axes[1].xyz), -normalize(axes[2].xyz));
    return Fragment(pane.from_world * vec4(position, 1.0), turned, colour_of(label));
}

@fragment
fn paint_surface(fragment: Fragment) -> @location(0) vec4f {
    let normal = normalize(fragment.vector);
    let key = max(dot(normal, normalize(vec3(-0.4, 0.6, 0.7))), 0.0);
    let shine = pow(max(dot(normal, normalize(vec3(-0.2, 0.3, 0.9))), 0.0), 40.0);
    return vec4(fragment.colour.rgb * (0.2 + 0.2 * abs(normal.z) + 0.6 * key) + 0.15 * shine, 1.0);
}
