//! The Decoupled Active Surface and Contour: what a fit asks of any back end.
//!
//! An iteration measures where the boundary seems to be, by a search over a trellis of nodes along
//! the normals; weighs those measurements against a smoothness prior, in one linear solve; moves;
//! and resamples the mesh. `docs/method.md` gives each step, and where it departs from the paper.
//!
//! A fit has three phases, and the back end runs each by itself. First, several coarse hypotheses
//! per object grow side by side, and the poor ones are dropped. Then the best is refined, held near
//! the shape that it found. A crisp boundary is polished last.

mod batch;
mod hypotheses;
mod level;
mod refinement;
mod untangle;
mod verdict;

use crate::job::{Settings, Status};
use crate::kernel::constants::MAX_VERTICES;
use crate::kernel::{
    Backend, FinishedMesh, Lattice, LiveGeometry, LiveShape, Purpose, Report, Ring, Slot, Standing,
    Track, Vertex,
};
use crate::start::PlacedStart;
use crate::{Error, Result};
use batch::{Batch, Route, courses};
use rayon::prelude::*;
use refinement::{cut_by_border, polish, refinement};
use std::ops::{ControlFlow, Range};
use untangle::untangle;
use verdict::verdict;

/// What a slot holds for each vertex between rounds.
pub const VERTEX_BYTES: usize = size_of::<Vertex>() + size_of::<Ring>();

/// One object's outcome.
#[derive(Clone, Debug)]
pub struct Fitted {
    /// `None` unless the status says that it is fitted. Its bits are those of `lattice`.
    pub mesh: Option<FinishedMesh>,
    pub lattice: Lattice,
    pub report: Report,
    pub status: Status,
}

/// Fits every target to the back end's field. The shapes are shown under the targets' `labels`.
/// `watch` hears the share of the work that is done whenever the back end answers, and may cancel.
pub async fn fit(
    backend: &mut impl Backend,
    targets: &[PlacedStart],
    labels: &[u32],
    settings: &Settings,
    mut watch: impl FnMut(f32) -> ControlFlow<()>,
) -> Result<Vec<Fitted>> {
    if watch(0.0).is_break() {
        return Err(Error::Cancelled);
    }
    let Batch { objects, first_courses, last_levels } = Batch::new(targets, settings);
    let slots = objects.shapes.len();
    let vertices = objects.shapes.iter().map(|shape| shape.capacity as usize).sum();
    backend.allowance().claim(Purpose::Fit, bytes(slots, vertices))?;
    backend.load_objects(&objects, &first_courses).await?;
    let mut phases = Phases { backend, targets, labels, slots, watch };
    let grown = phases.run(0.0..0.6).await?;

    let refine = |(target, standing): (_, &Standing)| match standing.has_collapsed {
        0 => refinement(target, settings, &standing.report),
        _ => Route::NONE,
    };
    let routes: Vec<Route> = targets.iter().zip(&grown).map(refine).collect();
    let refined = phases.follow(&routes, &grown, 0.6..0.95).await?;

    let polish = |((target, route), standing): ((_, &Route), &Standing)| {
        let last = route
            .levels
            .last()
            .unwrap_or(&first_courses.levels[last_levels[standing.leader as usize]]);
        match standing.has_collapsed {
            0 => Route {
                position: cut_by_border(target),
                levels: polish(target, settings, last, &standing.report),
                ..Route::NONE
            },
            _ => Route::NONE,
        }
    };
    let routes: Vec<Route> = targets.iter().zip(&routes).zip(&refined).map(polish).collect();
    let polished = phases.follow(&routes, &refined, 0.95..1.0).await?;

    let status = |index: usize| {
        let unfinished = grown[index].is_restless | refined[index].is_restless != 0;
        verdict(&targets[index], &objects.starts[index], &polished[index], unfinished)
    };
    finish(backend, targets, &polished, (0..targets.len()).map(status).collect()).await
}

async fn finish(
    backend: &mut impl Backend,
    targets: &[PlacedStart],
    standings: &[Standing],
    statuses: Vec<Status>,
) -> Result<Vec<Fitted>> {
    let lattice = |index: usize| {
        let lattice = Lattice::of_voxels(&targets[index].space, standings[index].report.bounds());
        statuses[index].is_fitted().then_some(lattice)
    };
    let lattices: Vec<_> = (0..targets.len()).map(lattice).collect();
    let meshes = backend.finish(&lattices).await?;
    let fitted = |(index, mesh): (usize, Option<FinishedMesh>)| {
        let (report, status) = (standings[index].report, statuses[index]);
        let fitted =
            Fitted { mesh, lattice: lattices[index].unwrap_or(Lattice::ZERO), report, status };
        untangle(fitted, &targets[index].space)
    };
    Ok(meshes.into_par_iter().enumerate().map(fitted).collect())
}

/// The first shape and plan of a target's first hypothesis, for timing single kernels.
#[cfg(any(feature = "bench", feature = "internals"))]
pub fn first_round(
    target: &PlacedStart,
    settings: &Settings,
    slot: u32,
) -> (Slot, crate::kernel::Plan) {
    let Batch { objects, first_courses, .. } = Batch::new(std::slice::from_ref(target), settings);
    let (shape, position) = (objects.shapes[0], first_courses.courses[0].position);
    let track = Track { position, level: first_courses.levels[0], restart: 1, ..Track::ZERO };
    let mesh = objects.meshes[shape.mesh as usize].stretched(shape.centre, shape.radii);
    (Slot { capacity: shape.capacity, ..mesh }, track.plan(slot, target.space))
}

/// The most memory that so many slots, with room for so many vertices in all, take on the host.
fn bytes(slots: usize, vertices: usize) -> usize {
    2 * (slots * (size_of::<Track>() + size_of::<Slot>()) + vertices * VERTEX_BYTES)
}

struct Phases<'a, B, W> {
    backend: &'a mut B,
    targets: &'a [PlacedStart],
    labels: &'a [u32],
    slots: usize,
    watch: W,
}

impl<B: Backend, W: FnMut(f32) -> ControlFlow<()>> Phases<'_, B, W> {
    /// Takes each object's leader along a route.
    async fn follow(
        &mut self,
        routes: &[Route],
        before: &[Standing],
        shares: Range<f32>,
    ) -> Result<Vec<Standing>> {
        if routes.iter().all(|route| route.levels.is_empty()) {
            return Ok(before.into());
        }
        self.backend.follow(&courses(routes)).await?;
        self.run(shares).await
    }

    /// Runs rounds until no track has any left. They make up these shares of the whole fit.
    async fn run(&mut self, shares: Range<f32>) -> Result<Vec<Standing>> {
        let mut done = 0.0_f32;
        loop {
            let standings = self.backend.run_rounds().await?;
            if let Some(standing) = standings.iter().find(|standing| standing.wanted > MAX_VERTICES)
            {
                let (count, limit) = (standing.wanted.into(), MAX_VERTICES.into());
                let cure = "lower its detail";
                return Err(Error::TooLarge { what: "vertices in one object", count, limit, cure });
            }
            let mean = standings.iter().map(|standing| standing.share_done).sum::<f32>()
                / standings.len() as f32;
            done = done.max(mean);
            if (self.watch)(shares.start + done * (shares.end - shares.start)).is_break() {
                return Err(Error::Cancelled);
            }
            if standings.iter().all(|standing| standing.is_running == 0) {
                return Ok(standings);
            }
            let vertices = standings.iter().map(|standing| standing.capacity as usize).sum();
            self.backend.allowance().claim(Purpose::Fit, bytes(self.slots, vertices))?;
            let shapes = (0..).zip(self.targets).zip(self.labels);
            self.backend.show(shapes.map(|((object, target), &label)| LiveShape {
                label,
                space: target.space,
                shape: LiveGeometry::Leader(object),
            }));
        }
    }
}
