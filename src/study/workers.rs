//! Reading, fitting and writing several images at once.
//!
//! Each worker takes one series at a time through all three. It waits for the disk and for memory
//! on a thread of its own, and computes on the rayon pool, so the pool's size bounds the cores in
//! use. One worker more than that has the next image ready.

use super::budget::Budget;
use super::inputs::Inputs;
use super::items::{self, Item};
use super::sources::{self, Checksums};
use super::tracking::Earlier;
use super::{Batch, outdated};
use crate::Error;
use crate::engine::{Company, Engine, Relabel};
use crate::io::{self, ErrorKind, InFile, Mapping, Unread};
use crate::job::{Settings, Start};
use crate::kernel::{Allowance, Purpose};
use crate::report::{Run, Sources, Summary};
use crate::track::past::Sighting;
use crate::track::{Series, starts_recur};
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, mpsc};

/// What the preview and the other outputs take, whatever the image.
const BYTES_PER_IMAGE: u64 = 24 << 20;
/// What reading a label image of starts takes.
const BYTES_PER_LABEL: u64 = 6;

struct Workers<'a> {
    batch: &'a Batch,
    engine: &'a Engine,
    inputs: &'a Inputs,
    /// With those that are finished, so that a resumed study chooses the same devices.
    item_count: usize,
    budget: Arc<Budget>,
    /// What the last image took, which stands in for the next until that has asked.
    bytes_per_voxel: AtomicU64,
    is_cancelled: AtomicBool,
}

/// Fits the items that are not finished, and reports each by its index on the calling thread.
pub(super) fn run(
    batch: &Batch,
    engine: &Engine,
    items: &[Item],
    inputs: &Inputs,
    finished: &[Option<Summary>],
    mut report: impl FnMut(usize, io::Result<Summary>) -> ControlFlow<()>,
) -> Result<(), io::ErrorKind> {
    let mut end = 0;
    let spans = items::series(items).map(|series| {
        end += series.len();
        end - series.len()..end
    });
    let queue: Vec<_> = spans.filter(|span| finished[span.clone()].contains(&None)).collect();
    let (budget, is_cancelled) = (Budget::new(batch.memory), AtomicBool::new(false));
    let (workers, next) = (
        &Workers {
            batch,
            engine,
            inputs,
            item_count: items.len(),
            budget,
            bytes_per_voxel: 32.into(),
            is_cancelled,
        },
        AtomicUsize::new(0),
    );
    let work = |sender: mpsc::Sender<_>| {
        while let Some(span) = queue.get(next.fetch_add(1, Relaxed)) {
            workers.fit_series(&items[span.clone()], &finished[span.clone()], |place, result| {
                // Nobody listens only if the caller has panicked.
                let _ = sender.send((span.start + place, result));
            });
        }
    };
    std::thread::scope(|scope| {
        let (sender, receiver) = mpsc::channel();
        for sender in std::iter::repeat_n(sender, queue.len().min(rayon::current_num_threads() + 1))
        {
            std::thread::Builder::new().spawn_scoped(scope, move || work(sender))?;
        }
        if receiver.into_iter().try_for_each(|(index, result)| report(index, result)).is_break() {
            workers.is_cancelled.store(true, Relaxed);
            return Err(Error::Cancelled.into());
        }
        Ok(())
    })
}

impl Workers<'_> {
    fn fit_series(
        &self,
        series: &[Item],
        finished: &[Option<Summary>],
        mut report: impl FnMut(usize, io::Result<Summary>),
    ) {
        let (mut checksums, mut earlier) = (sources::checksums(series), Earlier::default());
        let mut checked = None;
        for (place, item) in series.iter().enumerate() {
            if self.is_cancelled.load(Relaxed) {
                return;
            }
            // This also brings the file from the disk, while the pool is busy with others.
            let checksum = checksums.next().unwrap_or_default();
            let fit = || {
                let result = self.fit(item, checksum, &earlier, checked == Some(&item.whole_path));
                checked = result.is_ok().then_some(&item.whole_path);
                if result.is_err() && !self.is_cancelled.load(Relaxed) {
                    outdated::set_aside(
                        self.batch,
                        &item.folder,
                        self.inputs.within(&self.batch.path.join(&item.folder)),
                    )?;
                }
                result
            };
            let result = finished[place].is_none().then(fit);
            if series.len() > 1 && !matches!(result, Some(Err(_))) {
                earlier.push(self.batch.path.join(&item.folder));
            }
            result.into_iter().for_each(|result| report(place, result));
        }
    }

    /// Fits an item, and again with less company for as long as others take the memory it needs.
    ///
    /// `earlier` are the result folders of the frames before this one. `is_checked` says that one of
    /// those has just been read from the same file.
    fn fit(
        &self,
        item: &Item,
        checksum: Checksums,
        earlier: &Earlier,
        is_checked: bool,
    ) -> io::Result<Summary> {
        let mut least = 0;
        loop {
            let mut image = on_pool(|| {
                item.check_frames()?;
                Unread::open(&item.entry.path, item.reading.clone())
            })?;
            if is_checked {
                image.header = image.header.already_checked();
            }
            let voxels = image.header.grid().voxel_count() as u64;
            let expected = BYTES_PER_IMAGE + voxels * self.bytes_per_voxel.load(Relaxed);
            let share = self.budget.admit(expected.max(least));
            let allowance = Allowance::within(share.clone());
            match on_pool(|| self.attempt(item, checksum, earlier, image, allowance)) {
                Err(error)
                    if matches!(error.kind().root(), ErrorKind::OutOfMemory(_))
                        && share.was_crowded() =>
                {
                    least = 2 * least.max(share.wanted());
                }
                result => {
                    let own = share.wanted().saturating_sub(BYTES_PER_IMAGE);
                    self.bytes_per_voxel.store(own.div_ceil(voxels).min(1 << 10), Relaxed);
                    return result;
                }
            }
        }
    }

    fn attempt(
        &self,
        item: &Item,
        checksum: Checksums,
        earlier: &Earlier,
        image: Unread,
        mut allowance: Allowance,
    ) -> io::Result<Summary> {
        let (Batch { settings, device, .. }, path) = (self.batch, &item.entry.path);
        let has_labels = item.follows
            || item.request.within.is_some()
            || item.request.from.as_ref().is_some_and(io::is_image);
        let labels =
            if has_labels { image.header.grid().voxel_count() as u64 * BYTES_PER_LABEL } else { 0 };
        let bytes = BYTES_PER_IMAGE + image.header.peak_bytes() + labels;
        allowance.claim(Purpose::Input, bytes as usize).in_file(path)?;

        let mut mapping = Mapping::default();
        let mut input = image.read(Some(&mut mapping))?.suited_to(settings)?;
        let is_search = item.request.is_empty();
        let has_own_starts = earlier.is_empty()
            || starts_recur(is_search, settings, input.image.grid()).in_file(path)?;
        let past = earlier.past(&input)?;
        if has_own_starts {
            input = input.with_starts(item.request.clone())?;
        } else {
            // For the preview.
            input.starts.extend(past.sightings.iter().map(Sighting::start));
        }
        let sources = Sources::new(item, checksum, &input.files);
        let folder = self.batch.result_folder(&item.folder);
        input.files.extend_from_slice(self.inputs.within(&folder.path));
        folder.check(&input)?;

        let fit = |starts: &[Start], settings: &Settings, relabel: Option<Relabel<'_>>| {
            let watch = &mut |_| match self.is_cancelled.load(Relaxed) {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            };
            let company =
                Company { allowance: allowance.clone(), other_jobs: self.item_count - 1, relabel };
            self.engine.segment_within(company, &input.image, starts, settings, watch)
        };
        let series = Series { starts: &input.starts, is_search, settings };
        let segmentation = &mut series.fit(&input.image, &past, fit).in_file(path)?;
        input.measure_channels(segmentation)?;
        let summary = Summary::of_fitted(&segmentation.objects, path)?;
        outdated::spare_corrections(self.batch, &item.folder, &input.files)?;
        folder.write_from(Some(sources), &Run { input: &input, settings, device, segmentation })?;
        Ok(summary)
    }
}

fn on_pool<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    rayon::scope(|_| work())
}
