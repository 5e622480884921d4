//! Takes tracks through their courses on the device. The host records many rounds ahead, and those
//! that turn out not to be needed find no track due.

use super::iteration::solver_steps;
use super::layout::{CLUSTER_SIZE, Cluster, Entry, Judging, Original, PlacedStanding, PlacedTrack};
use super::memory::Array;
use super::page::{Common, Page};
use super::pipelines::{ENTER, JUDGE, PREPARE};
use super::recorder::{Dispatch, Recorder, Workgroups};
use super::repack::repack;
use crate::geometry::{Index3, Vec3};
use crate::kernel::constants::NONE;
use crate::kernel::{Course, Courses, Kernel, ObjectStart, Objects, Report, Rules, Slot, round};
use crate::{Error, Result};
use wgpu::BindGroup;

/// The most rounds between two answers, and the most submissions' worth of work. So a job can be cancelled soon.
const MOST_ROUNDS_AHEAD: usize = 32;
const MOST_STEPS_AHEAD: usize = 16;

pub struct Schedule {
    pub pages: Vec<Page>,
    pub common: Common,
    /// How each object stood at the last answer.
    pub standings: Vec<PlacedStanding>,
    /// For each slot, its faces less twice its vertices. Remeshing never changes that.
    pub face_excesses: Vec<i64>,
    pub is_flat: bool,
    rules: Rules,
    starts: Array,
    tracks: Array,
    standings_on_device: Array,
    clusters: Array,
    control: Array,
    phase: Phase,
}

/// The present courses.
struct Phase {
    courses: Array,
    levels: Array,
    /// The most that any of them may still take.
    rounds_left: usize,
    solver_steps: u32,
    has_begun: bool,
}

impl Phase {
    fn new(recorder: &Recorder, Courses { courses, levels }: &Courses) -> Result<Self> {
        let rounds = |course: &Course| {
            let own = &levels[course.first_level as usize..][..course.level_count as usize];
            own.iter().map(|level| level.rounds as usize).sum()
        };
        Ok(Self {
            courses: recorder.array_of(courses)?,
            levels: recorder.array_of(levels)?,
            rounds_left: courses.iter().map(rounds).max().unwrap_or(0),
            solver_steps: levels
                .iter()
                .map(|level| solver_steps(&level.stiffness))
                .max()
                .unwrap_or(0),
            has_begun: false,
        })
    }
}

impl Schedule {
    /// Makes the first shapes, and measures them.
    pub async fn new(
        recorder: &Recorder,
        field: &BindGroup,
        objects: &Objects<'_>,
        courses: &Courses,
    ) -> Result<Self> {
        let Objects { starts, meshes, maps, rules, .. } = objects;
        let is_flat = starts.iter().any(|start| start.space.is_flat());
        let most_objects = u64::from(CLUSTER_SIZE)
            * u64::from(recorder.limits().max_compute_workgroups_per_dimension);
        Error::check_gpu_limit("objects", starts.len() as u64, most_objects)?;
        let common = Common::new(recorder, recorder.array::<Report>(2 * starts.len())?, maps)?;
        let pages = Page::pack(
            recorder,
            &common,
            (0..).zip(starts.iter().map(|start| start.shape.capacity)),
            is_flat,
        )?;
        let excess = |mesh: &&Slot| {
            mesh.rings.iter().map(|ring| i64::from(ring.degree) - 6).sum::<i64>() / 3
        };
        let excesses: Vec<i64> = meshes.iter().map(excess).collect();
        let schedule = Self {
            standings: Vec::new(),
            face_excesses: starts.iter().map(|start| excesses[start.shape.mesh as usize]).collect(),
            is_flat,
            rules: *rules,
            starts: recorder.array_of(starts)?,
            tracks: recorder.array::<PlacedTrack>(starts.len())?,
            standings_on_device: recorder.array::<PlacedStanding>(starts.len())?,
            clusters: recorder.array_of(&clusters(starts))?,
            control: control(recorder, &pages)?,
            phase: Phase::new(recorder, courses)?,
            common,
            pages,
        };
        schedule.enter(recorder, objects)?;
        recorder.dispatch(schedule.judgement(recorder, true)?);
        schedule.record(recorder, field, &[Kernel::Geometry], 1).await?;
        Ok(schedule)
    }

    fn enter(
        &self,
        recorder: &Recorder,
        Objects { starts, meshes, pins, .. }: &Objects<'_>,
    ) -> Result<()> {
        let (mut originals, mut firsts) = (Vec::new(), Vec::new());
        for mesh in meshes {
            firsts.push(originals.len() as u32);
            originals.extend(
                mesh.vertices
                    .iter()
                    .zip(&mesh.rings)
                    .map(|(&vertex, &ring)| Original { vertex, ring }),
            );
        }
        let (kept, sent);
        // A mesh that is stretched is a sphere or a box, which later jobs will use too.
        let is_stock = meshes.len() == 1 && starts[0].shape.radii != Vec3::repeat(1.0);
        let originals = if is_stock {
            kept = recorder.device.table(&originals)?;
            kept.as_entire_binding()
        } else {
            sent = recorder.array_of(&originals)?;
            sent.binding()
        };
        let pins = recorder.array_of(pins)?;
        for page in &self.pages {
            let entry = |&(slot, place): &(u32, _)| {
                let shape = starts[slot as usize].shape;
                let (first_original, vertex_count) =
                    (firsts[shape.mesh as usize], meshes[shape.mesh as usize].report.count);
                Entry { place, slot, first_original, vertex_count }
            };
            let entries = recorder.array_of(&page.slots.iter().map(entry).collect::<Vec<_>>())?;
            let arrays = [
                (0, &page.jobs),
                (2, &self.starts),
                (3, &page.vertices),
                (4, &page.rings),
                (5, &self.tracks),
                (9, &entries),
                (11, &pins),
            ];
            let resources = arrays.map(|(binding, array)| (binding, array.binding()));
            recorder.launch(
                ENTER,
                resources.into_iter().chain([(10, originals.clone())]),
                [page.slots.len() as u32, 1, 1],
            )?;
        }
        Ok(())
    }

    pub fn follow(&mut self, recorder: &Recorder, courses: &Courses) -> Result<()> {
        self.phase = Phase::new(recorder, courses)?;
        self.judgement(recorder, true).map(|dispatches| recorder.dispatch(dispatches))
    }

    /// Takes in a round's reports or begins the courses, and then prepares the next round.
    fn judgement(&self, recorder: &Recorder, begins: bool) -> Result<Vec<Dispatch>> {
        let (rules, most_resident) = (self.rules, recorder.device.most_resident);
        let judging = recorder.array_of(&[Judging {
            rules,
            most_resident,
            begins: begins.into(),
            ..Judging::ZERO
        }])?;
        let own = [
            (1, &self.common.reports),
            (12, &judging),
            (13, &self.phase.courses),
            (14, &self.phase.levels),
        ];
        let groups = (self.clusters.bytes / size_of::<Cluster>()) as u32;
        let judge = recorder.bound(JUDGE, self.resources(&own), None, [groups, 1, 1])?;
        Ok([judge].into_iter().chain(self.preparation(recorder)?).collect())
    }

    fn preparation(&self, recorder: &Recorder) -> Result<Vec<Dispatch>> {
        let prepare = |page: &Page| {
            let own = [(0, &page.jobs), (3, &page.vertices), (4, &page.rings)];
            recorder.bound(PREPARE, self.resources(&own), None, [page.slots.len() as u32, 1, 1])
        };
        self.pages.iter().map(prepare).collect()
    }

    fn resources<'a>(&'a self, own: &[(u32, &'a Array)]) -> Vec<(u32, wgpu::BindingResource<'a>)> {
        let shared = [
            (2, &self.starts),
            (5, &self.tracks),
            (6, &self.standings_on_device),
            (7, &self.clusters),
            (8, &self.control),
        ];
        shared.iter().chain(own).map(|&(binding, array)| (binding, array.binding())).collect()
    }

    async fn record(
        &self,
        recorder: &Recorder,
        field: &BindGroup,
        kernels: &[Kernel],
        rounds: usize,
    ) -> Result<()> {
        let judgement = self.judgement(recorder, false)?;
        for _ in 0..rounds {
            for (page, offset) in self.pages.iter().zip((8..).step_by(16)) {
                let due = Workgroups::Indirect(wgpu::Buffer::clone(&self.control.buffer), offset);
                page.record(recorder, field, kernels, self.phase.solver_steps, Some(due)).await?;
            }
            recorder.dispatch(judgement.clone());
        }
        Ok(())
    }

    /// How many rounds to record before the next answer. A fit that `is_shown` takes one at a time,
    /// once it is known where its tracks lie.
    fn rounds_ahead(&self, recorder: &Recorder, is_shown: bool) -> usize {
        let Phase { rounds_left, has_begun, .. } = self.phase;
        let work = self.pages.iter().map(Page::work).sum::<u64>() * round().len() as u64;
        let steps = if recorder.is_lending() { 1 } else { MOST_STEPS_AHEAD };
        let most = match self.pages.iter().any(|page| page.is_spread) {
            _ if is_shown => usize::from(has_begun),
            // Even an idle round of a spread mesh takes hundreds of dispatches.
            true => usize::from(has_begun),
            false => recorder.pieces_per_step(work / steps as u64).min(MOST_ROUNDS_AHEAD),
        };
        most.min(rounds_left.max(has_begun.into()))
    }

    pub async fn run_rounds(
        &mut self,
        recorder: &Recorder,
        field: &BindGroup,
        is_shown: bool,
    ) -> Result<()> {
        let rounds = self.rounds_ahead(recorder, is_shown);
        self.record(recorder, field, &round(), rounds).await?;
        self.standings = recorder.read(&self.standings_on_device)?.await?.values().to_vec();
        self.phase.has_begun = true;
        if self.standings.iter().any(|placed| placed.standing.report.is_cut_short != 0) {
            return Err(Error::KernelCutShort);
        }
        if self.standings.iter().all(|placed| placed.is_stalled == 0) {
            self.phase.rounds_left = self.phase.rounds_left.saturating_sub(rounds);
            return Ok(());
        }
        let mut tracks: Vec<PlacedTrack> = recorder.read(&self.tracks)?.await?.values().to_vec();
        self.pages = repack(recorder, &self.pages, &self.common, &mut tracks, self.is_flat)?;
        self.control = control(recorder, &self.pages)?;
        recorder.write(&self.tracks.buffer, 0, &tracks)?;
        for (placed, track) in self.standings.iter_mut().zip(&tracks) {
            (placed.place, placed.is_stalled) = (track.place, 0);
        }
        recorder.write(&self.standings_on_device.buffer, 0, &self.standings)?;
        self.preparation(recorder).map(|dispatches| recorder.dispatch(dispatches))
    }
}

/// As `schedule/mod.wgsl` has it.
fn control(recorder: &Recorder, pages: &[Page]) -> Result<Array> {
    let words = [0].into_iter().chain(pages.iter().flat_map(|page| [page.heap as u32, 1, 0, 1]));
    recorder.array_of(&words.collect::<Vec<_>>())
}

/// The objects along a Z-order curve, so that each cluster's bounds are small.
fn clusters(starts: &[ObjectStart]) -> Vec<Cluster> {
    let along_curve = |origin: Index3| {
        let bit = |place: usize| u64::from(origin[place % 3] as u32 >> (place / 3) & 1) << place;
        (0..63).map(bit).sum::<u64>()
    };
    let mut order: Vec<u32> = (0..starts.len() as u32).collect();
    order.sort_by_cached_key(|&object| along_curve(starts[object as usize].space.origin));
    let cluster = |members: &[u32]| Cluster {
        members: std::array::from_fn(|index| *members.get(index).unwrap_or(&NONE)),
        ..Cluster::ZERO
    };
    order.chunks(CLUSTER_SIZE as usize).map(cluster).collect()
}
