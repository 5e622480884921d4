//! Following objects from frame to frame.

mod fates;
mod linking;
pub(crate) mod past;
mod pursuit;

use crate::Result;
use crate::engine::{Company, Engine, Relabel};
use crate::find::is_search;
use crate::geometry::Bounds;
use crate::image::{Grid, Image, Mask};
use crate::job::{Polarity, Progress, Segmentation, Settings, Start};
use crate::policy::{FindMethod, Policy};
use linking::Linking;
use past::{LOOKS, Past, Row};
use std::collections::{BTreeMap, VecDeque};
use std::ops::ControlFlow;

/// Segments the frames of a series in turn. Objects keep their labels and names.
///
/// Nuclei, and whatever a search has found, are found anew in each frame and linked to those before: daughters
/// get new labels and their mother's as [`parent`](crate::job::Object::parent), and so do arrivals without one.
/// Other objects are fitted from where they were.
///
/// ```
/// use pellicle::{Engine, Grid, Settings, Tracker, phantom::Nuclei};
///
/// let field = Nuclei::on(Grid::new([96, 96, 1], [1.0; 3])?, 8.0);
/// let (engine, mut tracker) = (Engine::cpu(), Tracker::new(Vec::new(), Settings::default()));
/// for seed in 0..3 {
///     let frame = tracker.next_frame(&engine, &field.clone().with_noise(0.2, seed).image())?;
///     assert_eq!(frame.objects.last().unwrap().label as usize, field.balls().len());
/// }
/// # Ok::<(), pellicle::Error>(())
/// ```
#[derive(Debug)]
pub struct Tracker {
    starts: Vec<Start>,
    settings: Settings,
    /// The latest first.
    frames: VecDeque<(Vec<Row>, BTreeMap<u32, Mask>)>,
    last_label: u32,
    size: Option<[usize; 3]>,
}

impl Tracker {
    /// The starts serve the first frame.
    pub fn new(starts: Vec<Start>, settings: Settings) -> Self {
        Self { starts, settings, frames: VecDeque::new(), last_label: 0, size: None }
    }

    /// Segments the next frame, which has the size of the first. If that fails, the one after may still follow.
    pub fn next_frame(&mut self, engine: &Engine, image: &Image<'_>) -> Result<Segmentation> {
        self.next_frame_watched(engine, image, |_| ControlFlow::Continue(()))
    }

    /// The same with a call that may cancel, as for [`Engine::segment_watched`].
    pub fn next_frame_watched(
        &mut self,
        engine: &Engine,
        image: &Image<'_>,
        watch: impl Fn(Progress) -> ControlFlow<()>,
    ) -> Result<Segmentation> {
        let (size, first) = (image.grid().size(), *self.size.get_or_insert(image.grid().size()));
        if size != first {
            return Err(crate::image::Error::GridMismatch { array: size, grid: first }.into());
        } else if self.settings.keep {
            return Err(crate::Error::Conflict(
                "objects that are kept cannot move; do not keep them, or do not track them",
            ));
        }
        let mut past = Past::up_to(self.last_label);
        for (rows, masks) in &self.frames {
            past.add_older(rows.clone(), || Result::<_>::Ok(masks.clone()))?;
        }
        let series = Series {
            starts: &self.starts,
            is_search: is_search(&self.starts),
            settings: &self.settings,
        };
        let result = series.fit(image, &past, |starts, settings, relabel| {
            engine.segment_within(
                Company { relabel, ..Company::default() },
                image,
                starts,
                settings,
                &mut &watch,
            )
        })?;
        self.frames.truncate(LOOKS - 1);
        self.frames.push_front((
            result.objects.iter().filter_map(Row::of).collect(),
            masks_of(&result, image.grid()),
        ));
        self.last_label =
            result.objects.last().map_or(0, |object| object.label).max(self.last_label);
        Ok(result)
    }
}

fn masks_of(result: &Segmentation, grid: &Grid) -> BTreeMap<u32, Mask> {
    let mut bounds = BTreeMap::new();
    for voxel in grid.bounds().voxels() {
        if let label @ 1.. = result.labels.get(voxel) {
            let all = bounds.entry(label).or_insert(Bounds::empty());
            *all = all.union(Bounds::around([voxel]));
        }
    }
    bounds
        .into_iter()
        .map(|(label, bounds)| {
            (label, Mask::from_fn(bounds, |voxel| result.labels.get(voxel) == label))
        })
        .collect()
}

/// What all frames of a series share.
pub(crate) struct Series<'a> {
    /// Those of the first frame. Later ones need them only if they [recur](starts_recur).
    pub starts: &'a [Start],
    pub is_search: bool,
    pub settings: &'a Settings,
}

/// Whether every frame takes the series' starts: where to look, or the nuclei that cells grow from.
#[cfg(feature = "report")]
pub(crate) fn starts_recur(is_search: bool, settings: &Settings, grid: &Grid) -> Result<bool> {
    Ok(is_search || Policy::of(settings, grid)?.find.method == FindMethod::Cells)
}

impl Series<'_> {
    /// Segments the frame that follows some past.
    pub fn fit(
        &self,
        image: &Image<'_>,
        past: &Past,
        fit: impl Fn(&[Start], &Settings, Option<Relabel<'_>>) -> Result<Segmentation>,
    ) -> Result<Segmentation> {
        let (&Self { starts, is_search, settings }, policy) =
            (self, Policy::of(self.settings, image.grid())?);
        if past.is_empty() || policy.find.method == FindMethod::Cells {
            return fit(starts, settings, None);
        }
        if policy.finds_many(settings) && (is_search || policy.track.searches) {
            let is_dark = settings.object.or(policy.find.polarity) == Some(Polarity::Dark);
            let linking = Linking { image, past, is_search, is_dark, policy: &policy.track };
            return fit(
                if is_search { starts } else { &[] },
                settings,
                Some(&|found| linking.starts(found)),
            );
        }
        let starts = Vec::from_iter(past.sightings.iter().map(past::Sighting::start));
        // With no start, a fit would search.
        let none: Relabel<'_> = &|_| Vec::new();
        pursuit::catch_up(&starts, image.grid(), settings, |starts, settings| {
            fit(starts, settings, starts.is_empty().then_some(none))
        })
    }
}
