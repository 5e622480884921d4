//! Whole cells, grown from their nuclei.
//!
//! The ground is what is unstained and open. In the rest each voxel goes to the nucleus with the cheapest path
//! to it, where both distance and any change of intensity cost (Jones, Carpenter and Golland, 2005). So two
//! cells meet at the wall or the gap between them, and else half-way.

use super::ground::Clearings;
use super::raster::Raster;
use crate::Result;
use crate::geometry::{Bounds, ball_radius, quantile};
use crate::image::{Grid, Mask};
use crate::job::{Hint, Start};
use crate::policy::Growing;
use crate::start::mask_of;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The voxels of each start's cell, which hold all of a mask's. `None` for a start that is no nucleus.
pub fn grown(
    stain: &Raster,
    grid: &Grid,
    starts: &[Start],
    policy: &Growing,
) -> Result<Vec<Option<Mask>>> {
    let (layout, mut owners) = (stain.layout, vec![0; stain.values.len()]);
    let mut radii = Vec::new();
    for (start, owner) in starts.iter().zip(1..) {
        match start.hint {
            Hint::Seed { centre, .. } if grid.contains(centre.into()) => {
                owners[layout.index(centre.map(|at| at.round() as usize))] = owner;
            }
            Hint::Mask(_) | Hint::Surface(_) => {
                let mask = mask_of(&start.hint, start.label.unwrap_or(owner), grid)?;
                mask.voxels().for_each(|voxel| owners[layout.index(voxel)] = owner);
                radii.push(ball_radius(mask.count() as f32, layout.flat));
            }
            _ => {}
        }
    }
    let room = ball_radius(layout.count() as f32 / starts.len() as f32, layout.flat);
    let radius = quantile(radii, 0.5).unwrap_or(policy.radius_of_room * room).max(1.0);
    let blur = policy.blur * radius;
    let stain = stain.blurred(blur)?;
    let from_nuclei = layout.distances(|index| owners[index] != 0);
    let Some(levels) = Levels::of(&stain, &from_nuclei, radius, policy) else {
        return Ok(layout.masks(&owners, &layout, starts.len()));
    };
    let clearings = Clearings::of(&stain, levels.threshold, policy.gap * radius);
    let has_nucleus = clearings.holding(|index| owners[index] != 0);
    let is_wide = clearings.holding(|index| from_nuclei[index] > policy.reach * radius);
    let is_ground = clearings.ground(|clearing| is_wide[clearing] || !has_nucleus[clearing]);
    drop(clearings);
    // A bright edge passes the threshold further out than it lies, which is where it is steepest.
    let (from_ground, wider) = (layout.distances(|index| is_ground[index]), stain.blurred(blur)?);
    let is_foot = |index: usize| {
        from_ground[index] <= 2.0 * blur && stain.values[index] < wider.values[index]
    };
    let is_open = |index: usize| {
        !is_ground[index] && !is_foot(index) && from_nuclei[index] < policy.reach * radius
    };
    spread(&stain, &mut owners, is_open, policy.change * radius / levels.contrast);
    Ok(layout.masks(&owners, &layout, starts.len()))
}

struct Levels {
    /// What is darker is unstained.
    threshold: f32,
    /// Between the stain and that.
    contrast: f32,
}

impl Levels {
    /// `None` if nothing is stained.
    fn of(stain: &Raster, from_nuclei: &[f32], radius: f32, policy: &Growing) -> Option<Self> {
        let between = |near: f32, far: f32| {
            let places = stain
                .layout
                .spread(1 << 16)
                .filter(move |&index| (near..far).contains(&(from_nuclei[index] / radius)));
            places.map(|index| stain.values[index])
        };
        let darkest = quantile(between(0.0, f32::MAX), 0.01)?;
        // Far from all nuclei the ground shows, unless the cells leave none.
        let far = Vec::from_iter(between(policy.far, f32::MAX));
        let (dark, noise) = match [0.05, 0.3].map(|share| quantile(far.iter().copied(), share)) {
            [Some(low), Some(dark)] if far.len() > 1 << 9 => (dark, dark - low),
            _ => (darkest, 0.0),
        };
        let contrast = quantile(between(f32::MIN_POSITIVE, policy.near), policy.stained)? - dark;
        let threshold = dark + (policy.level * contrast).max(policy.noises * noise);
        (contrast > 0.0).then_some(Self { threshold, contrast })
    }
}

/// Dijkstra's search from all nuclei at once. A unit of intensity costs as much as some distance.
fn spread(
    stain: &Raster,
    owners: &mut [u32],
    is_open: impl Fn(usize) -> bool,
    distance_per_change: f32,
) {
    let (layout, all) = (&stain.layout, Bounds::sized([0; 3], stain.layout.size));
    let mut costs = Vec::from_iter(
        (0..owners.len())
            .map(|index| if owners[index] == 0 && is_open(index) { f32::MAX } else { 0.0 }),
    );
    // The bits of positive floats sort as the floats do.
    let nuclei = (0..owners.len()).filter(|&index| owners[index] != 0);
    let mut queue = BinaryHeap::from_iter(nuclei.map(|index| Reverse((0_u32, index))));
    while let Some(Reverse((cost, index))) = queue.pop() {
        let (cost, cell) = (f32::from_bits(cost), layout.cell(index));
        if cost > costs[index] {
            continue;
        }
        for other in Bounds::sized(cell, [1; 3]).grown_within([1; 3], all).voxels() {
            let next = layout.index(other);
            if costs[next] > cost {
                let change =
                    distance_per_change * (stain.values[next] - stain.values[index]).abs().max(0.0);
                let total = cost
                    + ((layout.centre(other) - layout.centre(cell)).norm_squared()
                        + change * change)
                        .sqrt();
                if total < costs[next] {
                    (costs[next], owners[next]) = (total, owners[index]);
                    queue.push(Reverse((total.to_bits(), next)));
                }
            }
        }
    }
}
