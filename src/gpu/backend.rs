//! The [`Backend`] on a GPU.

use super::copies::Copies;
use super::field::{self, Shelf};
use super::layout::{Job, THREADS};
use super::link::Link;
use super::page::Page;
use super::pipelines::{Entry, Spread, dispatches};
use super::sketches::Board;
use super::stored::{self, StoredCrop};
use super::{Volume, integral, rasterise, rearrange};
use crate::kernel::Allowance;
use crate::kernel::constants::LANES;
use crate::kernel::{
    Backend, Bits, Contents, Field, Frame, Kernel, Lattice, Model, Plan, Profile, Report, Run,
    Sketch, Slot, Summary, Sums,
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
    link: Link,
    volume: Option<Volume>,
    /// What a scene shares with its fits.
    scene: Option<(Shelf, Board)>,
    crop: Option<StoredCrop>,
    field: Option<wgpu::BindGroup>,
    pages: Vec<Page>,
    /// Each slot's number of vertices, as last reported.
    counts: Vec<u32>,
}

impl Gpu {
    pub(super) fn new(link: Link) -> Self {
        Self {
            allowance: Allowance::default(),
            link,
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

    /// Shares fields through a shelf, and shows the running shapes on a board.
    pub(crate) fn join_scene(&mut self, shelf: Shelf, board: Board) {
        self.scene = Some((shelf, board));
    }

    /// Buffers of this size, on which to time plain copies.
    pub(crate) fn copies(&self, bytes: usize) -> Result<Copies> {
        Copies::new(&self.link, bytes)
    }

    fn volume(&self) -> Result<&Volume> {
        self.volume.as_ref().ok_or_else(|| Error::gpu("no volume is borrowed"))
    }

    async fn stored_crop(&self, field: &Field<'_>) -> Result<StoredCrop> {
        match &field.voxels {
            Some(voxels) => stored::upload(&self.link, field, voxels).await,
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
            Job { plan, first_vertex: place.first_vertex, capacity: place.capacity, ..Job::ZERO }
        };
        let jobs: Vec<Job> = plans.iter().map(job).collect();
        let samples = jobs.iter().map(|job| job.capacity).max().unwrap_or(0) * LANES as u32;
        let (link, field, work) = (&self.link, self.field()?, self.work_of_kernel(plans));
        let step = |&(entry, spread): &(Entry, Spread)| {
            let groups = match spread {
                Spread::Object => 1,
                Spread::Samples => samples.div_ceil(THREADS),
            };
            (link.pipelines().get(entry), [groups, jobs.len() as u32, 1])
        };
        link.create(|| link.write(&page.jobs, &jobs))?;
        for kernels in kernels.chunks(link.pieces_per_step(work)) {
            link.pace(work * kernels.len() as u64).await?;
            link.create(|| {
                let steps = kernels.iter().flat_map(|&kernel| dispatches(kernel)).map(step);
                link.dispatch(vec![page.group.clone(), field.clone()], steps.collect());
            })?;
        }
        Ok(())
    }

    fn work_of_kernel(&self, plans: &[Plan]) -> u64 {
        let counts = || plans.iter().map(|plan| u64::from(self.counts[plan.slot as usize]));
        VERTEX_WORK * counts().sum::<u64>().max(WORKGROUPS_AT_ONCE * counts().max().unwrap_or(0))
    }

    fn check_software_limit(&self, plans: &[Plan]) -> Result<()> {
        if !self.link.device.is_software() {
            return Ok(());
        }
        plans.iter().try_for_each(|plan| {
            let count = self.counts[plan.slot as usize];
            let limit = SOFTWARE_VERTICES[usize::from(plan.frame.dimensions == 3)];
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
        let Some((shelf, _)) = self.scene.clone() else { return self.smooth_again(field).await };
        self.field = shelf.find(field).await;
        if self.field.is_none() {
            self.smooth_again(field).await?;
            shelf.keep(field, self.field()?, self.link.receipt());
        }
        Ok(())
    }

    async fn smooth_again(&mut self, field: &Field<'_>) -> Result<()> {
        self.field = None;
        let crop = match self.crop.take() {
            Some(crop) => crop,
            None => self.stored_crop(field).await?,
        };
        self.field = Some(field::prepare(&self.link, field, &crop).await?);
        self.crop = Some(crop);
        Ok(())
    }

    async fn probe(&mut self, lattices: &[(Frame, Lattice)]) -> Result<Vec<Vec<f32>>> {
        field::probe(&self.link, self.field()?, lattices).await
    }

    async fn load_batch(&mut self, slots: Vec<Slot>) -> Result<()> {
        let capacities: Vec<u32> = slots.iter().map(|slot| slot.capacity).collect();
        self.pages = Page::allocate(&self.link, &capacities)?;
        self.link.create(|| self.pages.iter().for_each(|page| page.write(&self.link, &slots)))?;
        self.counts = slots.iter().map(|slot| slot.report.count).collect();
        Ok(())
    }

    async fn rearrange(&mut self, slots_and_capacities: &[(u32, u32)]) -> Result<()> {
        let (kept, capacities): (Vec<u32>, Vec<u32>) = slots_and_capacities.iter().copied().unzip();
        let pages = Page::allocate(&self.link, &capacities)?;
        for page in &pages {
            let (link, kept) = (&self.link, &kept[page.slots.clone()]);
            link.create(|| rearrange::fill(link, page, &self.pages, kept, &self.counts))?;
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
            readings.push(self.link.create(|| self.link.read::<Report>(&page.reports))?);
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
                &self.link,
                page,
                &lattices[page.slots.clone()],
                &self.counts[page.slots.clone()],
            )
        });
        Ok(try_join_all(pages).await?.into_iter().flatten().collect())
    }

    async fn fetch(&mut self, contents: Contents) -> Result<Vec<Slot>> {
        let pages = self.pages.iter().map(|page| page.read(&self.link, contents));
        Ok(try_join_all(pages).await?.into_iter().flatten().collect())
    }

    async fn integrate(&mut self, models: &[Model]) -> Result<Vec<Sums>> {
        integral::integrate(&self.link, self.field()?, models).await
    }

    async fn profiles(&mut self, models: &[Model]) -> Result<Vec<Vec<Profile>>> {
        integral::profiles(&self.link, self.field()?, models).await
    }

    async fn summarise(&mut self, runs: &[Run]) -> Result<Vec<Summary>> {
        self.volume()?.stored.summarise(&self.link, runs).await
    }

    fn show(&mut self, sketches: impl Iterator<Item = Sketch>) {
        if let Some((_, board)) = &self.scene {
            board.pin(sketches, &self.pages);
        }
    }
}
