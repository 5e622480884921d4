//! What the image shows across a model: how to weigh it, and how far to trust the result.

use super::recipe::Recipe;
use super::scale::Scale;
use crate::job::Measure;
use crate::kernel::constants::{
    BOUNDARY_EITHER_WAY, BOUNDARY_FLUX, BOUNDARY_LINE, BOUNDARY_MAGNITUDE, BOUNDARY_MAP, CENTRE,
    EPSILON, FULL_SUPPORT, LANES, PRESENT,
};
use crate::kernel::{Integrand, Profile};
use crate::start::{Target, quantile};

/// The integrand with which to read profiles across a shape of some radius.
pub fn probing(target: &Target, recipe: &Recipe, scale: Scale, radius: f64) -> Integrand {
    Integrand {
        frame: target.frame,
        reach: scale.reach(&target.frame),
        saturation: recipe.weights.saturates.into(),
        planar: recipe.is_planar().into(),
        step: (0.6 * scale.edge_width()).min(0.06 * radius).max(0.3) as f32,
        ..Integrand::ZERO
    }
}

/// The same, tuned to the boundary that the profiles show: its polarity, strength and intensity.
pub fn tuned(
    probing: Integrand,
    recipe: &Recipe,
    polarity: Option<f32>,
    profiles: &[Profile],
) -> Integrand {
    let apart = ((probing.reach.min() / probing.step).round() as usize).clamp(1, CENTRE / 2);
    let strongest = |sign: Option<f32>| {
        let strength = move |response: f32| sign.map_or(response.abs(), |sign| response * sign);
        profiles.iter().filter_map(move |profile| {
            let all = (apart..LANES - apart).filter_map(|lane| {
                Some((response(recipe.measure, profile, lane, apart, probing.step)?, profile[lane]))
            });
            all.max_by(|a, b| strength(a.0).total_cmp(&strength(b.0)))
        })
    };
    let votes: Vec<f32> = strongest(None).map(|(response, _)| response.signum()).collect();
    let agreement = votes.iter().sum::<f32>() / votes.len().max(1) as f32;
    let is_clear = agreement.abs() > 0.4 || recipe.measure == Measure::Line;
    let sign = polarity.or(is_clear.then_some(agreement.signum()));
    let boundary = match recipe.measure {
        Measure::Gradient if sign.is_some() => BOUNDARY_FLUX,
        Measure::Gradient => BOUNDARY_EITHER_WAY,
        Measure::Magnitude => BOUNDARY_MAGNITUDE,
        Measure::Line => BOUNDARY_LINE,
        Measure::Map => BOUNDARY_MAP,
    };
    let edges: Vec<_> = strongest(sign.filter(|_| boundary != BOUNDARY_MAGNITUDE)).collect();
    let of_edges = |share: f64, value: &dyn Fn(f32, f32) -> f32| {
        quantile(edges.iter().map(|&(response, level)| value(response, level)), share as f32)
            .unwrap_or(0.0)
    };
    let strength = of_edges(0.5, &|response, _| response.abs()).max(10.0 * EPSILON);
    let gain = sign.unwrap_or(1.0) / strength;

    // An edge between other intensities is another object's, however strong: bone beside a kidney.
    let level = of_edges(0.5, &|_, level| level);
    let heights = profiles
        .iter()
        .filter(|profile| profile[0].min(profile[LANES - 1]) > PRESENT)
        .map(|profile| (profile[0] - profile[LANES - 1]).abs());
    let window =
        quantile(heights, 0.5).unwrap_or(0.0) + of_edges(0.5, &|_, own| (own - level).abs());
    let selects = recipe.measure == Measure::Gradient && recipe.weights.saturates;
    let selectivity = if selects { 1.0 / (window + 10.0 * EPSILON) } else { 0.0 };
    Integrand { boundary, gain, level, selectivity, derivatives: 1, ..probing }
}

/// The measure along a profile; `None` where data is missing.
fn response(
    measure: Measure,
    profile: &Profile,
    lane: usize,
    apart: usize,
    step: f32,
) -> Option<f32> {
    let (reach, [before, here, after]) =
        (apart as f32 * step, [lane - apart, lane, lane + apart].map(|lane| profile[lane]));
    (before.min(here).min(after) > PRESENT).then_some(match measure {
        Measure::Gradient | Measure::Magnitude => (after - before) / (2.0 * reach),
        Measure::Line => (after + before - 2.0 * here) / (reach * reach),
        Measure::Map => here,
    })
}

/// How well the image supports a boundary.
#[derive(Clone, Copy, Debug, Default)]
pub struct Support {
    /// The share of it that lies on an edge well above the noise.
    pub share: f32,
    /// Near 1 when that edge is equally strong all round.
    pub evenness: f32,
    /// The mean step across it.
    pub contrast: f32,
}

pub fn support(measure: Measure, profiles: &[Profile], grain: f32) -> Support {
    const NEIGHBOURS: usize = 5;
    let step = |profile: &Profile| {
        let [inner, on, outer] =
            [CENTRE - 4, CENTRE, CENTRE + 4].map(|lane| (profile[lane] + profile[lane + 1]) / 2.0);
        let is_wall = matches!(measure, Measure::Line | Measure::Map);
        (inner.min(on).min(outer) > PRESENT).then_some(if is_wall {
            on - (inner + outer) / 2.0
        } else {
            inner - outer
        })
    };
    let steps: Vec<f32> = profiles.iter().filter_map(step).collect();
    let mean =
        |values: &mut dyn Iterator<Item = f32>| values.sum::<f32>() / steps.len().max(1) as f32;
    let contrast = mean(&mut steps.iter().map(|step| step.abs())) + EPSILON;
    // Noise averages out over a neighbourhood, and a real edge does not.
    let supported = |(index, own): (usize, &f32)| {
        let near = (0..NEIGHBOURS).map(|offset| {
            steps[(index + offset + steps.len() * NEIGHBOURS - NEIGHBOURS / 2) % steps.len()]
        });
        let is_real =
            near.sum::<f32>().abs() > NEIGHBOURS as f32 * (1.3 * grain).max(10.0 * EPSILON);
        f32::from(is_real) * (own.abs() / (FULL_SUPPORT * contrast)).min(1.0)
    };
    Support {
        share: mean(&mut steps.iter().enumerate().map(supported)),
        evenness: mean(&mut steps.iter().map(|step| (step.abs() / contrast).min(1.0))),
        contrast,
    }
}
