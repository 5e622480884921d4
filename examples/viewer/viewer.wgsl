// Slices with their outlines, and shaded surfaces, all straight from the scene's buffers.

struct Pane {
    from_world: mat4x4f,
    from_voxel: mat4x4f,
    to_voxel: mat4x4f,
    focus: vec3f,
    // 2 in a picture, 3 in a volume.
    corners_per_cell: u32,
    pixels: vec2f,
    // The stored value that is black, and the brightness per unit above it.
    black: f32,
    gain: f32,
}

// As `pellicle::SurfaceVertex`.
struct Vertex {
    position: vec3f,
    label: u32,
    normal: vec3f,
}

@group(0) @binding(0) var<uniform> pane: Pane;
@group(0) @binding(1) var image: texture_3d<f32>;
@group(0) @binding(2) var labels: texture_3d<u32>;
@group(0) @binding(3) var<storage, read> vertices: array<Vertex>;
@group(0) @binding(4) var<storage, read> indices: array<u32>;
// The first word of the indirect draw.
@group(0) @binding(5) var<storage, read> index_count: u32;

struct Fragment {
    @builtin(position) clip: vec4f,
    // A voxel in a slice, a normal on a surface, and a colour on a line.
    @location(0) value: vec3f,
    @location(1) @interpolate(flat) label: u32,
}

// Golden-ratio steps of hue keep any few labels apart.
fn colour_of(label: u32) -> vec3f {
    let hue = 0.08 + 0.618034 * f32(label - 1u);
    return 0.62 + 0.38 * cos(6.283185 * (hue - vec3(0.0, 1.0, 2.0) / 3.0));
}

@vertex
fn place_slice(@builtin(vertex_index) index: u32) -> Fragment {
    let clip = vec2f(vec2(index & 1u, index >> 1u)) * 4.0 - 1.0;
    return Fragment(vec4(clip, 0.9, 1.0), (pane.to_voxel * vec4(clip, 0.0, 1.0)).xyz, 0u);
}

@fragment
fn paint_slice(fragment: Fragment) -> @location(0) vec4f {
    let on_cross = abs(fragment.value - pane.focus) < 0.5 * fwidth(fragment.value) - 1e-4;
    let voxel = vec3i(round(fragment.value));
    if any(voxel < vec3(0)) || any(voxel >= vec3i(textureDimensions(image))) {
        return vec4(0.0, 0.0, 0.0, 1.0);
    }
    var colour = vec3(saturate((textureLoad(image, voxel, 0).x - pane.black) * pane.gain));
    let label = textureLoad(labels, voxel, 0).x;
    if label != 0u {
        colour = mix(colour, colour_of(label), 0.2);
    }
    if any(on_cross) && pane.corners_per_cell == 3u {
        colour = mix(colour, vec3(0.4, 0.8, 1.0), 0.4);
    }
    return vec4(colour, 1.0);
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
    return Fragment(thick_line(ends, corner, 2.2), colour_of(vertices[indices[first]].label), 0u);
}

// One instance per edge of the image's box.
@vertex
fn place_box(@builtin(vertex_index) corner: u32, @builtin(instance_index) edge: u32) -> Fragment {
    var ends: array<vec3f, 2>;
    for (var i = 0u; i < 2u; i++) {
        var side: vec3u;
        side[edge % 3u] = i;
        side[(edge + 1u) % 3u] = edge & 1u;
        side[(edge + 2u) % 3u] = (edge >> 1u) & 1u;
        ends[i] = (pane.from_voxel * vec4(vec3f(side * textureDimensions(image)) - 0.5, 1.0)).xyz;
    }
    return Fragment(thick_line(ends, corner, 1.2), vec3(0.3, 0.33, 0.38), 0u);
}

@fragment
fn paint_line(fragment: Fragment) -> @location(0) vec4f {
    return vec4(fragment.value, 1.0);
}

@vertex
fn place_surface(@location(0) position: vec3f, @location(1) normal: vec3f, @location(2) label: u32) -> Fragment {
    // The view's own axes, in the world. Depth grows away from the eye.
    let axes = transpose(pane.from_world);
    let turned = normal * mat3x3(normalize(axes[0].xyz), normalize(axes[1].xyz), -normalize(axes[2].xyz));
    return Fragment(pane.from_world * vec4(position, 1.0), turned, label);
}

@fragment
fn paint_surface(fragment: Fragment) -> @location(0) vec4f {
    let normal = normalize(fragment.value);
    let key = max(dot(normal, normalize(vec3(-0.4, 0.6, 0.7))), 0.0);
    let shine = pow(max(dot(normal, normalize(vec3(-0.2, 0.3, 0.9))), 0.0), 40.0);
    return vec4(colour_of(fragment.label) * (0.2 + 0.2 * abs(normal.z) + 0.6 * key) + 0.15 * shine, 1.0);
}
