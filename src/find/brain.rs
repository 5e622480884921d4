//! The middle of the brain in an MRI of a head.
//!
//! The brain is the largest solid mass of even tissue: the face and the neck are broken up by air,
//! bone and fat. Its size is the distance to the dark gap of the skull.

use super::pyramid::FINEST_BLUR;
use super::raster::{CellGrid, Raster};
use crate::Result;
use crate::geometry::sphere::directions;
use crate::geometry::{Vec3, ball_radius, quantile};
use crate::image::Image;
use crate::job::Start;
use crate::kernel::Window;
use crate::policy::HeadPolicy;

/// The least radius of the head in the cells of the working copy.
const RESOLUTION: f32 = 16.0;

/// A ball in the middle of the brain; `None` if there is no head.
pub fn ball(image: &Image<'_>, window: Window, policy: &HeadPolicy) -> Result<Option<Start>> {
    let mut volume = Raster::of(image, window, FINEST_BLUR);
    let Some(head) = Head::of(&volume, policy) else { return Ok(None) };
    let mut cell = 1.0;
    while 2.0 * cell * RESOLUTION < head.radius {
        volume = volume.thinned(1.5 * cell).blurred(cell)?;
        cell *= 2.0;
    }
    let Some(mut centre) = densest(&volume, &head, policy)? else { return Ok(None) };
    let mut radius = head.radius;
    for _ in 0..3 {
        (centre, radius) = enclosure(&volume, &head, centre, radius, policy);
    }
    let grid = image.grid();
    let voxels = CellGrid::of(grid);
    let index = centre.component_div(&voxels.step).add_scalar(-0.5);
    let index = [0, 1, 2].map(|axis| f64::from(index[axis]).min((voxels.size[axis] - 1) as f64));
    let radius = f64::from(policy.ball * radius) * grid.voxel_size();
    Ok(Some(Start::ball(index.map(|index| index.max(0.0)), radius)))
}

/// All that is brighter than the air.
struct Head {
    air: f32,
    /// The median intensity.
    tissue: f32,
    /// The radius of a ball of the same volume.
    radius: f32,
}

impl Head {
    fn of(volume: &Raster, policy: &HeadPolicy) -> Option<Self> {
        let values: Vec<f32> = volume.spread().collect();
        let above = |level: f32| values.iter().copied().filter(move |&value| value > level);
        let below = |level: f32| values.iter().copied().filter(move |&value| value <= level);
        // Each refines the other: the medians on either side of a level between them.
        let (mut air, mut tissue) = (quantile(volume.spread(), 0.02)?, 1.0);
        for _ in 0..4 {
            let level = air + policy.tissue_level * (tissue - air);
            (air, tissue) = (quantile(below(level), 0.5)?, quantile(above(level), 0.5)?);
        }
        let share =
            above(air + policy.tissue_level * (tissue - air)).count() as f32 / values.len() as f32;
        let size = share * volume.layout.extent().product();
        Some(Self { air, tissue, radius: ball_radius(size, volume.layout.flat) })
    }
}

/// The middle of the largest mass of even tissue.
fn densest(volume: &Raster, head: &Head, policy: &HeadPolicy) -> Result<Option<Vec3>> {
    let layout = volume.layout;
    let smooth = volume.blurred(policy.texture_blur * head.radius)?;
    let solidity =
        volume.values.iter().zip(&smooth.values).enumerate().map(|(i, (value, mean))| {
            let [value, mean] = [value, mean].map(|v| (v - head.air) / (head.tissue - head.air));
            let evenness = 1.0 - policy.unevenness * (value - mean).abs() / mean.max(0.1);
            // Blurring repeats the outermost cells, which would make a cut neck endless.
            let cell = layout.cell(i);
            let outermost = (0..3).any(|axis| {
                layout.size[axis] > 2 && [0, layout.size[axis] - 1].contains(&cell[axis])
            });
            if outermost || value.is_nan() {
                0.0
            } else {
                (policy.brightness * value).clamp(0.0, 1.0) * evenness.max(0.0)
            }
        });
    let density =
        Raster { layout, values: solidity.collect() }.blurred(policy.mass_blur * head.radius)?;
    let level = policy.peak * density.values.iter().copied().fold(0.0, f32::max);
    let (mut moment, mut total) = (Vec3::zeros(), 0.0);
    for (index, value) in density.values.iter().enumerate().filter(|(_, value)| **value > level) {
        moment += layout.centre(layout.cell(index)) * (value - level);
        total += value - level;
    }
    Ok((total > 0.0).then(|| moment / total))
}

/// A better centre and radius of the brain, from rays that run out to the first dark gap.
fn enclosure(
    volume: &Raster,
    head: &Head,
    centre: Vec3,
    radius: f32,
    policy: &HeadPolicy,
) -> (Vec3, f32) {
    let directions = directions(volume.layout.flat);
    let inner = directions.iter().map(|to| volume.at(centre + to * (policy.inner * radius)));
    let dark =
        head.air + policy.gap_level * (quantile(inner, 0.5).unwrap_or(head.tissue) - head.air);
    let gap = |to: &Vec3| {
        // The rays start beyond the ventricles.
        let mut distances = (25..75).map(|step| step as f32 * 0.02 * radius);
        let ends = |point: Vec3| !volume.layout.contains(point) || volume.at(point) < dark;
        distances.find(|&distance| ends(centre + to * distance)).unwrap_or(1.5 * radius)
    };
    let gaps: Vec<f32> = directions.iter().map(gap).collect();
    let usual = quantile(gaps.iter().copied(), 0.5).unwrap_or(radius);
    let [least, most] = [-1.0, 1.0].map(|sign| (1.0 + sign * policy.ray_spread) * usual);
    let ends = directions.iter().zip(gaps).map(|(to, gap)| to * gap.max(least).min(most));
    (centre + ends.sum::<Vec3>() * (1.5 / directions.len() as f32), usual)
}
