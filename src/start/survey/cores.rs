//! Where in a box its object is.

use super::quantile;
use crate::geometry::{Ellipsoid, Vec3};
use crate::kernel::Lattice;
use crate::kernel::constants::{FAINTEST, PRESENT};
use crate::start::placed::LEAST_RADIUS;
use ndarray::{Array3, Axis};

/// Balls, far apart in a box, whose intensities are commoner in the box than around it.
pub fn likely_cores(
    inscribed: &Ellipsoid,
    dimensions: u32,
    lattice: &Lattice,
    values: &[f32],
) -> Vec<Ellipsoid> {
    const BINS: usize = 32;
    let relative =
        |index| (lattice.point(index) - inscribed.centre).component_mul(&inscribed.inverse_radii());
    let places: Vec<Vec3> = lattice.indices().map(relative).collect();
    let samples = || places.iter().zip(values).filter(|(_, value)| **value > PRESENT);
    let boxed = || samples().filter(|(place, _)| place.amax() <= 1.0).map(|(_, &value)| value);
    let level = quantile(boxed(), 0.5);
    let spread = 1.5 * quantile(boxed().map(|value| (value - level).abs()), 0.5) + FAINTEST;
    let bin = |value: f32| {
        let squashed = (value - level) / ((value - level).abs() + 2.0 * spread);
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
    let around =
        density(&mut samples().filter(|(place, _)| place.amax() > 1.05).map(|(_, &value)| value));
    let evidence = |&value: &f32| {
        let (inside, around) = (inside[bin(value)], 0.95 * around[bin(value)] + 0.05 / BINS as f32);
        if value > PRESENT { (inside - around) / (inside + around) } else { 0.0 }
    };

    let radius = (0.16 * inscribed.shortest_radius()).max(LEAST_RADIUS);
    let [width, height, depth] = <[i32; 3]>::from(lattice.size).map(|side| side as usize);
    let mut scores = Array3::from_shape_fn((depth, height, width), |(z, y, x)| {
        evidence(&values[(z * height + y) * width + x])
    });
    for axis in 0..dimensions as usize {
        // Each pass of [1, 2, 1] adds half a cell squared of variance.
        let passes = (2.0 * (0.7 * radius / lattice.step[axis]).powi(2)).ceil() as usize;
        for mut line in scores.lanes_mut(Axis(2 - axis)) {
            for _ in 0..passes {
                let mut before = line[0];
                for i in 0..line.len() - 1 {
                    let blurred = (before + 2.0 * line[i] + line[i + 1]) / 4.0;
                    before = std::mem::replace(&mut line[i], blurred);
                }
            }
        }
    }

    let scored = places.iter().zip(&scores).filter(|(place, _)| place.amax() <= 0.85);
    let mut left: Vec<(Vec3, f32)> =
        scored.map(|(&at, score)| (at, score - 0.1 * at.norm_squared())).collect();
    let mut cores = Vec::new();
    while let Some(&(best, _)) = left.iter().max_by(|a, b| a.1.total_cmp(&b.1))
        && cores.len() < 6
    {
        let centre = inscribed.centre + best.component_mul(&inscribed.radii);
        cores.push(Ellipsoid::ball(centre, radius, dimensions == 2));
        left.retain(|(place, _)| (place - best).norm() >= 0.65);
    }
    cores
}
