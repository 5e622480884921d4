//! Single kernels, for tests and benchmarks.

use super::{Cpu, advance, rasterise};
use crate::Result;
use crate::kernel::{Bits, Kernel, Lattice, Plan, Report, Slot, Stepwise};
use rayon::prelude::*;

impl Cpu {
    /// A back end whose slots keep what kernels hand to each other, so that kernels can be run one
    /// call at a time. By default each thread lends that memory to the object it is working on.
    pub fn stepwise() -> Self {
        Self { keep_everything: true, ..Self::default() }
    }
}

impl Stepwise for Cpu {
    async fn load_batch(&mut self, slots: Vec<Slot>) -> Result<()> {
        self.slots = slots;
        Ok(())
    }

    async fn advance(&mut self, plans: &[Plan], kernels: &[Kernel]) -> Result<Vec<Report>> {
        let advance = |(slot, plan): (&mut Slot, &Plan)| {
            advance(&self.fields, plan, slot, kernels, !self.keep_everything);
            slot.report
        };
        Ok(self.slots.par_iter_mut().zip(plans).with_max_len(1).map(advance).collect())
    }

    async fn rasterise(&mut self, lattices: &[Lattice]) -> Result<Vec<Bits>> {
        let rasterise = |(slot, lattice)| {
            let mut bits = Bits::new();
            rasterise::rasterise(slot, lattice, &mut bits);
            bits
        };
        Ok(self.slots.par_iter().zip(lattices).map(rasterise).collect())
    }

    async fn fetch(&mut self) -> Result<Vec<Slot>> {
        Ok(self.slots.clone())
    }
}
