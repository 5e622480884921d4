// What follows from a plan and a report.

fn edge_length(meshing: Meshing, scale: f32) -> f32 {
    return max(scale / meshing.resolution, min(meshing.shortest_edge, scale / FEWEST_EDGES));
}

// The squared radius of a point in an ellipsoid.
fn depth_in(point: vec3f, centre: vec3f, squares: vec3f, products: vec3f) -> f32 {
    let d = point - centre;
    return dot(squares, d * d) + 2.0 * dot(products, d * d.yzx);
}
