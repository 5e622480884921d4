//! The objects of one image, the edits that make them, and their history.

use crate::{Error, Result};
use nalgebra::Point3;
use pellicle::io::{InFile, Input, Mark, StartRequest, Tag, Target};
use pellicle::job::{MAX_CORRECTIONS, Model, Object, Polarity, Preset};
use pellicle::{Engine, Scene, Settings, Snapshot, Start, wgpu};
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

/// So many edits can be undone.
const HISTORY: usize = 100;

/// One step that can be undone. Points are voxel coordinates.
#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    /// New objects, which make way for each other.
    Add(Vec<Mark>),
    /// A new start for the selected object.
    Replace(Mark),
    /// A point that the nearest object must hold.
    Include([f64; 3]),
    /// A point that the nearest object must not hold.
    Exclude([f64; 3]),
    /// Removes the object at a point.
    Erase([f64; 3]),
    /// Removes an object, or else the selected one.
    Remove(Option<u32>),
    /// What a preset finds takes the place of all objects. Cells grow from them.
    Find(Option<Preset>, Option<Polarity>),
    /// Fits all objects again, as the other model.
    SwitchModel,
}

/// What an undo brings back, beside the objects.
#[derive(Clone, Default)]
struct Notes {
    /// How the objects were begun that no search has found.
    marks: BTreeMap<u32, Mark>,
    model: Model,
    /// The settings of the last search. They also serve to correct what it has found.
    search: Settings,
    selected: Option<u32>,
}

type State = (Snapshot, Notes);

/// Edits run one after the other, so that each sees what the last has left.
pub struct Editor {
    engine: Arc<Engine>,
    input: Input<'static>,
    scene: Scene,
    /// The revisions of earlier scenes.
    earlier_revisions: u64,
    notes: Notes,
    waiting: VecDeque<Edit>,
    /// What there was before the edit that is running.
    before: Option<State>,
    done: VecDeque<State>,
    undone: Vec<State>,
}

impl Editor {
    pub(crate) fn new(engine: Arc<Engine>, input: Input<'static>, model: Model) -> Result<Self> {
        Ok(Self {
            scene: engine.scene(input.image.clone())?,
            engine,
            input,
            earlier_revisions: 0,
            notes: Notes { model, ..Notes::default() },
            waiting: VecDeque::new(),
            before: None,
            done: VecDeque::new(),
            undone: Vec::new(),
        })
    }

    /// The image, and its file.
    pub fn input(&self) -> &Input<'static> {
        &self.input
    }

    /// The objects as they are now.
    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    /// The finished objects.
    pub fn objects(&self) -> &[Object] {
        &self.scene.segmentation().objects
    }

    /// Rises whenever the image or the finished objects change.
    pub fn revision(&self) -> u64 {
        self.earlier_revisions + self.scene.revision()
    }

    /// The label of the object that was last made, corrected or chosen.
    pub fn selected(&self) -> Option<u32> {
        self.notes.selected
    }

    /// Those with which a new object is fitted.
    pub fn settings(&self) -> Settings {
        Settings { model: self.notes.model, ..Settings::default() }
    }

    /// The marks and corrections of the objects, as the command line would take them.
    pub fn request(&self) -> StartRequest {
        let points = |of: fn(&Start) -> &Vec<[f64; 3]>| {
            let all = self.scene.starts().flat_map(of);
            all.map(|point| point[..self.scene.grid().dimensions()].into()).collect()
        };
        let tag = |&label: &u32| Tag { label: Some(label), ..Tag::default() };
        StartRequest {
            marks: self.notes.marks.values().cloned().collect(),
            tags: self.notes.marks.keys().map(tag).collect(),
            inside: points(|start| &start.inside),
            outside: points(|start| &start.outside),
            ..StartRequest::default()
        }
    }

    /// Whether further steps would change anything.
    pub fn is_busy(&self) -> bool {
        self.before.is_some() || !self.waiting.is_empty() || !self.scene.is_settled()
    }

    /// Whether there is an edit to take back.
    pub fn can_undo(&self) -> bool {
        self.before.is_some() || !self.waiting.is_empty() || !self.done.is_empty()
    }

    /// Whether there is one to bring back.
    pub fn can_redo(&self) -> bool {
        self.before.is_none() && self.waiting.is_empty() && !self.undone.is_empty()
    }

    /// Puts an edit behind those that wait.
    pub fn push(&mut self, edit: Edit) {
        self.waiting.push_back(edit);
    }

    /// Goes on with another channel of the same file, and keeps the objects.
    pub(crate) fn show(&mut self, input: Input<'static>) -> Result<()> {
        let (objects, notes) = self.before.clone().unwrap_or_else(|| self.state());
        self.replace_scene(input.clone(), &notes.search, &objects)?;
        self.waiting.clear();
        (self.input, self.notes, self.before) = (input, notes, None);
        Ok(())
    }

    pub(crate) fn select(&mut self, label: u32) -> Option<&Object> {
        self.notes.selected = Some(label);
        self.objects().iter().find(|object| object.label == label)
    }

    pub(crate) fn undo(&mut self) -> Result<()> {
        if self.waiting.pop_back().is_some() {
            return Ok(());
        }
        if let Some(before) = self.before.take() {
            return self.restore(before);
        }
        let Some(earlier) = self.done.pop_back() else { return Ok(()) };
        self.undone.push(self.state());
        self.restore(earlier)
    }

    pub(crate) fn redo(&mut self) -> Result<()> {
        let Some(later) = self.can_redo().then(|| self.undone.pop()).flatten() else {
            return Ok(());
        };
        self.done.push_back(self.state());
        self.restore(later)
    }

    /// Takes the edits one round further. One that fails leaves no trace.
    pub(crate) fn record(&mut self, encoder: &mut wgpu::CommandEncoder) -> Result<()> {
        let stepped = self.begin_next().and_then(|()| Ok(self.scene.record(encoder)?));
        if let Some(before) = self.before.take_if(|_| stepped.is_err()) {
            self.restore(before)?;
        }
        if let Some(before) = self.before.take_if(|_| self.scene.is_settled()) {
            self.done.drain(..self.done.len().saturating_sub(HISTORY - 1));
            self.done.push_back(before);
            self.undone.clear();
        }
        stepped
    }

    fn state(&self) -> State {
        (self.scene.snapshot(), self.notes.clone())
    }

    fn restore(&mut self, (objects, notes): State) -> Result<()> {
        self.scene.restore(&objects)?;
        self.suit_image_to(&notes.search)?;
        self.notes = notes;
        Ok(())
    }

    fn suit_image_to(&mut self, search: &Settings) -> Result<()> {
        if search.object == self.notes.search.object {
            return Ok(());
        }
        self.replace_scene(self.input.clone(), search, &self.scene.snapshot())
    }

    /// Dark nuclei are sought in one colour of a picture, and all else in its grey.
    fn replace_scene(
        &mut self,
        input: Input<'static>,
        search: &Settings,
        objects: &Snapshot,
    ) -> Result<()> {
        let mut scene = self.engine.scene(input.suited_to(search)?.image)?;
        scene.restore(objects)?;
        (self.earlier_revisions, self.scene) = (self.revision() + 1, scene);
        Ok(())
    }

    fn begin_next(&mut self) -> Result<()> {
        let is_free = self.before.is_none() && self.scene.is_settled();
        let Some(edit) = self.waiting.pop_front_if(|_| is_free) else { return Ok(()) };
        self.before = Some(self.state());
        let last = self.labels().max().unwrap_or(0);
        match edit {
            Edit::Add(marks) => self.add(last + 1, marks),
            Edit::Replace(mark) => self.add(self.notes.selected.unwrap_or(last + 1), vec![mark]),
            Edit::Include(point) => self.correct(point, |start| start.including(point)),
            Edit::Exclude(point) => self.correct(point, |start| start.excluding(point)),
            Edit::Erase(point) => self.remove(self.label_at(point)),
            Edit::Remove(label) => self.remove(label.or(self.notes.selected)),
            Edit::Find(preset, object) => self.find(Settings { preset, object, ..self.settings() }),
            Edit::SwitchModel => self.switch_model(),
        }
    }

    fn labels(&self) -> impl Iterator<Item = u32> {
        self.scene.starts().filter_map(|start| start.label)
    }

    fn label_at(&self, point: [f64; 3]) -> Option<u32> {
        let voxel = self
            .scene
            .grid()
            .contains(point.into())
            .then(|| point.map(|at| at.round() as usize))?;
        Some(self.scene.segmentation().labels.get(voxel)).filter(|&label| label != 0)
    }

    fn add(&mut self, first: u32, marks: Vec<Mark>) -> Result<()> {
        let (grid, request) =
            (self.scene.grid(), StartRequest { marks, ..StartRequest::default() });
        let placed = request.place(&Target { grid, slicer_grid: grid, space: None }, Vec::new());
        let starts = (first..)
            .zip(placed.in_file(&self.input.path)?)
            .map(|(label, start)| start.labelled(label));
        let starts = Vec::from_iter(starts);
        self.notes.marks.extend((first..).zip(request.marks));
        self.notes.selected = starts.last().and_then(|start| start.label);
        self.fit(&starts, self.settings())
    }

    /// With no start, a scene would search.
    fn fit(&mut self, starts: &[Start], settings: Settings) -> Result<()> {
        if starts.is_empty() { Ok(()) } else { Ok(self.scene.queue(starts, &settings)?) }
    }

    /// Fits the object's voxels again, with its corrections so far. So only what they touch changes.
    fn correct(&mut self, point: [f64; 3], with_point: impl FnOnce(Start) -> Start) -> Result<()> {
        let label =
            self.label_at(point).or_else(|| self.nearest(point)).ok_or(Error::NothingToCorrect)?;
        let (mask, earlier) =
            self.scene.mask(label).zip(self.scene.start(label)).ok_or(Error::NothingToCorrect)?;
        // The voxels still bear the mark of older points. A point that is clicked again has changed sides.
        let recent = |points: &[[f64; 3]]| {
            let skipped = points.len().saturating_sub(MAX_CORRECTIONS / 2 - 1);
            Vec::from_iter(points[skipped..].iter().copied().filter(|&other| other != point))
        };
        let start = with_point(Start {
            inside: recent(&earlier.inside),
            outside: recent(&earlier.outside),
            ..mask
        });
        let settings = match self.notes.marks.contains_key(&label) {
            true => self.settings(),
            false => Settings { model: self.notes.model, ..self.notes.search.clone() },
        };
        self.notes.selected = Some(label);
        self.fit(&[start], settings)
    }

    fn nearest(&self, voxel: [f64; 3]) -> Option<u32> {
        let point = self.scene.grid().voxel_to_world() * Point3::from(voxel);
        let distances = self.objects().iter().flat_map(|object| {
            let points = object.surface.iter().flat_map(|surface| &surface.points);
            points.map(|other| ((other - point).norm_squared(), object.label))
        });
        distances.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, label)| label)
    }

    fn remove(&mut self, label: Option<u32>) -> Result<()> {
        match label.filter(|&label| self.scene.remove(label)) {
            Some(label) => _ = self.notes.marks.remove(&label),
            // There is nothing to undo.
            None => self.before = None,
        }
        let selected = self.notes.selected.filter(|&label| self.scene.contains(label));
        self.notes.selected = selected.or(self.notes.marks.keys().next_back().copied());
        Ok(())
    }

    fn find(&mut self, search: Settings) -> Result<()> {
        let grows = search.preset == Some(Preset::Cells);
        let nuclei = Vec::from_iter(
            self.labels().filter(|_| grows).filter_map(|label| self.scene.mask(label)),
        );
        if grows && nuclei.is_empty() {
            return Err(Error::NoNuclei);
        }
        self.scene.restore(&Snapshot::default())?;
        self.suit_image_to(&search)?;
        self.notes = Notes { model: self.notes.model, search, ..Notes::default() };
        Ok(self.scene.queue(&nuclei, &self.notes.search)?)
    }

    fn switch_model(&mut self) -> Result<()> {
        let model = &mut self.notes.model;
        *model = if *model == Model::Mesh { Model::Fourier } else { Model::Mesh };
        let starts = Vec::from_iter(self.scene.starts().cloned());
        self.fit(&starts, self.settings())
    }
}
