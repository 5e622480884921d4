//! How large the object under a click is.

use super::{Probe, known, quantile};
use crate::geometry::Vec3;
use crate::kernel::constants::{FAINTEST, SIGMA_PER_MAD};
use crate::policy::EvenBall;
use crate::start::placed::LEAST_RADIUS;

/// The radii of two balls around a point: within the first the image stays much the same, and
/// within the second it differs by no more than noise.
pub fn even_radii(centre: Vec3, probes: &[Probe], grain: f32, policy: &EvenBall) -> [f32; 2] {
    // Two shells per view, each a factor of root two thick.
    let shells: Vec<(f32, Vec<f32>)> = probes
        .iter()
        .flat_map(|(lattice, values)| {
            let radius = lattice.step.x * lattice.size.x as f32 / 2.0;
            [radius * 0.707, radius].map(|outer| {
                let within = |index| {
                    (0.707 * outer..outer).contains(&(lattice.point(index) - centre).norm())
                };
                (
                    outer,
                    known(lattice, values)
                        .filter(|&(index, _)| within(index))
                        .map(|(_, v)| v)
                        .collect(),
                )
            })
        })
        .collect();
    let nearest = || shells.iter().take(2).flat_map(|(_, values)| values.iter().copied());
    let level = quantile(nearest(), 0.5);
    let noise = SIGMA_PER_MAD * quantile(nearest().map(|value| (value - level).abs()), 0.5);
    // The few samples near the point may by chance show less noise than the grain does.
    let noise = noise.max((1.3 * grain).min(2.5 * noise));
    let departure =
        |values: &[f32], share| quantile(values.iter().map(|value| (value - level).abs()), share);
    let allowed = policy.noises * noise + FAINTEST;
    let departures: Vec<_> = shells
        .iter()
        .take_while(|(_, values)| !values.is_empty())
        .map(|(outer, values)| (*outer, departure(values, 0.5), departure(values, 0.85)))
        .collect();
    // A shell that departs no further than this holds noise alone.
    let plain = policy.plain_noises * noise.min(grain);
    let radii = |contrast: f32| {
        [allowed.max(policy.most_of_contrast * contrast), allowed].map(|limit| {
            let even = departures.iter().take_while(|&&(_, typical, high)| {
                high <= limit && typical < (policy.median_of_contrast * contrast).max(plain)
            });
            (0.9 * even.last().map_or(0.0, |&(outer, ..)| outer)).max(LEAST_RADIUS)
        })
    };
    // Looks only as far as it must: the air around a body would dwarf an organ's own contrast.
    let mut contrast = 0.0_f32;
    for &(outer, typical, _) in &departures {
        contrast = contrast.max(typical);
        if contrast > allowed.max(2.5 * grain)
            && outer >= (4.0 * radii(contrast)[0]).max(policy.least_view)
        {
            break;
        }
    }
    let [likely, certain] = radii(contrast);
    // Beside a far stronger contrast, a whole body looks much the same.
    [likely.min(2.0 * certain + 4.0).max(2.0 * LEAST_RADIUS), certain]
}
