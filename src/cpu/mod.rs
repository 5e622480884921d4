//! The kernels in vectorised Rust, one file per kernel, named as its shader.
//!
//! A round runs object by object, so that each stays in one core's cache; only a large mesh is shared
//! out among threads. A ray's 16 samples are
//! one SIMD vector, at whichever instruction set the processor offers.

mod assess;
mod blobs;
mod boundary;
mod clearance;
mod displace;
mod export;
mod geometry;
mod gradient;
mod integral;
mod interior;
mod lanes;
mod network;
mod parts;
mod rasterise;
mod remesh;
mod ring;
mod sample;
mod schedule;
mod score;
mod search;
mod shrink;
mod smooth;
mod snap;
mod solve;
mod statistics;
#[cfg(any(feature = "bench", feature = "internals"))]
mod stepwise;
mod survey;
mod triple;
mod viterbi;

pub(crate) use rasterise::rasterise_cells;
pub(crate) use smooth::smoothed;

use crate::Result;
use crate::kernel::{
    Allowance, Backend, Bits, Blob, Courses, Field, FinishedMesh, Kernel, Lattice, Look, Lookout,
    Map, ObjectSpace, ObjectStart, Objects, Octave, Oval, Plan, Profile, Ray, SeriesModel, Sieve,
    Slot, Snap, Snapped, Standing, Sums, Surroundings, Trellis, round,
};
use fearless_simd::{Level, Simd, dispatch};
use rayon::prelude::*;
use sample::ScalarField;
use schedule::Schedule;
use std::cell::RefCell;
use std::mem::swap;

/// Runs kernels on the threads of the current rayon pool.
#[derive(Debug, Default)]
pub struct Cpu {
    allowance: Allowance,
    fields: Fields,
    slots: Vec<Slot>,
    schedule: Option<Schedule>,
    spares: network::Spares,
    /// Whether slots keep their rays and trellis between calls.
    #[cfg(any(feature = "bench", feature = "internals"))]
    keep_everything: bool,
}

#[derive(Debug, Default)]
struct Fields {
    intensity: ScalarField,
    gradient: [ScalarField; 3],
    /// Each object's map, which may be empty.
    maps: Vec<ScalarField>,
    /// The first octave's cells are the intensity.
    octaves: Vec<Octave>,
    shrunk: Vec<ScalarField>,
}

impl Fields {
    fn octave(&self, index: usize) -> &ScalarField {
        index.checked_sub(1).map_or(&self.intensity, |index| &self.shrunk[index])
    }
}

/// Each thread's working memory, so that an iteration allocates nothing.
#[derive(Default)]
struct Scratch {
    rays: Vec<Ray>,
    trellis: Vec<Trellis>,
    remesh: remesh::Scratch,
    solve: solve::Scratch,
    displace: displace::Scratch,
    quads: [Vec<ring::Quad>; 2],
    crossings: Vec<ring::Quad>,
    search: search::Scratch,
    bits: Bits,
}

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

/// Runs kernels on one slot. If `lends`, the thread lends it the memory for its rays and trellis.
fn advance(fields: &Fields, plan: &Plan, slot: &mut Slot, kernels: &[Kernel], lends: bool) {
    // Taken, since a thread that waits for the parts of a large mesh may begin another.
    let (level, mut scratch) = (Level::new(), SCRATCH.take());
    let exchange = |slot: &mut Slot, scratch: &mut Scratch| {
        if lends {
            swap(&mut slot.rays, &mut scratch.rays);
            swap(&mut slot.trellis, &mut scratch.trellis);
        }
    };
    exchange(slot, &mut scratch);
    for &kernel in kernels {
        dispatch!(level, simd => run(simd, kernel, fields, plan, slot, &mut scratch));
    }
    exchange(slot, &mut scratch);
    SCRATCH.set(scratch);
}

impl Cpu {
    /// Runs kernels on the tracks that are due, and judges them.
    fn run_due(&mut self, kernels: &[Kernel]) {
        let Some(schedule) = &mut self.schedule else { return };
        let (places, mut due) = (schedule.places(), Vec::new());
        for (index, (slot, track)) in self.slots.iter_mut().zip(&schedule.tracks).enumerate() {
            if track.is_due() {
                slot.capacity = track.capacity;
                due.push((index, slot));
            }
        }
        let advance = |(index, slot)| {
            advance(&self.fields, &schedule.plan(index, &places), slot, kernels, true)
        };
        // On a thread of the pool, from where the parts of a lone mesh are handed out at little cost.
        rayon::scope(|_| due.into_par_iter().with_max_len(1).for_each(advance));
        schedule.take_reports(&self.slots);
    }
}

impl Backend for Cpu {
    fn allowance(&mut self) -> &mut Allowance {
        &mut self.allowance
    }

    async fn load_field(&mut self, field: &Field<'_>) -> Result<()> {
        smooth::smooth(field, &mut self.fields.intensity);
        if field.gradient {
            gradient::gradient(&self.fields.intensity, field, &mut self.fields.gradient);
        }
        Ok(())
    }

    async fn smooth_again(&mut self, field: &Field<'_>) -> Result<()> {
        self.load_field(field).await
    }

    async fn probe(&mut self, lattices: &[(ObjectSpace, Lattice)]) -> Result<Vec<Vec<f32>>> {
        let (level, volume) = (Level::new(), &self.fields.intensity);
        let probe = |(space, lattice): &_| dispatch!(level, simd => sample::probe(simd, volume, space, lattice));
        Ok(lattices.par_iter().map(probe).collect())
    }

    async fn survey(&mut self, lookouts: &[Lookout]) -> Result<Vec<Surroundings>> {
        let (level, volume) = (Level::new(), &self.fields.intensity);
        let survey = |lookout| dispatch!(level, simd => survey::survey(simd, volume, lookout));
        Ok(lookouts.par_iter().map(survey).collect())
    }

    async fn load_octaves(&mut self, octaves: &[Octave]) -> Result<()> {
        (self.fields.octaves, self.fields.shrunk) = (octaves.into(), Vec::new());
        for (finer, octave) in octaves.iter().skip(1).enumerate() {
            self.fields.shrunk.push(shrink::shrink(self.fields.octave(finer), octave));
        }
        Ok(())
    }

    async fn blobs(&mut self, sieves: &[Sieve]) -> Result<Vec<[Vec<Blob>; 2]>> {
        let blobs = |sieve: &Sieve| {
            blobs::blobs(
                self.fields.octave(sieve.octave),
                &self.fields.octaves[sieve.octave],
                sieve,
            )
        };
        Ok(sieves.par_iter().map(blobs).collect())
    }

    async fn snap(&mut self, ovals: &[(Snap, Vec<Oval>)]) -> Result<Vec<Snapped>> {
        let (level, mut snapped) = (Level::new(), Vec::new());
        for (octave, (snap, ovals)) in ovals.iter().enumerate() {
            let cells = self.fields.octave(octave);
            snapped.par_extend(
                ovals
                    .par_iter()
                    .map(|oval| dispatch!(level, simd => snap::snap(simd, cells, snap, oval))),
            );
        }
        Ok(snapped)
    }

    async fn look(&mut self, looks: &[Look], masks: &[f32]) -> Result<Vec<Vec<f32>>> {
        Ok(network::look(&self.fields.intensity, looks, masks, &self.spares))
    }

    async fn load_objects(&mut self, objects: &Objects<'_>, courses: &Courses) -> Result<()> {
        let slot = |ObjectStart { shape, .. }: &ObjectStart| {
            objects.meshes[shape.mesh as usize].stretched(shape.centre, shape.radii)
        };
        let map = |map: &Option<&Map>| map.map(ScalarField::of_map).unwrap_or_default();
        self.spares = Default::default();
        self.fields.maps = objects.maps.iter().map(map).collect();
        self.slots = objects.starts.par_iter().map(slot).collect();
        self.schedule.insert(Schedule::new(objects)).begin(courses);
        self.run_due(&[Kernel::Geometry]);
        Ok(())
    }

    async fn follow(&mut self, courses: &Courses) -> Result<()> {
        self.schedule.iter_mut().for_each(|schedule| schedule.begin(courses));
        Ok(())
    }

    async fn run_rounds(&mut self) -> Result<Vec<Standing>> {
        // The host first claims the memory that new courses will need.
        if self.schedule.as_mut().is_some_and(|schedule| !std::mem::take(&mut schedule.has_news)) {
            self.run_due(&round());
        }
        Ok(self.schedule.iter().flat_map(|schedule| &schedule.standings).copied().collect())
    }

    async fn finish(&mut self, lattices: &[Option<Lattice>]) -> Result<Vec<Option<FinishedMesh>>> {
        (self.schedule, self.fields.maps) = Default::default();
        let export = |(slot, lattice): (Slot, &Option<Lattice>)| {
            Some(export::export(&slot, lattice.as_ref()?))
        };
        Ok(std::mem::take(&mut self.slots).into_par_iter().zip(lattices).map(export).collect())
    }

    async fn integrate(&mut self, models: &[SeriesModel]) -> Result<Vec<Sums>> {
        let (level, volume) = (Level::new(), &self.fields.intensity);
        let integrate = |model| dispatch!(level, simd => integral::integrate(simd, volume, model));
        Ok(models.par_iter().map(integrate).collect())
    }

    async fn profiles(&mut self, models: &[SeriesModel]) -> Result<Vec<Vec<Profile>>> {
        let (level, volume) = (Level::new(), &self.fields.intensity);
        let profiles = |model| dispatch!(level, simd => integral::profiles(simd, volume, model));
        Ok(models.par_iter().map(profiles).collect())
    }
}

#[inline(always)]
fn run<S: Simd>(
    simd: S,
    kernel: Kernel,
    fields: &Fields,
    plan: &Plan,
    slot: &mut Slot,
    scratch: &mut Scratch,
) {
    slot.rays.resize(slot.vertices.len(), Ray::ZERO);
    slot.trellis.resize(slot.vertices.len(), Trellis::ZERO);
    match kernel {
        Kernel::Remesh => remesh::remesh(plan, slot, &mut scratch.remesh),
        Kernel::Geometry => geometry::geometry(plan, slot, &mut scratch.quads),
        Kernel::Sample => sample::sample(simd, fields, plan, slot),
        Kernel::Interior => {
            interior::interior(simd, &fields.intensity, plan, slot, &mut scratch.bits)
        }
        Kernel::Statistics => statistics::statistics(simd, plan, slot, &mut scratch.quads),
        Kernel::Score => score::score(simd, fields.maps.get(plan.slot as usize), plan, slot),
        Kernel::Search => search::search(simd, plan, slot, &mut scratch.search),
        Kernel::Solve => solve::solve(simd, plan, slot, &mut scratch.solve),
        Kernel::Displace => displace::displace(simd, plan, slot, &mut scratch.displace),
        Kernel::Assess => assess::assess(
            simd,
            &fields.intensity,
            plan,
            slot,
            &mut scratch.quads,
            &mut scratch.crossings,
        ),
    }
}
