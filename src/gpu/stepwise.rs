//! Single kernels, for tests and benchmarks.

use super::Gpu;
use super::export::{lay_out, rasterise};
use super::iteration::solver_steps;
use super::layout::{Export, Place, SlotJob};
use super::memory::Array;
use super::page::{Column, Common, Page};
use crate::kernel::{Bits, Kernel, Lattice, Plan, Regions, Report, Slot, Stepwise, Trellis};
use crate::{Error, Result};
use bytemuck::{Pod, Zeroable};
use futures::future::try_join_all;

/// A [`Trellis`] in the quarters that `mesh/lanes.wgsl` lays out.
type Quarters = [[f32; 4]; size_of::<Trellis>() / 16];

/// Slots that the host has given, as they were at its last answer.
pub struct Given {
    pages: Vec<Page>,
    common: Common,
    capacities: Vec<u32>,
    counts: Vec<u32>,
}

/// Where a quarter of a vertex's column lies in its page's trellis.
fn quarter_at(place: &Place, vertex: usize, quarter: usize) -> usize {
    size_of::<Column>() / 16 * place.first_vertex as usize + quarter * place.room as usize + vertex
}

impl Gpu {
    fn given(&self) -> Result<&Given> {
        self.given.as_ref().ok_or_else(|| Error::gpu("no batch is loaded"))
    }

    fn fill<T: Pod>(
        &self,
        page: &Page,
        array: &Array,
        slots: &[Slot],
        part: fn(&Slot) -> &[T],
    ) -> Result<()> {
        let mut packed = vec![T::zeroed(); page.vertex_count - page.heap];
        for &(slot, place) in &page.slots {
            let own = part(&slots[slot as usize]);
            packed[place.first_vertex as usize - page.heap..][..own.len()].copy_from_slice(own);
        }
        self.recorder.write(&array.buffer, page.heap, &packed)
    }
}

impl Stepwise for Gpu {
    async fn load_batch(&mut self, slots: Vec<Slot>) -> Result<()> {
        let recorder = &self.recorder;
        let reports = recorder
            .array_of(&slots.iter().map(|slot| slot.report).collect::<Vec<_>>().repeat(2))?;
        let common = Common::new(recorder, reports, &[])?;
        let (capacities, counts): (Vec<_>, _) =
            slots.iter().map(|slot| (slot.capacity, slot.report.count)).unzip();
        let pages = Page::pack(
            recorder,
            &common,
            (0..).zip(capacities.clone()),
            slots.iter().any(Slot::is_outline),
        )?;
        for page in &pages {
            self.fill(page, &page.vertices, &slots, |slot| &slot.vertices)?;
            self.fill(page, &page.rings, &slots, |slot| &slot.rings)?;
            self.fill(page, &page.rays, &slots, |slot| &slot.rays)?;
            let regions: Vec<_> =
                page.slots.iter().map(|&(slot, _)| slots[slot as usize].regions).collect();
            recorder.write(&page.scratch.buffer, 0, &regions)?;
            let first = quarter_at(&page.slots[0].1, 0, 0);
            let mut quarters = vec![[0.0; 4]; page.trellis.bytes / 16 - first];
            for (slot, place) in &page.slots {
                let columns: &[Quarters] = bytemuck::cast_slice(&slots[*slot as usize].trellis);
                for (vertex, column) in columns.iter().enumerate() {
                    (0..column.len()).for_each(|quarter| {
                        quarters[quarter_at(place, vertex, quarter) - first] = column[quarter]
                    });
                }
            }
            recorder.write(&page.trellis.buffer, first, &quarters)?;
        }
        self.given = Some(Given { pages, common, capacities, counts });
        Ok(())
    }

    async fn advance(&mut self, plans: &[Plan], kernels: &[Kernel]) -> Result<Vec<Report>> {
        let (recorder, given) = (&self.recorder, self.given()?);
        let steps = plans.iter().map(|plan| solver_steps(&plan.stiffness)).max().unwrap_or(0);
        for page in &given.pages {
            let job =
                |(due_job, &(slot, Place { first_vertex, room, .. })): (u32, &(u32, Place))| {
                    let (plan, capacity) =
                        (Plan { slot, ..plans[slot as usize] }, given.capacities[slot as usize]);
                    SlotJob {
                        plan,
                        first_vertex,
                        room,
                        capacity,
                        is_due: 1,
                        due_job,
                        ..SlotJob::ZERO
                    }
                };
            recorder.write(
                &page.jobs.buffer,
                0,
                &(0..).zip(&page.slots).map(job).collect::<Vec<_>>(),
            )?;
            page.record(recorder, self.field()?, kernels, steps, None).await?;
        }
        let own = Array { bytes: given.common.reports.bytes / 2, ..given.common.reports.clone() };
        let reports: Vec<Report> = recorder.read(&own)?.await?.values().to_vec();
        if reports.iter().any(|report| report.is_cut_short != 0) {
            return Err(Error::KernelCutShort);
        }
        self.given
            .iter_mut()
            .for_each(|given| given.counts = reports.iter().map(|report| report.count).collect());
        Ok(reports)
    }

    async fn rasterise(&mut self, lattices: &[Lattice]) -> Result<Vec<Bits>> {
        let (recorder, given, mut found) =
            (&self.recorder, self.given()?, vec![Bits::new(); lattices.len()]);
        for page in &given.pages {
            let export = |&(slot, Place { first_vertex, .. }): &(u32, Place)| Export {
                lattice: lattices[slot as usize],
                first_vertex,
                vertex_count: given.counts[slot as usize],
                ..Export::ZERO
            };
            let mut exports: Vec<_> = page.slots.iter().map(export).collect();
            let [words, _] = lay_out(&mut exports);
            let bits = rasterise(recorder, page, &exports, &recorder.array_of(&exports)?, words)?;
            let bits = recorder.read(&bits)?.await?;
            for ((slot, _), export) in page.slots.iter().zip(exports) {
                found[*slot as usize] =
                    bits.values()[export.first_word as usize..][..export.bit_words()].to_vec();
            }
        }
        Ok(found)
    }

    async fn fetch(&mut self) -> Result<Vec<Slot>> {
        let (recorder, given) = (&self.recorder, self.given()?);
        let mut slots = vec![Slot::new(Vec::new(), Vec::new()); given.counts.len()];
        for page in &given.pages {
            let regions =
                Array { bytes: page.slots.len() * size_of::<Regions>(), ..page.scratch.clone() };
            let arrays = [
                &given.common.reports,
                &regions,
                &page.vertices,
                &page.rings,
                &page.rays,
                &page.trellis,
            ];
            let read = try_join_all(
                arrays.map(|array| recorder.read(array)).into_iter().collect::<Result<Vec<_>>>()?,
            )
            .await?;
            for (job, (slot, place)) in page.slots.iter().enumerate() {
                let (slot, first) = (*slot as usize, place.first_vertex as usize);
                let report: Report = read[0].values()[slot];
                let (used, quarters) = (first..first + report.count as usize, read[5].values());
                let column = |vertex| {
                    let mut column = Quarters::zeroed();
                    (0..column.len()).for_each(|quarter| {
                        column[quarter] = quarters[quarter_at(place, vertex, quarter)]
                    });
                    bytemuck::cast(column)
                };
                slots[slot] = Slot {
                    capacity: given.capacities[slot],
                    report,
                    regions: read[1].values()[job],
                    vertices: read[2].values()[used.clone()].to_vec(),
                    rings: read[3].values()[used.clone()].to_vec(),
                    rays: read[4].values()[used.clone()].to_vec(),
                    trellis: (0..used.len()).map(column).collect(),
                };
            }
        }
        Ok(slots)
    }
}
