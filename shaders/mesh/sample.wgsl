// Fills each vertex's samples: intensities between the nodes, or the gradient energy at them.

fn sample() {
    let at_nodes = jobs[job].plan.evidence.measure == MEASURE_GRADIENT;
    let is_open = jobs[job].plan.position.open_border != 0u;
    let low = space.first / space.voxels_per_unit;
    let high = space.last / space.voxels_per_unit;
    for (var v = next_step(); v < report.count; v += STRIDE) {
        let origin = position(v);
        let direction = rays[first + v].direction;
        let goes_on = vec3(is_open) & (abs(direction) < vec3(HEAD_ON));
        for (var q = 0u; q < QUARTERS; q++) {
            var values = vec4f();
            for (var lane = 4u * q; lane < 4u * q + 4u; lane++) {
                let free = origin + direction * ((f32(lane) - f32(CENTRE) - select(0.5, 0.0, at_nodes)) * spacing);
                let point = select(free, clamp(free, low, high), goes_on);
                var value = intensity_at(point);
                if at_nodes && value > PRESENT {
                    value = squared(interpolate(gradient, point).xyz);
                }
                values = vec4(values.yzw, value);
            }
            set_quarter(SAMPLES + q, v, values);
        }
    }
}
