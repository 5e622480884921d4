//! Live fits in a renderer's frames.

use super::keeping::{seed_of, split_by_seeds};
use super::outcome::Outcome;
use super::pipeline::{self, Placements};
use super::starts::in_label_order;
use super::stopwatch::Stopwatch;
use super::{Source, unwatched};
use crate::find::{self, Loader};
use crate::geometry::Surface;
use crate::gpu::{Canvas, Device, FieldCache, Gpu, LiveShapes, Runner, Surfaces, Task};
use crate::image::{Grid, Labels, Mask};
use crate::job::{Hint, Object, Segmentation, Settings, Start};
use crate::masks::merged;
use crate::{Error, Result};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, PoisonError};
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
    finished: BTreeMap<u32, (Start, Outcome)>,
    /// Brings `segmentation` up to date with `finished`.
    conclusion: Option<Stepped<(Vec<Object>, Labels)>>,
    segmentation: Segmentation,
    /// The finished objects that it does not hold as they are now.
    unconcluded: BTreeSet<u32>,
    finished_changed: bool,
    surfaces_changed: bool,
    needs_redraw: bool,
}

/// Starts that were added together.
struct Fit {
    job: Stepped<BTreeMap<u32, Outcome>>,
    live: LiveShapes,
    /// Those that are still wanted. The others run on unseen, since their neighbours feel them.
    starts: BTreeMap<u32, Start>,
}

/// A job that owns all it needs. The lock is never taken: it only lets a scene be `Sync`.
struct Stepped<T>(Mutex<Runner<dyn Future<Output = Result<T>> + Send>>);

impl<T> Stepped<T> {
    fn new<F: Future<Output = Result<T>> + Send + 'static>(
        device: &Device,
        job: impl FnOnce(Gpu) -> F,
    ) -> Self {
        Self(Mutex::new(Runner::new(device, |gpu| Box::pin(job(gpu)) as std::pin::Pin<Box<_>>)))
    }

    fn record(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        is_used: &mut bool,
    ) -> Poll<Result<T>> {
        let (outcome, has_recorded) =
            self.0.get_mut().unwrap_or_else(PoisonError::into_inner).record(encoder);
        *is_used |= has_recorded;
        outcome
    }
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
    /// waits for them, as does that of the presets for membranes, cells or a brain.
    ///
    /// With [`Settings::keep`], all finished objects keep their voxels from now on. Two or more seeds in one
    /// split it, if the scene [is settled](Self::is_settled).
    pub fn add(&mut self, starts: &[Start], settings: &Settings) -> Result<Vec<u32>> {
        let given = [starts, &self.seeded_by(starts, settings)].concat();
        let given = &*split_by_seeds(&given, self.grid(), settings)?;
        let starts = match find::unsearched(given, settings, self.grid())? {
            Some(starts) => starts,
            None => self.search(given, settings)?.into(),
        };
        let starts = in_label_order(&starts, |label| self.contains(label))?;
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
        self.fits.push(Fit { job, live, starts });
        Ok(labels)
    }

    fn search(&self, starts: &[Start], settings: &Settings) -> Result<Vec<Start>> {
        let search = async |gpu: &mut Gpu| {
            self.source.lend_to(gpu);
            match self.source.field(gpu, settings.blur).await {
                Err(Error::BlankImage) if find::is_search(starts) => Ok(Vec::new()),
                whole => find::search(&mut Loader::new(gpu, &whole?), starts, settings).await,
            }
        };
        Task::new(&self.device, search).wait()
    }

    /// The voxels that a finished object owns, as a start with its label. Add it with a correction and
    /// [`Settings::keep`] to change only what that touches.
    pub fn mask(&self, label: u32) -> Option<Start> {
        let (start, outcome) = self.finished.get(&label)?;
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
        self.finished.get(&label).map(|(start, _)| start).or_else(running)
    }

    /// The starts of all objects, running or finished.
    pub fn starts(&self) -> impl Iterator<Item = &Start> {
        let running = self.fits.iter().flat_map(|fit| fit.starts.values());
        self.finished.values().map(|(start, _)| start).chain(running)
    }

    /// Takes an object away, running or finished, and says whether there was one.
    pub fn remove(&mut self, label: u32) -> bool {
        let was_there = self.contains(label);
        self.fits.retain_mut(|fit| {
            fit.starts.remove(&label);
            !fit.starts.is_empty()
        });
        if let Some((_, outcome)) = self.finished.remove(&label) {
            self.note_change(&outcome);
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
        let fitted = self.step_fits(encoder, &mut is_used);
        let drawn = self.redraw();
        let concluded = self.step_conclusion(encoder, &mut is_used);
        self.canvas.flush(encoder, is_used);
        fitted.and(drawn).and(concluded)
    }

    /// Whether further frames would change nothing.
    pub fn is_settled(&self) -> bool {
        let is_behind = self.needs_redraw
            || self.canvas.is_spoilt()
            || self.conclusion.is_some()
            || self.canvas.labels.is_behind();
        self.fits.is_empty() && !self.finished_changed && !is_behind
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
        let stencils =
            self.finished.values_mut().filter_map(|(_, outcome)| outcome.stencil.as_mut());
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

    fn step_fits(&mut self, encoder: &mut wgpu::CommandEncoder, is_used: &mut bool) -> Result<()> {
        let mut index = 0;
        while let Some(fit) = self.fits.get_mut(index) {
            let step = fit.job.record(encoder, is_used);
            self.needs_redraw |= *is_used || step.is_ready();
            let Poll::Ready(outcomes) = step else {
                index += 1;
                continue;
            };
            let mut starts = self.fits.remove(index).starts;
            for (label, outcome) in outcomes? {
                if let Some(start) = starts.remove(&label) {
                    self.note_change(&outcome);
                    self.unconcluded.insert(label);
                    self.finished.insert(label, (start, outcome));
                }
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
            (self.surfaces_changed, self.needs_redraw) = (true, true);
        }
        self.canvas.labels.catch_up(&self.segmentation.labels)
    }
}

/// A finished object's surface: as it was settled among the others, or until then as it was fitted.
fn surface_of<'a>(
    label: u32,
    finished: &'a BTreeMap<u32, (Start, Outcome)>,
    unconcluded: &BTreeSet<u32>,
    Segmentation { objects, .. }: &'a Segmentation,
) -> Option<&'a Surface> {
    let fitted = finished.get(&label)?.1.shape.as_ref().filter(|_| unconcluded.contains(&label));
    let place = objects.binary_search_by_key(&label, |object| object.label).ok();
    fitted.map(|(surface, _)| surface).or_else(|| objects[place?].surface.as_ref())
}

async fn fit(
    mut gpu: Gpu,
    source: Arc<Source<'static>>,
    mut outcomes: BTreeMap<u32, Outcome>,
    placed: Placements,
    settings: Settings,
) -> Result<BTreeMap<u32, Outcome>> {
    if !placed.targets.is_empty() {
        source.lend_to(&mut gpu);
        let (whole, stopwatch) =
            (source.field(&mut gpu, settings.blur).await?, &mut Stopwatch::start());
        outcomes.extend(
            pipeline::fit_in_groups(
                &mut gpu, &whole, false, placed, &settings, stopwatch, unwatched,
            )
            .await?,
        );
    }
    Ok(outcomes)
}

async fn conclude(
    mut gpu: Gpu,
    source: Arc<Source<'static>>,
    finished: BTreeMap<u32, (Start, Outcome)>,
) -> Result<(Vec<Object>, Labels)> {
    source.lend_to(&mut gpu);
    let labels: Vec<u32> = finished.keys().copied().collect();
    let (starts, outcomes): (Vec<Start>, Vec<Outcome>) = finished.into_values().unzip();
    let starts: Vec<(u32, &Start)> = labels.into_iter().zip(&starts).collect();
    pipeline::conclude(&mut gpu, &source, &starts, outcomes).await
}
