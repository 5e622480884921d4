//! Where a prior's mean shape lies on the best edges.

use super::Vector;
use super::contest::Contest;
use super::posed::Posed;
use super::reading::{probing, tuned};
use super::recipe::Recipe;
use super::scale::{Scale, Tables};
use super::training::{flat, instance, similarity};
use super::trial::{Trial, model};
use crate::job::{Measure, Pose, Prior};
use crate::kernel::{Backend, Integrand};
use crate::start::{Guess, Target};
use crate::{Error, Result};
use nalgebra::Vector2;
use rayon::prelude::*;
use std::f64::consts::{PI, TAU};

/// The most poses that one search tries: a few seconds' work.
const MOST_POSES: u64 = 4_000_000;
/// Poses per call of the kernel.
const CHUNK: usize = 1 << 14;
/// The harmonics that a search needs.
const COARSE_ORDER: u32 = 6;

/// Multiplies the pull back to a pose that the search has found.
const POSE_ANCHOR: f64 = 0.25;

/// How widely to look.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// Among the poses seen in training.
    Seen,
    /// At any rotation and place, and from half to twice the size.
    Anywhere,
}

impl Reach {
    /// How many of a prior's poses are refined.
    fn finalists(self) -> usize {
        if self == Self::Seen { 8 } else { 32 }
    }
    /// How far a curve moves from one pose to the next, as a share of its scale.
    fn step(self) -> f64 {
        if self == Self::Seen { 0.12 } else { 0.2 }
    }
}

/// The scale at which an object's poses are compared.
pub fn scale(target: &Target, recipe: &Recipe, reach: Reach) -> Scale {
    let sizes =
        recipe.priors.iter().map(|prior| Ranges::of(prior, target, recipe, reach).typical_size());
    Scale::near(0.7 * reach.step() * sizes.fold(f64::MAX, f64::min))
}

/// Enters each prior's best few poses in the contest. The back end's field is at `scale`.
pub async fn search<'a>(
    backend: &mut impl Backend,
    contest: &mut Contest<'a>,
    recipe: &Recipe<'a>,
    tables: &Tables,
    (reach, scale): (Reach, Scale),
) -> Result<()> {
    let target = contest.target;
    for (index, prior) in recipe.priors.iter().enumerate() {
        let ranges = Ranges::of(prior, target, recipe, reach);
        let poses = match ranges.poses(prior, target, reach.step()) {
            Err(_) if !contest.is_empty() => continue,
            poses => poses?,
        };
        let mean = instance(prior, Pose { centre: [0.0; 2], scale: 1.0, rotation: 0.0 }, &[])
            .with_order(COARSE_ORDER);
        let table = tables.get(mean.basis(), [48, 1]);
        let place = |integrand: Integrand, pose: &Pose| {
            let similarity = similarity(pose.scale, pose.rotation);
            let mut coefficients: Vec<Vector> =
                mean.coefficients().iter().map(|term| similarity * term).collect();
            coefficients[0] += flat(&pose.centre);
            model(integrand, table.clone(), &coefficients)
        };
        let probing = probing(target, recipe, scale, ranges.typical_size());
        let samples: Vec<_> =
            poses.iter().step_by(poses.len() / 16 + 1).map(|pose| place(probing, pose)).collect();
        let profiles = backend.profiles(&samples).await?.concat();
        // A flux has a sign, so one sum tries both polarities.
        let is_signed = recipe.measure == Measure::Gradient && recipe.polarity.is_none();
        let polarity = if is_signed { Some(1.0) } else { recipe.polarity };
        let integrand = Integrand {
            selectivity: 0.0,
            derivatives: 0,
            saturation: 1.0,
            ..tuned(probing, recipe, polarity, &profiles)
        };

        let mut scores = Vec::with_capacity(poses.len());
        for poses in poses.chunks(CHUNK) {
            let models: Vec<_> = poses.par_iter().map(|pose| place(integrand, pose)).collect();
            scores.extend(
                backend
                    .integrate(&models)
                    .await?
                    .iter()
                    .map(|sums| sums.measure / sums.area.sqrt()),
            );
        }

        for (pose, score) in
            distinct_best(&poses, &scores, is_signed, reach.finalists(), reach.step())
        {
            let form =
                Posed::new(prior, pose, recipe.weights.belief, POSE_ANCHOR * recipe.weights.anchor);
            contest.enter(
                Trial::new(
                    form,
                    Some(index),
                    Some(if is_signed { score } else { integrand.gain }.signum()),
                ),
                scale,
            );
        }
    }
    Ok(())
}

fn distinct_best(
    poses: &[Pose],
    scores: &[f32],
    is_signed: bool,
    count: usize,
    step: f64,
) -> Vec<(Pose, f32)> {
    let merit = |index: &usize| if is_signed { scores[*index].abs() } else { scores[*index] };
    let mut ranked: Vec<usize> = (0..poses.len()).collect();
    ranked.par_sort_by(|a, b| merit(b).total_cmp(&merit(a)));
    let mut best: Vec<(Pose, f32)> = Vec::new();
    for index in ranked {
        let pose = poses[index];
        let is_near = |(other, _): &(Pose, f32)| {
            let turned = (similarity(pose.scale, pose.rotation)
                - similarity(other.scale, other.rotation))
                * Vector::x();
            (flat(&pose.centre) - flat(&other.centre)).norm().hypot(turned.norm())
                < 1.5 * step * pose.scale
        };
        if best.len() == count {
            break;
        } else if !best.iter().any(is_near) {
            best.push((pose, scores[index]));
        }
    }
    best
}

/// The least and the most of each part of a pose, in object space.
struct Ranges {
    centre: [[f64; 2]; 2],
    scale: [f64; 2],
    rotation: [f64; 2],
}

impl Ranges {
    fn of(prior: &Prior, target: &Target, recipe: &Recipe, reach: Reach) -> Self {
        let seen =
            |part: &dyn Fn(&Pose) -> f64| {
                prior.poses.iter().map(part).fold([f64::MAX, f64::MIN], |[low, high], value| {
                    [low.min(value), high.max(value)]
                })
            };
        let (frame, middle, radii) = (
            &target.frame,
            target.ellipsoid.centre.cast::<f64>(),
            target.ellipsoid.radii.cast::<f64>(),
        );
        let around = |radii: Vector| {
            [0, 1].map(|axis| [middle[axis] - radii[axis], middle[axis] + radii[axis]])
        };
        let ([small, large], slack) =
            (seen(&|pose| pose.scale / recipe.unit), if reach == Reach::Seen { 1.0 } else { 1.6 });
        let scale = [small / slack, large * slack].map(|scale| scale.clamp(2.0, 1e5));
        let rotation = if reach == Reach::Seen { seen(&|pose| pose.rotation) } else { [-PI, PI] };
        let rotation = if rotation[1] - rotation[0] > TAU { [-PI, PI] } else { rotation };
        match target.guess {
            Guess::Ball => Self { centre: around(Vector::repeat(1.6 * scale[1])), scale, rotation },
            Guess::Around(_) => {
                let within = |axis: usize| {
                    let ([low, high], origin) = (
                        around(radii)[axis],
                        f64::from(frame.origin[axis] as f32 / frame.voxels_per_unit[axis]),
                    );
                    let seen = seen(&|pose| pose.centre[axis] / recipe.unit - origin);
                    if reach == Reach::Seen {
                        seen.map(|end| end.clamp(low, high))
                    } else {
                        [low, high]
                    }
                };
                Self { centre: [0, 1].map(within), scale, rotation }
            }
            _ => Self {
                centre: around(0.4 * radii),
                scale: [0.45, 0.95].map(|share| share * radii.norm()),
                rotation,
            },
        }
    }

    fn typical_size(&self) -> f64 {
        (self.scale[0] * self.scale[1]).sqrt()
    }

    /// A grid over the ranges, without the poses that contradict the start.
    fn poses(&self, prior: &Prior, target: &Target, step: f64) -> Result<Vec<Pose>> {
        let spread = |[low, high]: [f64; 2], step: f64| {
            let count = ((high - low) / step).ceil() as usize + 1;
            (0..count).map(move |index| {
                (low + high + step * (2.0 * index as f64 + 1.0 - count as f64)) / 2.0
            })
        };
        let scales = || spread(self.scale.map(f64::ln), step).map(f64::exp);
        let places = |scale: f64| self.centre.map(|range| spread(range, step * scale));
        let count = scales()
            .map(|scale| places(scale).map(|all| all.len() as f64).iter().product::<f64>())
            .sum::<f64>();
        let count = (count * spread(self.rotation, step).len() as f64) as u64;
        if count > MOST_POSES {
            return Err(Error::TooLarge {
                what: "poses of the prior to try",
                count,
                limit: MOST_POSES,
            });
        }
        let mut poses = Vec::new();
        for (scale, rotation) in scales()
            .flat_map(|scale| spread(self.rotation, step).map(move |rotation| (scale, rotation)))
        {
            let curve = instance(prior, Pose { centre: [0.0; 2], scale, rotation }, &[])
                .tessellate([32, 1]);
            let (points, [xs, ys]) =
                (curve.jets.iter().map(|jet| jet.position.xy()).collect::<Vec<_>>(), places(scale));
            let centres = ys.flat_map(|y| xs.clone().map(move |x| [x, y]));
            poses.extend(
                centres
                    .filter(|&centre| agrees(target, &points, centre.into(), scale))
                    .map(|centre| Pose { centre, scale, rotation }),
            );
        }
        Ok(poses)
    }
}

/// Whether a polygon, moved to a centre, holds a seed or roughly fills a box.
fn agrees(target: &Target, points: &[Vector2<f64>], centre: Vector2<f64>, scale: f64) -> bool {
    let (middle, radii) =
        (target.ellipsoid.centre.xy().cast() - centre, target.ellipsoid.radii.xy().cast::<f64>());
    let offsets = || points.iter().map(|point| point - middle);
    match target.guess {
        Guess::Around(_) => true,
        Guess::Ball => {
            let sides = offsets().zip(offsets().cycle().skip(1));
            let crossings = sides
                .filter(|(a, b)| (a.y > 0.0) != (b.y > 0.0) && (a.perp(b) > 0.0) == (b.y > 0.0));
            crossings.count() % 2 == 1 || offsets().any(|offset| offset.norm() < 0.12 * scale)
        }
        _ => (0..2).all(|axis| {
            let reach =
                |sign: f64| offsets().map(|offset| sign * offset[axis]).fold(f64::MIN, f64::max);
            [-1.0, 1.0]
                .into_iter()
                .all(|sign| (reach(sign) - radii[axis]).abs() < 0.3 * radii[axis] + 0.12 * scale)
        }),
    }
}
