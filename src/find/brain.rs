//! The bounds of the brain in an MRI of a head.
//!
//! In T1, T2 and FLAIR alike, the skull is a dark shell under a bright scalp. The brain's middle is the deep
//! place from which most rays cross such a shell, all at a like distance; no place in a neck or a shoulder is.
//! An ellipsoid then settles on the shell's inner side. Only ratios of nearby intensities count, so a bias field does not.

use super::Loader;
use super::raster::{CellGrid, Raster};
use crate::Result;
use crate::geometry::sphere::directions;
use crate::geometry::{Bounds, Ellipsoid, Pieces, Vec3, ball_radius, quantile};
use crate::image::Grid;
use crate::job::{Hint, Start};
use crate::kernel::Backend;
use crate::policy::{HeadPolicy, Policy};
use rayon::prelude::*;

/// The most cells in the working copy of a volume, and of a picture.
const MOST_CELLS: [f32; 2] = [1e6, 4e4];
/// The samples along a ray to the skin, which reaches so many times the head's greatest depth.
const TO_SKIN: (usize, f32) = (96, 2.2);
/// The samples along a ray through the skull: their number, the first one's reach, and their distance.
const THROUGH_SKULL: (usize, f32, f32) = (48, 0.4, 0.025);
/// A slab of a few slices is deep nearly everywhere.
const MOST_PLACES: usize = 2000;
/// Ellipsoids begin at so many places, and take so many steps.
const BEST_PLACES: usize = 3;
const ROUNDS: usize = 10;

/// The start of the brain, in place of one that is given. Where no head shows, that is the image's middle.
pub async fn start(
    image: &mut Loader<'_, '_, impl Backend>,
    given: Option<&Start>,
    policy: &Policy,
) -> Result<Start> {
    let (grid, policy) = (image.whole.grid, &policy.find.head);
    let voxels = CellGrid::of(grid);
    let cell = (voxels.count() as f32 / MOST_CELLS[usize::from(voxels.flat)])
        .powf(1.0 / voxels.dimensions() as f32);
    let size =
        [0, 1, 2].map(|axis| ((voxels.extent()[axis] / cell) as usize).clamp(1, voxels.size[axis]));
    let head = Head::of(image.read(voxels.resized(size), 40).await?, policy)?;
    let brain = head.and_then(|head| head.brain());
    let given =
        given.cloned().unwrap_or(Start::seed(grid.size().map(|side| (side - 1) as f64 / 2.0)));
    let is_large = |brain: &Ellipsoid| match given.hint {
        Hint::Seed { radius: Some(radius), .. } => {
            radius > f64::from(policy.large_seed * brain.radius) * grid.voxel_size()
        }
        _ => false,
    };
    let hint = brain
        .filter(|brain| !is_large(brain))
        .map(|brain| box_of(brain.bounds(policy.margin), grid));
    Ok(Start { hint: hint.unwrap_or(given.hint), ..given })
}

fn box_of(bounds: Bounds, grid: &Grid) -> Hint {
    let step = CellGrid::of(grid).step;
    Hint::Box(
        bounds.corners().map(|corner| corner.component_div(&step).add_scalar(-0.5).cast().into()),
    )
}

/// All that is brighter than the air, with what that encloses.
struct Head<'a> {
    /// In units of its median intensity, from the air's.
    tissue: Raster,
    /// Each cell's distance from the air or the image's border.
    depths: Vec<f32>,
    deepest: f32,
    rays: Vec<Vec3>,
    policy: &'a HeadPolicy,
}

impl<'a> Head<'a> {
    fn of(mut tissue: Raster, policy: &'a HeadPolicy) -> Result<Option<Self>> {
        let Some([air, median]) = levels(&tissue, policy.tissue_level) else { return Ok(None) };
        tissue
            .values
            .iter_mut()
            .for_each(|value| *value = ((*value - air) / (median - air)).max(0.0));
        let layout = tissue.layout;
        let shares = Raster {
            layout,
            values: tissue
                .values
                .iter()
                .map(|&value| f32::from(value > policy.tissue_level))
                .collect(),
        };
        let radius =
            ball_radius(shares.values.iter().sum::<f32>() * layout.step.product(), layout.flat);
        let shares = shares.blurred(policy.closing * radius)?.values;
        let gaps = Pieces::of(layout.size, |index| shares[index] < policy.solid);
        let is_outermost = |index: usize| {
            let cell = layout.cell(index);
            (0..layout.dimensions())
                .any(|axis| cell[axis] == 0 || cell[axis] + 1 == layout.size[axis])
        };
        let (outermost, mut is_air) =
            (Vec::from_iter((0..layout.count()).map(is_outermost)), vec![false; gaps.sizes.len()]);
        gaps.numbers
            .iter()
            .zip(&outermost)
            .for_each(|(&gap, &is_outermost)| is_air[gap as usize] |= is_outermost && gap != 0);
        let depths =
            layout.distances(|index| outermost[index] || is_air[gaps.numbers[index] as usize]);
        let deepest = depths.iter().copied().fold(0.0, f32::max);
        Ok((deepest > 0.0).then(|| Self {
            tissue,
            depths,
            deepest,
            rays: directions(layout.flat),
            policy,
        }))
    }

    fn brain(&self) -> Option<Ellipsoid> {
        let layout = &self.tissue.layout;
        let strides = layout
            .step
            .map(|step| ((self.deepest / self.policy.places / step).round() as usize).max(1));
        let is_tried = |&index: &usize| {
            self.depths[index] > self.policy.deep * self.deepest
                && layout.cell(index).iter().zip(&strides).all(|(at, stride)| at % stride == 0)
        };
        let places = Vec::from_iter((0..layout.count()).filter(is_tried));
        let places = places.par_iter().step_by(1 + places.len() / MOST_PLACES);
        let mut balls: Vec<_> =
            places.filter_map(|&index| self.seen_from(layout.centre(layout.cell(index)))).collect();
        balls.sort_by(|a, b| b.0.total_cmp(&a.0));
        // One that begins too small may settle on the ventricles, whose shell is neither as dark nor as whole.
        let sized = |(_, ball): &(f32, Ellipsoid)| {
            self.policy
                .first_balls
                .map(|size| Ellipsoid::ball(ball.centre, size * ball.radius, layout.flat))
        };
        let firsts = Vec::from_iter(balls.iter().take(BEST_PLACES).flat_map(sized));
        let settle = |first| {
            (0..ROUNDS).try_fold((0.0, first), |(_, ellipsoid), _| self.settled(&ellipsoid))
        };
        let merit = |(fit, one): &(f32, Ellipsoid)| fit * one.radius.powf(self.policy.per_radius);
        firsts
            .into_par_iter()
            .filter_map(settle)
            .max_by(|a, b| merit(a).total_cmp(&merit(b)))
            .map(|(_, best)| best)
    }

    /// How much a place looks like the middle of a skull, and a ball within the skin around it.
    fn seen_from(&self, place: Vec3) -> Option<(f32, Ellipsoid)> {
        let (layout, step) = (&self.tissue.layout, self.deepest * TO_SKIN.1 / TO_SKIN.0 as f32);
        let ray = |to: &Vec3| {
            let points = (1..=TO_SKIN.0).map(|sample| place + to * (sample as f32 * step));
            let inside =
                points.take_while(|&point| self.depths[layout.index(layout.cell_at(point))] > 0.0);
            let values = Vec::from_iter(inside.map(|point| self.tissue.at(point)));
            let (inner, outer) =
                values.split_at((self.policy.outer * values.len() as f32) as usize);
            let level = quantile(inner[inner.len() / 2..].iter().copied(), 0.5).unwrap_or(0.0);
            let (mut scalp, mut deepest) = (0.0_f32, 0.0_f32);
            for &value in outer.iter().rev() {
                scalp = scalp.max(value);
                deepest = deepest.max(self.darkness(value, level, scalp));
            }
            ((values.len() + 1) as f32 * step, deepest)
        };
        let rays = Vec::from_iter(self.rays.iter().map(ray));
        let length = |share: f32| quantile(rays.iter().map(|&(length, _)| length), share);
        let usual = length(0.5)?;
        let shell = rays.iter().map(|(length, darkness)| {
            darkness * (-((length / usual).ln() / self.policy.roundness).powi(2)).exp()
        });
        // A stripped brain has no shell, and is found by its depth alone.
        let score = (shell.sum::<f32>() / rays.len() as f32 + 0.05) * length(0.1)? / usual.sqrt();
        Some((score, Ellipsoid::ball(place, length(0.3)?, layout.flat)))
    }

    /// From 0 to 1, how far a value lies below both the level within it and a scalp beyond it.
    fn darkness(&self, value: f32, level: f32, scalp: f32) -> f32 {
        (1.0 - value / level.min(scalp)).max(0.0)
            * (scalp / level / self.policy.dimmest_scalp).min(1.0)
    }

    /// How well an ellipsoid lies in a shell, and the same after a step towards the inner side of the darkest on each ray.
    fn settled(&self, ellipsoid: &Ellipsoid) -> Option<(f32, Ellipsoid)> {
        let ((count, first, step), policy) = (THROUGH_SKULL, self.policy);
        let (near, offset) = (count / 4, |sample: usize| first + sample as f32 * step - 1.0);
        let edge = |to: &Vec3| {
            let points = (0..count).map(|sample| ellipsoid.point(to * (1.0 + offset(sample))));
            let values = Vec::from_iter(
                points
                    .take_while(|&point| self.tissue.layout.contains(point))
                    .map(|point| self.tissue.at(point)),
            );
            if offset(values.len()) < 0.0 {
                return (offset(values.len()), policy.cut_off);
            }
            let shell = |at: usize| {
                let level = quantile(values[at - near..at - near / 4].iter().copied(), 0.5)
                    .filter(|&level| level > policy.tissue_level)?;
                let scalp = values[at..].iter().take(near).copied().fold(0.0, f32::max);
                let darkness = self.darkness(values[at], level, scalp)
                    + policy.bare * (1.0 - values[at] / level).max(0.0);
                let side =
                    values[..at].iter().rposition(|&value| 2.0 * value >= level + values[at])?;
                Some((
                    offset(side) + step / 2.0,
                    (darkness / (1.0 + (offset(at) / policy.nearness).powi(2))).powi(2),
                ))
            };
            (near..values.len())
                .filter_map(shell)
                .max_by(|a, b| a.1.total_cmp(&b.1))
                .unwrap_or_default()
        };
        let edges = Vec::from_iter(self.rays.iter().map(edge));
        let usual = quantile(edges.iter().map(|&(_, weight)| weight), 0.5)? + f32::EPSILON;
        let pull = |&(offset, weight): &(f32, f32)| {
            offset * 2.0 * weight / (weight + usual) / (1.0 + (offset / policy.nearness).powi(2))
        };
        let fit = edges
            .iter()
            .map(|(offset, weight)| {
                weight.sqrt() / (1.0 + (2.0 * offset / policy.nearness).powi(2))
            })
            .sum();
        Some((fit, ellipsoid.pulled(self.rays.iter().copied().zip(edges.iter().map(pull)))?))
    }
}

/// The median intensities of the air and of the tissue. Each refines the other, through a level between them.
fn levels(volume: &Raster, level: f32) -> Option<[f32; 2]> {
    let values = Vec::from_iter(volume.spread());
    let [mut air, mut tissue] = [quantile(volume.spread(), 0.02)?, 1.0];
    for _ in 0..4 {
        let (above, below): (Vec<f32>, Vec<f32>) =
            values.iter().partition(|&&value| value > air + level * (tissue - air));
        (air, tissue) = (quantile(below, 0.5)?, quantile(above, 0.5)?);
    }
    Some([air, tissue])
}
