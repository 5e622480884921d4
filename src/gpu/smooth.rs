//! From stored voxels to smoothed ones: in one pass, or for a wide Gaussian in one per axis.

use super::layout::{Blur, Crop, MARCH, TILE_HEIGHT, TILE_WIDTH};
use super::memory::Array;
use super::pipelines::{EntryPoint, FUSED_RADII, SMOOTH_NEXT_AXIS};
use super::recorder::Recorder;
use super::stored::StoredCrop;
use super::texture::Folded;
use crate::Result;
use crate::geometry::Index3;
use crate::kernel::Field;
use wgpu::{BindingResource, TextureFormat};

pub fn index(voxel: [usize; 3]) -> Index3 {
    voxel.map(|at| at as i32).into()
}

/// The workgroups that cover a slice of the crop so many times.
pub fn tiles(field: &Field<'_>, layers: usize) -> [u32; 3] {
    let [width, height, _] = field.size.map(|side| side as u32);
    [width.div_ceil(TILE_WIDTH), height.div_ceil(TILE_HEIGHT), layers as u32]
}

/// One kernel's way over the whole crop.
struct Pass<'a> {
    entry: EntryPoint,
    weights: Array,
    /// For each voxel, in reads of one.
    work: usize,
    axis: usize,
    /// The slices that a workgroup fills, and the more that it reads on either side.
    march: usize,
    margin: usize,
    /// The pass before; the first reads the stored voxels.
    source: Option<&'a Folded>,
}

pub async fn smooth(recorder: &Recorder, field: &Field<'_>, stored: &StoredCrop) -> Result<Folded> {
    let (taps, reader) = ([0, 1, 2].map(|axis| field.taps(axis)), stored.stored.reader);
    let (widest, along_z) =
        (taps.iter().map(|taps| taps.len() / 2).max().unwrap_or(0), field.grid.dimensions() == 3);
    let slices = stored.stored.slices_per_binding(recorder)?;
    if let Some(radius) = FUSED_RADII
        .into_iter()
        .map(|radius| radius as usize)
        .find(|&radius| radius >= widest && 2 * radius < slices)
    {
        let mut weights = vec![[0.0; 4]; 2 * radius + 1];
        for (axis, taps) in taps.iter().enumerate() {
            weights[radius - taps.len() / 2..]
                .iter_mut()
                .zip(taps)
                .for_each(|(weights, &tap)| weights[axis] = tap);
        }
        let (entry, weights) =
            (reader.smooth(radius as u32, along_z), recorder.array_of(&weights)?);
        let pass = Pass {
            entry,
            weights,
            work: 2 + radius,
            axis: 0,
            march: MARCH as usize,
            margin: radius,
            source: None,
        };
        return pass.run(recorder, field, stored, None).await;
    }
    let along = |axis: usize, entry| {
        let (weights, work) = (recorder.array_of(&taps[axis])?, taps[axis].len());
        Ok::<_, crate::Error>(Pass {
            entry,
            weights,
            work,
            axis,
            march: 1,
            margin: 0,
            source: None,
        })
    };
    let (mut done, mut spare) =
        (along(0, reader.smooth_first_axis())?.run(recorder, field, stored, None).await?, None);
    for axis in [1, 2] {
        if taps[axis].len() > 1 {
            let pass = Pass { source: Some(&done), ..along(axis, SMOOTH_NEXT_AXIS)? };
            let next = pass.run(recorder, field, stored, spare).await?;
            spare = Some(std::mem::replace(&mut done, next));
        }
    }
    Ok(done)
}

impl Pass<'_> {
    /// Fills a spare texture or a new one, by slabs that each fit one binding and one submission.
    async fn run(
        self,
        recorder: &Recorder,
        field: &Field<'_>,
        crop: &StoredCrop,
        spare: Option<Folded>,
    ) -> Result<Folded> {
        let (StoredCrop { stored, corner, window, .. }, [width, height, depth]) =
            (crop, field.size);
        let target =
            spare.map_or_else(|| recorder.texture(field.size, TextureFormat::R32Float), Ok)?;
        let work = (width * height * self.work) as u64;
        let slab = recorder
            .pieces_per_step(work)
            .min(stored.slices_per_binding(recorder)? - 2 * self.margin);
        for first in (0..depth).step_by(slab) {
            let end = depth.min(first + slab);
            recorder.pace(work * (end - first) as u64).await?;
            let blur = recorder.array_of(&[Blur {
                crop: Crop {
                    corner: index(*corner),
                    size: index(field.size),
                    fold: target.fold,
                    ..Crop::ZERO
                },
                axis: Index3::ith(self.axis, 1),
                first_slice: first as u32,
                end_slice: end as u32,
                offset: window.offset as f32,
                scale: window.scale as f32,
                padding: 0,
            }])?;
            let own = [
                (0, blur.binding()),
                (1, self.weights.binding()),
                (2, BindingResource::TextureView(&target.view)),
            ];
            let tiles = tiles(field, (end - first).div_ceil(self.march));
            let launch = |source: &[(u32, BindingResource<'_>)]| {
                recorder.launch(self.entry, [&own[..], source].concat(), tiles)
            };
            let read = corner[2] + first.saturating_sub(self.margin)
                ..corner[2] + depth.min(end + self.margin);
            match self.source {
                Some(source) => launch(&[(4, BindingResource::TextureView(&source.view))])?,
                None => stored.bind(recorder, read, launch)?,
            }
        }
        Ok(target)
    }
}
