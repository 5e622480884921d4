//! As many slots as fit the device's largest array, packed into shared buffers.

use super::layout::{SCRATCH_BYTES, SlotJob};
use super::recorder::Recorder;
use crate::Result;
use crate::kernel::{Contents, Ray, Regions, Report, Ring, Slot, Trellis, Vertex};
use bytemuck::Pod;
use std::ops::Range;
use wgpu::{BindGroup, Buffer};

/// A slot's room in the per-vertex arrays.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub first_vertex: u32,
    pub capacity: u32,
}

pub struct Page {
    /// The batch's slots that this page holds.
    pub slots: Range<usize>,
    pub places: Vec<Place>,
    pub jobs: Buffer,
    pub reports: Buffer,
    pub regions: Buffer,
    pub vertices: Buffer,
    pub rings: Buffer,
    rays: Buffer,
    trellis: Buffer,
    pub group: BindGroup,
}

impl Page {
    /// Empty pages for slots of these capacities.
    pub fn allocate(recorder: &Recorder, capacities: &[u32]) -> Result<Vec<Self>> {
        let bytes =
            |&capacity: &u32| (capacity as usize * size_of::<Trellis>()).max(size_of::<Regions>());
        let runs = recorder.runs(capacities.iter().map(bytes))?;
        recorder
            .create(|| runs.into_iter().map(|run| Self::new(recorder, run, capacities)).collect())
    }

    /// The page that holds a slot of the batch, and the slot's number within it.
    pub fn holding(pages: &[Self], slot: u32) -> (&Self, usize) {
        let page = &pages[pages.partition_point(|page| page.slots.end <= slot as usize)];
        (page, slot as usize - page.slots.start)
    }

    fn new(recorder: &Recorder, slots: Range<usize>, capacities: &[u32]) -> Self {
        let mut total = 0;
        let place = |&capacity: &u32| {
            total += capacity;
            Place { first_vertex: total - capacity, capacity }
        };
        let places: Vec<Place> = capacities[slots.clone()].iter().map(place).collect();
        let per_slot = |label, bytes: usize| recorder.buffer(label, bytes * slots.len());
        let per_vertex = |label, bytes: usize| recorder.buffer(label, bytes * total as usize);
        let buffers = [
            per_slot("jobs", size_of::<SlotJob>()),
            per_slot("reports", size_of::<Report>()),
            per_slot("regions", size_of::<Regions>()),
            per_vertex("vertices", size_of::<Vertex>()),
            per_vertex("rings", size_of::<Ring>()),
            per_vertex("rays", size_of::<Ray>()),
            per_vertex("trellis", size_of::<Trellis>()),
            per_vertex("scratch", SCRATCH_BYTES),
        ];
        let group = recorder.bind(
            &recorder.pipelines().batch,
            (0..).zip(buffers.iter().map(Buffer::as_entire_binding)),
        );
        let [jobs, reports, regions, vertices, rings, rays, trellis, _] = buffers;
        Self { slots, places, jobs, reports, regions, vertices, rings, rays, trellis, group }
    }

    /// Fills the page with its share of a batch.
    pub fn write(&self, recorder: &Recorder, batch: &[Slot]) {
        let slots = &batch[self.slots.clone()];
        recorder.write(&self.reports, &slots.iter().map(|slot| slot.report).collect::<Vec<_>>());
        recorder.write(&self.regions, &slots.iter().map(|slot| slot.regions).collect::<Vec<_>>());
        recorder.write(&self.vertices, &self.pack(slots, |slot| &slot.vertices));
        recorder.write(&self.rings, &self.pack(slots, |slot| &slot.rings));
        recorder.write(&self.rays, &self.pack(slots, |slot| &slot.rays));
        recorder.write(&self.trellis, &self.pack(slots, |slot| &slot.trellis));
    }

    fn pack<T: Pod>(&self, slots: &[Slot], array: impl Fn(&Slot) -> &[T]) -> Vec<T> {
        let mut packed = Vec::new();
        for (slot, place) in
            slots.iter().zip(&self.places).filter(|(slot, _)| !array(slot).is_empty())
        {
            packed.resize(place.first_vertex as usize, T::zeroed());
            packed.extend_from_slice(array(slot));
        }
        packed
    }

    pub async fn read(&self, recorder: &Recorder, contents: Contents) -> Result<Vec<Slot>> {
        let reading = recorder.create(|| {
            let everything = contents == Contents::Everything;
            let working = everything.then(|| {
                futures::future::try_join(recorder.read(&self.rays), recorder.read(&self.trellis))
            });
            let working = async {
                if let Some(working) = working { working.await } else { Ok(Default::default()) }
            };
            futures::future::try_join5(
                recorder.read(&self.reports),
                recorder.read(&self.regions),
                recorder.read(&self.vertices),
                recorder.read(&self.rings),
                working,
            )
        });
        let (reports, regions, vertices, rings, (rays, trellis)) = reading?.await?;
        let slot = |((place, report), regions): ((&Place, Report), Regions)| {
            let used = place.first_vertex as usize..(place.first_vertex + report.count) as usize;
            Slot {
                capacity: place.capacity,
                report,
                regions,
                vertices: part(&vertices, &used),
                rings: part(&rings, &used),
                rays: part(&rays, &used),
                trellis: part(&trellis, &used),
            }
        };
        Ok(self.places.iter().zip(reports).zip(regions).map(slot).collect())
    }
}

fn part<T: Copy>(all: &[T], range: &Range<usize>) -> Vec<T> {
    all.get(range.clone()).unwrap_or_default().to_vec()
}
