//! From a batch's entries to its fits, one for each image or frame.

use super::ledger::{self, Ledger};
use super::{Batch, Outcome};
use crate::io::{self, Entry, Reading, StartRequest, whole_path};
use crate::report::Summary;
use rayon::prelude::*;
use std::collections::HashSet;
use std::path::PathBuf;

/// One fit.
pub(super) struct Item<'a> {
    pub entry: &'a Entry,
    /// The same for every way of writing the entry's path, but not for links to its file.
    pub whole_path: PathBuf,
    pub reading: Reading,
    /// The starts of its series.
    pub request: StartRequest,
    /// What tables call its frame.
    pub frame: Option<usize>,
    /// How many frames its file has, if they are tracked.
    pub frames: usize,
    /// Whether it starts from the result of the item before it.
    pub follows: bool,
    /// The name of its folder.
    pub folder: String,
}

impl Item<'_> {
    pub fn outcome(&self, result: io::Result<Summary>) -> Outcome {
        let (image, folder) = (self.entry.name.clone(), self.folder.clone());
        Outcome {
            image,
            channel: self.reading.channel,
            channel_name: self.reading.channel_name.clone(),
            frame: self.frame,
            folder,
            result,
        }
    }

    /// Fails if the frames of a tracked file could not be counted, so that its first frame does not
    /// pass for all of it.
    pub fn check_frames(&self) -> io::Result<()> {
        if self.frames == 0 {
            self.reading.first_header(&self.entry.path).map(drop)
        } else {
            Ok(())
        }
    }
}

/// The items in order, with no folders yet.
pub(super) fn of(batch: &Batch) -> Vec<Item<'_>> {
    let entries = distinct(batch);
    let earlier = Ledger::read(&batch.path).ok().flatten().unwrap_or_default();
    // A movie that is away keeps the frames that it had.
    let remembered = |entry: &Entry| {
        let reading = chosen(batch, entry);
        match earlier.count_tracked(&whole_path(&entry.path), &reading) {
            count @ 2.. => reading.frame.unwrap_or(0).saturating_add(count),
            _ => 0,
        }
    };
    let count = |entry: &&Entry| match batch.track {
        true => batch
            .reading
            .first_header(&entry.path)
            .map_or_else(|_| remembered(entry), |header| header.frames()),
        false => 1,
    };
    let counts: Vec<_> = entries.par_iter().map(count).collect();
    let mut items = Vec::<Item>::new();
    for (entry, frames) in entries.into_iter().zip(counts) {
        let frame = chosen(batch, entry).frame;
        let item = |frame| Item {
            entry,
            whole_path: whole_path(&entry.path),
            reading: Reading { frame, ..chosen(batch, entry) },
            request: request(&entry.starts, &batch.starts),
            frame,
            frames,
            follows: false,
            folder: String::new(),
        };
        if frames > 1 {
            let first = frame.unwrap_or(0);
            items.push(item(Some(first)));
            items
                .extend((first..frames).skip(1).map(|at| Item { follows: true, ..item(Some(at)) }));
        } else if batch.track {
            let before = items.last().filter(|last| last.frames <= 1 && entry.starts.is_empty());
            items.push(match before {
                Some(Item { frame: place, request, .. }) => Item {
                    frame: place.map(|place| place + 1),
                    request: request.clone(),
                    follows: true,
                    ..item(frame)
                },
                None => Item { frame: Some(0), ..item(frame) },
            });
        } else {
            items.push(item(frame));
        }
    }
    items
}

/// The items that depend on each other.
pub(super) fn series<'a, 'b>(items: &'a [Item<'b>]) -> impl Iterator<Item = &'a [Item<'b>]> {
    items.chunk_by(|_, next| next.follows)
}

/// Leaves out repeats, and the batch's own folder, which a pattern such as `*` comes to match.
fn distinct(batch: &Batch) -> Vec<&Entry> {
    let (mut seen, own) = (HashSet::new(), whole_path(&batch.path));
    let is_new = |entry: &&Entry| {
        let path = whole_path(&entry.path);
        if path == own && ledger::is_in(&own) {
            return false;
        }
        let Reading { channel, channel_name, frame, .. } = chosen(batch, entry);
        let is_new = seen.insert((path, channel, channel_name, frame));
        if !is_new {
            log::warn!("{} is listed more than once, and is segmented once", entry.name);
        }
        is_new
    };
    batch.entries.iter().filter(is_new).collect()
}

fn chosen(batch: &Batch, entry: &Entry) -> Reading {
    let common = Reading { frame: entry.frame.or(batch.reading.frame), ..batch.reading.clone() };
    match (entry.channel, entry.channel_name.clone()) {
        (None, None) => common,
        (channel, channel_name) => Reading { channel, channel_name, ..common },
    }
}

/// An entry's own starts replace the batch's, but not the options that qualify them.
fn request(own: &StartRequest, common: &StartRequest) -> StartRequest {
    StartRequest {
        radius: own.radius.or(common.radius),
        space: own.space.or(common.space),
        around: own.around || common.around && own.from.is_none(),
        ..if own.is_empty() && own.within.is_none() { common } else { own }.clone()
    }
}
