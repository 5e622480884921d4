// The boundary measure at a point of a Fourier model, and its derivatives.
//
// Differences are taken between interpolated values, so no volume of gradients is needed. The
// derivatives are those of the interpolant itself, and so agree with the measure exactly.

// The measure per unit of area, and the derivatives of the measure times the area element.
struct Boundary {
    value: f32,
    // Per unit of area.
    by_position: vec3f,
    // By the normal that is as long as the area element.
    by_normal: vec3f,
}

// The gradient, or a scalar in its x; times the gain.
struct Signal {
    vector: vec3f,
    // The derivative of each component by position.
    rows: mat3x3f,
    known: bool,
}

fn signal_at(point: vec3f, here: Slope) -> Signal {
    var signal = Signal(vec3(0.0), mat3x3f(), here.known);
    if integrand.boundary == BOUNDARY_MAP {
        signal.vector.x = here.value * integrand.gain;
        signal.rows[0] = here.gradient * integrand.gain;
        return signal;
    }
    for (var axis = 0u; axis < 3u - integrand.planar; axis++) {
        let offset = select(vec3(0.0), integrand.reach, vec3(0u, 1u, 2u) == vec3(axis));
        let reach = dot(offset, vec3(1.0));
        let after = slope_at(point + offset);
        let before = slope_at(point - offset);
        signal.known = signal.known && after.known && before.known;
        if integrand.boundary == BOUNDARY_LINE {
            let gain = integrand.gain / (reach * reach);
            signal.vector.x += (after.value + before.value - here.value * 2.0) * gain;
            signal.rows[0] += (after.gradient + before.gradient - here.gradient * 2.0) * gain;
        } else {
            let gain = integrand.gain / (2.0 * reach);
            signal.vector[axis] = (after.value - before.value) * gain;
            signal.rows[axis] = (after.gradient - before.gradient) * gain;
        }
    }
    return signal;
}

fn boundary_at(point: vec3f, normal: vec3f) -> Boundary {
    let here = slope_at(point);
    let signal = signal_at(point, here);
    let damping = inverseSqrt(dot(signal.vector, signal.vector) * integrand.saturation + 1.0);
    let saturated = signal.vector * damping;
    let across = dot(saturated, normal);
    var value = across;
    var by_saturated = normal;
    var by_normal = saturated;
    if integrand.boundary == BOUNDARY_EITHER_WAY {
        let size = sqrt(across * across + SOFTNESS * SOFTNESS);
        value = size - SOFTNESS;
        by_saturated = normal * (across / size);
        by_normal = (saturated - normal * across) * (across / size) + normal * value;
    } else if integrand.boundary == BOUNDARY_MAGNITUDE {
        value = sqrt(dot(saturated, saturated) + TINY);
        by_saturated = saturated / value;
        by_normal = normal * value;
    } else if integrand.boundary != BOUNDARY_FLUX {
        value = max(saturated.x, 0.0);
        by_saturated = vec3(f32(value > 0.0), 0.0, 0.0);
        by_normal = normal * value;
    }
    let lost = saturated * (dot(by_saturated, saturated) * integrand.saturation);
    let by_vector = (by_saturated - lost) * damping;

    // The measure fades away from the object's own level, and beyond the image's border.
    let off = (here.value - integrand.level) * integrand.selectivity;
    let weight = f32(signal.known) / (off * off + dot(here.beyond, here.beyond) + 1.0);
    let fading = (here.gradient * (off * integrand.selectivity) + here.beyond) * (weight * value * 2.0);
    return Boundary(value * weight, (signal.rows * by_vector - fading) * weight, by_normal * weight);
}
