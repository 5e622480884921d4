//! The [`Backend`] on a GPU.

use super::field::{self, BoundField, FieldCache};
use super::finding::Pyramid;
use super::integral::Tables;
use super::live_shapes::LiveShapes;
use super::receipt::Token;
use super::recorder::Recorder;
use super::schedule::Schedule;
use super::stored::{self, StoredCrop};
use super::{Volume, network, probe};
use crate::kernel::{
    Allowance, Backend, Blob, Courses, Field, FinishedMesh, Lattice, LiveShape, Look, Lookout,
    ObjectSpace, Objects, Octave, Oval, Profile, RowSpan, SeriesModel, Sieve, Snap, Snapped,
    SpanStatistics, Standing, Sums, Surroundings,
};
use crate::{Error, Result};

/// Even a small GPU sums this many Fourier models in the time of one.
const MODELS_AT_ONCE: usize = 64;

/// One job's image and batch on a GPU.
pub struct Gpu {
    allowance: Allowance,
    pub(super) recorder: Recorder,
    volume: Option<Volume>,
    /// What a scene shares with its fits.
    scene: Option<(FieldCache, LiveShapes)>,
    crop: Option<StoredCrop>,
    field: Option<BoundField>,
    pyramid: Option<Pyramid>,
    schedule: Option<Schedule>,
    tables: Tables,
    #[cfg(any(feature = "bench", feature = "internals"))]
    pub(super) given: Option<super::stepwise::Given>,
}

impl Gpu {
    pub(super) fn new(recorder: Recorder) -> Self {
        Self {
            allowance: Allowance::default(),
            recorder,
            volume: None,
            scene: None,
            crop: None,
            field: None,
            pyramid: None,
            schedule: None,
            tables: Tables::default(),
            #[cfg(any(feature = "bench", feature = "internals"))]
            given: None,
        }
    }

    /// Names the volume that [borrowed fields](Field::borrowed) and summaries are read from.
    pub fn borrow(&mut self, volume: &Volume) {
        self.volume = Some(volume.clone());
    }

    /// Shares its fields with the other fits of a scene, and shows its running shapes there.
    pub(crate) fn join_scene(&mut self, cache: FieldCache, live: LiveShapes) {
        self.scene = Some((cache, live));
    }

    /// Buffers of this size, on which to time plain copies.
    #[cfg(feature = "bench")]
    pub(crate) fn copies(&self, bytes: usize) -> Result<super::copies::Copies> {
        super::copies::Copies::new(&self.recorder, bytes)
    }

    fn volume(&self) -> Result<&Volume> {
        self.volume.as_ref().ok_or_else(|| Error::gpu("no volume is borrowed"))
    }

    async fn stored_crop(&self, field: &Field<'_>) -> Result<StoredCrop> {
        match &field.voxels {
            Some(voxels) => stored::upload(&self.recorder, field, voxels).await,
            None if !field.window.suits_f32() => Err(Error::BadVolume(
                "its values span less than 1e-30 or more than 1e30; scale them",
            )),
            None => Ok(StoredCrop {
                stored: self.volume()?.stored.clone(),
                corner: field.corner,
                window: field.window,
                _lease: None,
            }),
        }
    }

    pub(super) fn field(&self) -> Result<&wgpu::BindGroup> {
        Ok(&loaded(self.field.as_ref())?.group)
    }
}

fn loaded<T>(part: Option<T>) -> Result<T> {
    part.ok_or_else(|| Error::gpu("a kernel's input has not been loaded"))
}

impl Backend for Gpu {
    fn allowance(&mut self) -> &mut Allowance {
        &mut self.allowance
    }

    async fn load_field(&mut self, field: &Field<'_>) -> Result<()> {
        (self.crop, self.field, self.pyramid, self.schedule) = Default::default();
        self.recorder.release();
        let Some((cache, _)) = self.scene.clone() else { return self.smooth_again(field).await };
        self.field = cache.find(field).await;
        if self.field.is_none() {
            self.smooth_again(field).await?;
            let token = Token::default();
            self.field.iter().for_each(|bound| cache.keep(field, bound, token.receipt()));
            // Only a readback shows that the smoothing has really been done.
            self.recorder.drain().await?;
            token.confirm();
        }
        Ok(())
    }

    async fn smooth_again(&mut self, field: &Field<'_>) -> Result<()> {
        self.field = None;
        self.recorder.release();
        let crop = match self.crop.take() {
            Some(crop) => crop,
            None => self.stored_crop(field).await?,
        };
        self.field = Some(field::prepare(&self.recorder, field, &crop).await?);
        self.crop = Some(crop);
        Ok(())
    }

    async fn probe(&mut self, lattices: &[(ObjectSpace, Lattice)]) -> Result<Vec<Vec<f32>>> {
        probe::probe(&self.recorder, self.field()?, lattices).await
    }

    async fn survey(&mut self, lookouts: &[Lookout]) -> Result<Vec<Surroundings>> {
        probe::survey(&self.recorder, self.field()?, lookouts).await
    }

    async fn load_octaves(&mut self, octaves: &[Octave]) -> Result<()> {
        self.pyramid = None;
        self.recorder.release();
        if !octaves.is_empty() {
            self.pyramid =
                Some(Pyramid::of(&self.recorder, loaded(self.field.as_ref())?, octaves).await?);
        }
        Ok(())
    }

    async fn blobs(&mut self, sieves: &[Sieve]) -> Result<Vec<[Vec<Blob>; 2]>> {
        loaded(self.pyramid.as_ref())?.blobs(&self.recorder, sieves).await
    }

    async fn snap(&mut self, ovals: &[(Snap, Vec<Oval>)]) -> Result<Vec<Snapped>> {
        loaded(self.pyramid.as_ref())?.snap(&self.recorder, ovals).await
    }

    async fn look(&mut self, looks: &[Look], masks: &[f32]) -> Result<Vec<Vec<f32>>> {
        network::look(&self.recorder, self.field()?, looks, masks).await
    }

    async fn load_objects(&mut self, objects: &Objects<'_>, courses: &Courses) -> Result<()> {
        self.schedule = Some(Schedule::new(&self.recorder, self.field()?, objects, courses).await?);
        Ok(())
    }

    async fn follow(&mut self, courses: &Courses) -> Result<()> {
        loaded(self.schedule.as_mut())?.follow(&self.recorder, courses)
    }

    async fn run_rounds(&mut self) -> Result<Vec<Standing>> {
        let (field, schedule) = (self.field()?.clone(), loaded(self.schedule.as_mut())?);
        schedule.run_rounds(&self.recorder, &field, self.scene.is_some()).await?;
        Ok(schedule.standings.iter().map(|placed| placed.standing).collect())
    }

    async fn finish(&mut self, lattices: &[Option<Lattice>]) -> Result<Vec<Option<FinishedMesh>>> {
        loaded(self.schedule.take())?.finish(&self.recorder, lattices).await
    }

    async fn integrate(&mut self, models: &[SeriesModel]) -> Result<Vec<Sums>> {
        let field = self.field()?.clone();
        self.tables.integrate(&self.recorder, &field, models).await
    }

    async fn profiles(&mut self, models: &[SeriesModel]) -> Result<Vec<Vec<Profile>>> {
        let field = self.field()?.clone();
        self.tables.profiles(&self.recorder, &field, models).await
    }

    fn models_at_once(&self) -> usize {
        MODELS_AT_ONCE
    }

    async fn summarise(&mut self, runs: &[RowSpan]) -> Result<Vec<SpanStatistics>> {
        self.volume()?.stored.summarise(&self.recorder, runs).await
    }

    fn show(&mut self, live_shapes: impl Iterator<Item = LiveShape>) {
        if let Some((_, live)) = &self.scene {
            live.pin(live_shapes, self.schedule.as_ref());
        }
    }
}
