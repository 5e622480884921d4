//! Live fits in a renderer's frames.

mod jobs;

use super::Source;
use super::keeping::{seed_of, split_by_seeds};
use super::outcome::Outcome;
use super::pipeline;
use super::starts::in_label_order;
use crate::find;
use crate::geometry::Surface;
use crate::gpu::{Canvas, Device, FieldCache, Gpu, LiveShapes, Surfaces, Task};
use crate::image::{Grid, Labels, Mask};
use crate::job::{Hint, Object, Segmentation, Settings, Start};
use crate::masks::merged;
use crate::{Error, Result};
use jobs::{Stepped, conclude, fit, search};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::task::Poll;

/// The objects of one image, fitted a round per frame through the caller's encoders, and ready to
/// be drawn at every round.
///
/// Starts that are [added](Self::add) together make way for each other and give the result of
/// [`Engine::segment`](super::Engine::segment). Others share out only the voxels in which they
/// overlap. So no result depends on the timing of frames, or on when other objects come and go.
pub struct Scene {
    device: Device,
    source: Arc<Source<'static>>,
    cache: FieldCache,
    canvas: Canvas,
    fits: Vec<Fit>,
    searches: Vec<Search>,
    finished: Finished,
    /// Brings `segmentation` up to date with `finished`.
    conclusion: Option<Stepped<(Vec<Object>, Labels)>>,
    segmentation: Segmentation,
    /// The finished objects that it does not hold as they are now.
    unconcluded: BTreeSet<u32>,
    revision: u64,
    finished_changed: bool,
    surfaces_changed: bool,
    needs_redraw: bool,
}

/// Snapshots share those that have not changed.
type Finished = BTreeMap<u32, Arc<(Start, Outcome)>>;

/// The finished objects of a [`Scene`] at one moment, for it to [return to](Scene::restore).
#[derive(Clone, Default)]
pub struct Snapshot(Finished);

/// Starts that wait for what a search makes of them.
struct Search {
    job: Stepped<Vec<Start>>,
    given: Vec<Start>,
    settings: Settings,
}

/// Starts that were added together.
struct Fit {
    job: Stepped<BTreeMap<u32, Outcome>>,
    live: LiveShapes,
    /// Those that are still wanted. The others run on unseen, since their neighbours feel them.
    starts: BTreeMap<u32, Start>,
    /// Whether their labels have been promised to nobody, and may move up if a guess is wrong.
    closes_ranks: bool,
}

impl Scene {
    /// The largest label that the [label texture](Self::label_texture) holds, and so a scene.
    pub const MAX_LABEL: u32 = u16::MAX as u32;

    pub(super) fn new(device: &Device, source: Source<'static>) -> Result<Self> {
        let source = source.unpadded()?;
        let labels = Labels::empty(source.grid().shape(), 0);
        Ok(Self {
            device: device.clone(),
            cache: FieldCache::default(),
            canvas: Canvas::new(device, source.grid(), source.volume())?,
            source: Arc::new(source),
            fits: Vec::new(),
            searches: Vec::new(),
            revision: 0,
            finished: BTreeMap::new(),
            conclusion: None,
            segmentation: Segmentation {
                objects: Vec::new(),
                labels,
                device: device.info().name,
                stages: Vec::new(),
            },
            unconcluded: BTreeSet::new(),
            finished_changed: false,
            surfaces_changed: false,
            needs_redraw: false,
        })
    }

    /// Where the voxels lie.
    pub fn grid(&self) -> &Grid {
        self.source.grid()
    }

    /// Begins to fit some starts, and returns their labels in ascending order.
    ///
    /// A start with the label of an object replaces it: that is how to move or correct one. With no
    /// start, this call finds the objects that the preset names. Such a search submits its own commands and
    /// waits for them, as does that of the presets for membranes, cells or a brain; [`queue`](Self::queue) does not.
    ///
    /// With [`Settings::keep`], all finished objects keep their voxels from now on. Two or more seeds in one
    /// split it, if the scene [is settled](Self::is_settled).
    pub fn add(&mut self, starts: &[Start], settings: &Settings) -> Result<Vec<u32>> {
        let given = &self.given(starts, settings)?;
        let starts = match find::unsearched(given, settings, self.grid())? {
            Some(starts) => starts,
            None => {
                let job = async |gpu: &mut Gpu| search(gpu, &self.source, given, settings).await;
                Task::new(&self.device, job).wait()?.into()
            }
        };
        self.begin(&starts, given, settings, false)
    }

    /// Like [`add`](Self::add), but it never waits, and so also serves in a browser. A search runs in the frames
    /// to come, and its objects get their labels when their fit ends.
    pub fn queue(&mut self, starts: &[Start], settings: &Settings) -> Result<()> {
        let given = self.given(starts, settings)?;
        if let Some(starts) = find::unsearched(&given, settings, self.grid())? {
            return self.begin(&starts, &given, settings, false).map(drop);
        }
        let (source, starts, own) = (self.source.clone(), given.clone(), settings.clone());
        let job = Stepped::new(&self.device, |mut gpu| async move {
            search(&mut gpu, &source, &starts, &own).await
        });
        self.searches.push(Search { job, given, settings: settings.clone() });
        Ok(())
    }

    fn given(&self, starts: &[Start], settings: &Settings) -> Result<Vec<Start>> {
        let given = [starts, &self.seeded_by(starts, settings)].concat();
        Ok(split_by_seeds(&given, self.grid(), settings)?.into())
    }

    /// Fits the `starts` that a search, if there was one, has made of the `given`.
    fn begin(
        &mut self,
        starts: &[Start],
        given: &[Start],
        settings: &Settings,
        may_renumber: bool,
    ) -> Result<Vec<u32>> {
        let closes_ranks =
            may_renumber && starts.iter().all(|start| start.is_guess && start.label.is_none());
        let starts = in_label_order(starts, |label| self.contains(label))?;
        if let Some(&(label, _)) = starts.last().filter(|(label, _)| *label > Self::MAX_LABEL) {
            return Err(Error::BadStart { label, reason: "the labels of a scene end at 65,535" });
        }
        let given = in_label_order(given, |label| self.contains(label))?;
        let (kept, placed) = pipeline::place(&starts, &given, self.grid(), settings)?;
        let (labels, live) =
            (Vec::from_iter(starts.iter().map(|&(label, _)| label)), LiveShapes::default());
        for &label in &labels {
            self.hand_over(label, &live);
            self.remove(label);
        }
        if settings.keep {
            self.keep_finished();
        }
        let job = Stepped::new(&self.device, |mut gpu| {
            gpu.join_scene(self.cache.clone(), live.clone());
            fit(gpu, self.source.clone(), kept, placed, settings.clone())
        });
        let starts = starts
            .into_iter()
            .map(|(label, start)| (label, start.clone().labelled(label)))
            .collect();
        self.fits.push(Fit { job, live, starts, closes_ranks });
        Ok(labels)
    }

    /// The finished objects as they are now. It costs little, since it shares them.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot(self.finished.clone())
    }

    /// Ends all fits and searches, and brings back just these objects, without fitting them again. They must be of
    /// a scene on the same grid.
    pub fn restore(&mut self, Snapshot(objects): &Snapshot) -> Result<()> {
        let whole = self.grid().bounds();
        let mut stencils = objects.values().filter_map(|object| object.1.stencil.as_ref());
        if stencils.any(|stencil| !whole.holds(stencil.voxels.bounds())) {
            return Err(Error::Conflict(
                "the snapshot is of a larger image; add its starts instead",
            ));
        }
        self.fits.clear();
        self.searches.clear();
        let earlier = std::mem::replace(&mut self.finished, objects.clone());
        earlier.values().chain(objects.values()).for_each(|object| self.note_change(&object.1));
        (self.unconcluded, self.needs_redraw) = (objects.keys().copied().collect(), true);
        Ok(())
    }

    /// The voxels that a finished object owns, as a start with its label. Add it with a correction and
    /// [`Settings::keep`] to change only what that touches.
    pub fn mask(&self, label: u32) -> Option<Start> {
        let (start, outcome) = &**self.finished.get(&label)?;
        let voxels = outcome
            .stencil
            .as_ref()
            .filter(|_| !self.unconcluded.contains(&label))?
            .voxels
            .bounds();
        let mask = Mask::from_fn(voxels, |voxel| self.segmentation.labels.get(voxel) == label);
        Some(Start {
            label: Some(label),
            name: start.name.clone(),
            colour: start.colour,
            ..Hint::Mask(mask).into()
        })
    }

    /// Makes one kept object of the voxels of some finished ones, with the first one's label.
    pub fn merge(&mut self, labels: &[u32]) -> Result<()> {
        let reason = "it is no finished object; merge once the scene is settled";
        let masks =
            labels.iter().map(|&label| self.mask(label).ok_or(Error::BadStart { label, reason }));
        let Some(merged) = merged(masks.collect::<Result<_>>()?, self.grid())? else {
            return Ok(());
        };
        labels
            .iter()
            .filter(|&&label| Some(label) != merged.label)
            .for_each(|&label| _ = self.remove(label));
        self.add(&[merged], &Settings { keep: true, ..Settings::default() }).map(drop)
    }

    /// Whether an object has this label, running or finished.
    pub fn contains(&self, label: u32) -> bool {
        self.start(label).is_some()
    }

    /// The start of an object, with its label. Add it again with a correction, or to another scene.
    pub fn start(&self, label: u32) -> Option<&Start> {
        let running = || self.fits.iter().find_map(|fit| fit.starts.get(&label));
        self.finished.get(&label).map(|object| &object.0).or_else(running)
    }

    /// The starts of all objects, running or finished.
    pub fn starts(&self) -> impl Iterator<Item = &Start> {
        let running = self.fits.iter().flat_map(|fit| fit.starts.values());
        self.finished.values().map(|object| &object.0).chain(running)
    }

    /// Takes an object away, running or finished, and says whether there was one.
    pub fn remove(&mut self, label: u32) -> bool {
        let was_there = self.contains(label);
        self.fits.retain_mut(|fit| {
            fit.starts.remove(&label);
            !fit.starts.is_empty()
        });
        if let Some(object) = self.finished.remove(&label) {
            self.note_change(&object.1);
        }
        self.needs_redraw |= was_there;
        was_there
    }

    /// Records the next round of each fit whose last one has been answered, and updates the
    /// [surfaces](Self::surfaces). It never submits, polls or waits for the GPU.
    ///
    /// Call it once a frame, before drawing. Submit the encoder, and poll the device as usual. What
    /// an encoder that is dropped held goes into the next. If a
    /// fit fails, its objects are gone, and the others go on at the next call.
    pub fn record(&mut self, encoder: &mut wgpu::CommandEncoder) -> Result<()> {
        let mut is_used = false;
        let searched = self.step_searches(encoder, &mut is_used);
        let fitted = self.step_fits(encoder, &mut is_used);
        let drawn = self.redraw();
        let concluded = self.step_conclusion(encoder, &mut is_used);
        self.canvas.flush(encoder, is_used);
        searched.and(fitted).and(drawn).and(concluded)
    }

    /// Whether further frames would change nothing.
    pub fn is_settled(&self) -> bool {
        let is_behind = self.needs_redraw
            || self.canvas.is_spoilt()
            || self.conclusion.is_some()
            || self.canvas.labels.is_behind();
        self.fits.is_empty() && self.searches.is_empty() && !self.finished_changed && !is_behind
    }

    /// The buffers to draw from, as of the last [`record`](Self::record).
    pub fn surfaces(&self) -> &Surfaces {
        &self.canvas.surfaces
    }

    /// The labels of the finished objects, as a 3D `R16Uint` texture on the image's grid that can
    /// be bound or copied from. The first call makes it, and [`record`](Self::record) fills it.
    pub fn label_texture(&mut self) -> Result<&wgpu::Texture> {
        self.canvas.labels.texture()
    }

    /// The finished objects and their labels. It is complete once the scene [is settled](Self::is_settled).
    pub fn segmentation(&self) -> &Segmentation {
        &self.segmentation
    }

    /// Rises whenever the [segmentation](Self::segmentation) changes.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// The masks of the objects that are to be kept, and that seeds lie in which do not replace them.
    fn seeded_by(&self, starts: &[Start], settings: &Settings) -> Vec<Start> {
        let seeds =
            starts.iter().filter(|_| settings.keep).filter_map(|start| seed_of(start, self.grid()));
        let mut labels = BTreeSet::from_iter(seeds.map(|seed| self.segmentation.labels.get(seed)));
        starts.iter().filter_map(|start| start.label).for_each(|label| _ = labels.remove(&label));
        labels.into_iter().filter_map(|label| self.mask(label)).collect()
    }

    /// Ranks the finished objects that are not kept yet behind those that are.
    fn keep_finished(&mut self) {
        let stencils = self
            .finished
            .values_mut()
            .filter_map(|object| Arc::make_mut(object).1.stencil.as_mut());
        let (kept, others): (Vec<_>, Vec<_>) = stencils.partition(|stencil| stencil.is_kept());
        let rank = 1 + kept.iter().map(|stencil| stencil.rank).max().unwrap_or(0);
        others.into_iter().for_each(|stencil| stencil.rank = rank);
    }

    /// Keeps an object that is being replaced in view until its new fit has a shape.
    fn hand_over(&self, label: u32, live: &LiveShapes) {
        if let Some(surface) =
            surface_of(label, &self.finished, &self.unconcluded, &self.segmentation)
        {
            live.hold(label, surface.clone(), self.grid());
        }
        let running = self.fits.iter().filter(|fit| fit.starts.contains_key(&label));
        running.for_each(|fit| live.inherit(label, &fit.live));
    }

    /// Notes that a finished object has come or gone.
    fn note_change(&mut self, outcome: &Outcome) {
        outcome
            .stencil
            .iter()
            .for_each(|stencil| self.canvas.labels.invalidate(stencil.voxels.bounds()));
        (self.finished_changed, self.surfaces_changed, self.needs_redraw) = (true, true, true);
    }

    fn step_searches(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        is_used: &mut bool,
    ) -> Result<()> {
        // In turn, so that the labels do not depend on which ends first.
        let Some(Poll::Ready(found)) =
            self.searches.first_mut().map(|search| search.job.record(encoder, is_used))
        else {
            return Ok(());
        };
        let Search { given, settings, .. } = self.searches.remove(0);
        self.begin(&found?, &given, &settings, true).map(drop)
    }

    fn step_fits(&mut self, encoder: &mut wgpu::CommandEncoder, is_used: &mut bool) -> Result<()> {
        let mut index = 0;
        while let Some(fit) = self.fits.get_mut(index) {
            let step = fit.job.record(encoder, is_used);
            self.needs_redraw |= *is_used || step.is_ready();
            let Poll::Ready(outcomes) = step else {
                index += 1;
                continue;
            };
            let Fit { mut starts, closes_ranks, .. } = self.fits.remove(index);
            let free = Vec::from_iter(starts.keys().copied());
            let mut objects = Vec::from_iter(
                outcomes?
                    .into_iter()
                    .filter_map(|(label, outcome)| Some((label, starts.remove(&label)?, outcome))),
            );
            objects.retain(|(_, start, outcome)| {
                !start.is_guess || pipeline::is_borne_out(&outcome.verdict)
            });
            for ((own, start, outcome), next) in objects.into_iter().zip(free) {
                let label = if closes_ranks { next } else { own };
                self.note_change(&outcome);
                self.unconcluded.insert(label);
                self.finished.insert(label, Arc::new((start.labelled(label), outcome)));
            }
        }
        Ok(())
    }

    fn redraw(&mut self) -> Result<()> {
        let grid = self.source.grid();
        if std::mem::take(&mut self.surfaces_changed) {
            let surface =
                |label| surface_of(label, &self.finished, &self.unconcluded, &self.segmentation);
            let shapes = self.finished.keys().filter_map(|&label| Some((label, surface(label)?)));
            self.canvas.set_finished(shapes, grid);
        }
        if !std::mem::take(&mut self.needs_redraw) && !self.canvas.is_spoilt() {
            return Ok(());
        }
        let running =
            self.fits.iter().flat_map(|fit| fit.live.shapes(fit.starts.keys().copied(), grid));
        self.canvas.redraw(running.collect(), grid)
    }

    fn step_conclusion(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        is_used: &mut bool,
    ) -> Result<()> {
        if std::mem::take(&mut self.finished_changed) {
            let (source, finished) = (self.source.clone(), self.finished.clone());
            self.conclusion =
                Some(Stepped::new(&self.device, |gpu| conclude(gpu, source, finished)));
        }
        if let Some(conclusion) = &mut self.conclusion {
            let Poll::Ready(concluded) = conclusion.record(encoder, is_used) else { return Ok(()) };
            // After a failure, the next frame tries again.
            (self.conclusion, self.finished_changed) = (None, concluded.is_err());
            (self.segmentation.objects, self.segmentation.labels) = concluded?;
            self.unconcluded.clear();
            self.revision += 1;
            (self.surfaces_changed, self.needs_redraw) = (true, true);
        }
        self.canvas.labels.catch_up(&self.segmentation.labels)
    }
}

/// A finished object's surface: as it was settled among the others, or until then as it was fitted.
fn surface_of<'a>(
    label: u32,
    finished: &'a Finished,
    unconcluded: &BTreeSet<u32>,
    Segmentation { objects, .. }: &'a Segmentation,
) -> Option<&'a Surface> {
    let fitted = finished.get(&label)?.1.shape.as_ref().filter(|_| unconcluded.contains(&label));
    let place = objects.binary_search_by_key(&label, |object| object.label).ok();
    fitted.map(|(surface, _)| surface).or_else(|| objects[place?].surface.as_ref())
}
