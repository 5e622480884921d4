//! `batch.json`: which image each folder belongs to, and why an image has no result.

use super::items::Item;
use super::{CONTACT_SHEET, Outcome};
use crate::io::{ErrorKind, InFile, Reading, Result};
use crate::report::folder::TABLE;
use serde::{Deserialize, Serialize};
use std::io::{self, Write};
use std::path::Path;

pub(super) const LEDGER: &str = "batch.json";
/// What a batch writes beside the folders of its images.
pub(super) const OWN_FILES: [&str; 3] = [LEDGER, TABLE, CONTACT_SHEET];
/// Rises when a file of an earlier format would no longer mean the same.
const FORMAT: u64 = 1;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Ledger {
    format: u64,
    #[serde(default)]
    pub images: Vec<Line>,
    /// The files that it writes beside the folders, but for those that every version has written.
    #[serde(default)]
    pub summaries: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Line {
    #[serde(flatten)]
    pub key: Key,
    pub folder: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

/// Tells one item from all others.
#[derive(PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Key {
    pub path: String,
    channel: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    channel_name: Option<String>,
    frame: Option<usize>,
}

/// Whether a batch has written to this folder.
pub(super) fn is_in(folder: &Path) -> bool {
    matches!(Ledger::read(folder), Ok(Some(_)))
}

impl Ledger {
    /// The items, with the errors of as many as have an outcome.
    pub fn new(items: &[Item], outcomes: &[Outcome], summaries: Vec<String>) -> Self {
        let error =
            |index| outcomes.get(index).and_then(|done: &Outcome| done.result.as_ref().err());
        let line = |(index, item): (usize, &Item)| Line {
            key: Self::key(item),
            folder: item.folder.clone(),
            error: error(index).map(ToString::to_string),
        };
        Self { format: FORMAT, images: items.iter().enumerate().map(line).collect(), summaries }
    }

    /// `None` if the folder has no such file, or has another program's.
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(LEDGER);
        if !path.is_file() {
            return Ok(None);
        }
        match serde_json::from_slice::<Self>(&std::fs::read(&path).in_file(&path)?).ok() {
            Some(Self { format, .. }) if format != FORMAT => Err(ErrorKind::unsupported(format!(
                "the file is of format {format}, and this version reads {FORMAT}; update Pellicle"
            )))
            .in_file(&path),
            ledger => Ok(ledger),
        }
    }

    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        serde_json::to_writer_pretty(&mut *out, self)?;
        writeln!(out)
    }

    /// How many frames of a file's channel were tracked.
    pub fn count_tracked(&self, path: &Path, reading: &Reading) -> usize {
        let keys = self.images.iter().map(|line| &line.key);
        keys.filter(|key| {
            Path::new(&key.path) == path
                && (key.channel, &key.channel_name) == (reading.channel, &reading.channel_name)
        })
        .count()
    }

    pub fn key(item: &Item) -> Key {
        let path = item.whole_path.to_string_lossy().into_owned();
        Key {
            path,
            channel: item.reading.channel,
            channel_name: item.reading.channel_name.clone(),
            frame: item.reading.frame,
        }
    }
}
