//! What the image shows across a model, and how to weigh it.

use super::options::FitOptions;
use super::scale::Scale;
use crate::geometry::quantile;
use crate::job::Measure;
use crate::kernel::constants::{
    BOUNDARY_EITHER_WAY, BOUNDARY_FLUX, BOUNDARY_LINE, BOUNDARY_MAGNITUDE, BOUNDARY_MAP, CENTRE,
    FAINTEST, LANES, LEVEL_LANES, PRESENT,
};
use crate::kernel::{Integrand, Profile};
use crate::policy::{ProfileStep, Profiling};
use crate::start::PlacedStart;

/// The integrand with which to read profiles across a shape of some radius.
pub fn probing(target: &PlacedStart, options: &FitOptions, scale: Scale, radius: f64) -> Integrand {
    let ProfileStep { widths, radii, least } = options.policy.profiles.step;
    Integrand {
        space: target.space,
        reach: scale.reach(&target.space),
        saturation: options.weights.saturates.into(),
        planar: options.is_planar().into(),
        step: (widths * scale.edge_width()).min(radii * radius).max(least) as f32,
        ..Integrand::ZERO
    }
}

/// The same, tuned to the boundary that the profiles show: its polarity, strength and intensity.
pub fn tuned(
    probing: Integrand,
    options: &FitOptions,
    polarity: Option<f32>,
    profiles: &[Profile],
) -> Integrand {
    let edges = |sign| strongest(&probing, options.measure, sign, profiles);
    let sign = polarity.or_else(|| {
        // A solid's inside says more than its edges do: the scalp has stronger ones than the brain.
        let votes: Vec<f32> = match options.measure {
            Measure::Gradient if options.family.is_solid() => {
                sides(profiles).map(|[inner, outer]| (outer - inner).signum()).collect()
            }
            // The few profiles that cross a line outweigh the many that see only its flanks.
            _ => edges(None).iter().map(|edge| edge.response.powi(3)).collect(),
        };
        let lead = votes.iter().sum::<f32>()
            / votes.iter().map(|vote| vote.abs()).sum::<f32>().max(f32::MIN_POSITIVE);
        (lead.abs() >= options.policy.profiles.majority || options.measure == Measure::Line)
            .then_some(lead.signum())
    });
    let boundary = match options.measure {
        Measure::Gradient if sign.is_some() => BOUNDARY_FLUX,
        Measure::Gradient => BOUNDARY_EITHER_WAY,
        Measure::Magnitude => BOUNDARY_MAGNITUDE,
        Measure::Line => BOUNDARY_LINE,
        Measure::Map => BOUNDARY_MAP,
    };
    let edges = edges(sign.filter(|_| boundary != BOUNDARY_MAGNITUDE));
    let strength = median(edges.iter().map(|edge| edge.response.abs())).max(FAINTEST);
    let integrand =
        Integrand { boundary, gain: sign.unwrap_or(1.0) / strength, derivatives: 1, ..probing };
    if options.measure == Measure::Gradient && options.weights.saturates {
        windowed(integrand, options, sign, &edges, profiles)
    } else {
        integrand
    }
}

/// Keeps to edges at the object's own intensities. Any other is another object's, however strong,
/// as that of bone beside a kidney.
fn windowed(
    integrand: Integrand,
    options: &FitOptions,
    sign: Option<f32>,
    edges: &[Edge],
    profiles: &[Profile],
) -> Integrand {
    let Profiling { evenness: [ragged, crisp], gains, lowered, .. } = options.policy.profiles;
    let heights: Vec<f32> = sides(profiles).map(|[inner, outer]| (inner - outer).abs()).collect();
    let height = median(heights.iter().copied()) + FAINTEST;
    let evenness = heights.iter().map(|own| (own / height).min(1.0)).sum::<f32>()
        / heights.len().max(1) as f32;
    let raggedness = ((crisp - evenness) / (crisp - ragged)).clamp(0.0, 1.0);
    let blend = |crisp: f32, ragged: f32| crisp + raggedness * (ragged - crisp);

    // People draw a ragged boundary low on its edge. A crisp one belongs in the middle, and so does
    // one that is uneven because of the gaps that a prior bridges.
    let lowered = if options.priors.is_empty() { lowered } else { 0.0 };
    let steepest = median(edges.iter().map(|edge| edge.intensity));
    let middle = median(sides(profiles).map(|[inner, outer]| (inner + outer) / 2.0));
    let width = height + median(edges.iter().map(|edge| (edge.intensity - steepest).abs()));
    Integrand {
        gain: integrand.gain * blend(gains[1], gains[0]),
        level: blend(middle, steepest + lowered * sign.unwrap_or(0.0) * height),
        selectivity: 2.0 / width,
        ..integrand
    }
}

/// The place on a profile where the measure is strongest.
struct Edge {
    response: f32,
    intensity: f32,
}

/// The edge of each profile that has data, of one sign or of either.
fn strongest(
    probing: &Integrand,
    measure: Measure,
    sign: Option<f32>,
    profiles: &[Profile],
) -> Vec<Edge> {
    let apart = ((probing.reach.min() / probing.step).round() as usize).clamp(1, CENTRE / 2);
    let reach = apart as f32 * probing.step;
    let edge = |&[before, here, after]: &[f32; 3]| {
        let response = match measure {
            Measure::Gradient | Measure::Magnitude => (after - before) / (2.0 * reach),
            Measure::Line => (after + before - 2.0 * here) / (reach * reach),
            Measure::Map => here,
        };
        (before.min(here).min(after) > PRESENT).then_some(Edge { response, intensity: here })
    };
    let strength = |edge: &Edge| sign.map_or(edge.response.abs(), |sign| edge.response * sign);
    let best = |profile: &Profile| {
        let places = profile
            .windows(2 * apart + 1)
            .filter_map(|near| edge(&[near[0], near[apart], near[2 * apart]]));
        places.max_by(|a, b| strength(a).total_cmp(&strength(b)))
    };
    profiles.iter().filter_map(best).collect()
}

/// The mean intensities at the inner and the outer end of each profile that has both.
fn sides(profiles: &[Profile]) -> impl Iterator<Item = [f32; 2]> {
    let mean = |lanes: &[f32]| lanes.iter().sum::<f32>() / LEVEL_LANES as f32;
    let ends = profiles
        .iter()
        .map(move |profile| [mean(&profile[..LEVEL_LANES]), mean(&profile[LANES - LEVEL_LANES..])]);
    ends.filter(|[inner, outer]| inner.min(*outer) > PRESENT)
}

fn median(values: impl Iterator<Item = f32>) -> f32 {
    quantile(values, 0.5).unwrap_or(0.0)
}
