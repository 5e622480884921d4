//! The voxels that each object came to own.

use super::Source;
use super::intensity::Moments;
use super::paint::Labelled;
use crate::geometry::Index3;
use crate::image::{Image, Labels};
use crate::kernel::{Backend, RowSpan};
use crate::{Result, with_labels, with_voxels};
use rayon::prelude::*;
use std::ops::Range;

/// Single precision sums this many 16-bit values exactly.
const LONGEST_RUN: usize = 256;

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub voxels: u64,
    pub finite: Moments,
    /// Whether missing data cuts the object.
    pub is_cut: bool,
}

/// One tally per stencil. Only those that have lost voxels need the labels.
pub async fn tallies(
    backend: &mut impl Backend,
    source: &Source<'_>,
    stencils: &[Labelled],
    labels: &Labels,
    has_lost: &[bool],
) -> Result<Vec<Tally>> {
    let labels_for = |object: usize| has_lost[object].then_some(labels);
    if let Source::Image(image) = source {
        return Ok(stencils
            .par_iter()
            .enumerate()
            .map(|(object, stencil)| on_host(stencil, labels_for(object), image))
            .collect());
    }
    let (mut tallies, mut owned) = (vec![Tally::default(); stencils.len()], Vec::new());
    for (object, stencil) in stencils.iter().enumerate() {
        for_each_owned_run(stencil, labels_for(object), &mut |[y, z], columns| {
            owned.extend(columns.clone().step_by(LONGEST_RUN).map(|x| {
                let first = Index3::new(x as i32, y as i32, z as i32);
                (object, RowSpan { first, length: LONGEST_RUN.min(columns.end - x) as u32 })
            }))
        });
    }
    owned.sort_by_key(|(_, run)| run.first.z);
    let runs: Vec<RowSpan> = owned.iter().map(|&(_, run)| run).collect();
    let summaries = backend.summarise(&runs).await?;
    for ((object, run), summary) in owned.into_iter().zip(summaries) {
        let tally = &mut tallies[object];
        tally.voxels += u64::from(run.length);
        tally.finite.add(summary.into());
    }
    Ok(tallies)
}

fn on_host(stencil: &Labelled, labels: Option<&Labels>, image: &Image<'_>) -> Tally {
    let ([width, height, _], mut tally) = (image.grid().size(), Tally::default());
    with_voxels!(image.voxels(), array => {
        let voxels = array.as_slice().unwrap_or_default();
        for_each_owned_run(stencil, labels, &mut |[y, z], columns| {
            tally.voxels += columns.len() as u64;
            tally.finite.add(Moments::of(&voxels[(z * height + y) * width..][columns]));
        })
    });
    tally
}

/// Calls `visit` with the row, as y and z, and the columns of each run of an object's own voxels.
fn for_each_owned_run(
    (label, stencil): &Labelled,
    labels: Option<&Labels>,
    visit: &mut dyn FnMut([usize; 2], Range<usize>),
) {
    let Some(labels) = labels else {
        return stencil
            .voxels
            .slices()
            .for_each(|z| stencil.voxels.for_each_run(z, |y, columns| visit([y, z], columns)));
    };
    with_labels!(labels, array => {
        let ((_, height, width), owners) = (array.dim(), array.as_slice().unwrap_or_default());
        for z in stencil.voxels.slices() {
            stencil.voxels.for_each_run(z, |y, columns| {
                let mut x = columns.start;
                for alike in owners[(z * height + y) * width..][columns].chunk_by(|a, b| a == b) {
                    if u64::from(alike[0]) == u64::from(*label) {
                        visit([y, z], x..x + alike.len());
                    }
                    x += alike.len();
                }
            });
        }
    })
}
