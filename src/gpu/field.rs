//! The field on the device: smoothing, the gradient volume and probes.

use super::layout::{Blur, Crop, Probe, THREADS, TILE_HEIGHT, TILE_WIDTH};
use super::pipelines::{GRADIENT, PROBE, SMOOTH_NEXT_AXIS};
use super::receipt::Receipt;
use super::recorder::Recorder;
use super::stored::StoredCrop;
use crate::Result;
use crate::geometry::Index3;
use crate::kernel::{Field, Lattice, ObjectSpace};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Poll;
use wgpu::{BindGroup, BindingResource, TextureFormat, TextureUsages, TextureView};

/// The field that was loaded last, so that later fits of the same image need not smooth it again.
#[derive(Clone, Default)]
pub struct FieldCache(Arc<Mutex<Option<(FieldKey, BindGroup, Receipt)>>>);

/// All that tells one image's fields apart.
type FieldKey = ([usize; 3], [usize; 3], f64, bool, bool);

impl FieldCache {
    fn key(field: &Field<'_>) -> FieldKey {
        (field.corner, field.size, field.sigma, field.framewise, field.gradient)
    }

    fn lock(&self) -> MutexGuard<'_, Option<(FieldKey, BindGroup, Receipt)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Any other field is dropped, to make room for this one. One that another fit is still
    /// smoothing is awaited, since that fit's encoder may yet be dropped.
    pub(super) async fn find(&self, field: &Field<'_>) -> Option<BindGroup> {
        // A scene polls its fits at every frame, so none needs waking.
        std::future::poll_fn(|_| {
            let mut kept = self.lock();
            kept.take_if(|(key, _, receipt)| *key != Self::key(field) || receipt.is_lost());
            match &*kept {
                Some((.., receipt)) if receipt.has_run() != Some(true) => Poll::Pending,
                kept => Poll::Ready(kept.as_ref().map(|(_, group, _)| group.clone())),
            }
        })
        .await
    }

    pub(super) fn keep(&self, field: &Field<'_>, group: &BindGroup, receipt: Receipt) {
        *self.lock() = Some((Self::key(field), group.clone(), receipt));
    }
}

/// Smooths the voxels, and binds the field as `common/field.wgsl` expects.
pub async fn prepare(
    recorder: &Recorder,
    field: &Field<'_>,
    crop: &StoredCrop,
) -> Result<BindGroup> {
    let smoothed = smooth(recorder, field, crop).await?;
    let slopes =
        if field.gradient { gradient(recorder, field, &smoothed).await? } else { smoothed.clone() };
    recorder.create(|| {
        let crop = Crop { corner: index(field.corner), size: index(field.size), ..Crop::ZERO };
        let crop = recorder.buffer_of("crop", &[crop]);
        let resources = [
            crop.as_entire_binding(),
            BindingResource::TextureView(&smoothed),
            BindingResource::TextureView(&slopes),
        ];
        recorder.bind(&recorder.pipelines().field, (0..).zip(resources))
    })
}

fn index(voxel: [usize; 3]) -> Index3 {
    voxel.map(|at| at as i32).into()
}

fn output(recorder: &Recorder, field: &Field<'_>, format: TextureFormat) -> Result<TextureView> {
    let texture = recorder.texture(field.size, format, TextureUsages::STORAGE_BINDING)?;
    recorder.create(|| texture.create_view(&Default::default()))
}

/// The workgroups that cover some slices of the crop.
fn tiles(field: &Field<'_>, slices: usize) -> [u32; 3] {
    let [width, height, _] = field.size.map(|side| side as u32);
    [width.div_ceil(TILE_WIDTH), height.div_ceil(TILE_HEIGHT), slices as u32]
}

async fn smooth(recorder: &Recorder, field: &Field<'_>, crop: &StoredCrop) -> Result<TextureView> {
    let (mut done, mut spare) = (output(recorder, field, TextureFormat::R32Float)?, None);
    Pass { recorder, field, crop, axis: 0, source: None, target: &done }.run().await?;
    for axis in 1..3 {
        if field.taps(axis).len() > 1 {
            let target =
                spare.map_or_else(|| output(recorder, field, TextureFormat::R32Float), Ok)?;
            Pass { recorder, field, crop, axis, source: Some(&done), target: &target }
                .run()
                .await?;
            spare = Some(std::mem::replace(&mut done, target));
        }
    }
    Ok(done)
}

/// The Gaussian along one axis.
struct Pass<'a, 'i> {
    recorder: &'a Recorder,
    field: &'a Field<'i>,
    crop: &'a StoredCrop,
    axis: usize,
    /// The pass before; the first reads the stored voxels.
    source: Option<&'a TextureView>,
    target: &'a TextureView,
}

impl Pass<'_, '_> {
    /// Goes slab by slab, each of which fits one binding and one submission.
    async fn run(self) -> Result<()> {
        let (recorder, taps, [width, height, depth]) =
            (self.recorder, self.field.taps(self.axis), self.field.size);
        let work = (width * height * taps.len()) as u64;
        let slab =
            recorder.pieces_per_step(work).min(self.crop.stored.slices_per_binding(recorder)?);
        for first in (0..depth).step_by(slab) {
            let slices = first..depth.min(first + slab);
            recorder.pace(work * slices.len() as u64).await?;
            recorder.create(|| self.launch(&taps, slices))?;
        }
        Ok(())
    }

    fn launch(&self, taps: &[f32], slices: Range<usize>) {
        let (recorder, StoredCrop { stored, corner, window }) = (self.recorder, self.crop);
        let blur = Blur {
            axis: Index3::ith(self.axis, 1),
            tap_count: taps.len() as u32,
            corner: index(*corner),
            first_slice: slices.start as u32,
            offset: window.offset as f32,
            scale: window.scale as f32,
            ..Blur::ZERO
        };
        let (blur, taps) = (recorder.buffer_of("blur", &[blur]), recorder.buffer_of("taps", taps));
        let own = [
            (0, blur.as_entire_binding()),
            (1, taps.as_entire_binding()),
            (2, BindingResource::TextureView(self.target)),
        ];
        let tiles = tiles(self.field, slices.len());
        match self.source {
            Some(source) => {
                let source = (4, BindingResource::TextureView(source));
                recorder.launch(SMOOTH_NEXT_AXIS, own.into_iter().chain([source]), tiles);
            }
            None => {
                stored.bind(recorder, corner[2] + slices.start..corner[2] + slices.end, |voxels| {
                    recorder.launch(
                        stored.reader.smooth_first_axis,
                        [&own[..], &voxels].concat(),
                        tiles,
                    )
                })
            }
        }
    }
}

async fn gradient(
    recorder: &Recorder,
    field: &Field<'_>,
    smoothed: &TextureView,
) -> Result<TextureView> {
    let slopes = output(recorder, field, TextureFormat::Rgba32Float)?;
    recorder.pace(6 * field.size.iter().product::<usize>() as u64).await?;
    recorder.create(|| {
        let [x, y, z] = field.voxels_per_unit().map(|scale| scale as f32);
        let scales = recorder.buffer_of("scales", &[x, y, z, 0.0]);
        let resources = [
            scales.as_entire_binding(),
            BindingResource::TextureView(smoothed),
            BindingResource::TextureView(&slopes),
        ];
        recorder.launch(GRADIENT, (0..).zip(resources), tiles(field, field.size[2]));
    })?;
    Ok(slopes)
}

pub async fn probe(
    recorder: &Recorder,
    field: &BindGroup,
    lattices: &[(ObjectSpace, Lattice)],
) -> Result<Vec<Vec<f32>>> {
    let mut found = Vec::new();
    for run in recorder
        .runs(lattices.iter().map(|(_, lattice)| 4 * lattice.count() + size_of::<Probe>()))?
    {
        let mut total = 0;
        let place = |&(space, lattice): &(ObjectSpace, Lattice)| {
            total += lattice.count();
            Probe { space, lattice, first_value: (total - lattice.count()) as u32, ..Probe::ZERO }
        };
        let probes: Vec<Probe> = lattices[run].iter().map(place).collect();
        recorder.pace(8 * total as u64).await?;
        let reading = recorder.create(|| {
            let (list, values) =
                (recorder.buffer_of("probes", &probes), recorder.buffer("probed", 4 * total));
            let group = recorder.bind(
                &recorder.pipelines().probes,
                (8..).zip([&list, &values].map(wgpu::Buffer::as_entire_binding)),
            );
            let pipeline = recorder.pipelines().get(PROBE);
            let most = probes.iter().map(|probe| probe.lattice.count() as u32).max().unwrap_or(0);
            recorder.dispatch(
                vec![group, field.clone()],
                vec![(pipeline, [most.div_ceil(THREADS), probes.len() as u32, 1])],
            );
            recorder.read::<f32>(&values)
        });
        let values = reading?.await?;
        found.extend(
            probes.iter().map(|probe| {
                values[probe.first_value as usize..][..probe.lattice.count()].to_vec()
            }),
        );
    }
    Ok(found)
}
