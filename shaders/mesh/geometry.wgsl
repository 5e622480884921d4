// Normals, search directions, wanted sizes, and the solid's measures.

const PI = 3.14159265;

fn geometry() {
    let dimensions = f32(space.dimensions);
    var low = vec3(1e30);
    var high = vec3(-1e30);
    // Moments of the cones from the origin, with the area and the volume in the spare lanes.
    var firsts = vec4f();
    var squares = vec4f();
    var products = vec4f();
    for (var v = next_step(); v < report.count; v += STRIDE) {
        let point = position(v);
        let vector = vector_area(v);
        let normal = unit(vector);
        let share = length(vector);
        // The paper's pseudo-curvature, the distance from the neighbours' plane, per squared edge.
        let edge_squared = select(share / VERTEX_AREA, share * share, is_outline());
        set_quad(v, 0u, vec4(normal, abs(dot(umbrella(v), normal)) / max(edge_squared, TINY)));
        vertices[first + v].normal = normal;
        rays[first + v].area = share;

        let cone = dot(point, vector) / dimensions;
        low = min(low, point);
        high = max(high, point);
        firsts += vec4(point * cone, share);
        squares += vec4(point * point * cone, cone);
        products += vec4(point * point.yzx * cone, 0.0);
    }
    report.low = least(vec4(low, 0.0)).xyz;
    report.high = -least(vec4(-high, 0.0)).xyz;
    measure_solid(total(firsts), total(squares), total(products).xyz);

    average_twice();
    let meshing = jobs[job].plan.meshing;
    let allowed = meshing.tolerance / edge_length(meshing, report.scale);
    for (var v = next_step(); v < report.count; v += STRIDE) {
        let mean = quad(v, 0u);
        rays[first + v].direction = unit(mean.xyz);
        vertices[first + v].size = clamp(sqrt(allowed / max(mean.w, TINY)), meshing.finest, meshing.coarsest);
    }
}

fn measure_solid(firsts: vec4f, squares: vec4f, products: vec3f) {
    let dimensions = f32(space.dimensions);
    let area = firsts.w;
    let volume = max(squares.w, TINY);
    let centroid = firsts.xyz * (dimensions / (dimensions + 1.0) / volume);
    let to_moment = dimensions / (dimensions + 2.0) / volume;
    let variance = max(squares.xyz * to_moment - centroid * centroid, vec3f()) + LEAST_VARIANCE;
    let covariance = products * to_moment - centroid * centroid.yzx;

    // The inverse of the symmetric matrix with this diagonal, and these entries xy, yz and zx.
    let diagonal = variance * (dimensions + 2.0);
    let others = covariance * (dimensions + 2.0);
    let minors = diagonal.yzx * diagonal.zxy - others.yzx * others.yzx;
    let cofactors = others.yzx * others.zxy - others * diagonal.zxy;
    let determinant = diagonal.x * minors.x + others.x * cofactors.x + others.z * cofactors.z;
    report.squares = minors / max(determinant, TINY);
    report.products = cofactors / max(determinant, TINY);

    let area_radius = select(sqrt(area / (4.0 * PI)), area / (2.0 * PI), is_outline());
    let plumpness = dimensions * volume / max(area * area_radius, TINY);
    report.centroid = centroid;
    report.area = area;
    report.volume = volume;
    report.radius = select(pow(volume * 0.75 / PI, 1.0 / 3.0), sqrt(volume / PI), is_outline());
    report.scale = max(area_radius * sqrt(clamp(plumpness, LEAST_PLUMPNESS, 1.0)), 1e-3);
}
