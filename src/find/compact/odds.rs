//! How likely an ellipsoid is a whole object, and no part of one, pair or patch of noise.
//!
//! A small perceptron reads the rim, all in units of the ellipsoid's own contrast. `training/README.md`
//! says how its weights were made.

use crate::geometry::Ellipsoid;
use crate::kernel::constants::LANES;
use crate::kernel::{ObjectSpace, Rim, Snap, Snapped};
use crate::policy::Evident;
use nalgebra::{SMatrix, SVector};
use std::sync::LazyLock;

/// What a candidate shows by itself, and beside the typical object.
pub const OWN_FEATURES: usize = 3 * LANES + 3;
const FEATURES: usize = OWN_FEATURES + 4;
const HIDDEN: [usize; 2] = [96, 32];

/// An ellipsoid on an edge. Its level and contrast are in the standard range.
#[derive(Clone, Copy)]
pub struct Candidate {
    pub ellipsoid: Ellipsoid,
    /// Where it was measured.
    pub octave: usize,
    pub voxel_radius: f32,
    pub level: f32,
    pub contrast: f32,
    pub rim: Rim,
    profile: [f32; LANES],
    squares: [f32; LANES],
}

/// The radius, level and contrast of a typical object, in the same units.
#[derive(Clone, Copy)]
pub struct Peer {
    pub radius: f32,
    pub level: f32,
    pub contrast: f32,
}

impl Candidate {
    pub fn new(
        ellipsoid: Ellipsoid,
        octave: usize,
        snapped: Snapped,
        lift: f32,
        voxels: &ObjectSpace,
    ) -> Self {
        let Snapped { oval, rim, profile, squares, level, .. } = snapped;
        let [level, outside] =
            [level, level - step_of(&rim)].map(|root| Snap::value_of(oval.polarity * root, lift));
        let per_unit =
            if ellipsoid.is_flat() { voxels.voxels_per_unit.xy().product().sqrt() } else { 1.0 };
        let (voxel_radius, contrast) =
            (ellipsoid.radius * per_unit, (level - outside).abs().max(f32::MIN_POSITIVE));
        Self { ellipsoid, octave, voxel_radius, level, contrast, rim, profile, squares }
    }

    pub fn features(&self) -> [f32; OWN_FEATURES] {
        let (rim, step) = (&self.rim, step_of(&self.rim));
        let share = |value: f32| (value / step).clamp(-3.0, 3.0);
        let order = |value: f32| (value / step + 0.01).ln().min(2.0);
        let spread = |mean: f32, square: f32| order((square - mean * mean).max(0.0).sqrt());
        #[rustfmt::skip]
        let of_rim = [
            rim.seen, share(rim.fall), rim.fall_root.powi(2) / rim.fall, rim.fall / rim.steepest,
            rim.offset, rim.leaning, rim.alignment, spread(0.0, rim.inner_square),
            share(rim.valley), spread(rim.valley, rim.valley_square), share(rim.step_root.powi(2)), order(rim.rise),
            order(rim.texture), order(rim.grain_root.powi(2)), order(rim.seam), share(rim.slope),
        ];
        let spreads = std::array::from_fn(|lane| spread(self.profile[lane], self.squares[lane]));
        let shape = [
            self.voxel_radius.recip(),
            self.ellipsoid.elongation().ln(),
            f32::from(self.ellipsoid.is_flat()),
        ];
        let lanes = [of_rim, self.profile.map(share), spreads];
        let mut all = lanes.into_iter().flatten().chain(shape);
        std::array::from_fn(|_| all.next().unwrap_or_default())
    }

    /// Its log odds beside a typical object, or before one is known.
    pub fn odds(&self, peer: Option<&Peer>, plain: &Evident) -> f32 {
        let beside = peer.map_or([0.0; 4], |peer| {
            let (size, contrast) =
                ((self.ellipsoid.radius / peer.radius).ln(), (self.contrast / peer.contrast).ln());
            [1.0, size.clamp(-2.0, 0.0), size.clamp(0.0, 2.0), contrast.clamp(-5.0, 1.0)]
        });
        let Perceptron(first, second, last) = &*PERCEPTRON;
        let features = SVector::from_iterator(self.features().into_iter().chain(beside));
        let hidden =
            second.of(&first.of(&features).map(|sum| sum.max(0.0))).map(|sum| sum.max(0.0));
        last.of(&hidden).x.max(self.odds_if_plain(plain).unwrap_or(f32::MIN))
    }

    /// The plainer it is within and around, the higher.
    fn odds_if_plain(&self, plain: &Evident) -> Option<f32> {
        let (inner, outer) = (self.profile[2], self.profile[LANES - 2]);
        // The mean square of a sample's difference from a level.
        let departure = |lane: usize, level: f32| {
            self.squares[lane] - 2.0 * level * self.profile[lane] + level * level
        };
        let departures = (0..5)
            .map(|lane| departure(lane, inner))
            .chain((LANES - 5..LANES).map(|lane| departure(lane, outer)));
        let spread = (departures.sum::<f32>() / 10.0).sqrt() / (plain.spread * (inner - outer));
        let is_plain =
            self.voxel_radius > plain.radius && self.rim.seen > 0.9 && (0.0..1.0).contains(&spread);
        is_plain.then_some(plain.odds + plain.more * (1.0 - spread))
    }
}

/// From the level inside to the valley outside, in roots.
fn step_of(rim: &Rim) -> f32 {
    (-rim.valley).max(rim.fall_root.powi(2)).max(f32::MIN_POSITIVE)
}

struct Perceptron(
    Layer<FEATURES, { HIDDEN[0] }>,
    Layer<{ HIDDEN[0] }, { HIDDEN[1] }>,
    Layer<{ HIDDEN[1] }, 1>,
);

static PERCEPTRON: LazyLock<Perceptron> = LazyLock::new(|| {
    let numbers =
        &mut include_bytes!("odds.f32").as_chunks().0.iter().copied().map(f32::from_le_bytes);
    Perceptron(Layer::read(numbers), Layer::read(numbers), Layer::read(numbers))
});

struct Layer<const INPUTS: usize, const OUTPUTS: usize> {
    weights: SMatrix<f32, OUTPUTS, INPUTS>,
    biases: SVector<f32, OUTPUTS>,
}

impl<const INPUTS: usize, const OUTPUTS: usize> Layer<INPUTS, OUTPUTS> {
    fn read(numbers: &mut impl Iterator<Item = f32>) -> Self {
        let weights = SMatrix::from_iterator(numbers.take(INPUTS * OUTPUTS));
        Self { weights, biases: SVector::from_iterator(numbers.take(OUTPUTS)) }
    }

    fn of(&self, inputs: &SVector<f32, INPUTS>) -> SVector<f32, OUTPUTS> {
        self.weights * inputs + self.biases
    }
}
