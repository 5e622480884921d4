//! The field on the device, and its gradient.

use super::layout::{Crop, MARCH};
use super::memory::Array;
use super::pipelines::GRADIENT;
use super::receipt::Receipt;
use super::recorder::Recorder;
use super::smooth::{index, smooth, tiles};
use super::stored::StoredCrop;
use super::texture::Folded;
use crate::Result;
use crate::kernel::Field;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Poll;
use wgpu::{BindGroup, BindingResource, TextureFormat};

/// A field as `common/field.wgsl` binds it, and what it keeps from the pool.
#[derive(Clone)]
pub struct BoundField {
    pub group: BindGroup,
    pub(super) smoothed: Folded,
    leases: (Array, Option<Folded>),
}

impl BoundField {
    /// Of a crop's smoothed voxels, and perhaps their gradient.
    pub(super) fn new(
        recorder: &Recorder,
        corner: [usize; 3],
        size: [usize; 3],
        smoothed: Folded,
        slopes: Option<Folded>,
    ) -> Result<Self> {
        let crop =
            Crop { corner: index(corner), size: index(size), fold: smoothed.fold, ..Crop::ZERO };
        let crop = recorder.array_of(&[crop])?;
        let resources = Self::resources(&crop, &smoothed, slopes.as_ref().unwrap_or(&smoothed));
        let group = recorder.bind(&recorder.pipelines()?.field, (0..).zip(resources))?;
        Ok(Self { group, smoothed, leases: (crop, slopes) })
    }

    fn resources<'a>(
        crop: &'a Array,
        smoothed: &'a Folded,
        slopes: &'a Folded,
    ) -> [BindingResource<'a>; 3] {
        [
            crop.binding(),
            BindingResource::TextureView(&smoothed.view),
            BindingResource::TextureView(&slopes.view),
        ]
    }
}

/// The field that was loaded last, so that later fits of the same image need not smooth it again.
#[derive(Clone, Default)]
pub struct FieldCache(Arc<Mutex<Option<(FieldKey, BoundField, Receipt)>>>);

/// All that tells one image's fields apart.
type FieldKey = ([usize; 3], [usize; 3], f64, bool, bool);

impl FieldCache {
    fn key(field: &Field<'_>) -> FieldKey {
        (field.corner, field.size, field.sigma, field.framewise, field.gradient)
    }

    fn lock(&self) -> MutexGuard<'_, Option<(FieldKey, BoundField, Receipt)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Any other field is dropped, to make room for this one. One that another fit is still
    /// smoothing is awaited, since that fit may yet fail.
    pub(super) async fn find(&self, field: &Field<'_>) -> Option<BoundField> {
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

    pub(super) fn keep(&self, field: &Field<'_>, group: &BoundField, receipt: Receipt) {
        *self.lock() = Some((Self::key(field), group.clone(), receipt));
    }
}

/// Smooths the voxels, and takes their gradient if the field asks for it.
pub async fn prepare(
    recorder: &Recorder,
    field: &Field<'_>,
    stored: &StoredCrop,
) -> Result<BoundField> {
    let smoothed = smooth(recorder, field, stored).await?;
    if !field.gradient {
        return BoundField::new(recorder, field.corner, field.size, smoothed, None);
    }
    let slopes = recorder.texture(field.size, TextureFormat::Rgba32Float)?;
    recorder.pace(6 * field.size.iter().product::<usize>() as u64).await?;
    let bound =
        BoundField::new(recorder, field.corner, field.size, smoothed, Some(slopes.clone()))?;
    let [x, y, z] = field.voxels_per_unit().map(|scale| scale as f32);
    let scales = recorder.array_of(&[x, y, z, 0.0])?;
    let resources = BoundField::resources(&bound.leases.0, &bound.smoothed, &slopes);
    let marches = tiles(field.size, field.size[2].div_ceil(MARCH as usize));
    recorder.launch(
        GRADIENT,
        (0..).zip(resources.into_iter().chain([scales.binding()])),
        marches,
    )?;
    Ok(bound)
}
