//! The field's octaves, their blobs, and the ovals that are snapped to them.

use super::field::BoundField;
use super::layout::Crop;
use super::memory::Array;
use super::pipelines::{BLOBS, SNAP};
use super::recorder::Recorder;
use super::smooth::{blur, index, shrink, tiles};
use super::texture::Folded;
use crate::Result;
use crate::kernel::constants::{LANES, SNAP_RAYS, SNAP_ROUNDS};
use crate::kernel::{Blob, Octave, Oval, Sieve, Snap, Snapped};
use futures::future::try_join_all;
use wgpu::BindingResource::TextureView;

/// What snapping one oval costs, in reads of a voxel.
const SNAP_WORK: u64 = (8 * LANES * SNAP_RAYS * (SNAP_ROUNDS + 1)) as u64;
/// A scale is first given room for a blob in so many cells, within these bounds.
const CELLS_PER_BLOB: usize = 32;
const FIRST_ROOM: [usize; 2] = [1 << 8, 1 << 16];

/// The octaves of a field, which is the first.
pub struct Pyramid(Vec<(Octave, BoundField)>);

impl Pyramid {
    pub async fn of(recorder: &Recorder, field: &BoundField, octaves: &[Octave]) -> Result<Self> {
        let mut levels = vec![(octaves[0], field.clone())];
        for (finer, octave) in octaves[1..].iter().enumerate() {
            let (before, field) = &levels[finer];
            let cells = shrink(recorder, &field.smoothed, before.size, octave).await?;
            levels.push((*octave, BoundField::new(recorder, [0; 3], octave.size, cells, None)?));
        }
        Ok(Self(levels))
    }

    pub async fn blobs(
        &self,
        recorder: &Recorder,
        sieves: &[Sieve],
    ) -> Result<Vec<[Vec<Blob>; 2]>> {
        let mut begun = Vec::new();
        for sieve in sieves {
            let (octave, field) = &self.0[sieve.octave];
            let [first, later @ ..] = octave.taps();
            let mut finer = blur(recorder, &field.smoothed, octave.size, &first).await?;
            for (taps, noise) in later.iter().zip(sieve.noise) {
                let coarser = blur(recorder, &finer, octave.size, taps).await?;
                let blurs = [std::mem::replace(&mut finer, coarser.clone()), coarser];
                let scale = Scale { octave, blurs, noise };
                let room = (octave.count() / CELLS_PER_BLOB).clamp(FIRST_ROOM[0], FIRST_ROOM[1]);
                begun.push((recorder.read(&scale.search(recorder, room).await?)?, scale));
            }
        }
        let mut found = vec![[Vec::<Blob>::new(), Vec::new()]; sieves.len()];
        for (blobs, (reading, scale)) in found.as_flattened_mut().iter_mut().zip(begun) {
            let mut read = reading.await?;
            let count = read.values::<Blob>()[0].cell as usize;
            if count >= read.values::<Blob>().len() {
                read = recorder.read(&scale.search(recorder, count).await?)?.await?;
            }
            blobs.extend(read.values::<Blob>().iter().skip(1).take(count));
            blobs.sort_unstable_by_key(|blob| blob.cell);
        }
        Ok(found)
    }

    pub async fn snap(
        &self,
        recorder: &Recorder,
        ovals: &[(Snap, Vec<Oval>)],
    ) -> Result<Vec<Snapped>> {
        let mut readings = Vec::new();
        for ((snap, ovals), (_, field)) in ovals.iter().zip(&self.0) {
            for run in
                recorder.short_runs(ovals.iter().map(|_| (size_of::<Snapped>(), SNAP_WORK)))?
            {
                let (ovals, count) = (&ovals[run.clone()], run.len());
                recorder.pace(count as u64 * SNAP_WORK).await?;
                let arrays = [
                    recorder.array_of(&[*snap])?,
                    recorder.array_of(ovals)?,
                    recorder.zeros::<Snapped>(count)?,
                ];
                let resources = (0..).zip(arrays.each_ref().map(Array::binding));
                recorder.dispatch(vec![recorder.bound(
                    SNAP,
                    resources,
                    Some(&field.group),
                    [count as u32, 1, 1],
                )?]);
                readings.push(recorder.read(&arrays[2])?);
            }
        }
        Ok(try_join_all(readings).await?.iter().flat_map(|read| read.values()).copied().collect())
    }
}

/// Two blurs of an octave.
struct Scale<'a> {
    octave: &'a Octave,
    blurs: [Folded; 2],
    noise: [f32; 2],
}

impl Scale<'_> {
    /// The number of its blobs, in the place of one, and then up to so many of them.
    async fn search(&self, recorder: &Recorder, room: usize) -> Result<Array> {
        let (Self { octave, blurs: [finer, coarser], noise }, size) = (self, self.octave.size);
        recorder.pace(3 * octave.count() as u64).await?;
        let crop =
            recorder.array_of(&[Crop { size: index(size), fold: finer.fold, ..Crop::ZERO }])?;
        let (noise, found) = (recorder.array_of(&[*noise; 2])?, recorder.zeros::<Blob>(room + 1)?);
        let resources = [
            crop.binding(),
            noise.binding(),
            TextureView(&finer.view),
            TextureView(&coarser.view),
            found.binding(),
        ];
        recorder.launch(BLOBS, (0..).zip(resources), tiles(size, size[2]))?;
        Ok(found)
    }
}
