//! Where a prior's mean shape lies on the best edges.

use super::contest::Contest;
use super::options::FitOptions;
use super::profiles::{probing, tuned};
use super::scale::{Scale, Tables};
use super::trial::{Trial, model};
use crate::Result;
use crate::fourier::prior::instance;
use crate::fourier::prior::pose_grid::{Placement, Ranges, Reach};
use crate::job::{Measure, Pose};
use crate::kernel::{Backend, Integrand};
use crate::policy::PoseGrid;
use crate::start::PlacedStart;
use rayon::prelude::*;

/// Poses per call of the kernel.
const CHUNK: usize = 1 << 14;
/// The harmonics that a search needs of a surface and of a curve, and their points.
const COARSE: [(u32, [usize; 2]); 2] = [(4, [16, 8]), (6, [48, 1])];

/// The scale at which an object's poses are compared.
pub fn scale(target: &PlacedStart, options: &FitOptions, reach: Reach) -> Scale {
    let sizes = options.priors.iter().map(|prior| {
        Ranges::of(prior, target, &options.to_object(&target.space), reach).typical_size()
    });
    Scale::near(
        options.policy.poses.width * reach.grid(target).step * sizes.fold(f64::MAX, f64::min),
    )
}

/// Enters each prior's best few poses in the contest. The back end's field is at `scale`.
pub async fn search<'a>(
    backend: &mut impl Backend,
    contest: &mut Contest<'a>,
    options: &FitOptions<'a>,
    tables: &Tables,
    (reach, scale): (Reach, Scale),
) -> Result<()> {
    let target = contest.target;
    for (index, prior) in options.priors.iter().enumerate() {
        let ranges = Ranges::of(prior, target, &options.to_object(&target.space), reach);
        let poses = match ranges.poses(prior, target) {
            Err(_) if !contest.is_empty() => continue,
            poses => poses?,
        };
        let (order, points) = COARSE[usize::from(target.space.is_flat())];
        let mean = instance(prior, Pose::IDENTITY, &[]).with_order(order);
        let (table, sides) = (tables.get(mean.basis(), points), [mean.reversed(), mean]);
        let place = |integrand: Integrand, pose: &Placement| {
            let mean = sides[usize::from(pose.linear.determinant() > 0.0)].coefficients();
            let mut coefficients = Vec::from_iter(mean.iter().map(|term| pose.linear * term));
            coefficients[0] += pose.centre;
            model(integrand, table.clone(), &coefficients)
        };
        let probing = probing(target, options, scale, ranges.typical_size());
        let samples: Vec<_> =
            poses.iter().step_by(poses.len() / 16 + 1).map(|pose| place(probing, pose)).collect();
        let profiles = backend.profiles(&samples).await?.concat();
        // A flux has a sign, so one sum tries both polarities.
        let is_signed = options.measure == Measure::Gradient && options.polarity.is_none();
        let polarity = if is_signed { Some(1.0) } else { options.polarity };
        let integrand = Integrand {
            selectivity: 0.0,
            derivatives: 0,
            saturation: 1.0,
            ..tuned(probing, options, polarity, &profiles)
        };

        let mut scores = Vec::with_capacity(poses.len());
        for poses in poses.chunks(CHUNK) {
            let models: Vec<_> = poses.par_iter().map(|pose| place(integrand, pose)).collect();
            let all = backend.integrate(&models).await?;
            scores.extend(all.iter().map(|sums| sums.measure / sums.area.sqrt()));
        }

        for (pose, score) in
            finalists(&poses, &scores, is_signed, reach.grid(target), options.policy.poses.apart)
        {
            let sign = if is_signed { score } else { integrand.gain }.signum();
            contest.enter(Trial::posed(options, index, pose, Some(sign)), scale);
        }
    }
    Ok(())
}

/// The best few poses that differ from each other, with their scores.
fn finalists(
    poses: &[Placement],
    scores: &[f32],
    is_signed: bool,
    grid: &PoseGrid,
    apart: f64,
) -> Vec<(Placement, f32)> {
    let merit = |index: &usize| if is_signed { scores[*index].abs() } else { scores[*index] };
    let mut ranked: Vec<usize> = (0..poses.len()).collect();
    ranked.par_sort_by(|a, b| merit(b).total_cmp(&merit(a)));
    let mut best: Vec<(Placement, f32)> = Vec::new();
    for index in ranked {
        let pose = poses[index];
        let is_near = |(other, _): &(Placement, f32)| {
            pose.distance_to(other) < apart * grid.step * pose.scale()
        };
        if best.len() == grid.finalists {
            break;
        } else if !best.iter().any(is_near) {
            best.push((pose, scores[index]));
        }
    }
    best
}
