//! One job, from starts to labels, on any back end.

use super::describe::describe;
use super::outcome;
use super::paint::paint;
use super::starts::{completed, in_label_order};
use crate::Result;
use crate::fourier::WIDEST_BLUR;
use crate::image::{Image, Labels};
use crate::job::{Model, Preset, Progress, Segmentation, Settings, Stage, Start};
use crate::kernel::{Backend, Field, Window};
use crate::start::{Target, survey};
use rayon::prelude::*;
use std::time::Instant;

pub async fn segment(
    backend: &mut impl Backend,
    device: &str,
    image: &Image<'_>,
    starts: &[Start],
    settings: &Settings,
    watch: super::Watch<'_>,
) -> Result<Segmentation> {
    let (mut stages, mut clock) = (Vec::new(), Instant::now());
    let mut finish = |name| {
        let began = std::mem::replace(&mut clock, Instant::now());
        stages.push(Stage { name, time: clock - began });
    };
    settings.validate()?;
    let grid = image.grid();
    let window = Window::of(image)?;
    let starts = completed(image, starts, settings)?;
    let starts = in_label_order(&starts)?;
    finish("find");
    if starts.is_empty() {
        let labels = Labels::empty(grid.shape(), 0);
        return Ok(Segmentation { objects: Vec::new(), labels, device: device.into(), stages });
    }
    let place = |&(label, start): &(u32, &Start)| Target::new(start, label, grid);
    // Collected in two steps, so that the error is the first start's.
    let mut targets =
        starts.par_iter().map(place).collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>>>()?;
    let field = field_for(&targets, image, window, settings);
    backend.load_field(&field).await?;
    survey(backend, &mut targets).await?;
    finish("prepare");

    let watch = |share: f32| watch(Progress { stage: "fitting", fraction: 0.05 + 0.9 * share });
    let mut outcomes = outcome::fit(backend, &field, &targets, settings, watch).await?;
    finish("fit");

    let stencils = starts
        .iter()
        .zip(&mut outcomes)
        .filter_map(|(&(label, _), outcome)| Some((label, outcome.stencil.take()?)));
    let stencils: Vec<_> = stencils.collect();
    let (labels, tallies) = paint(image, &stencils, starts[starts.len() - 1].0);
    let describe = |(&(label, start), outcome)| {
        let painted = stencils.binary_search_by_key(&label, |(label, _)| *label).ok();
        describe(label, start, outcome, painted.map(|index| tallies[index]), image, &labels)
    };
    let objects = starts.par_iter().zip(outcomes).map(describe).collect();
    finish("label");
    Ok(Segmentation { objects, labels, device: device.into(), stages })
}

/// The part of the image that the targets can read, with enough around it to smooth that exactly.
fn field_for<'a>(
    targets: &[Target],
    image: &'a Image<'_>,
    window: Window,
    settings: &Settings,
) -> Field<'a> {
    let mut field = Field::whole(image, window, settings.blur);
    let is_mesh = settings.model == Model::Mesh;
    field.gradient = is_mesh && settings.preset == Some(Preset::Published);
    let widest = Field {
        sigma: settings.blur.max(if is_mesh { 0.0 } else { WIDEST_BLUR }),
        ..field.clone()
    };
    for axis in 0..3 {
        let margin = widest.taps(axis).len() / 2 + 1;
        let voxel =
            |target: &Target, offset: f32| (target.frame.origin[axis] + offset as i32) as usize;
        let first = targets.iter().map(|target| voxel(target, target.frame.first[axis])).min();
        let last = targets.iter().map(|target| voxel(target, target.frame.last[axis])).max();
        field.corner[axis] = first.unwrap_or(0).saturating_sub(margin);
        field.size[axis] =
            (last.unwrap_or(0) + margin + 1).min(field.size[axis]) - field.corner[axis];
    }
    field
}
