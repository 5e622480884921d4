//! The kernels on any GPU that wgpu drives, within WebGPU's default features and limits.
//!
//! A round runs kernel by kernel over all objects, in one compute pass, and only the reports come
//! back. The back end never submits or waits: it hands its commands to a [`Task`], which records
//! them into an encoder of the caller's.

mod device;
mod field;
mod integral;
mod layout;
mod link;
mod page;
mod pipelines;
mod rasterise;
mod shaders;
mod task;

pub use device::{Device, DeviceInfo, adapters, devices};
pub use task::Task;

use crate::kernel::constants::LANES;
use crate::kernel::{
    Backend, Bits, Contents, Field, Frame, Kernel, Lattice, Model, Plan, Profile, Report, Slot,
    Sums,
};
use crate::{Error, Result};
use futures::future::try_join_all;
use layout::{Job, THREADS};
use link::Link;
use page::Page;
use pipelines::{Spread, dispatches};
use std::sync::mpsc::Sender;

/// Mesa's software driver silently leaves a shader's loops after 65,535 turns. The kernels stay
/// below that with up to this many vertices in an outline, and in a mesh.
const SOFTWARE_VERTICES: [u32; 2] = [1_000, 30_000];

/// One job's image and batch on a GPU.
pub struct Gpu {
    link: Link,
    voxels: Option<field::Stored>,
    field: Option<wgpu::BindGroup>,
    pages: Vec<Page>,
    /// Each slot's number of vertices, as last reported.
    counts: Vec<u32>,
}

impl Gpu {
    fn new(device: Device, commands: Sender<task::Command>) -> Self {
        Self {
            link: Link::new(device, commands),
            voxels: None,
            field: None,
            pages: Vec::new(),
            counts: Vec::new(),
        }
    }

    fn field(&self) -> Result<&wgpu::BindGroup> {
        self.field.as_ref().ok_or_else(|| Error::gpu("no image is loaded"))
    }

    /// Records the kernels for the plans that fall in a page, and the readback of its reports.
    fn record_round(
        &self,
        page: &Page,
        field: &wgpu::BindGroup,
        plans: &[Plan],
        kernels: &[Kernel],
    ) {
        let job = |plan: &Plan| {
            let slot = plan.slot as usize - page.slots.start;
            let (plan, place) = (Plan { slot: slot as u32, ..*plan }, page.places[slot]);
            Job { plan, first_vertex: place.first_vertex, capacity: place.capacity, ..Job::ZERO }
        };
        let jobs: Vec<Job> = plans.iter().map(job).collect();
        self.link.write(&page.jobs, &jobs);
        let samples = jobs.iter().map(|job| job.capacity).max().unwrap_or(0) * LANES as u32;
        let pipelines = self.link.pipelines();
        let steps =
            kernels.iter().flat_map(|&kernel| dispatches(kernel)).map(|&(entry, spread)| {
                let groups = match spread {
                    Spread::Object => 1,
                    Spread::Samples => samples.div_ceil(THREADS),
                };
                (
                    pipelines.get(entry, &[&pipelines.batch, &pipelines.field]),
                    [groups, jobs.len() as u32, 1],
                )
            });
        self.link.dispatch(vec![page.group.clone(), field.clone()], steps.collect());
    }

    fn check_software_limit(&self, plans: &[Plan]) -> Result<()> {
        let sizes = plans.iter().map(|plan| {
            (
                self.counts[plan.slot as usize],
                SOFTWARE_VERTICES[usize::from(plan.frame.dimensions == 3)],
            )
        });
        match sizes.into_iter().find(|(count, limit)| count > limit) {
            Some((count, limit)) if self.link.device.is_software() => Err(Error::GpuLimit {
                what: "vertices in one object",
                count: count.into(),
                limit: limit.into(),
            }),
            _ => Ok(()),
        }
    }
}

impl Backend for Gpu {
    async fn load_field(&mut self, field: &Field<'_>) -> Result<()> {
        (self.voxels, self.field) = (None, None);
        self.voxels = Some(field::upload(&self.link, field).await?);
        self.smooth_again(field).await
    }

    async fn smooth_again(&mut self, field: &Field<'_>) -> Result<()> {
        let voxels = self.voxels.as_ref().ok_or_else(|| Error::gpu("no image is loaded"))?;
        self.field = None;
        self.field = Some(field::prepare(&self.link, field, voxels).await?);
        Ok(())
    }

    async fn probe(&mut self, lattices: &[(Frame, Lattice)]) -> Result<Vec<Vec<f32>>> {
        field::probe(&self.link, self.field()?, lattices).await
    }

    async fn load_batch(&mut self, slots: Vec<Slot>) -> Result<()> {
        let capacities: Vec<u32> = slots.iter().map(|slot| slot.capacity).collect();
        self.pages = Page::allocate(&self.link, &capacities).await?;
        self.pages.iter().for_each(|page| page.write(&self.link, &slots));
        self.counts = slots.iter().map(|slot| slot.report.count).collect();
        Ok(())
    }

    async fn rearrange(&mut self, slots_and_capacities: &[(u32, u32)]) -> Result<()> {
        let (kept, capacities): (Vec<u32>, Vec<u32>) = slots_and_capacities.iter().copied().unzip();
        let pages = Page::allocate(&self.link, &capacities).await?;
        for page in &pages {
            for (slot, &old) in kept[page.slots.clone()].iter().enumerate() {
                let source =
                    &self.pages[self.pages.partition_point(|page| page.slots.end <= old as usize)];
                page.copy_slot(&self.link, slot, source, old as usize - source.slots.start);
            }
        }
        self.counts = kept.iter().map(|&old| self.counts[old as usize]).collect();
        self.pages = pages;
        Ok(())
    }

    async fn advance(&mut self, plans: &[Plan], kernels: &[Kernel]) -> Result<Vec<Report>> {
        let field = self.field()?;
        let shares = self.pages.iter().map(|page| {
            let before = |end: usize| plans.partition_point(|plan| (plan.slot as usize) < end);
            (page, &plans[before(page.slots.start)..before(page.slots.end)])
        });
        let shares: Vec<_> = shares.filter(|(_, plans)| !plans.is_empty()).collect();
        let reading = self.link.create(|| {
            try_join_all(shares.iter().map(|&(page, plans)| {
                self.record_round(page, field, plans, kernels);
                self.link.read::<Report>(&page.reports)
            }))
        });
        let mut reports = Vec::with_capacity(plans.len());
        for (all, (page, plans)) in reading.await?.await?.into_iter().zip(&shares) {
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
}
