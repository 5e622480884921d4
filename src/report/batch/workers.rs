//! Reading, fitting and writing several images at once.
//!
//! Each worker takes one series at a time through all three. It waits for the disk and for memory
//! on a thread of its own, and computes on the rayon pool, so the pool's size bounds the cores in
//! use. One worker more than that has the next image ready.

use super::budget::Budget;
use super::items::{self, Item};
use super::pursuit::pursue;
use super::sources::{self, Sources};
use super::{Batch, trail};
use crate::io::{self, InFile, Input, Mapping};
use crate::report::{Run, Summary};
use crate::{Engine, Error, Start};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc;

/// Beside the image itself, a fit takes about this much: for each voxel its smoothed value, its
/// label and a share in finding objects, and then its meshes and the preview.
const BYTES_PER_VOXEL: u64 = 8;
const BYTES_PER_IMAGE: u64 = 32 << 20;

struct Crew<'a> {
    batch: &'a Batch,
    engine: &'a Engine,
    budget: Budget,
    is_cancelled: AtomicBool,
}

/// Fits the items that are not finished, and reports each by its index on the calling thread.
pub(super) fn run(
    batch: &Batch,
    engine: &Engine,
    items: &[Item],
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
    let (crew, next) = (&Crew { batch, engine, budget, is_cancelled }, AtomicUsize::new(0));
    let work = |sender: mpsc::Sender<_>| {
        while let Some(span) = queue.get(next.fetch_add(1, Relaxed)) {
            crew.fit_series(&items[span.clone()], &finished[span.clone()], |place, result| {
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
            crew.is_cancelled.store(true, Relaxed);
            return Err(Error::Cancelled.into());
        }
        Ok(())
    })
}

impl Crew<'_> {
    fn fit_series(
        &self,
        series: &[Item],
        finished: &[Option<Summary>],
        mut report: impl FnMut(usize, io::Result<Summary>),
    ) {
        let (mut checksums, mut earlier) = (sources::checksums(series), Vec::new());
        for (place, item) in series.iter().enumerate() {
            if self.is_cancelled.load(Relaxed) {
                return;
            }
            // This also brings the file from the disk, while the pool is busy with others.
            let checksum = checksums.next().unwrap_or_default();
            let result = finished[place].is_none().then(|| self.fit(item, checksum, &earlier));
            if !matches!(result, Some(Err(_))) {
                earlier.push(self.batch.path.join(&item.folder));
            }
            result.into_iter().for_each(|result| report(place, result));
        }
    }

    /// `earlier` are the result folders of the frames before this one.
    fn fit(&self, item: &Item, checksum: u32, earlier: &[PathBuf]) -> io::Result<Summary> {
        let (Batch { settings, device, files, .. }, path) = (self.batch, &item.entry.path);
        let (mut share, mut mapping) = (self.budget.admit(), Mapping::default());
        let (mut input, sources) = on_pool(|| {
            item.check_frames()?;
            let mut input = Input::open_mapped(path, item.reading.clone(), &mut mapping)?;
            if earlier.is_empty() {
                input = input.with_starts(item.request.clone())?;
            }
            let sources = Sources::new(item, checksum, &input.files);
            io::Result::Ok((trail::follow(input, earlier)?, sources))
        })?;
        input.files.extend_from_slice(files);
        let folder = self.batch.result_folder(&item.folder);
        folder.check(&input)?;

        let voxels = input.image.grid().voxel_count() as u64;
        share.resize(input.voxel_bytes().len() as u64 + voxels * BYTES_PER_VOXEL + BYTES_PER_IMAGE);
        on_pool(|| {
            let watch = |_| match self.is_cancelled.load(Relaxed) {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            };
            let fit = |starts: &[Start]| {
                self.engine.segment_watched(&input.image, starts, settings, watch)
            };
            let fitted = match earlier {
                [] => fit(&input.starts),
                _ => pursue(&input.starts, input.image.grid(), fit),
            };
            let segmentation = &fitted.in_file(path)?;
            let summary = Summary::of_fitted(&segmentation.objects, path)?;
            folder.write_from(
                Some(sources),
                &Run { input: &input, settings, device, segmentation },
            )?;
            Ok(summary)
        })
    }
}

fn on_pool<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    rayon::scope(|_| work())
}
