//! From stored voxels to smoothed ones: in one pass, or for a wide Gaussian in one per axis.

use super::layout::{Blur, Crop, MARCH, TILE_HEIGHT, TILE_WIDTH};
use super::memory::Array;
use super::pipelines::{EntryPoint, FUSED_RADII, SHRINK, SMOOTH_NEXT_AXIS};
use super::recorder::Recorder;
use super::stored::StoredCrop;
use super::texture::Folded;
use crate::Result;
use crate::geometry::Index3;
use crate::kernel::{Field, Octave, Window};
use wgpu::{BindingResource, TextureFormat};

pub fn index(voxel: [usize; 3]) -> Index3 {
    voxel.map(|at| at as i32).into()
}

/// The workgroups that cover a slice of some size so many times.
pub fn tiles(size: [usize; 3], layers: usize) -> [u32; 3] {
    let [width, height, _] = size.map(|side| side as u32);
    [width.div_ceil(TILE_WIDTH), height.div_ceil(TILE_HEIGHT), layers as u32]
}

/// One kernel's way over the whole crop.
struct Pass<'a> {
    entry: EntryPoint,
    /// The kernel's own numbers, such as its weights.
    numbers: Array,
    /// For each voxel, in reads of one.
    work: usize,
    axis: Index3,
    /// The slices that a workgroup fills, and the more that it reads on either side.
    march: usize,
    margin: usize,
    source: Source<'a>,
}

#[derive(Clone, Copy)]
enum Source<'a> {
    Stored(&'a StoredCrop),
    Smoothed(&'a Folded),
}

pub async fn smooth(recorder: &Recorder, field: &Field<'_>, stored: &StoredCrop) -> Result<Folded> {
    let (taps, reader) = ([0, 1, 2].map(|axis| field.taps(axis)), stored.stored.reader);
    let (widest, along_z) =
        (taps.iter().map(|taps| taps.len() / 2).max().unwrap_or(0), field.grid.dimensions() == 3);
    let (slices, source) = (stored.stored.slices_per_binding(recorder)?, Source::Stored(stored));
    let mut radii = FUSED_RADII.into_iter().map(|radius| radius as usize);
    let Some(radius) = radii.find(|&radius| radius >= widest && 2 * radius < slices) else {
        return by_axes(recorder, source, field.size, &taps).await;
    };
    let mut weights = vec![[0.0; 4]; 2 * radius + 1];
    for (axis, taps) in taps.iter().enumerate() {
        weights[radius - taps.len() / 2..]
            .iter_mut()
            .zip(taps)
            .for_each(|(weights, &tap)| weights[axis] = tap);
    }
    let (entry, numbers) = (reader.smooth(radius as u32, along_z), recorder.array_of(&weights)?);
    let (work, axis, march) = (2 + radius, Index3::x(), MARCH as usize);
    Pass { entry, numbers, work, axis, march, margin: radius, source }
        .run(recorder, field.size, None)
        .await
}

/// Smooths what has been smoothed before.
pub async fn blur(
    recorder: &Recorder,
    source: &Folded,
    size: [usize; 3],
    taps: &[Vec<f32>; 3],
) -> Result<Folded> {
    by_axes(recorder, Source::Smoothed(source), size, taps).await
}

/// An octave from the one before, which has some size.
pub async fn shrink(
    recorder: &Recorder,
    finer: &Folded,
    size: [usize; 3],
    octave: &Octave,
) -> Result<Folded> {
    let numbers =
        recorder.array_of(&[Crop { size: index(size), fold: finer.fold, ..Crop::ZERO }])?;
    let (work, axis) = (octave.shrinkage.iter().product(), index(octave.shrinkage));
    let pass = Pass {
        entry: SHRINK,
        numbers,
        work,
        axis,
        march: 1,
        margin: 0,
        source: Source::Smoothed(finer),
    };
    pass.run(recorder, octave.size, None).await
}

async fn by_axes(
    recorder: &Recorder,
    source: Source<'_>,
    size: [usize; 3],
    taps: &[Vec<f32>; 3],
) -> Result<Folded> {
    let mut done = Pass::along(recorder, 0, &taps[0], source)?.run(recorder, size, None).await?;
    let mut spare = None;
    for axis in [1, 2] {
        if taps[axis].len() > 1 {
            let pass = Pass::along(recorder, axis, &taps[axis], Source::Smoothed(&done))?;
            let next = pass.run(recorder, size, spare).await?;
            spare = Some(std::mem::replace(&mut done, next));
        }
    }
    Ok(done)
}

impl<'a> Pass<'a> {
    fn along(recorder: &Recorder, axis: usize, taps: &[f32], source: Source<'a>) -> Result<Self> {
        let entry = match source {
            Source::Stored(crop) => crop.stored.reader.smooth_first_axis(),
            Source::Smoothed(_) => SMOOTH_NEXT_AXIS,
        };
        let (numbers, axis) = (recorder.array_of(taps)?, Index3::ith(axis, 1));
        Ok(Self { entry, numbers, work: taps.len(), axis, march: 1, margin: 0, source })
    }

    /// Fills a spare texture or a new one, by slabs that each fit one binding and one submission.
    async fn run(
        self,
        recorder: &Recorder,
        size: [usize; 3],
        spare: Option<Folded>,
    ) -> Result<Folded> {
        let [width, height, depth] = size;
        let (corner, window, slices) = match self.source {
            Source::Stored(crop) => {
                (crop.corner, crop.window, crop.stored.slices_per_binding(recorder)?)
            }
            Source::Smoothed(_) => ([0; 3], Window::IDENTITY, depth),
        };
        let target = spare.map_or_else(|| recorder.texture(size, TextureFormat::R32Float), Ok)?;
        let work = (width * height * self.work) as u64;
        let slab = recorder.pieces_per_step(work).min(slices - 2 * self.margin);
        for first in (0..depth).step_by(slab) {
            let end = depth.min(first + slab);
            recorder.pace(work * (end - first) as u64).await?;
            let blur = recorder.array_of(&[Blur {
                crop: Crop {
                    corner: index(corner),
                    size: index(size),
                    fold: target.fold,
                    ..Crop::ZERO
                },
                axis: self.axis,
                first_slice: first as u32,
                end_slice: end as u32,
                offset: window.offset as f32,
                scale: window.scale as f32,
                padding: 0,
            }])?;
            let own = [
                (0, blur.binding()),
                (1, self.numbers.binding()),
                (2, BindingResource::TextureView(&target.view)),
            ];
            let tiles = tiles(size, (end - first).div_ceil(self.march));
            let launch = |source: &[(u32, BindingResource<'_>)]| {
                recorder.launch(self.entry, [&own[..], source].concat(), tiles)
            };
            let read = corner[2] + first.saturating_sub(self.margin)
                ..corner[2] + depth.min(end + self.margin);
            match self.source {
                Source::Smoothed(source) => {
                    launch(&[(4, BindingResource::TextureView(&source.view))])?
                }
                Source::Stored(crop) => crop.stored.bind(recorder, read, launch)?,
            }
        }
        Ok(target)
    }
}
