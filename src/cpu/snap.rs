//! Snaps an ellipsoid to the edge around it, and measures its rim. A vector holds sixteen rays.

use super::lanes::{Lanes, load, only, present, splat};
use super::sample::ScalarField;
use super::triple::Triple;
use crate::geometry::{Vec3, harmonics};
use crate::kernel::constants::{
    CENTRE, FAINTEST_POWER, LANES, LEAST_OVAL, LEAST_SNAP_CELLS, MISSING, MOST_STRAIN, RIM_SPAN,
    RIM_STEP, SNAP_RAYS, SNAP_STEP,
};
use crate::kernel::{Oval, Rim, Snap, Snapped};
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use nalgebra::Matrix3;

/// The samples along sixteen rays.
type Samples<S> = [Lanes<S>; LANES];
const BUNDLES: usize = SNAP_RAYS / LANES;

struct Snapper<'a, S> {
    simd: S,
    cells: &'a ScalarField,
    snap: &'a Snap,
    oval: Oval,
}

#[simd]
pub fn snap<S: Simd>(simd: S, cells: &ScalarField, snap: &Snap, oval: &Oval) -> Snapped {
    let mut snapper = Snapper { simd, cells, snap, oval: *oval };
    for width in snap.widths {
        if !snapper.round_of(width) {
            return Snapped::ZERO;
        }
    }
    snapper.measure()
}

#[inline(always)]
fn times<S: Simd>(matrix: &Matrix3<f32>, Triple([x, y, z]): Triple<S>) -> Triple<S> {
    let mut product = [x; 3];
    for (row, product) in product.iter_mut().enumerate() {
        *product = x * matrix[(row, 0)] + y * matrix[(row, 1)] + z * matrix[(row, 2)];
    }
    Triple(product)
}

#[inline(always)]
fn fall_at<S: Simd>(samples: &Samples<S>, node: usize) -> Lanes<S> {
    let [a, b, c, d] = [samples[node - 1], samples[node], samples[node + 1], samples[node + 2]];
    only(present(a.min(b).min(c.min(d))), ((a + b - c - d) * 0.5).max(0.0))
}

impl<S: Simd> Snapper<'_, S> {
    #[inline(always)]
    fn bundles(&self) -> std::ops::Range<usize> {
        0..self.snap.ray_count as usize / LANES
    }

    #[inline(always)]
    fn directions(&self, bundle: usize) -> Triple<S> {
        let [x, y, z] = &self.snap.rays;
        let (x, y, z) =
            (&x.as_chunks().0[bundle], &y.as_chunks().0[bundle], &z.as_chunks().0[bundle]);
        Triple([load(self.simd, x), load(self.simd, y), load(self.simd, z)])
    }

    #[inline(always)]
    fn radius(&self) -> f32 {
        self.oval.axes().determinant().max(LEAST_OVAL).powf(1.0 / self.snap.space.dimensions as f32)
    }

    /// The roots at the ends of some arms from a point.
    #[inline(always)]
    fn roots_at(&self, from: Vec3, Triple([x, y, z]): Triple<S>) -> Lanes<S> {
        let (value, lift) = (
            self.cells.sample(&self.snap.space, [x + from.x, y + from.y, z + from.z]),
            self.snap.lift,
        );
        let root = (value.max(0.0) + lift).sqrt() + value.min(0.0) * (0.5 / lift.sqrt());
        present(value).select(root * self.oval.polarity, splat(self.simd, MISSING))
    }

    /// Some samples of a bundle, which lie a step apart to either side of the boundary.
    #[inline(always)]
    fn sample(&self, bundle: usize, step: f32, lanes: std::ops::Range<usize>) -> Samples<S> {
        let Triple([x, y, z]) = times(&self.oval.axes(), self.directions(bundle));
        let mut samples = [splat(self.simd, MISSING); LANES];
        for lane in lanes {
            let reach = 1.0 + (lane as f32 - CENTRE as f32 - 0.5) * step;
            samples[lane] =
                self.roots_at(self.oval.centre, Triple([x * reach, y * reach, z * reach]));
        }
        samples
    }

    /// Moves and strains the oval towards its rays' edges, and says whether it is still one.
    #[inline(always)]
    fn round_of(&mut self, width: f32) -> bool {
        let (radius, axes, zero) = (self.radius(), self.oval.axes(), splat(self.simd, 0.0));
        let step = (LEAST_SNAP_CELLS * self.snap.cell / radius).clamp(SNAP_STEP, RIM_STEP);
        let reach = (width.ceil() as usize).clamp(1, CENTRE) - 1;
        let (mut steepest, mut offsets, mut seen, mut roots) =
            ([zero; BUNDLES], [zero; BUNDLES], zero, zero);
        for bundle in self.bundles() {
            let samples = self.sample(bundle, step, CENTRE - reach - 1..CENTRE + reach + 3);
            let (is_seen, mut total, mut moment) = (present(samples[CENTRE + 1]), zero, zero);
            for node in CENTRE - reach..=CENTRE + reach {
                let offset = node as f32 - CENTRE as f32;
                let fall =
                    only(is_seen, fall_at(&samples, node)) * (1.0 - (offset / width).powi(2));
                steepest[bundle] = steepest[bundle].max(fall);
                // The centroid of a high power of the falls is their peak, to a fraction of a step.
                total += fall * fall * fall * fall;
                moment += fall * fall * fall * fall * offset;
            }
            offsets[bundle] = moment * step / total.max(FAINTEST_POWER);
            seen += only(is_seen, zero + 1.0);
            roots += steepest[bundle].sqrt();
        }
        let usual = (roots.reduce_sum() / seen.reduce_sum().max(1.0)).powi(2);

        // The pulls' harmonics of degree 0 to 2.
        let mut sums = [zero; 9];
        for bundle in self.bundles() {
            let to @ Triple([x, y, z]) = self.directions(bundle);
            let edge = offsets[bundle] * 2.0 * steepest[bundle]
                / (steepest[bundle] + usual).max(FAINTEST_POWER);
            let arm = times(&axes, to);
            let pull =
                edge + (splat(self.simd, radius) / arm.dot(arm).sqrt() - 1.0) * self.snap.rounding;
            for (sum, term) in
                sums.iter_mut().zip([x, y, z, x * x, y * y, z * z, x * y, y * z, z * x])
            {
                *sum += pull * term;
            }
        }
        let mut means = [0.0; 9];
        for (mean, sum) in means.iter_mut().zip(sums) {
            *mean = sum.reduce_sum() / self.snap.ray_count as f32;
        }
        let [x, y, z, xx, yy, zz, xy, yz, zx] = means;
        let (shift, strain) = harmonics(
            Vec3::new(x, y, z),
            Matrix3::new(xx, xy, zx, xy, yy, yz, zx, yz, zz),
            self.snap.space.is_flat(),
        );
        let centre = self.oval.centre + axes * shift;
        self.oval = self
            .oval
            .moved(centre, axes + axes * strain.map(|term| term.clamp(-MOST_STRAIN, MOST_STRAIN)));
        usual > 0.0 && self.oval.axes().determinant() > LEAST_OVAL
    }

    /// The cosine between the fall at the end of each ray and the normal there.
    #[inline(always)]
    fn cosines(&self, bundle: usize) -> Lanes<S> {
        let (Oval { centre, x, y, z, .. }, to) = (self.oval, self.directions(bundle));
        let (arms, span) =
            (times(&self.oval.axes(), to), (RIM_SPAN * self.radius()).max(0.5 * self.snap.cell));
        let mut fall = Triple([splat(self.simd, 0.0); 3]);
        for axis in 0..self.snap.space.dimensions as usize {
            let along = Vec3::ith(axis, span);
            let (before, after) =
                (self.roots_at(centre - along, arms), self.roots_at(centre + along, arms));
            fall.0[axis] = only(present(before.min(after)), before - after);
        }
        let normal = times(&Matrix3::from_columns(&[y.cross(&z), z.cross(&x), x.cross(&y)]), to);
        fall.dot(normal).max(0.0) / (fall.dot(fall) * normal.dot(normal) + FAINTEST_POWER).sqrt()
    }

    #[inline(always)]
    fn measure(&self) -> Snapped {
        let zero = splat(self.simd, 0.0);
        let (mut all, mut count, mut level) = ([[zero; LANES]; BUNDLES], 0.0, 0.0);
        let mut are_seen = [present(zero); BUNDLES];
        for bundle in self.bundles() {
            let mut own = self.sample(bundle, RIM_STEP, 0..LANES);
            are_seen[bundle] = present(own[6].min(own[7]).min(own[8].min(own[9])));
            // A missing sample takes the value of the one that is next nearer to the boundary.
            for (inner, outer) in (0..CENTRE).rev().zip(CENTRE + 2..) {
                own[inner] = present(own[inner]).select(own[inner], own[inner + 1]);
                own[outer] = present(own[outer]).select(own[outer], own[outer - 1]);
            }
            count += only(are_seen[bundle], zero + 1.0).reduce_sum();
            level += only(are_seen[bundle], inner_of(&own)).reduce_sum();
            all[bundle] = own;
        }
        level /= count.max(1.0);

        let mut sums = [[zero; LANES]; 3];
        for bundle in self.bundles() {
            let own = &mut all[bundle];
            for sample in own.iter_mut() {
                *sample -= level;
            }
            let rim = rim_of(own, self.cosines(bundle));
            for lane in 0..LANES {
                for (sums, value) in
                    sums.iter_mut().zip([rim[lane], own[lane], own[lane] * own[lane]])
                {
                    sums[lane] += only(are_seen[bundle], value);
                }
            }
        }
        let mut means = [[0.0; LANES]; 3];
        for (mean, sum) in means.as_flattened_mut().iter_mut().zip(sums.as_flattened()) {
            *mean = sum.reduce_sum() / count.max(1.0);
        }
        let [rim, profile, squares] = means;
        let rim = Rim { seen: count / self.snap.ray_count as f32, ..bytemuck::cast(rim) };
        Snapped { oval: self.oval, rim, profile, squares, level, ..Snapped::ZERO }
    }
}

#[inline(always)]
fn inner_of<S: Simd>(at: &Samples<S>) -> Lanes<S> {
    (at[3] + at[4] + at[5] + at[6]) * 0.25
}

/// The fields of a [`Rim`] for each ray, but for the first.
#[inline(always)]
fn rim_of<S: Simd>(at: &Samples<S>, cosine: Lanes<S>) -> [Lanes<S>; LANES] {
    let zero = splat(cosine.simd, 0.0);
    let (mut steepest, mut offset, mut lowest, mut seam) = (zero, zero, at[0], zero);
    for (i, &sample) in at[..CENTRE].iter().enumerate() {
        let fall = fall_at(at, i + 4);
        offset = fall.simd_gt(steepest).select(zero + (i as f32 - 3.0).abs(), offset);
        (steepest, lowest) = (steepest.max(fall), lowest.min(sample));
        seam = seam.max(sample - lowest);
    }
    let (mut texture, mut grain, mut valley, mut highest) = (zero, zero, at[8], at[15]);
    for i in 0..5 {
        texture += (at[i + 2] - at[i + 1]).abs() * 0.2;
        grain += (at[i + 11] - at[i + 10]).abs() * 0.2;
        (valley, highest) = (valley.min(at[i + 8]), highest.max(at[i + 10]));
    }
    let (fall, inner, cube) = (fall_at(at, CENTRE), inner_of(at), cosine * cosine * cosine);
    let slope = (at[10] - (at[13] + at[14] + at[15]) / 3.0).max(0.0);
    let (alignment, step_root) = (cube * cube * cube * cosine, (inner - valley).max(0.0).sqrt());
    #[rustfmt::skip]
    let rim = [
        zero, fall, fall.sqrt(), steepest,
        offset, cube, alignment, inner * inner,
        valley, valley * valley, step_root, highest - valley,
        texture, grain.sqrt(), seam, slope,
    ];
    rim
}
