//! The poses of a prior that agree with a start.

use super::training::instance;
use crate::fourier::Vector;
use crate::job::{Pose, Prior};
use crate::policy::{PoseGrid, Posing};
use crate::start::{Kind, PlacedStart};
use crate::{Error, Result};
use nalgebra::Vector2;
use std::f64::consts::{PI, TAU};

/// The most poses that one search tries: a few seconds' work.
const MOST_POSES: u64 = 4_000_000;

/// How widely to look.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// Among the poses seen in training.
    Seen,
    /// At any rotation and place, and somewhat beyond the sizes seen.
    Anywhere,
}

impl Reach {
    pub fn grid(self, target: &PlacedStart) -> &PoseGrid {
        let Posing { seen, anywhere, .. } = &target.policy.fourier.poses;
        if self == Self::Seen { seen } else { anywhere }
    }
}

/// The least and the most of each part of a pose, in object space.
pub struct Ranges {
    centre: [[f64; 2]; 2],
    scale: [f64; 2],
    rotation: [f64; 2],
}

impl Ranges {
    /// `unit` is the length of a unit of object space.
    pub fn of(prior: &Prior, target: &PlacedStart, unit: f64, reach: Reach) -> Self {
        let seen =
            |part: &dyn Fn(&Pose) -> f64| {
                prior.poses.iter().map(part).fold([f64::MAX, f64::MIN], |[low, high], value| {
                    [low.min(value), high.max(value)]
                })
            };
        let (space, middle, radii) = (
            &target.space,
            target.ellipsoid.centre.cast::<f64>(),
            target.ellipsoid.radii.cast::<f64>(),
        );
        let around = |radii: Vector| {
            [0, 1].map(|axis| [middle[axis] - radii[axis], middle[axis] + radii[axis]])
        };
        let ([small, large], slack) = (seen(&|pose| pose.scale / unit), reach.grid(target).slack);
        let scale = [small / slack, large * slack].map(|scale| scale.clamp(2.0, 1e5));
        let rotation = if reach == Reach::Seen { seen(&|pose| pose.rotation) } else { [-PI, PI] };
        let rotation = if rotation[1] - rotation[0] > TAU { [-PI, PI] } else { rotation };
        let Posing { seed_reach, box_reach, box_sizes, .. } = target.policy.fourier.poses;
        match target.kind {
            Kind::Ball(_) => {
                Self { centre: around(Vector::repeat(seed_reach * scale[1])), scale, rotation }
            }
            Kind::Around(_) => {
                let within = |axis: usize| {
                    let ([low, high], origin) = (
                        around(radii)[axis],
                        f64::from(space.origin[axis] as f32 / space.voxels_per_unit[axis]),
                    );
                    let seen = seen(&|pose| pose.centre[axis] / unit - origin);
                    if reach == Reach::Seen {
                        seen.map(|end| end.clamp(low, high))
                    } else {
                        [low, high]
                    }
                };
                Self { centre: [0, 1].map(within), scale, rotation }
            }
            _ => Self {
                centre: around(box_reach * radii),
                scale: box_sizes.map(|share| share * radii.norm()),
                rotation,
            },
        }
    }

    /// The scale in the middle of the range.
    pub fn typical_size(&self) -> f64 {
        (self.scale[0] * self.scale[1]).sqrt()
    }

    /// A grid over the ranges, without the poses that contradict the start.
    pub fn poses(&self, prior: &Prior, target: &PlacedStart, step: f64) -> Result<Vec<Pose>> {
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
                cure: "give a seed or a box, or crop the image",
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
fn agrees(target: &PlacedStart, points: &[Vector2<f64>], centre: Vector2<f64>, scale: f64) -> bool {
    let (middle, radii) =
        (target.ellipsoid.centre.xy().cast() - centre, target.ellipsoid.radii.xy().cast::<f64>());
    let Posing { box_misfit, near, .. } = target.policy.fourier.poses;
    let offsets = || points.iter().map(|point| point - middle);
    match target.kind {
        Kind::Around(_) => true,
        Kind::Ball(_) => {
            let sides = offsets().zip(offsets().cycle().skip(1));
            let crossings = sides
                .filter(|(a, b)| (a.y > 0.0) != (b.y > 0.0) && (a.perp(b) > 0.0) == (b.y > 0.0));
            crossings.count() % 2 == 1 || offsets().any(|offset| offset.norm() < near * scale)
        }
        _ => (0..2).all(|axis| {
            let reach =
                |sign: f64| offsets().map(|offset| sign * offset[axis]).fold(f64::MIN, f64::max);
            [-1.0, 1.0].into_iter().all(|sign| {
                (reach(sign) - radii[axis]).abs() < box_misfit * radii[axis] + near * scale
            })
        }),
    }
}
