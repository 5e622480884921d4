//! How well the image supports a model's boundary.

use crate::job::Measure;
use crate::kernel::Profile;
use crate::kernel::constants::{CENTRE, EPSILON, FAINTEST, FULL_SUPPORT, PRESENT};

/// How well the image supports a boundary.
#[derive(Clone, Copy, Debug, Default)]
pub struct Support {
    /// The share of it that lies on an edge well above the noise.
    pub share: f32,
    /// Near 1 when that edge is equally strong all round.
    pub evenness: f32,
    /// The mean step across it.
    pub contrast: f32,
    /// The share of it beside the image's border or missing data.
    pub exposed: f32,
}

/// A neighbourhood lies on an edge when its mean step is above `least_step`.
pub fn support(measure: Measure, profiles: &[Profile], least_step: f32) -> Support {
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
        let is_real = near.sum::<f32>().abs() > NEIGHBOURS as f32 * least_step.max(FAINTEST);
        f32::from(is_real) * (own.abs() / (FULL_SUPPORT * contrast)).min(1.0)
    };
    Support {
        share: mean(&mut steps.iter().enumerate().map(supported)),
        evenness: mean(&mut steps.iter().map(|step| (step.abs() / contrast).min(1.0))),
        contrast,
        exposed: 1.0 - steps.len() as f32 / profiles.len().max(1) as f32,
    }
}
