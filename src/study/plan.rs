//! What is left to do in a batch's folder, and the files that sum it up.

use super::earlier::{self, Found};
use super::inputs::Inputs;
use super::items::{self, Item};
use super::ledger::{LEDGER, Ledger, OWN_FILES};
use super::lineage::{self, Lineage};
use super::{Batch, CONTACT_SHEET, Outcome, contact_sheet, names, tables, workers};
use crate::engine::Engine;
use crate::io::{Error, InFile, Result, whole_path};
use crate::report::folder::{TABLE, write_file};
use crate::report::staging::Staging;
use crate::report::{Summary, replacing};
use rayon::prelude::*;
use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io::BufWriter;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, Instant};

/// A process that was killed a moment ago holds its lock until the system has cleared it away.
const LOCK_PATIENCE: Duration = Duration::from_secs(3);

/// A batch that is ready to run. It keeps other batches out of its folder.
pub struct Plan<'a> {
    batch: &'a Batch,
    items: Vec<Item<'a>>,
    /// For each item, the objects that an earlier run has found.
    finished: Vec<Option<Summary>>,
    inputs: Inputs,
    /// The files beside the folders that an earlier run has written, and this one does not.
    stale: Vec<String>,
    _lock: Option<File>,
}

impl<'a> Plan<'a> {
    pub(super) fn new(batch: &'a Batch) -> Result<Self> {
        let path = &batch.path;
        batch.settings.validate().in_file(path)?;
        replacing::check_folder(path)?;
        let mut items = items::of(batch);
        check_work(batch, &items)?;
        fs::create_dir_all(path).in_file(path)?;
        let lock = lock(path)?;
        let earlier = Ledger::read(path)?;
        check_own_files(batch, &items, &OWN_FILES, earlier.is_some())?;
        let is_sweepable = lock.is_some() && earlier.is_some();
        let earlier = earlier.unwrap_or_default();
        let kept = earlier::folders(batch, &items, &earlier);
        names::assign(&mut items, kept);
        let summaries = summaries(batch, &items);
        for name in &summaries {
            check_own_files(batch, &items, &[name], earlier.summaries.contains(name))?;
        }
        let is_stale = |name: &&String| {
            let is_ours = names::is_plain(name)
                && [lineage::STACK, lineage::TRACKS].iter().any(|end| name.ends_with(end));
            is_ours
                && !summaries.contains(name)
                && path.join(name).is_file()
                && check_own_files(batch, &items, &[name], true).is_ok()
        };
        let stale = earlier.summaries.iter().filter(is_stale).cloned().collect();

        let series: Vec<_> = items::series(&items).collect();
        let found: Vec<_> =
            series.par_iter().flat_map_iter(|series| earlier::survey(batch, series)).collect();
        if !batch.overwrite {
            check_results(batch, &items, &found, &earlier)?;
        }
        if is_sweepable {
            Staging::sweep(path);
            items.iter().for_each(|item| Staging::sweep(&path.join(&item.folder)));
        }
        let finished =
            |found| if let Found::Finished(summary) = found { Some(summary) } else { None };
        let finished = found.into_iter().map(finished).collect();
        let inputs = Inputs::of(batch, &items);
        let plan = Self { batch, items, finished, inputs, stale, _lock: lock };
        plan.publish(&[])?;
        Ok(plan)
    }

    /// The number of images and frames.
    pub fn total(&self) -> usize {
        self.items.len()
    }

    /// How many of them are not finished yet.
    pub fn pending(&self) -> usize {
        self.finished.iter().filter(|finished| finished.is_none()).count()
    }

    /// Fits what is pending, several images at a time on the global rayon pool, and writes the
    /// table and the contact sheet. Returns all outcomes in order; an image that fails stops no
    /// other.
    ///
    /// `watch` hears each new outcome, and may cancel the rest. What is finished by then stays.
    pub fn run(
        self,
        engine: &Engine,
        mut watch: impl FnMut(&Outcome) -> ControlFlow<()>,
    ) -> Result<Vec<Outcome>> {
        let earlier = self.items.iter().zip(&self.finished);
        let mut outcomes: Vec<_> = earlier
            .map(|(item, finished)| finished.map(|summary| item.outcome(Ok(summary))))
            .collect();
        workers::run(
            self.batch,
            engine,
            &self.items,
            &self.inputs,
            &self.finished,
            |index, result| watch(outcomes[index].insert(self.items[index].outcome(result))),
        )
        .in_file(&self.batch.path)?;
        let outcomes: Vec<_> = outcomes.into_iter().flatten().collect();
        self.publish(&outcomes)?;
        Ok(outcomes)
    }

    /// Puts the batch's own files in place, each in one step. Before there are outcomes, that is the ledger alone.
    fn publish(&self, outcomes: &[Outcome]) -> Result<()> {
        let (Self { batch, items, .. }, path) = (self, &self.batch.path);
        let (staging, mut names) = (Staging::new(path)?, Vec::new());
        let mut write = |name: &str, fill: &dyn Fn(&mut BufWriter<File>) -> std::io::Result<()>| {
            names.push(name.to_owned());
            write_file(&staging.path(name), fill).in_file(&path.join(name))
        };
        write(LEDGER, &|out| Ledger::new(items, outcomes, summaries(batch, items)).write(out))?;
        let mut stacks = Vec::new();
        if !outcomes.is_empty() {
            write(TABLE, &|out| tables::combine(batch, items, outcomes, out))?;
            write(tables::COUNTS, &|out| tables::counts(items, outcomes, out))?;
            write(CONTACT_SHEET, &|out| contact_sheet::write(path, outcomes, out))?;
            let mut rest = outcomes;
            for (series, [stack, tracks]) in lineages(batch, items) {
                let outcomes = rest.split_off(..series.len()).unwrap_or_default();
                if outcomes.iter().any(|outcome| outcome.result.is_ok()) {
                    let lineage = Lineage::of(path, outcomes)?;
                    write(&tracks, &|out| lineage.write_tracks(out))?;
                    lineage.write_stack(series, &staging.path(&stack))?;
                    stacks.push(stack);
                }
            }
        }
        staging
            .commit(if outcomes.is_empty() { &self.stale } else { &[] }, &[names, stacks].concat())
    }
}

/// Each series that is tracked, with the names of its files.
fn lineages<'a, 'b>(batch: &Batch, items: &'a [Item<'b>]) -> Vec<(&'a [Item<'b>], [String; 2])> {
    let tracked = items::series(items).filter(|_| batch.track);
    tracked.map(|series| (series, lineage::names(series, series.len() == items.len()))).collect()
}

/// The names of the files beside the folders, but for those that every version has written.
fn summaries(batch: &Batch, items: &[Item]) -> Vec<String> {
    lineages(batch, items)
        .into_iter()
        .flat_map(|(_, names)| names)
        .chain([tables::COUNTS.into()])
        .collect()
}

fn refuse<T>(path: &Path, reason: impl Into<String>) -> Result<T> {
    Err(Error::unsuitable(path, reason))
}

fn check_work(batch: &Batch, items: &[Item]) -> Result<()> {
    match items {
        [] => refuse(&batch.path, "the batch has no image; name at least one"),
        [only] if batch.track && only.frames <= 1 => {
            only.check_frames()?;
            let reason = "the image has one frame, so there is nothing to track; \
                          add --stack time if its slices are time points, leave out --track, or give `pellicle batch` the frames in order";
            refuse(&only.entry.path, reason)
        }
        _ => Ok(()),
    }
}

/// `None` where folders cannot be locked. The system lifts the lock when the process ends.
fn lock(path: &Path) -> Result<Option<File>> {
    let Ok(folder) = File::open(path) else { return Ok(None) };
    let began = Instant::now();
    while began.elapsed() < LOCK_PATIENCE {
        match folder.try_lock() {
            Err(TryLockError::WouldBlock) => std::thread::sleep(LOCK_PATIENCE / 50),
            outcome => return Ok(outcome.ok().map(|()| folder)),
        }
    }
    refuse(path, "another batch is writing to this folder; wait for it, or use another")
}

/// The table and the sheet of an earlier batch are made again from its folders, so nothing is lost.
fn check_own_files(batch: &Batch, items: &[Item], names: &[&str], is_a_batch: bool) -> Result<()> {
    let starts: HashSet<_> = items
        .iter()
        .flat_map(|item| {
            item.request.from.iter().chain(&item.request.within).chain([&item.entry.path])
        })
        .collect();
    let inputs: Vec<_> = batch.files.iter().chain(starts).cloned().collect();
    if items.iter().any(|item| item.whole_path == whole_path(&batch.path)) {
        return refuse(&batch.path, "this folder is an input; write the results to another one");
    }
    replacing::taken(&batch.path, names, &inputs, is_a_batch || batch.overwrite).map(drop)
}

/// Refuses to replace a result, or to drop one from the table.
fn check_results(batch: &Batch, items: &[Item], found: &[Found], earlier: &Ledger) -> Result<()> {
    let others = |count: usize| match count {
        0 => String::new(),
        1 => ", and so is 1 other".to_owned(),
        _ => format!(", and so are {count} others"),
    };
    let mut conflicts = items.iter().zip(found).filter_map(|(item, found)| match found {
        Found::Other(cause) => Some((batch.path.join(&item.folder), cause)),
        _ => None,
    });
    if let Some((path, cause)) = conflicts.next() {
        let others = others(conflicts.count());
        let cure = "add --overwrite to replace those that differ, or use another folder";
        return refuse(&path, format!("this result is {cause}{others}; {cure}"));
    }
    let listed: HashSet<_> = items.iter().map(|item| &item.folder).collect();
    let unlisted = earlier.images.iter().filter(|line| !listed.contains(&line.folder));
    let folders = unlisted.map(|line| batch.result_folder(&line.folder));
    let mut dropped = folders.filter(|folder| folder.earlier_run().is_some());
    dropped.next().map_or(Ok(()), |folder| {
        let others = others(dropped.count());
        let cure =
            "list them too, add --overwrite to leave them out of the table, or use another folder";
        refuse(
            &folder.path,
            format!("this result is of an image that is not listed{others}; {cure}"),
        )
    })
}
