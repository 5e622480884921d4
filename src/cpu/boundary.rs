//! The boundary measure at points of a Fourier model, and its derivatives.
//!
//! Differences are taken between interpolated values, so no volume of gradients is needed. The
//! derivatives are those of the interpolant itself, and so agree with the measure exactly.

use super::lanes::{Lanes, only, splat};
use super::sample::{ScalarField, Slope};
use super::triple::Triple;
use crate::geometry::Vec3;
use crate::kernel::Integrand;
use crate::kernel::constants::{
    BOUNDARY_EITHER_WAY, BOUNDARY_FLUX, BOUNDARY_LINE, BOUNDARY_MAGNITUDE, BOUNDARY_MAP, SOFTNESS,
    TINY,
};
use fearless_simd::prelude::*;

/// The measure per unit of area, and the derivatives of the measure times the area element.
pub struct Boundary<S: Simd> {
    pub value: Lanes<S>,
    /// Per unit of area.
    pub by_position: Triple<S>,
    /// By the normal that is as long as the area element.
    pub by_normal: Triple<S>,
}

#[inline(always)]
pub fn boundary<S: Simd>(
    volume: &ScalarField,
    integrand: &Integrand,
    point: Triple<S>,
    normal: Triple<S>,
) -> Boundary<S> {
    let simd = point.0[0].simd;
    let (one, nowhere) = (splat(simd, 1.0), Triple::splat(simd, Vec3::zeros()));
    let here = volume.slope(&integrand.space, point);
    let Signal { vector, rows, known } = signal(volume, integrand, point, &here);
    let damping = one / (vector.dot(vector) * integrand.saturation + 1.0).sqrt();
    let saturated = vector * damping;
    let across = saturated.dot(normal);
    let (value, by_saturated, by_normal) = match integrand.boundary {
        BOUNDARY_FLUX => (across, normal, saturated),
        BOUNDARY_EITHER_WAY => {
            let size = (across * across + SOFTNESS * SOFTNESS).sqrt();
            let (value, sign) = (size - SOFTNESS, across / size);
            (value, normal * sign, (saturated - normal * across) * sign + normal * value)
        }
        BOUNDARY_MAGNITUDE => {
            let size = (saturated.dot(saturated) + TINY).sqrt();
            (size, saturated * (one / size), normal * size)
        }
        _ => {
            let (value, mut by_saturated) = (saturated.0[0].max(0.0), nowhere);
            by_saturated.0[0] = only(value.simd_gt(0.0), one);
            (value, by_saturated, normal * value)
        }
    };
    let lost = saturated * (by_saturated.dot(saturated) * integrand.saturation);
    let Triple([x, y, z]) = (by_saturated - lost) * damping;

    // The measure fades away from the object's own level, and beyond the image's border.
    let off = (here.value - integrand.level) * integrand.selectivity;
    let weight = only(known, one / (off * off + here.beyond.dot(here.beyond) + 1.0));
    let fading =
        (here.gradient * (off * integrand.selectivity) + here.beyond) * (weight * value * 2.0);
    Boundary {
        value: value * weight,
        by_position: (rows[0] * x + rows[1] * y + rows[2] * z - fading) * weight,
        by_normal: by_normal * weight,
    }
}

/// The gradient, or a scalar in its x; times the gain.
struct Signal<S: Simd> {
    vector: Triple<S>,
    /// The derivative of each component by position.
    rows: [Triple<S>; 3],
    known: fearless_simd::mask32x16<S>,
}

#[inline(always)]
fn signal<S: Simd>(
    volume: &ScalarField,
    integrand: &Integrand,
    point: Triple<S>,
    here: &Slope<S>,
) -> Signal<S> {
    let simd = here.value.simd;
    let nowhere = Triple::splat(simd, Vec3::zeros());
    let mut signal = Signal { vector: nowhere, rows: [nowhere; 3], known: here.known };
    if integrand.boundary == BOUNDARY_MAP {
        signal.vector.0[0] = here.value * integrand.gain;
        signal.rows[0] = here.gradient * splat(simd, integrand.gain);
        return signal;
    }
    for axis in 0..3 - integrand.planar as usize {
        let reach = integrand.reach[axis];
        let offset = Triple::splat(simd, Vec3::ith(axis, reach));
        let after = volume.slope(&integrand.space, point + offset);
        let before = volume.slope(&integrand.space, point - offset);
        signal.known = signal.known & after.known & before.known;
        if integrand.boundary == BOUNDARY_LINE {
            let gain = splat(simd, integrand.gain / (reach * reach));
            signal.vector.0[0] += (after.value + before.value - here.value * 2.0) * gain;
            let bend = after.gradient + before.gradient - here.gradient * splat(simd, 2.0);
            signal.rows[0] = signal.rows[0] + bend * gain;
        } else {
            let gain = splat(simd, integrand.gain / (2.0 * reach));
            signal.vector.0[axis] = (after.value - before.value) * gain;
            signal.rows[axis] = (after.gradient - before.gradient) * gain;
        }
    }
    signal
}
