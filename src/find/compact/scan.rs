//! One crop of an image on a back end: its octaves, their blobs, and the ellipsoids around those.

use super::odds::{Candidate, Peer};
use crate::Result;
use crate::geometry::{Ellipsoid, Index3, Vec3, quantile};
use crate::job::Polarity;
use crate::kernel::constants::{PRESENT, SNAP_ROUNDS};
use crate::kernel::{Backend, Blob, Field, Lattice, Octave, Oval, Purpose, Sieve, Snap};
use crate::policy::Compact;
use rayon::prelude::*;
use std::collections::HashMap;
use std::f32::consts::TAU;

/// The noise is read along so many rows of so many voxels.
const NOISE_ROWS: (usize, usize) = (128, 32);
/// No blob is lower, even in an image without noise.
const LOWEST: f32 = 1e-4;
const MOST_WIDE_PASSES: usize = 2;
/// An ellipsoid that keeps leaving the octave which suits it is followed through so many more.
const MOST_MOVES: usize = 3;
/// Two ellipsoids are the same if they agree to this share of their radius.
const SAME: f32 = 0.2;

/// One of an octave's two scales.
#[derive(Clone, Copy)]
pub struct Scale {
    pub octave: usize,
    index: usize,
    /// Of the ball that makes the highest blob.
    pub radius: f32,
}

/// How far from an ellipsoid its edge is sought at first.
#[derive(Clone, Copy)]
pub enum Reach<'a> {
    /// What has no hope after that beside a typical object, if one is known, is given up.
    Far(Option<&'a Peer>),
    Near,
}

pub struct Scan<'a, B> {
    backend: &'a mut B,
    /// The field's blur.
    sigma: f32,
    policy: &'a Compact,
    pub octaves: Vec<Octave>,
    /// The finest octave that is searched.
    pub first: usize,
    /// The standard deviation of the field from one voxel to another.
    noise: f32,
    blobs: Vec<Option<[Vec<Blob>; 2]>>,
}

impl<'a, B: Backend> Scan<'a, B> {
    /// Of the field that the back end holds. A slab is seen as the mean of its slices.
    pub async fn new(
        backend: &'a mut B,
        field: &Field<'_>,
        is_slab: bool,
        policy: &'a Compact,
    ) -> Result<Self> {
        let mut octaves = vec![Octave::of(field)];
        octaves.extend(is_slab.then(|| octaves[0].flattened()));
        let (first, mut last) = (octaves.len() - 1, octaves[octaves.len() - 1]);
        let mut sides: [f32; 3] = last.bounds().diagonal().into();
        sides.sort_by(f32::total_cmp);
        while last.count() > 1 && last.halved().blob_radius(0) < policy.largest * sides[1] {
            last = last.halved();
            octaves.push(last);
        }
        let noise = noise_of(backend, &octaves[0]).await?;
        let blobs = vec![None; octaves.len()];
        let scan =
            Self { backend, sigma: field.sigma as f32, policy, octaves, first, noise, blobs };
        scan.backend.allowance().claim(Purpose::Voxels, bytes(&scan.octaves, 0))?;
        scan.backend.load_octaves(&scan.octaves).await?;
        Ok(scan)
    }

    pub fn scales(&self) -> impl Iterator<Item = Scale> + use<'_, 'a, B> {
        let of_octave = |octave: usize| {
            [0, 1].map(|index| Scale {
                octave,
                index,
                radius: self.octaves[octave].blob_radius(index),
            })
        };
        (self.first..self.octaves.len()).flat_map(of_octave)
    }

    /// Finds the blobs of some scales, unless it has.
    pub async fn sieve(&mut self, scales: &[Scale]) -> Result<()> {
        let sieve = |octave: usize| {
            let least = [0, 1].map(|index| {
                self.policy.least_height * self.noise_at(&self.octaves[octave], index) + LOWEST
            });
            Sieve { octave, noise: least.map(|least| [-least, least]) }
        };
        let octaves = scales.chunk_by(|a, b| a.octave == b.octave).map(|same| same[0].octave);
        let sieves =
            Vec::from_iter(octaves.filter(|&octave| self.blobs[octave].is_none()).map(sieve));
        let cells = sieves.iter().map(|sieve| self.octaves[sieve.octave].count()).sum();
        self.backend.allowance().claim(Purpose::Voxels, bytes(&self.octaves, cells))?;
        for (sieve, mut blobs) in sieves.iter().zip(self.backend.blobs(&sieves).await?) {
            blobs
                .iter_mut()
                .for_each(|blobs| blobs.sort_by(|a, b| b.height.abs().total_cmp(&a.height.abs())));
            self.blobs[sieve.octave] = Some(blobs);
        }
        Ok(())
    }

    /// What white noise leaves in the difference between two blurs.
    fn noise_at(&self, octave: &Octave, scale: usize) -> f32 {
        // The product of two Gaussians, summed over the voxels.
        let overlap = |a: f32, b: f32, axes: u32| {
            let width = (TAU * (a * a + b * b + 2.0 * self.sigma.powi(2))).sqrt();
            let along = |&voxels: &f32| (width * voxels).max(1.0).recip();
            self.octaves[0]
                .space
                .voxels_per_unit
                .iter()
                .take(axes as usize)
                .map(along)
                .product::<f32>()
        };
        let (fine, coarse, axes) =
            (octave.blur(scale), octave.blur(scale + 1), octave.space.dimensions);
        let left = overlap(fine, fine, axes) + overlap(coarse, coarse, axes)
            - 2.0 * overlap(fine, coarse, axes);
        let slices = self.octaves[self.first].shrinkage[2] as f32;
        self.noise
            * (left.max(0.0) / overlap(0.0, 0.0, self.octaves[0].space.dimensions) / slices).sqrt()
    }

    /// A ball for each blob that has been found at a scale, with its height, the highest first.
    pub fn balls(
        &self,
        scale: Scale,
        polarity: Polarity,
    ) -> impl Iterator<Item = (Ellipsoid, f32)> {
        let (octave, corner) = (&self.octaves[scale.octave], self.corner());
        let blobs = self.blobs[scale.octave].iter().flat_map(move |blobs| &blobs[scale.index]);
        blobs.filter(move |blob| blob.height * sign_of(polarity) > 0.0).map(move |blob| {
            (
                Ellipsoid::ball(
                    corner + octave.centre(blob.cell),
                    scale.radius,
                    octave.space.is_flat(),
                ),
                blob.height.abs(),
            )
        })
    }

    /// The crop's first voxel, from the image's.
    fn corner(&self) -> Vec3 {
        let space = &self.octaves[0].space;
        space.origin.cast().component_div(&space.voxels_per_unit)
    }

    /// Snaps ellipsoids to the edges around them. Each candidate comes with the place of its first one.
    pub async fn snap(
        &mut self,
        balls: Vec<Ellipsoid>,
        polarity: Polarity,
        reach: Reach<'_>,
    ) -> Result<Vec<(usize, Candidate)>> {
        self.backend.allowance().claim(Purpose::Fit, 3 * size_of::<Candidate>() * balls.len())?;
        let mut moving = Vec::from_iter(balls.into_iter().enumerate());
        if let Reach::Far(peer) = reach {
            let (mut spreading, mut arrived, &Compact { hopeless, spread, .. }) =
                (moving, Vec::new(), self.policy);
            // A ball takes more rounds to spread through a flat or a long object.
            for passes in 1..=MOST_WIDE_PASSES {
                let radii = HashMap::<_, _>::from_iter(
                    spreading.iter().map(|(place, one)| (*place, one.radius)),
                );
                let snapped =
                    self.pass(spreading, polarity, self.policy.wide).await?.into_par_iter();
                let is_spreading = |(place, one): &(usize, Candidate)| {
                    passes < MOST_WIDE_PASSES && one.ellipsoid.radius > spread * radii[place]
                };
                let (onward, settled): (Vec<_>, Vec<_>) = snapped
                    .filter(|own| {
                        is_spreading(own)
                            || peer.is_none()
                            || own.1.odds(peer, &self.policy.plain) > hopeless
                    })
                    .partition(is_spreading);
                arrived.extend(settled);
                spreading = places_of(distinct(onward));
            }
            moving = places_of(distinct(arrived));
        }
        let mut settled = Vec::new();
        for moves in 1..=MOST_MOVES {
            let mut snapped = self.pass(moving, polarity, self.policy.narrow).await?;
            settled.extend(snapped.extract_if(.., |(_, one)| {
                moves == MOST_MOVES || self.octave_for(&one.ellipsoid) == one.octave
            }));
            moving = places_of(snapped);
        }
        settled.retain(|(_, one)| {
            one.voxel_radius > self.policy.hot_pixel && one.rim.seen > self.policy.least_seen
        });
        settled.sort_by_key(|&(place, _)| place);
        Ok(settled)
    }

    /// The octave whose cells suit an ellipsoid best.
    fn octave_for(&self, ellipsoid: &Ellipsoid) -> usize {
        let misfit = |&octave: &usize| {
            (self.octaves[octave].cell() / (self.policy.cell * ellipsoid.radius)).ln().abs()
        };
        (self.first..self.octaves.len())
            .min_by(|a, b| misfit(a).total_cmp(&misfit(b)))
            .unwrap_or(self.first)
    }

    async fn pass(
        &mut self,
        ellipsoids: Vec<(usize, Ellipsoid)>,
        polarity: Polarity,
        widths: [f32; SNAP_ROUNDS],
    ) -> Result<Vec<(usize, Candidate)>> {
        let (corner, sign) = (self.corner(), sign_of(polarity));
        let lift = if polarity == Polarity::Bright {
            self.policy.lift.bright
        } else {
            self.policy.lift.dark
        };
        let mut ovals = Vec::from_iter(
            self.octaves
                .iter()
                .map(|octave| (Snap::new(octave, lift, self.policy.rounding, widths), Vec::new())),
        );
        let mut places = Vec::new();
        for (place, ellipsoid) in ellipsoids {
            let octave = self.octave_for(&ellipsoid);
            ovals[octave]
                .1
                .push(Oval::of(&ellipsoid.shifted(-corner - self.octaves[octave].origin), sign));
            places.push((octave, place));
        }
        places.sort_by_key(|&(octave, _)| octave);
        let snapped = self.backend.snap(&ovals).await?;
        let candidates =
            places.into_iter().zip(snapped).filter_map(|((octave, place), snapped)| {
                let (Octave { origin, space, .. }, oval) = (&self.octaves[octave], &snapped.oval);
                let ellipsoid = Ellipsoid::with_axes(
                    oval.centre + corner + origin,
                    oval.axes(),
                    space.is_flat(),
                )?;
                let candidate =
                    Candidate::new(ellipsoid, octave, snapped, lift, &self.octaves[0].space);
                (snapped.rim.fall > 0.0 && ellipsoid.elongation() < self.policy.longest)
                    .then_some((place, candidate))
            });
        Ok(candidates.collect())
    }
}

/// Of those that are about the same, mostly just the one on the steepest edge.
fn distinct(mut candidates: Vec<(usize, Candidate)>) -> Vec<(usize, Candidate)> {
    let key = |one: &Ellipsoid| {
        let size = (one.radius.ln() / SAME).round();
        let steps = |lengths: Vec3| {
            (lengths / (SAME * (size * SAME).exp())).map(|length| length.round() as i32)
        };
        (steps(one.radii), steps(one.centre))
    };
    let mut steepest = HashMap::new();
    for (place, one) in &candidates {
        let best = steepest.entry(key(&one.ellipsoid)).or_insert((one.rim.fall, *place));
        *best = if one.rim.fall > best.0 { (one.rim.fall, *place) } else { *best };
    }
    candidates.retain(|(place, one)| steepest[&key(&one.ellipsoid)].1 == *place);
    candidates
}

fn places_of(candidates: Vec<(usize, Candidate)>) -> Vec<(usize, Ellipsoid)> {
    candidates.into_iter().map(|(place, one)| (place, one.ellipsoid)).collect()
}

fn sign_of(polarity: Polarity) -> f32 {
    if polarity == Polarity::Bright { 1.0 } else { -1.0 }
}

/// The octaves, and two blurs of so many of their cells with the blobs in those.
fn bytes(octaves: &[Octave], sieved: usize) -> usize {
    size_of::<f32>() * (octaves.iter().map(Octave::count).sum::<usize>() + 2 * sieved) + sieved
}

/// From second differences along rows from all over a crop. Where it is blank, as in a stitched margin, none counts.
async fn noise_of(backend: &mut impl Backend, crop: &Octave) -> Result<f32> {
    /// The lower quartile, since objects may fill most of the image, of the size of 2b - a - c in normal noise.
    const QUARTILE: f32 = 0.78;
    let (rows, length) = NOISE_ROWS;
    let row = |row: usize| {
        // Golden-ratio steps, since a fixed stride can fall in step with the image's rows.
        let place = (row as f64 * 0.618_033_988_749_895).fract() * crop.count() as f64;
        let step = Vec3::x() / crop.space.voxels_per_unit.x;
        let origin = crop.centre(place as u32) - step * (length / 2) as f32;
        (
            crop.space,
            Lattice { origin, step, size: Index3::new(length as i32, 1, 1), ..Lattice::ZERO },
        )
    };
    let probed = backend.probe(&Vec::from_iter((0..rows).map(row))).await?;
    let known = probed
        .iter()
        .flat_map(|row| row.array_windows())
        .filter(|five| five.iter().all(|&value| value > PRESENT));
    let bends = known.map(|[a, _, b, _, c]| (2.0 * b - a - c).abs());
    Ok(quantile(bends.filter(|&bend| bend > LOWEST / 100.0), 0.25).unwrap_or(0.0) / QUARTILE)
}
