//! Where in a box its object is.

use crate::geometry::Vec3;
use crate::kernel::CoreSearch;
use crate::kernel::constants::{
    AROUND_BOX, CORE_BIN_SPREADS, CORE_BINS as BINS, CORE_CENTRING, CORE_REACH, CORE_SPREAD,
    CORE_UNIFORM_SHARE, CORES_APART, FAINTEST, MAX_CORES, PRESENT,
};
use ndarray::{Array3, Axis};

fn median(values: impl Iterator<Item = f32>) -> f32 {
    crate::geometry::quantile(values, 0.5).unwrap_or(0.0)
}

/// Places, far apart in a box, whose intensities are commoner in the box than around it. `values`
/// is the field on its lattice.
pub fn cores(
    CoreSearch { lattice, centre, inverse_radii, passes, .. }: &CoreSearch,
    values: &[f32],
) -> Vec<u32> {
    let relative = |index| (lattice.point(index) - centre).component_mul(inverse_radii);
    let places: Vec<Vec3> = lattice.indices().map(relative).collect();
    let samples = || places.iter().zip(values).filter(|(_, value)| **value > PRESENT);
    let boxed = || samples().filter(|(place, _)| place.amax() <= 1.0).map(|(_, &value)| value);
    let level = median(boxed());
    let spread = CORE_SPREAD * median(boxed().map(|value| (value - level).abs())) + FAINTEST;
    let bin = |value: f32| {
        let squashed = (value - level) / ((value - level).abs() + CORE_BIN_SPREADS * spread);
        (((squashed + 1.0) * (BINS / 2) as f32) as usize).min(BINS - 1)
    };
    let density = |values: &mut dyn Iterator<Item = f32>| {
        let mut counts = [0.0; BINS];
        values.for_each(|value| counts[bin(value)] += 1.0);
        let total = 4.0 * counts.iter().sum::<f32>().max(1.0);
        let blurred = |i: usize| {
            counts[i.saturating_sub(1)] + 2.0 * counts[i] + counts[(i + 1).min(BINS - 1)]
        };
        std::array::from_fn::<f32, BINS, _>(|i| blurred(i) / total)
    };
    let inside = density(&mut boxed());
    let around = density(
        &mut samples().filter(|(place, _)| place.amax() > AROUND_BOX).map(|(_, &value)| value),
    );
    let evidence = |&value: &f32| {
        let (inside, around) = (
            inside[bin(value)],
            (1.0 - CORE_UNIFORM_SHARE) * around[bin(value)] + CORE_UNIFORM_SHARE / BINS as f32,
        );
        if value > PRESENT { (inside - around) / (inside + around) } else { 0.0 }
    };

    let [width, height, depth] = <[i32; 3]>::from(lattice.size).map(|side| side as usize);
    let mut scores = Array3::from_shape_fn((depth, height, width), |(z, y, x)| {
        evidence(&values[(z * height + y) * width + x])
    });
    for axis in 0..3 {
        for mut line in scores.lanes_mut(Axis(2 - axis)) {
            for _ in 0..passes[axis] {
                let mut before = line[0];
                for i in 0..line.len() - 1 {
                    let blurred = (before + 2.0 * line[i] + line[i + 1]) / 4.0;
                    before = std::mem::replace(&mut line[i], blurred);
                }
            }
        }
    }

    let scored =
        (0..).zip(&places).zip(&scores).filter(|((_, place), _)| place.amax() <= CORE_REACH);
    let mut left: Vec<(u32, Vec3, f32)> = scored
        .map(|((index, &at), score)| (index, at, score - CORE_CENTRING * at.norm_squared()))
        .collect();
    let mut cores = Vec::new();
    while let Some(&(index, best, _)) = left.iter().max_by(|a, b| a.2.total_cmp(&b.2))
        && cores.len() < MAX_CORES
    {
        cores.push(index);
        left.retain(|(_, place, _)| (place - best).norm() >= CORES_APART);
    }
    cores
}
