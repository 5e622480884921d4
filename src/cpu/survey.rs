//! The grain of the image near a start, and how the intensity departs in shells around it.

use super::interior::quantile;
use super::lanes::{Lanes, load};
use super::sample::ScalarField;
use crate::geometry::{Bounds, Index3, Vec3};
use crate::kernel::constants::{
    GRAIN_RADIUS_2D, GRAIN_RADIUS_3D, GRAIN_SIDE_2D, HIGH_DEPARTURE, LANES, MISSING, PRESENT,
    SHELL, SIGMA_PER_MAD, VIEW_SIDE, WIDEST_VIEW_2D,
};
use crate::kernel::{Lattice, Lookout, Surroundings};
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use std::sync::LazyLock;

/// Some points of a lattice that fills the cube from -1 to 1, as their x, y and z by whole vectors.
struct Pattern {
    offsets: Vec<[[f32; LANES]; 3]>,
    count: usize,
}

impl Pattern {
    /// Those within some reaches from the middle, x fastest.
    fn new(side: u32, is_flat: bool, reaches: std::ops::Range<f32>) -> Self {
        let (side, depth) = (side as i32, if is_flat { 1 } else { side as i32 });
        let cube = Bounds::centred(Vec3::zeros(), Vec3::repeat(1.0));
        let lattice = Lattice::filling(cube, Index3::new(side, side, depth));
        let all = lattice.indices().map(|index| lattice.point(index));
        let points: Vec<Vec3> = all.filter(|point| reaches.contains(&point.norm())).collect();
        let lanes = |some: &[Vec3]| {
            [0, 1, 2].map(|axis| std::array::from_fn(|lane| some[lane % some.len()][axis]))
        };
        Self { offsets: points.chunks(LANES).map(lanes).collect(), count: points.len() }
    }

    fn shells(side: u32, is_flat: bool) -> [Self; 2] {
        [SHELL * SHELL..SHELL, SHELL..1.0].map(|reaches| Self::new(side, is_flat, reaches))
    }

    /// Appends the field at its points around a lookout.
    #[inline(always)]
    fn sample<S: Simd>(
        &self,
        simd: S,
        volume: &ScalarField,
        lookout: &Lookout,
        radius: f32,
        samples: &mut Vec<f32>,
    ) {
        let end = samples.len() + self.count;
        for offsets in &self.offsets {
            let mut points = [Lanes::splat(simd, 0.0); 3];
            for axis in 0..3 {
                points[axis] = load(simd, &offsets[axis]) * radius + lookout.centre[axis];
            }
            samples.extend_from_slice(volume.sample(&lookout.space, points).as_slice());
        }
        samples.truncate(end);
    }
}

/// In a volume, and in a picture.
static GRAIN: LazyLock<[Pattern; 2]> = LazyLock::new(|| {
    [Pattern::new(VIEW_SIDE, false, 0.0..2.0), Pattern::new(GRAIN_SIDE_2D, true, 0.0..2.0)]
});
static SOLID_SHELLS: LazyLock<[Pattern; 2]> = LazyLock::new(|| Pattern::shells(VIEW_SIDE, false));
/// For the first views of a picture; later ones are like the last.
static FLAT_SHELLS: LazyLock<[[Pattern; 2]; 4]> = LazyLock::new(|| {
    std::array::from_fn(|view| Pattern::shells((4 << view).clamp(VIEW_SIDE, WIDEST_VIEW_2D), true))
});

#[simd]
pub fn survey<S: Simd>(simd: S, volume: &ScalarField, lookout: &Lookout) -> Surroundings {
    let (is_flat, mut samples) = (lookout.space.is_flat(), Vec::with_capacity(1024));
    let (side, radius) =
        if is_flat { (GRAIN_SIDE_2D, GRAIN_RADIUS_2D) } else { (VIEW_SIDE, GRAIN_RADIUS_3D) };
    GRAIN[usize::from(is_flat)].sample(simd, volume, lookout, radius, &mut samples);
    let pairs = samples.chunks(side as usize).flat_map(<[f32]>::array_windows);
    let steps: Vec<f32> =
        pairs.map(|[a, b]| if a.min(*b) > PRESENT { (a - b).abs() } else { MISSING }).collect();
    let mut found =
        Surroundings { grain: quantile(&steps, 0.5, |step| step), ..Surroundings::ZERO };

    let mut level = 0.0;
    for view in 0..lookout.view_count as usize {
        let shells = if is_flat { &FLAT_SHELLS[view.min(3)] } else { &*SOLID_SHELLS };
        samples.clear();
        for shell in shells {
            shell.sample(simd, volume, lookout, (2 << view) as f32, &mut samples);
        }
        if view == 0 {
            level = quantile(&samples, 0.5, |value| value);
            found.noise = SIGMA_PER_MAD * quantile(&samples, 0.5, |value| (value - level).abs());
        }
        for shell in <[_; 2]>::from(samples.split_at(shells[0].count)) {
            if !shell.iter().any(|&value| value > PRESENT) {
                return found;
            }
            let [typical, high] = [0.5, HIGH_DEPARTURE]
                .map(|share| quantile(shell, share, |value| (value - level).abs()));
            (found.typical[found.shell_count as usize], found.high[found.shell_count as usize]) =
                (typical, high);
            found.shell_count += 1;
        }
    }
    found
}
