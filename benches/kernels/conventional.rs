//! A conventional active surface: gradient descent on the internal and the external energy at once.
//!
//! It is given every advantage that is not the decoupling itself. In place of the paper's 2D grid
//! it has a triangle mesh with Pellicle's remeshing, so it has no poles and can enter hollows; its
//! semi-implicit step is solved by conjugate gradients; and it stops as soon as it is at rest.

use crate::force::Force;
use pellicle::internals::Cpu;
use pellicle::internals::{Index3, Kernel, Lattice, Meshing, Plan, Ring, Slot, Stepwise, Vec3};
use pellicle::{Grid, Labels, Result};

const STEPS_PER_REMESHING: usize = 5;
const MOST_STEPS: usize = 1000;
/// At rest, the surface's mean move along its normal is less than this many voxels a step.
const REST: f32 = 0.002;

/// The weights of the internal energy, and in voxels the length of an edge and of a step.
#[derive(Clone, Copy, Debug)]
pub struct Descent {
    pub membrane: f32,
    pub plate: f32,
    pub edge_length: f32,
    pub time_step: f32,
}

/// Moves a first shape until it is at rest, and returns it with the number of steps.
pub async fn evolve(
    first: &(Slot, Plan),
    force: &Force,
    descent: Descent,
) -> Result<(Slot, usize)> {
    let meshing = Meshing {
        resolution: f32::MAX,
        shortest_edge: descent.edge_length,
        collapse_below: 0.6,
        finest: 1.0,
        coarsest: 1.0,
        relaxation: 0.5,
        ..first.1.meshing
    };
    let (plan, mut slot) =
        (Plan { meshing, ..first.1 }, Slot { capacity: 100_000, ..first.0.clone() });
    let (origin, mut cpu, mut steps) = (plan.space.origin.cast::<f32>(), Cpu::default(), 0);
    let (mut volume, mut calm) = (f32::INFINITY, 0);
    loop {
        cpu.load_batch(vec![slot]).await?;
        let report =
            cpu.advance(&[plan], &[Kernel::Geometry, Kernel::Remesh, Kernel::Geometry]).await?[0];
        slot = cpu.fetch().await?.remove(0);
        let moved = (report.volume - volume).abs() / report.area / STEPS_PER_REMESHING as f32;
        (volume, calm) = (report.volume, if moved < REST { calm + 1 } else { 0 });
        if calm == 2 || steps >= MOST_STEPS || report.radius < 1.0 {
            return Ok((slot, steps));
        }
        let mut positions: Vec<_> = slot.vertices.iter().map(|vertex| vertex.position).collect();
        for _ in 0..STEPS_PER_REMESHING {
            let pushed: Vec<_> =
                positions.iter().map(|at| at + descent.time_step * force.at(at + origin)).collect();
            solve(&slot.rings, descent, &pushed, &mut positions);
        }
        steps += STEPS_PER_REMESHING;
        slot.vertices.iter_mut().zip(positions).for_each(|(vertex, at)| vertex.position = at);
    }
}

/// Solves `(I + time_step (membrane K + plate K²)) x = pushed` for the Laplacian `K`, from the `x`
/// that is given.
fn solve(
    rings: &[Ring],
    Descent { membrane, plate, time_step, .. }: Descent,
    pushed: &[Vec3],
    x: &mut [Vec3],
) {
    let laplacian = |values: &[Vec3]| -> Vec<Vec3> {
        let spokes = |(ring, own): (&Ring, &Vec3)| {
            ring.iter().map(|other| own - values[other]).sum::<Vec3>() / 6.0
        };
        rings.iter().zip(values).map(spokes).collect()
    };
    let apply = |values: &[Vec3]| -> Vec<Vec3> {
        let once = laplacian(values);
        let terms = values.iter().zip(&once).zip(laplacian(&once));
        terms
            .map(|((own, once), twice)| own + time_step * (membrane * once + plate * twice))
            .collect()
    };
    let dot = |a: &[Vec3], b: &[Vec3]| a.iter().zip(b).map(|(a, b)| a.dot(b)).sum::<f32>();
    let mut residual: Vec<_> =
        pushed.iter().zip(apply(x)).map(|(wanted, got)| wanted - got).collect();
    let (mut direction, mut energy) = (residual.clone(), dot(&residual, &residual));
    // The tolerance of Pellicle's own solver.
    let small_enough = 1e-4 * energy;
    while energy > small_enough {
        let applied = apply(&direction);
        let length = energy / dot(&direction, &applied);
        x.iter_mut().zip(&direction).for_each(|(x, along)| *x += length * along);
        residual.iter_mut().zip(&applied).for_each(|(left, applied)| *left -= length * applied);
        let keep = dot(&residual, &residual) / energy;
        energy *= keep;
        direction.iter_mut().zip(&residual).for_each(|(along, left)| *along = left + keep * *along);
    }
}

/// The voxels inside a surface.
pub async fn labels(slot: Slot, plan: &Plan, grid: &Grid) -> Result<Labels> {
    let (bounds, mut cpu) = (plan.space.bounds(), Cpu::default());
    let lattice = Lattice::filling(bounds, Index3::from(grid.size().map(|side| side as i32)));
    cpu.load_batch(vec![slot]).await?;
    let bits = cpu.rasterise(&[lattice]).await?.remove(0);
    Ok(Labels::U8(ndarray::Array3::from_shape_fn(grid.shape(), |(z, y, x)| {
        (bits[(z * grid.size()[1] + y) * lattice.row_words() + x / 32] >> (x % 32) & 1) as u8
    })))
}
