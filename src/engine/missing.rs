//! The voxels without data in and around objects.

use super::Source;
use super::paint::Labelled;
use super::stencil::Stencil;
use super::tally::Tally;
use crate::geometry::{Bounds, Index3};
use crate::image::{Labels, Voxel};
use crate::kernel::{Backend, RowSpan};
use crate::{Result, with_labels, with_voxels};

/// A boundary with less of itself beside the image's border or missing data is cut by neither.
pub const LEAST_EXPOSED: f32 = 0.01;

/// How far before missing data a surface may stop, in voxels.
const GAP: usize = 2;

/// Takes the voxels without data from their owners, unless those are masks that are kept, and notes which of the exposed objects such voxels cut.
pub async fn leave_out_missing(
    backend: &mut impl Backend,
    source: &Source<'_>,
    stencils: &[Labelled],
    are_exposed: &[bool],
    labels: &mut Labels,
    tallies: &mut [Tally],
) -> Result<()> {
    if source.image().is_some_and(
        |image| with_voxels!(image.voxels(), array => holds_integers(array.as_slice())),
    ) {
        return Ok(());
    }
    let whole = source.grid().bounds();
    let is_suspect = |&at: &usize| {
        let Tally { voxels, finite, .. } = tallies[at];
        voxels > 0
            && stencils[at].1.rank != Stencil::GIVEN
            && (are_exposed[at] || finite.count < voxels)
    };
    let region = |at: usize| (at, stencils[at].1.voxels.bounds().grown_within([GAP; 3], whole));
    let regions: Vec<_> = (0..stencils.len()).filter(is_suspect).map(region).collect();
    for_each_missing(backend, source, &regions, |object, [x, y, z]| {
        tallies[object].is_cut = are_exposed[object];
        tallies[object].voxels = tallies[object].finite.count;
        if labels.get([x, y, z]) == stencils[object].0 {
            with_labels!(&mut *labels, array => array[[z, y, x]] = 0);
        }
    })
    .await
}

/// Every type that can hold NaN has four bytes or more.
fn holds_integers<T>(_: Option<&[T]>) -> bool {
    size_of::<T>() < 4
}

/// Calls `visit` with the number of a region and each voxel in it that has no data.
async fn for_each_missing(
    backend: &mut impl Backend,
    source: &Source<'_>,
    regions: &[(usize, Bounds<usize>)],
    mut visit: impl FnMut(usize, [usize; 3]),
) -> Result<()> {
    let rows = |&(number, region): &(usize, Bounds<usize>)| {
        let [columns, rows, slices] = region.ranges();
        slices.flat_map(move |z| {
            let columns = columns.clone();
            rows.clone().map(move |y| (number, [columns.start, y, z], columns.len()))
        })
    };
    let mut runs: Vec<_> = regions.iter().flat_map(rows).collect();
    if let Source::Image(image) = source {
        let [width, height, _] = image.grid().size();
        with_voxels!(image.voxels(), array => {
            let voxels = array.as_slice().unwrap_or_default();
            for (number, [first, y, z], length) in runs {
                let run = (first..).zip(&voxels[(z * height + y) * width + first..][..length]);
                run.filter(|(_, value)| !value.to_f64().is_finite()).for_each(|(x, _)| visit(number, [x, y, z]));
            }
        });
        return Ok(());
    }
    // A GPU says how many voxels of a run have data. One with only some is asked again, voxel by voxel.
    runs.sort_by_key(|(_, [.., z], _)| *z);
    while !runs.is_empty() {
        let span = |&(_, first, length): &(usize, [usize; 3], usize)| RowSpan {
            first: Index3::from(first.map(|at| at as i32)),
            length: length as u32,
        };
        let summaries = backend.summarise(&Vec::from_iter(runs.iter().map(span))).await?;
        for ((number, [first, y, z], length), summary) in
            std::mem::take(&mut runs).into_iter().zip(summaries)
        {
            match summary.count as usize {
                0 => (first..first + length).for_each(|x| visit(number, [x, y, z])),
                count if count < length => {
                    runs.extend((first..first + length).map(|x| (number, [x, y, z], 1)))
                }
                _ => {}
            }
        }
    }
    Ok(())
}
