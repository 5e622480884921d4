//! The Decoupled Active Surface and Contour: the schedule, written once for every back end.
//!
//! An iteration measures where the boundary seems to be, by a search over a trellis of nodes along
//! the normals; weighs those measurements against a smoothness prior, in one linear solve; moves;
//! and resamples the mesh. `docs/method.md` gives each step, and where it departs from the paper.
//!
//! A fit has two phases. First, several coarse hypotheses per object grow side by side, and the
//! poor ones are dropped. Then the best is refined, held near the shape that it found.

mod contact;
mod contest;
mod hypotheses;
mod level;
mod merit;
mod refinement;
mod track;
mod untangle;
mod verdict;

use crate::job::{Settings, Status};
use crate::kernel::{
    Backend, Contents, Kernel, LiveGeometry, LiveShape, Plan, Purpose, Ring, Slot, Vertex,
};
use crate::start::PlacedStart;
use crate::{Error, Result};
use contest::Contest;
use rayon::prelude::*;
use std::ops::ControlFlow;
use track::Track;
use untangle::untangle;

/// The most vertices in one object's mesh.
pub const MAX_VERTICES: u32 = 500_000;

/// What a slot holds for each vertex between rounds.
pub const VERTEX_BYTES: usize = size_of::<Vertex>() + size_of::<Ring>();

/// Iterations between two reports to the host.
const ROUND_LENGTH: u32 = 4;

/// The kernels of one round, in order.
pub fn round() -> Vec<Kernel> {
    use Kernel::*;
    let first = [Remesh, Geometry, Sample, Interior, Statistics, Score, Search, Solve, Displace];
    let later = first.into_iter().filter(|&kernel| kernel != Interior);
    let later = (1..ROUND_LENGTH).flat_map(|_| later.clone());
    first.into_iter().chain(later).chain([Geometry, Assess]).collect()
}

/// One object's outcome.
#[derive(Clone, Debug)]
pub struct Fitted {
    /// Its mesh and last report.
    pub slot: Slot,
    /// How far to trust them.
    pub status: Status,
}

/// Fits every target to the back end's field. Afterwards slot `i` of the batch holds target `i`.
/// The shapes are shown under the targets' `labels`. `watch` hears the share of the work that is
/// done after each round, and may cancel.
pub async fn fit(
    backend: &mut impl Backend,
    targets: &[PlacedStart],
    labels: &[u32],
    settings: &Settings,
    mut watch: impl FnMut(f32) -> ControlFlow<()>,
) -> Result<Vec<Fitted>> {
    let (mut contests, mut slots) = (Vec::new(), Vec::new());
    // A few at a time, so that the memory for them is claimed before much of it is taken.
    let mut bytes = 0;
    for some in targets.chunks(256) {
        let begun: Vec<_> = some.par_iter().map(|target| Contest::new(target, settings)).collect();
        for (contest, own) in begun {
            bytes += contest.tracks.iter().map(Track::bytes).sum::<usize>();
            contests.push(contest);
            slots.extend(own);
        }
        backend.allowance().claim(Purpose::Fit, bytes)?;
    }
    backend.load_batch(slots).await?;
    let plan = |(slot, track): (u32, &mut Track)| {
        track.slot = slot;
        track.plan()
    };
    let plans: Vec<Plan> = (0..).zip(tracks(&mut contests)).map(plan).collect();
    let reports = backend.advance(&plans, &[Kernel::Geometry]).await?;
    tracks(&mut contests).zip(reports).for_each(|(track, report)| track.report = report);

    run(backend, &mut contests, labels, |share| watch(0.6 * share)).await?;
    contests.iter_mut().for_each(Contest::keep_winner);
    make_room(backend, &mut contests, true).await?;
    run(backend, &mut contests, labels, |share| watch(0.6 + 0.35 * share)).await?;
    contests.iter_mut().for_each(Contest::polish);
    run(backend, &mut contests, labels, |_| watch(1.0)).await?;

    let mut slots = backend.fetch(Contents::Mesh).await?;
    let mend =
        |(slot, contest): (&mut Slot, &Contest)| contest.status().is_fitted() && untangle(slot);
    if slots.par_iter_mut().zip(&contests).map(mend).reduce(|| false, |a, b| a | b) {
        backend.load_batch(slots.clone()).await?;
    }
    let fitted = |(slot, contest): (Slot, &Contest)| Fitted {
        status: if slot.vertices.is_empty() { Status::Collapsed } else { contest.status() },
        slot,
    };
    Ok(slots.into_iter().zip(&contests).map(fitted).collect())
}

/// The first shape and plan of a target's first hypothesis, for timing single kernels.
#[cfg(any(feature = "bench", feature = "internals"))]
pub fn first_round(target: &PlacedStart, settings: &Settings, slot: u32) -> (Slot, Plan) {
    let (contest, mut slots) = Contest::new(target, settings);
    (slots.swap_remove(0), Plan { slot, ..contest.tracks[0].plan() })
}

fn tracks<'a, 't>(contests: &'a mut [Contest<'t>]) -> impl Iterator<Item = &'a mut Track<'t>> {
    contests.iter_mut().flat_map(|contest| &mut contest.tracks)
}

/// Advances all tracks in step until none is running.
async fn run(
    backend: &mut impl Backend,
    contests: &mut [Contest<'_>],
    labels: &[u32],
    mut watch: impl FnMut(f32) -> ControlFlow<()>,
) -> Result<()> {
    let (round, mut done) = (round(), 0.0_f32);
    while contests.iter().any(Contest::is_running) {
        make_room(backend, contests, false).await?;
        backend.show(contests.iter().zip(labels).map(|(contest, &label)| LiveShape {
            label,
            space: contest.target.space,
            shape: LiveGeometry::Slot(contest.leader().slot),
        }));

        let mut reports = backend.advance(&contact::plans(contests), &round).await?.into_iter();
        contests.iter_mut().for_each(|contest| contest.record(&mut reports));
        done =
            done.max(contests.iter().map(Contest::share_done).sum::<f32>() / contests.len() as f32);
        if watch(done).is_break() {
            return Err(Error::Cancelled);
        }
    }
    Ok(())
}

/// Enlarges the slots that the next round could fill, and frees those of dropped hypotheses.
async fn make_room(
    backend: &mut impl Backend,
    contests: &mut [Contest<'_>],
    mut needed: bool,
) -> Result<()> {
    for track in tracks(contests) {
        needed |= track.grow()?;
    }
    if !needed {
        return Ok(());
    }
    backend.allowance().claim(Purpose::Fit, tracks(contests).map(|track| track.bytes()).sum())?;
    let tracks = (0..).zip(tracks(contests));
    let kept: Vec<_> = tracks
        .map(|(new, track)| (std::mem::replace(&mut track.slot, new), track.capacity))
        .collect();
    backend.rearrange(&kept).await
}
