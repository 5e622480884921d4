//! What lies around an object, and how much of a box the object takes.

use super::{known, quantile};
use crate::geometry::{Bounds, Ellipsoid, Index3};
use crate::kernel::Lattice;
use crate::kernel::constants::{FAINTEST, PRESENT, SIGMA_PER_MAD};
use crate::policy::Departure;
use crate::start::Background;

/// Takes the background from a lattice's faces.
pub fn background(lattice: &Lattice, values: &[f32], policy: &Departure) -> Background {
    let Departure { noises, least_of_contrast: least, most_of_contrast: most } = *policy;
    let axes = || (0..3).filter(|&axis| lattice.size[axis] > 1);
    let on_face =
        |index: Index3| axes().any(|axis| [0, lattice.size[axis] - 1].contains(&index[axis]));
    let faces =
        || known(lattice, values).filter(|&(index, _)| on_face(index)).map(|(_, value)| value);
    let level = quantile(faces(), 0.5);
    let noise = SIGMA_PER_MAD * quantile(faces().map(|value| (value - level).abs()), 0.5);

    // Noise seldom departs at a point and at its neighbours too.
    let departs = |value: f32| value > PRESENT && (value - level).abs() > noises * noise + FAINTEST;
    let strides = Index3::new(1, lattice.size.x, lattice.size.x * lattice.size.y);
    let next_departs = |index: Index3, axis| {
        values
            .get((index.dot(&strides) + strides[axis]) as usize)
            .is_some_and(|&next| departs(next))
    };
    let solid: Vec<_> = known(lattice, values)
        .filter(|&(index, value)| departs(value) && axes().all(|axis| next_departs(index, axis)))
        .collect();

    let typical = quantile(solid.iter().map(|(_, value)| (value - level).abs()), 0.5);
    let Bounds { low, high } = Bounds::around(solid.iter().map(|&(index, _)| lattice.point(index)));
    let last = lattice.size.add_scalar(-1);
    let (first, last) =
        (lattice.origin - lattice.step / 2.0, lattice.point(last) + lattice.step / 2.0);
    let slack = 3.0 * lattice.step + 0.05 * (high - low);
    Background {
        level,
        margin: (least * typical).max((noises * noise).min(most * typical)).max(noise) + FAINTEST,
        around: (!solid.is_empty()).then(|| {
            Ellipsoid::inscribed(Bounds {
                low: (low - slack).sup(&first),
                high: (high + slack).inf(&last),
            })
        }),
    }
}
