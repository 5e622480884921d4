//! The kernels of an iteration, on a batch of meshes that is part of the way through its fit.
//!
//! Each run is one iteration with a call per kernel, so every kernel meets the data that it would
//! in a fit. A fit on the CPU is faster than their sum, since it keeps an object in the cache.

use super::clock::{Clock, Measurement, Trial};
use super::images::{NucleiImage, Size};
use super::output::Output;
use super::results::Parameter::{Count, Number, Size as Sides};
use super::results::Work;
use super::workload::Kernels;
use crate::cpu::Cpu;
use crate::geometry::Index3;
use crate::kernel::constants::{INTERIOR_SIDE_3D, LANES, LAPLACIAN_SCALE, SWEEPS};
use crate::kernel::{
    Backend, Field, Kernel, Lattice, Plan, Slot, Stepwise, Stiffness, Window, round,
};
use crate::start::survey;
use crate::{Result, mesh};

/// The bytes per vertex of a position or direction, of six neighbours, and of a column of the trellis.
const POINT: usize = 12;
const RING: usize = 24;
const COLUMN: usize = 4 * LANES;

/// A kernel, its name, the least bytes that it moves per vertex, and what it leaves in a slot.
type Step = (Kernel, &'static str, usize, fn(&Slot) -> Vec<f32>);

/// Remeshing comes last, since after it two back ends may number their vertices differently.
const STEPS: [Step; 10] = [
    (Kernel::Geometry, "geometry", 3 * POINT + RING, |slot| {
        slot.rays.iter().flat_map(|ray| <[f32; 4]>::from(ray.direction.push(ray.area))).collect()
    }),
    (Kernel::Sample, "sample", 2 * POINT + 2 * COLUMN, |slot| {
        slot.trellis.iter().flat_map(|column| column.samples).collect()
    }),
    (Kernel::Interior, "interior", 2 * POINT + RING, |slot| {
        vec![slot.report.median, slot.report.level]
    }),
    (Kernel::Statistics, "statistics", COLUMN, |slot| slot.regions.evidence.to_vec()),
    (Kernel::Score, "score", 2 * COLUMN, |slot| {
        slot.trellis.iter().flat_map(|column| column.costs).collect()
    }),
    (Kernel::Search, "search", COLUMN + RING + 8, |slot| {
        slot.rays.iter().map(|ray| ray.offset).collect()
    }),
    (Kernel::Solve, "solve", 3 * POINT + RING + 8, displacements),
    (Kernel::Displace, "displace", 3 * POINT + RING, |slot| {
        slot.vertices.iter().map(|vertex| vertex.travel).collect()
    }),
    (Kernel::Assess, "assess", 2 * POINT + 2 * COLUMN, |slot| {
        vec![slot.report.support, slot.report.contrast]
    }),
    (Kernel::Remesh, "remesh", 2 * (POINT + RING), |slot| {
        let reach = slot.vertices.iter().map(|vertex| vertex.position.norm()).sum();
        vec![slot.report.count as f32, reach]
    }),
];

/// A step of conjugate gradients is timed as the difference between solves of none and of these,
/// which are too few for any to converge.
const CG_STEPS: u32 = 3;
/// Points along each side of a mesh's bounds, which is about one per voxel.
const RASTER_SIDE: usize = 18;

fn displacements(slot: &Slot) -> Vec<f32> {
    slot.rays.iter().flat_map(|ray| <[f32; 3]>::from(ray.displacement)).collect()
}

pub struct Meshes {
    nuclei: NucleiImage,
    slots: Vec<Slot>,
    plans: Vec<Plan>,
}

impl Meshes {
    pub fn new(size: Size) -> Result<Self> {
        let mut meshes =
            Self { nuclei: NucleiImage::for_kernels(size)?, slots: Vec::new(), plans: Vec::new() };
        pollster::block_on(meshes.begin_fit())?;
        Ok(meshes)
    }

    /// Runs the first round on the CPU, so that every machine starts from the same meshes.
    async fn begin_fit(&mut self) -> Result<()> {
        let (mut cpu, mut targets) = (Cpu::default(), self.nuclei.targets()?);
        cpu.load_field(&self.field()?).await?;
        survey(&mut cpu, &mut targets).await?;
        let settings = NucleiImage::settings();
        let first =
            (0..).zip(&targets).map(|(slot, target)| mesh::first_round(target, &settings, slot));
        let (slots, plans): (Vec<_>, Vec<_>) = first.unzip();
        cpu.load_batch(slots).await?;
        cpu.advance(&plans, &[vec![Kernel::Geometry], round(), vec![Kernel::Remesh]].concat())
            .await?;
        self.slots = cpu.fetch().await?;
        self.plans = plans.into_iter().map(|plan| Plan { restart: 0, ..plan }).collect();
        Ok(())
    }

    fn field(&self) -> Result<Field<'_>> {
        let image = &self.nuclei.image;
        Ok(Field::whole(image, Window::of(image)?, NucleiImage::settings().blur))
    }

    fn plans_with_steps(&self, iterations: u32) -> Vec<Plan> {
        let limited =
            |plan: &Plan| Plan { stiffness: Stiffness { iterations, ..plan.stiffness }, ..*plan };
        self.plans.iter().map(limited).collect()
    }

    fn vertices(&self) -> usize {
        self.slots.iter().map(|slot| slot.vertices.len()).sum()
    }

    fn work(&self, name: &'static str, bytes: usize) -> Work {
        let Stiffness { membrane, plate, iterations, .. } = self.plans[0].stiffness;
        let prior =
            [("membrane", membrane), ("plate", plate), ("laplacian_scale", LAPLACIAN_SCALE)];
        let prior = prior.map(|(name, weight)| (name, Number(weight.into())));
        let own = match name {
            "sample" | "score" | "statistics" | "assess" => {
                vec![("samples_per_vertex", Count(LANES))]
            }
            "search" => {
                vec![("samples_per_vertex", Count(LANES)), ("sweeps", Count(SWEEPS as usize))]
            }
            "interior" => vec![("lattice", Sides([INTERIOR_SIDE_3D as usize; 3]))],
            "rasterise" => vec![("lattice", Sides([RASTER_SIDE; 3]))],
            "solve" => [&prior[..], &[("most_steps", Count(iterations as usize))]].concat(),
            "solve_step" => prior.to_vec(),
            _ => Vec::new(),
        };
        Work::new(name, bytes).with(own).with([
            ("size", Sides(self.nuclei.image.grid().size())),
            ("objects", Count(self.slots.len())),
            ("vertices", Count(self.vertices())),
            ("largest_radius", Number(self.nuclei.radius)),
        ])
    }

    /// The first iteration is the warm-up, and gives the outputs.
    async fn iterations(&self, backend: &mut impl Stepwise, clock: &Clock) -> Result<Vec<Trial>> {
        let (mut trials, mut totals) = (Vec::<Trial>::new(), Vec::new());
        while clock.wants_more(&totals) {
            let mut total = Measurement::default();
            for (index, (kernel, name, bytes, read)) in STEPS.into_iter().enumerate() {
                let (sample, _) =
                    clock.time(async || backend.advance(&self.plans, &[kernel]).await).await?;
                if totals.is_empty() {
                    let (work, output) =
                        (self.work(name, bytes * self.vertices()), fetch(backend, read).await?);
                    trials.push(Trial { work, samples: Vec::new(), output });
                }
                trials[index].samples.push(sample);
                total.seconds += sample.seconds / STEPS.len() as f64;
            }
            totals.push(total);
        }
        Ok(trials)
    }

    async fn solve_step(&self, backend: &mut impl Stepwise, clock: &Clock) -> Result<Trial> {
        let before: Vec<_> =
            STEPS.iter().map(|step| step.0).take_while(|&kernel| kernel != Kernel::Solve).collect();
        backend.advance(&self.plans, &before).await?;
        let [none, some] = [0, CG_STEPS].map(|steps| self.plans_with_steps(steps));
        let mut samples = Vec::new();
        while clock.wants_more(&samples) {
            let (less, _) =
                clock.time(async || backend.advance(&none, &[Kernel::Solve]).await).await?;
            let (more, _) =
                clock.time(async || backend.advance(&some, &[Kernel::Solve]).await).await?;
            samples.push(more.per_step_beyond(less, CG_STEPS));
        }
        let work = self.work("solve_step", (RING + 32) * self.vertices());
        Ok(Trial { work, samples, output: fetch(backend, displacements).await? })
    }

    async fn rasterise(&self, backend: &mut impl Stepwise, clock: &Clock) -> Result<Trial> {
        let side = Index3::repeat(RASTER_SIDE as i32);
        let lattice = |slot: &Slot| Lattice::filling(slot.report.bounds(), side);
        let lattices: Vec<_> = self.slots.iter().map(lattice).collect();
        let (samples, bits) = clock.repeat(async || backend.rasterise(&lattices).await).await?;
        // Each row of the lattice is one word, which single precision holds exactly.
        let rows: Vec<_> = bits.concat().into_iter().map(|word| word as f32).collect();
        let work =
            self.work("rasterise", (POINT + RING) * self.vertices() + size_of_val(&rows[..]));
        Ok(Trial { work, samples, output: Output::Values(rows) })
    }
}

async fn fetch(backend: &mut impl Stepwise, read: fn(&Slot) -> Vec<f32>) -> Result<Output> {
    Ok(Output::Values(backend.fetch().await?.iter().flat_map(read).collect()))
}

impl Kernels for Meshes {
    async fn trials(&self, backend: &mut impl Stepwise, clock: &Clock) -> Result<Vec<Trial>> {
        backend.load_field(&self.field()?).await?;
        backend.load_batch(self.slots.clone()).await?;
        // Neither of these moves a vertex.
        let others =
            [self.solve_step(backend, clock).await?, self.rasterise(backend, clock).await?];
        backend.load_batch(self.slots.clone()).await?;
        // A GPU has the batch once it has answered.
        backend.advance(&self.plans, &[]).await?;
        Ok(self.iterations(backend, clock).await?.into_iter().chain(others).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_mesh_takes_all_the_steps_that_are_timed() {
        let meshes = Meshes::new(Size::Small).unwrap();
        let solved = async |steps| {
            let mut cpu = Cpu::stepwise();
            cpu.load_field(&meshes.field()?).await?;
            cpu.load_batch(meshes.slots.clone()).await?;
            let kernels = STEPS.map(|step| step.0);
            cpu.advance(&meshes.plans_with_steps(steps), &kernels[..7]).await?;
            cpu.fetch().await
        };
        let [fewer, all] =
            [CG_STEPS - 1, CG_STEPS].map(|steps| pollster::block_on(solved(steps)).unwrap());
        assert!(
            fewer.iter().zip(&all).all(|(fewer, all)| displacements(fewer) != displacements(all))
        );
    }
}
