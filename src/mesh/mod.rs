//! The Decoupled Active Surface and Contour: what a fit asks of any back end.
//!
//! An iteration measures where the boundary seems to be, by a search over a trellis of nodes along
//! the normals; weighs those measurements against a smoothness prior, in one linear solve; moves;
//! and resamples the mesh. `docs/method.md` gives each step, and where it departs from the paper.
//!
//! A fit has up to four phases, and the back end runs each by itself. A coarse surface first settles
//! on the network's proposal, or swells from its start. Where the image is clear it grows on.
//! Then the surface is refined, and a crisp boundary is polished last.

mod batch;
mod doubt;
mod findings;
mod growth;
mod level;
mod refinement;
mod untangle;

use crate::assess::{Verdict, assess};
use crate::job::Settings;
use crate::kernel::constants::MAX_VERTICES;
use crate::kernel::{
    Backend, FinishedMesh, Lattice, LiveGeometry, LiveShape, Purpose, Report, Ring, Slot, Standing,
    Track, Vertex,
};
use crate::proposal::{Belief, Proposal, propose};
use crate::start::PlacedStart;
use crate::{Error, Result};
use batch::{Batch, Route, courses};
pub use doubt::{Backing, backing};
use doubt::{is_futile, is_in_doubt, needs_proposal, prefers_alone};
use findings::findings;
use rayon::prelude::*;
use refinement::{cut_by_border, polish, refinement};
use std::ops::{ControlFlow, Range};
use untangle::untangle;

/// What a slot holds for each vertex between rounds.
pub const VERTEX_BYTES: usize = size_of::<Vertex>() + size_of::<Ring>();

/// One object's outcome.
#[derive(Clone, Debug)]
pub struct Fitted {
    /// `None` unless the status says that it is fitted. Its bits are those of `lattice`.
    pub mesh: Option<FinishedMesh>,
    pub lattice: Lattice,
    pub report: Report,
    pub verdict: Verdict,
    pub belief: Option<Belief>,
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
    let mut heard =
        |shares: &Range<f32>, done: f32| watch(shares.start + done * (shares.end - shares.start));
    if heard(&(0.0..0.0), 0.0).is_break() {
        return Err(Error::Cancelled);
    }
    let those = |is_one: &dyn Fn(usize) -> bool| {
        Vec::from_iter((0..targets.len()).filter(|&at| is_one(at)))
    };
    // The shares of the work: the first proposals and their fit, then those of the doubtful.
    let first = those(&|index| needs_proposal(&targets[index]));
    let ends = if first.is_empty() { [0.0, 0.5, 0.8] } else { [0.5, 0.9, 0.95] };

    let mut proposals = vec![None; targets.len()];
    let proposed = propose(backend, targets, &first, |done| heard(&(0.0..ends[0]), done)).await?;
    first.iter().zip(proposed).for_each(|(&index, proposal)| proposals[index] = proposal);
    let all: Vec<_> = targets.iter().zip(proposals.iter().map(Option::as_ref)).collect();
    let mut fitted =
        fit_batch(backend, &all, labels, settings, |done| heard(&(ends[0]..ends[1]), done)).await?;

    let again = those(&|index| {
        !needs_proposal(&targets[index]) && is_in_doubt(&targets[index], &fitted[index])
    });
    let proposed =
        propose(backend, targets, &again, |done| heard(&(ends[1]..ends[2]), done)).await?;
    let some: Vec<_> =
        again.iter().zip(&proposed).map(|(&index, own)| (&targets[index], own.as_ref())).collect();
    let labels: Vec<u32> = again.iter().map(|&index| labels[index]).collect();
    let refitted =
        fit_batch(backend, &some, &labels, settings, |done| heard(&(ends[2]..1.0), done)).await?;
    for (index, proposed) in again.into_iter().zip(refitted) {
        if !prefers_alone(&targets[index], &fitted[index], &proposed) {
            fitted[index] = proposed;
        }
    }
    Ok(fitted)
}

type Target<'a> = (&'a PlacedStart, Option<&'a Proposal>);

async fn fit_batch(
    backend: &mut impl Backend,
    targets: &[Target<'_>],
    labels: &[u32],
    settings: &Settings,
    watch: impl FnMut(f32) -> ControlFlow<()>,
) -> Result<Vec<Fitted>> {
    if targets.is_empty() {
        return Ok(Vec::new());
    }
    let Batch { objects, first_routes } = Batch::new(targets, settings);
    let vertices = objects.starts.iter().map(|start| start.shape.capacity as usize).sum();
    let map_values = objects.maps.iter().flatten().map(|map| map.values.len()).sum();
    backend.allowance().claim(Purpose::Fit, bytes(targets.len(), vertices, map_values))?;
    backend.load_objects(&objects, &courses(&first_routes)).await?;
    let mut phases = Phases { backend, targets, labels, map_values, watch };
    let settled = phases.run(0.0..0.4).await?;

    let routes = |standings: &[Standing], route: &dyn Fn(usize, &Report) -> Route| {
        let route = |(index, standing): (usize, &Standing)| {
            let (target, proposal) = targets[index];
            let is_over = standing.has_collapsed != 0
                || (proposal.is_none() && is_futile(target, &standing.report));
            if is_over { Route::NONE } else { route(index, &standing.report) }
        };
        Vec::from_iter(standings.iter().enumerate().map(route))
    };
    let freedom = |index: usize| match targets[index] {
        (target, Some(_)) => growth::last_freedom(target, &settled[index].report),
        _ => 1.0,
    };
    let onward = routes(&settled, &|index, report| match targets[index] {
        (target, Some(_)) => growth::onward(target, settings, report),
        (target, None) => growth::unaided(target, settings),
    });
    let grown = phases.follow(&onward, &settled, 0.4..0.6).await?;
    let refining = routes(&grown, &|index, report| {
        refinement(targets[index].0, settings, report, freedom(index))
    });
    let refined = phases.follow(&refining, &grown, 0.6..0.95).await?;
    let polishing = routes(&refined, &|index, report| {
        let (target, last) = (
            targets[index].0,
            first_routes[index].levels.iter().chain(&refining[index].levels).last(),
        );
        let levels = last.map(|last| polish(target, settings, last, report)).unwrap_or_default();
        Route { position: cut_by_border(target), levels, ..Route::NONE }
    });
    let polished = phases.follow(&polishing, &refined, 0.95..1.0).await?;

    let conclude = |(index, standing): (usize, &Standing)| {
        let (target, belief) = (targets[index].0, targets[index].1.map(|proposal| proposal.belief));
        let is_settled = grown[index].is_restless | refined[index].is_restless == 0;
        let verdict = assess(
            target,
            &findings(target, standing, is_settled || freedom(index) == 0.0, belief),
        );
        let lattice = Lattice::of_voxels(&target.space, standing.report.bounds());
        Fitted { mesh: None, lattice, report: standing.report, verdict, belief }
    };
    let fitted: Vec<Fitted> = polished.iter().enumerate().map(conclude).collect();
    let lattices = fitted.iter().map(|own| own.verdict.status.is_fitted().then_some(own.lattice));
    let meshes = backend.finish(&Vec::from_iter(lattices)).await?;
    let finish = |((fitted, mesh), (target, _)): ((Fitted, _), &Target<'_>)| {
        untangle(Fitted { mesh, ..fitted }, &target.space)
    };
    Ok(fitted.into_par_iter().zip(meshes).zip(targets).map(finish).collect())
}

/// The first shape and plan of a target without a proposal, for timing single kernels.
#[cfg(any(feature = "bench", feature = "internals"))]
pub fn first_round(
    target: &PlacedStart,
    settings: &Settings,
    slot: u32,
) -> (Slot, crate::kernel::Plan) {
    let Batch { objects, first_routes } = Batch::new(&[(target, None)], settings);
    let (shape, Route { position, levels, .. }) = (objects.starts[0].shape, &first_routes[0]);
    let track = Track { position: *position, level: levels[0], restart: 1, ..Track::ZERO };
    let mesh = objects.meshes[0].stretched(shape.centre, shape.radii);
    (Slot { capacity: shape.capacity, ..mesh }, track.plan(slot, target.space))
}

/// The most memory that so many slots, with room for so many vertices in all, and their maps take on the host.
fn bytes(slots: usize, vertices: usize, map_values: usize) -> usize {
    2 * (slots * (size_of::<Track>() + size_of::<Slot>())
        + vertices * VERTEX_BYTES
        + map_values * size_of::<f32>())
}

struct Phases<'a, B, W> {
    backend: &'a mut B,
    targets: &'a [Target<'a>],
    labels: &'a [u32],
    map_values: usize,
    watch: W,
}

impl<B: Backend, W: FnMut(f32) -> ControlFlow<()>> Phases<'_, B, W> {
    /// Takes each object along a route.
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
            if let Some(standing) =
                standings.iter().find(|standing| standing.report.wanted > MAX_VERTICES)
            {
                let (count, limit) = (standing.report.wanted.into(), MAX_VERTICES.into());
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
            self.backend
                .allowance()
                .claim(Purpose::Fit, bytes(standings.len(), vertices, self.map_values))?;
            let shapes = (0..).zip(self.targets).zip(self.labels);
            self.backend.show(shapes.map(|((object, (target, _)), &label)| LiveShape {
                label,
                space: target.space,
                shape: LiveGeometry::Slot(object),
            }));
        }
    }
}
