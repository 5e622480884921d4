//! The poses of a prior that agree with a start.

use super::instance;
use super::population::{is_mirrored, usual_rotation};
use super::turning::Turning;
use crate::fourier::Vector;
use crate::geometry::Bounds;
use crate::geometry::series::{Jet, Series};
use crate::job::{Pose, Prior};
use crate::policy::{PoseGrid, Posing};
use crate::start::{Kind, PlacedStart};
use crate::{Error, Result};
use nalgebra::{Affine3, Matrix3};
use std::f64::consts::{PI, SQRT_2, TAU};

/// The most poses that one search tries: a few seconds' work.
const MOST_POSES: u64 = 4_000_000;
/// A solid has as many orientations as leave it about so many poses, within these bounds.
const SOLID_POSES: f64 = 6e5;
const ORIENTATIONS: [f64; 2] = [4.0, 150.0];

/// How widely to look.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// Among the poses seen in training.
    Seen,
    /// At any place and somewhat beyond the sizes seen; for a curve, at any rotation.
    Anywhere,
}

impl Reach {
    pub fn grid(self, target: &PlacedStart) -> &PoseGrid {
        let Posing { seen, anywhere, .. } = &target.policy.fourier.poses;
        if self == Self::Seen { seen } else { anywhere }
    }
}

/// A pose in object space, whose axes may be mirrored or sheared against the world's.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    pub centre: Vector,
    pub linear: Matrix3<f64>,
}

impl Placement {
    pub fn of(pose: &Pose, to_object: &Affine3<f64>) -> Self {
        let map = (to_object * pose.map()).into_inner();
        Self { centre: map.column(3).xyz(), linear: map.fixed_view::<3, 3>(0, 0).into() }
    }

    pub fn map(&self) -> Affine3<f64> {
        Affine3::from_matrix_unchecked(
            self.linear.to_homogeneous().append_translation(&self.centre),
        )
    }

    /// The root mean square radius of its shape.
    pub fn scale(&self) -> f64 {
        self.linear.column(0).norm()
    }

    /// Roughly how far a point of its shape lies from that of another's.
    pub fn distance_to(&self, other: &Self) -> f64 {
        (self.centre - other.centre).norm().hypot((self.linear - other.linear).norm() / SQRT_2)
    }
}

/// The least and the most of each part of a pose, in object space.
pub struct Ranges {
    centres: Bounds<f64>,
    scale: [f64; 2],
    /// Of unit size.
    orientations: Vec<Matrix3<f64>>,
    step: f64,
}

impl Ranges {
    /// `to_object` is from the space of the prior's poses.
    pub fn of(prior: &Prior, target: &PlacedStart, to_object: &Affine3<f64>, reach: Reach) -> Self {
        let seen = Vec::from_iter(prior.poses.iter().map(|pose| Placement::of(pose, to_object)));
        let (middle, radii) =
            (target.ellipsoid.centre.cast::<f64>(), target.ellipsoid.radii.cast::<f64>());
        let ([small, large], &PoseGrid { step, slack, .. }) =
            (extremes(seen.iter().map(Placement::scale)), reach.grid(target));
        let scale = [small / slack, large * slack].map(|scale| scale.clamp(2.0, 1e5));
        let Posing { seed_reach, box_reach, box_sizes, .. } = target.policy.fourier.poses;
        let (mut centres, scale) = match (&target.kind, Bounds::centred(middle, radii)) {
            (Kind::Ball(_), _) => {
                (Bounds::centred(middle, Vector::repeat(seed_reach * scale[1])), scale)
            }
            (Kind::Around(_), all) if reach == Reach::Anywhere => (all, scale),
            (Kind::Around(_), all) => (
                Bounds::around(seen.iter().map(|own| own.centre.sup(&all.low).inf(&all.high))),
                scale,
            ),
            _ => (
                Bounds::centred(middle, box_reach * radii),
                box_sizes.map(|share| share * radii.norm()),
            ),
        };
        if target.space.is_flat() {
            (centres.low.z, centres.high.z) = (0.0, 0.0);
        }
        let unit = |pose: &Pose| {
            Placement::of(pose, to_object).linear / Placement::of(pose, to_object).scale()
        };
        let orientations = if target.space.is_flat() {
            let seen = extremes(prior.poses.iter().map(|pose| pose.rotation[2]));
            let angles =
                if reach == Reach::Seen && seen[1] - seen[0] <= TAU { seen } else { [-PI, PI] };
            let sides = [false, true].into_iter().take(1 + usize::from(is_mirrored(prior)));
            let turned = |is_mirrored| {
                spread(angles, step).map(move |angle| Pose {
                    rotation: [0.0, 0.0, angle],
                    is_mirrored,
                    ..Pose::IDENTITY
                })
            };
            sides.flat_map(turned).map(|pose| unit(&pose)).collect()
        } else {
            let places = (centres.diagonal() / (step * scale[0])).add_scalar(1.0).product()
                * spread(scale.map(f64::ln), step).len() as f64;
            let (_, is_upright) = usual_rotation(&prior.poses, prior.basis.family);
            // What was trained in no one orientation may lie in any.
            let any = Turning::of(prior.basis).spread().into_iter().filter(|_| !is_upright);
            let sides = [false, is_mirrored(prior)].into_iter().cycle();
            let any = any.zip(sides).map(|(turn, is_mirrored)| Pose {
                rotation: turn.scaled_axis().into(),
                is_mirrored,
                ..Pose::IDENTITY
            });
            let all =
                Vec::from_iter(prior.poses.iter().copied().chain(any).map(|pose| unit(&pose)));
            thinned(
                &all,
                step,
                (SOLID_POSES / places).clamp(ORIENTATIONS[0], ORIENTATIONS[1]) as usize,
            )
        };
        Self { centres, scale, orientations, step }
    }

    /// The scale in the middle of the range.
    pub fn typical_size(&self) -> f64 {
        (self.scale[0] * self.scale[1]).sqrt()
    }

    /// Whether a scale lies in the range, or beyond it by less than a factor.
    pub fn admits(&self, scale: f64, factor: f64) -> bool {
        (self.scale[0] / factor..self.scale[1] * factor).contains(&scale)
    }

    /// A grid over the ranges, without the poses that contradict the start.
    pub fn poses(&self, prior: &Prior, target: &PlacedStart) -> Result<Vec<Placement>> {
        let scales = || spread(self.scale.map(f64::ln), self.step).map(f64::exp);
        let places = |scale: f64| {
            [0, 1, 2].map(|axis| {
                spread([self.centres.low[axis], self.centres.high[axis]], self.step * scale)
            })
        };
        let count = scales()
            .map(|scale| places(scale).map(|all| all.len() as f64).iter().product::<f64>())
            .sum::<f64>();
        let count = (count * self.orientations.len() as f64) as u64;
        if count > MOST_POSES {
            return Err(Error::TooLarge {
                what: "poses of the prior to try",
                count,
                limit: MOST_POSES,
                cure: "give a seed or a box, or crop the image",
            });
        }
        let (mean, mut poses) = (instance(prior, Pose::IDENTITY, &[]), Vec::new());
        for linear in
            scales().flat_map(|scale| self.orientations.iter().map(move |unit| unit * scale))
        {
            let own = Placement { centre: Vector::zeros(), linear };
            let jets = mean
                .transformed(&own.map())
                .tessellate(if target.space.is_flat() { [32, 1] } else { [12, 8] })
                .jets;
            let [xs, ys, zs] = places(own.scale());
            for (y, z) in zs.flat_map(|z| ys.clone().map(move |y| (y, z))) {
                let row = xs.clone().map(|x| Placement { centre: Vector::new(x, y, z), linear });
                poses.extend(row.filter(|pose| agrees(target, &jets, pose)));
            }
        }
        Ok(poses)
    }
}

/// The mean at its usual size and orientation, about a seed; `None` if it has no usual
/// orientation, or would not hold the seed, as a horseshoe does not.
pub fn around_seed(
    prior: &Prior,
    target: &PlacedStart,
    to_object: &Affine3<f64>,
) -> Option<Series> {
    let scale = prior.poses.iter().map(|pose| pose.scale).sum::<f64>() / prior.poses.len() as f64;
    let pose = Placement {
        centre: target.seed()?.cast(),
        ..Placement::of(&Pose { scale, ..Pose::IDENTITY }, to_object)
    };
    let shape = instance(prior, Pose::IDENTITY, &[]).transformed(&pose.map());
    let holds = agrees(
        target,
        &shape.tessellate([24, 12]).jets,
        &Placement { centre: Vector::zeros(), ..pose },
    );
    (holds && usual_rotation(&prior.poses, prior.basis.family).1).then_some(shape)
}

fn extremes(values: impl Iterator<Item = f64>) -> [f64; 2] {
    values.fold([f64::MAX, f64::MIN], |[low, high], value| [low.min(value), high.max(value)])
}

/// Values a step apart that cover a range.
fn spread([low, high]: [f64; 2], step: f64) -> impl ExactSizeIterator<Item = f64> + Clone {
    let count = (((high - low) / step).ceil() as usize).saturating_add(1);
    (0..count)
        .map(move |index| (low + high + step * (2.0 * index as f64 + 1.0 - count as f64)) / 2.0)
}

/// Some orientations, of which each other is within an angle; or a wider one, if that leaves more than so many.
fn thinned(all: &[Matrix3<f64>], angle: f64, most: usize) -> Vec<Matrix3<f64>> {
    let mut kept: Vec<Matrix3<f64>> = Vec::new();
    for own in all {
        if kept.len() <= most && kept.iter().all(|other| (own - other).norm() > SQRT_2 * angle) {
            kept.push(*own);
        }
    }
    if kept.len() > most { thinned(all, 1.1 * angle, most) } else { kept }
}

/// Whether a shape, moved to a pose's centre, holds a seed or roughly fills a box.
fn agrees(target: &PlacedStart, jets: &[Jet], pose: &Placement) -> bool {
    let (middle, radii) =
        (target.ellipsoid.centre.cast() - pose.centre, target.ellipsoid.radii.cast::<f64>());
    let Posing { box_misfit, near, .. } = target.policy.fourier.poses;
    let (offset, near) = (|jet: &Jet| jet.position - middle, near * pose.scale());
    match target.kind {
        Kind::Around(_) => true,
        Kind::Ball(_) => {
            let nearest = jets
                .iter()
                .min_by(|a, b| offset(a).norm_squared().total_cmp(&offset(b).norm_squared()));
            nearest.is_some_and(|jet| {
                offset(jet).norm() < near || offset(jet).dot(&jet.normal()) > 0.0
            })
        }
        _ => {
            let Bounds { low, high } = Bounds::around(jets.iter().map(offset));
            (0..target.space.dimensions as usize).all(|axis| {
                [-low[axis], high[axis]]
                    .iter()
                    .all(|reach| (reach - radii[axis]).abs() < box_misfit * radii[axis] + near)
            })
        }
    }
}
