//! The kernels in vectorised Rust, one file per kernel, named as its shader.
//!
//! A round runs object by object, so that each stays in one core's cache. A ray's 16 samples are
//! one SIMD vector, at whichever instruction set the processor offers.

mod assess;
mod boundary;
mod clearance;
mod displace;
mod geometry;
mod gradient;
mod integral;
mod interior;
mod lanes;
mod rasterise;
mod remesh;
mod ring;
mod sample;
mod score;
mod search;
mod smooth;
mod solve;
mod statistics;
mod triple;
mod viterbi;

pub(crate) use rasterise::rasterise_cells;
pub(crate) use smooth::smoothed;

use crate::Result;
use crate::kernel::{
    Allowance, Backend, Bits, Contents, Field, Kernel, Lattice, ObjectSpace, Plan, Profile, Ray,
    Report, SeriesModel, Slot, Sums, Trellis,
};
use fearless_simd::{Level, Simd, dispatch};
use rayon::prelude::*;
use sample::ScalarField;
use std::cell::RefCell;
use std::mem::swap;

/// Runs kernels on the threads of the current rayon pool.
#[derive(Debug, Default)]
pub struct Cpu {
    allowance: Allowance,
    fields: Fields,
    slots: Vec<Slot>,
    /// Whether slots keep their rays and trellis between calls.
    keep_everything: bool,
}

#[derive(Debug, Default)]
struct Fields {
    intensity: ScalarField,
    gradient: [ScalarField; 3],
}

/// Each thread's working memory, so that an iteration allocates nothing.
#[derive(Default)]
struct Scratch {
    rays: Vec<Ray>,
    trellis: Vec<Trellis>,
    remesh: remesh::Scratch,
    solve: solve::Scratch,
    displace: displace::Scratch,
    viterbi: viterbi::Scratch,
    quads: [Vec<ring::Quad>; 2],
    crossings: Vec<ring::Quad>,
    values: [Vec<f32>; 2],
    bits: Bits,
}

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

#[cfg(any(feature = "bench", feature = "internals"))]
impl Cpu {
    /// A back end whose slots keep what kernels hand to each other, so that kernels can be run one
    /// call at a time. By default each thread lends that memory to the object it is working on.
    pub fn stepwise() -> Self {
        Self { keep_everything: true, ..Self::default() }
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

    async fn load_batch(&mut self, slots: Vec<Slot>) -> Result<()> {
        self.slots = slots;
        Ok(())
    }

    async fn rearrange(&mut self, slots_and_capacities: &[(u32, u32)]) -> Result<()> {
        let keep =
            |&(slot, capacity): &(u32, u32)| Slot { capacity, ..self.slots[slot as usize].clone() };
        self.slots = slots_and_capacities.par_iter().map(keep).collect();
        Ok(())
    }

    async fn advance(&mut self, plans: &[Plan], kernels: &[Kernel]) -> Result<Vec<Report>> {
        let mut pending = plans.iter().peekable();
        let planned = (0..).zip(&mut self.slots);
        let work: Vec<_> = planned
            .filter_map(|(index, slot)| Some((pending.next_if(|plan| plan.slot == index)?, slot)))
            .collect();
        let (level, fields, borrow) = (Level::new(), &self.fields, !self.keep_everything);
        let advance = |(plan, slot): (&Plan, &mut Slot)| {
            SCRATCH.with_borrow_mut(|scratch| {
                let exchange = |slot: &mut Slot, scratch: &mut Scratch| {
                    if borrow {
                        swap(&mut slot.rays, &mut scratch.rays);
                        swap(&mut slot.trellis, &mut scratch.trellis);
                    }
                };
                exchange(slot, scratch);
                for &kernel in kernels {
                    dispatch!(level, simd => run(simd, kernel, fields, plan, slot, scratch));
                }
                exchange(slot, scratch);
                slot.report
            })
        };
        Ok(work.into_par_iter().with_max_len(1).map(advance).collect())
    }

    async fn rasterise(&mut self, lattices: &[Lattice]) -> Result<Vec<Bits>> {
        let rasterise = |(slot, lattice)| {
            let mut bits = Bits::new();
            rasterise::rasterise(slot, lattice, &mut bits);
            bits
        };
        Ok(self.slots.par_iter().zip(lattices).map(rasterise).collect())
    }

    async fn fetch(&mut self, _: Contents) -> Result<Vec<Slot>> {
        Ok(self.slots.clone())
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
        Kernel::Score => score::score(simd, plan, slot),
        Kernel::Search => {
            search::search(simd, plan, slot, &mut scratch.values, &mut scratch.viterbi)
        }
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
