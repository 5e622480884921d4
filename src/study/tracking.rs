//! The past of a frame, as the result folders before it hold it. So a series that is resumed goes on just
//! as it would have.

use super::tables::ObjectTable;
use crate::io::{self, ErrorKind, InFile, Input};
use crate::job::Hint;
use crate::report::ResultFolder;
use crate::track::past::{LOOKS, Past};
use std::path::{Path, PathBuf};

/// The result folders of a series so far.
#[derive(Default)]
pub(super) struct Earlier {
    folders: Vec<PathBuf>,
    last_label: u32,
}

impl Earlier {
    pub fn is_empty(&self) -> bool {
        self.folders.is_empty()
    }

    pub fn push(&mut self, folder: PathBuf) {
        // A table that cannot be read fails the next frame, which says why.
        let labels =
            ObjectTable::read(&folder).map(|table| table.numbers::<u32>("label").flatten().max());
        self.last_label = self.last_label.max(labels.ok().flatten().unwrap_or(0));
        self.folders.push(folder);
    }

    /// With the masks on an input's grid.
    pub fn past(&self, input: &Input<'_>) -> io::Result<Past> {
        let mut past = Past::up_to(self.last_label);
        for folder in self.folders.iter().rev().take(LOOKS) {
            past.add_older(ObjectTable::read(folder)?.tracked(), || {
                let masks =
                    input.masks_in(&labels_in(folder)?)?.into_iter().filter_map(
                        |start| match start.hint {
                            Hint::Mask(mask) => Some((start.label?, mask)),
                            _ => None,
                        },
                    );
                io::Result::Ok(masks.collect())
            })?;
        }
        Ok(past)
    }
}

pub(super) fn labels_in(folder: &Path) -> io::Result<PathBuf> {
    let outputs =
        ResultFolder::new(folder).earlier_run().map(|run| run.outputs).unwrap_or_default();
    let name = outputs.into_iter().find(|name| name.starts_with("labels."));
    let missing = || ErrorKind::unsuitable("the result has gone; run the batch again");
    name.map(|name| folder.join(name)).ok_or_else(missing).in_file(folder)
}
