//! The [`Backend`] on a GPU.

use super::field::{self, FieldCache};
use super::layout::{SlotJob, THREADS};
use super::live_shapes::LiveShapes;
use super::page::Page;
use super::pipelines::{EntryPoint, Spread, dispatches};
use super::recorder::Recorder;
use super::stored::{self, StoredCrop};
use super::{Volume, integral, rasterise, rearrange};
use crate::kernel::Allowance;
use crate::kernel::constants::LANES;
use crate::kernel::{
    Backend, Bits, Contents, Field, Kernel, Lattice, LiveShape, ObjectSpace, Plan, Profile, Report,
    RowSpan, SeriesModel, Slot, SpanStatistics, Sums,
};
use crate::{Error, Result};
use futures::future::try_join_all;

/// What one kernel does for one vertex, in reads of a voxel.
const VERTEX_WORK: u64 = 16;
/// An object has one workgroup, so it takes as long as this many of its size side by side.
const WORKGROUPS_AT_ONCE: u64 = 32;

/// Mesa's software driver silently leaves a shader's loops after 65,535 turns. The kernels stay
/// below that with up to this many vertices in an outline, and in a mesh.
const SOFTWARE_VERTICES: [u32; 2] = [1_000, 30_000];

/// One job's image and batch on a GPU.
pub struct Gpu {
    allowance: Allowance,
    recorder: Recorder,
    volume: Option<Volume>,
    /// What a scene shares with its fits.
    scene: Option<(FieldCache, LiveShapes)>,
    crop: Option<StoredCrop>,
    field: Option<wgpu::BindGroup>,
    pages: Vec<Page>,
    /// Each slot's number of vertices, as last reported.
    counts: Vec<u32>,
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
            pages: Vec::new(),
            counts: Vec::new(),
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
            }),
        }
    }

    fn field(&self) -> Result<&wgpu::BindGroup> {
        self.field.as_ref().ok_or_else(|| Error::gpu("no image is loaded"))
    }

    /// Records the kernels for the plans that fall in a page, over as many submissions as they need.
    async fn record_round(&self, page: &Page, plans: &[Plan], kernels: &[Kernel]) -> Result<()> {
        let job = |plan: &Plan| {
            let slot = plan.slot as usize - page.slots.start;
            let (plan, place) = (Plan { slot: slot as u32, ..*plan }, page.places[slot]);
            SlotJob {
                plan,
                first_vertex: place.first_vertex,
                capacity: place.capacity,
                ..SlotJob::ZERO
            }
        };
        let jobs: Vec<SlotJob> = plans.iter().map(job).collect();
        let samples = jobs.iter().map(|job| job.capacity).max().unwrap_or(0) * LANES as u32;
        let (recorder, field, work) = (&self.recorder, self.field()?, self.work_of_kernel(plans));
        let step = |&(entry, spread): &(EntryPoint, Spread)| {
            let groups = match spread {
                Spread::Object => 1,
                Spread::Samples => samples.div_ceil(THREADS),
            };
            (recorder.pipelines().get(entry), [groups, jobs.len() as u32, 1])
        };
        recorder.create(|| recorder.write(&page.jobs, &jobs))?;
        for kernels in kernels.chunks(recorder.pieces_per_step(work)) {
            recorder.pace(work * kernels.len() as u64).await?;
            recorder.create(|| {
                let steps = kernels.iter().flat_map(|&kernel| dispatches(kernel)).map(step);
                recorder.dispatch(vec![page.group.clone(), field.clone()], steps.collect());
            })?;
        }
        Ok(())
    }

    fn work_of_kernel(&self, plans: &[Plan]) -> u64 {
        let counts = || plans.iter().map(|plan| u64::from(self.counts[plan.slot as usize]));
        VERTEX_WORK * counts().sum::<u64>().max(WORKGROUPS_AT_ONCE * counts().max().unwrap_or(0))
    }

    fn check_software_limit(&self, plans: &[Plan]) -> Result<()> {
        if !self.recorder.device.is_software() {
            return Ok(());
        }
        plans.iter().try_for_each(|plan| {
            let count = self.counts[plan.slot as usize];
            let limit = SOFTWARE_VERTICES[usize::from(plan.space.dimensions == 3)];
            Error::check_gpu_limit("vertices in one object", count.into(), limit.into())
        })
    }
}

impl Backend for Gpu {
    fn allowance(&mut self) -> &mut Allowance {
        &mut self.allowance
    }

    async fn load_field(&mut self, field: &Field<'_>) -> Result<()> {
        (self.crop, self.field) = (None, None);
        let Some((cache, _)) = self.scene.clone() else { return self.smooth_again(field).await };
        self.field = cache.find(field).await;
        if self.field.is_none() {
            self.smooth_again(field).await?;
            cache.keep(field, self.field()?, self.recorder.receipt());
        }
        Ok(())
    }

    async fn smooth_again(&mut self, field: &Field<'_>) -> Result<()> {
        self.field = None;
        let crop = match self.crop.take() {
            Some(crop) => crop,
            None => self.stored_crop(field).await?,
        };
        self.field = Some(field::prepare(&self.recorder, field, &crop).await?);
        self.crop = Some(crop);
        Ok(())
    }

    async fn probe(&mut self, lattices: &[(ObjectSpace, Lattice)]) -> Result<Vec<Vec<f32>>> {
        field::probe(&self.recorder, self.field()?, lattices).await
    }

    async fn load_batch(&mut self, slots: Vec<Slot>) -> Result<()> {
        let capacities: Vec<u32> = slots.iter().map(|slot| slot.capacity).collect();
        self.pages = Page::allocate(&self.recorder, &capacities)?;
        self.recorder
            .create(|| self.pages.iter().for_each(|page| page.write(&self.recorder, &slots)))?;
        self.counts = slots.iter().map(|slot| slot.report.count).collect();
        Ok(())
    }

    async fn rearrange(&mut self, slots_and_capacities: &[(u32, u32)]) -> Result<()> {
        let (kept, capacities): (Vec<u32>, Vec<u32>) = slots_and_capacities.iter().copied().unzip();
        let pages = Page::allocate(&self.recorder, &capacities)?;
        for page in &pages {
            let (recorder, kept) = (&self.recorder, &kept[page.slots.clone()]);
            recorder.create(|| rearrange::fill(recorder, page, &self.pages, kept, &self.counts))?;
        }
        self.counts = kept.iter().map(|&old| self.counts[old as usize]).collect();
        self.pages = pages;
        Ok(())
    }

    async fn advance(&mut self, plans: &[Plan], kernels: &[Kernel]) -> Result<Vec<Report>> {
        let shares = self.pages.iter().map(|page| {
            let before = |end: usize| plans.partition_point(|plan| (plan.slot as usize) < end);
            (page, &plans[before(page.slots.start)..before(page.slots.end)])
        });
        let shares: Vec<_> = shares.filter(|(_, plans)| !plans.is_empty()).collect();
        let mut readings = Vec::new();
        for &(page, plans) in &shares {
            self.record_round(page, plans, kernels).await?;
            readings.push(self.recorder.create(|| self.recorder.read::<Report>(&page.reports))?);
        }
        let mut reports = Vec::with_capacity(plans.len());
        for (all, (page, plans)) in try_join_all(readings).await?.into_iter().zip(&shares) {
            reports.extend(plans.iter().map(|plan| all[plan.slot as usize - page.slots.start]));
        }
        for (plan, report) in plans.iter().zip(&reports) {
            self.counts[plan.slot as usize] = report.count;
        }
        self.check_software_limit(plans)?;
        Ok(reports)
    }

    async fn rasterise(&mut self, lattices: &[Lattice]) -> Result<Vec<Bits>> {
        let pages = self.pages.iter().map(|page| {
            rasterise::rasterise(
                &self.recorder,
                page,
                &lattices[page.slots.clone()],
                &self.counts[page.slots.clone()],
            )
        });
        Ok(try_join_all(pages).await?.into_iter().flatten().collect())
    }

    async fn fetch(&mut self, contents: Contents) -> Result<Vec<Slot>> {
        let pages = self.pages.iter().map(|page| page.read(&self.recorder, contents));
        Ok(try_join_all(pages).await?.into_iter().flatten().collect())
    }

    async fn integrate(&mut self, models: &[SeriesModel]) -> Result<Vec<Sums>> {
        integral::integrate(&self.recorder, self.field()?, models).await
    }

    async fn profiles(&mut self, models: &[SeriesModel]) -> Result<Vec<Vec<Profile>>> {
        integral::profiles(&self.recorder, self.field()?, models).await
    }

    async fn summarise(&mut self, runs: &[RowSpan]) -> Result<Vec<SpanStatistics>> {
        self.volume()?.stored.summarise(&self.recorder, runs).await
    }

    fn show(&mut self, live_shapes: impl Iterator<Item = LiveShape>) {
        if let Some((_, live)) = &self.scene {
            live.pin(live_shapes, &self.pages);
        }
    }
}
