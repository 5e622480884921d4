//! How large the object under a click is.

use crate::kernel::Surroundings;
use crate::kernel::constants::{FAINTEST, SHELL};
use crate::policy::EvenBall;
use crate::start::placed::LEAST_RADIUS;

/// The radii of two balls around a point: within the first the image stays much the same, and
/// within the second it differs by no more than noise.
pub fn even_radii(found: &Surroundings, policy: &EvenBall) -> [f32; 2] {
    let Surroundings { grain, noise, .. } = *found;
    // The few samples near the point may by chance show less noise than the grain does.
    let noise = noise.max((1.3 * grain).min(2.5 * noise));
    let allowed = policy.noises * noise + FAINTEST;
    let outer_radius = |shell: usize| (2 << (shell / 2)) as f32 * [SHELL, 1.0][shell % 2];
    let shells = found.typical.iter().zip(found.high).take(found.shell_count as usize).enumerate();
    let departures: Vec<_> =
        shells.map(|(shell, (&typical, high))| (outer_radius(shell), typical, high)).collect();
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
