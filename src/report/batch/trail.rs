//! A frame's starts, from the results of the frames before it.
//!
//! They are read from the result folders, so a series that is resumed goes on just as it would have.

use super::tables::Table;
use crate::io::{ErrorKind, InFile, Input, Result, StartRequest};
use crate::report::ResultFolder;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// An object is looked for in this many frames after the last in which it was found.
const LOOKS: usize = 3;

/// Starts each object from its latest mask, with its label and name. `earlier` are the result
/// folders of the series so far; with none, the input stays as it is.
pub(super) fn follow<'a>(input: Input<'a>, earlier: &[PathBuf]) -> Result<Input<'a>> {
    let Some((latest, older)) = earlier.split_last() else { return Ok(input) };
    let request = StartRequest { from: Some(labels_in(latest)?), ..StartRequest::default() };
    let mut input = input.with_starts(request)?;
    let table = Table::read(latest)?;
    let labels = table.column("label").map(|label| label.parse::<u32>().ok());
    let mut wanted: BTreeMap<_, _> = labels.zip(table.column("name")).collect();

    let (mut masks, mut older) =
        (std::mem::take(&mut input.starts), older.iter().rev().take(LOOKS - 1));
    loop {
        let named = masks
            .into_iter()
            .filter_map(|mask| wanted.remove(&mask.label).map(|name| mask.named(name)));
        input.starts.extend(named);
        match older.next().filter(|_| !wanted.is_empty()) {
            Some(folder) => masks = input.masks_in(&labels_in(folder)?)?,
            None => return Ok(input),
        }
    }
}

fn labels_in(folder: &Path) -> Result<PathBuf> {
    let outputs =
        ResultFolder::new(folder).earlier_run().map(|run| run.outputs).unwrap_or_default();
    let name = outputs.into_iter().find(|name| name.starts_with("labels."));
    let missing = || ErrorKind::unsuitable("the result has gone; run the batch again");
    name.map(|name| folder.join(name)).ok_or_else(missing).in_file(folder)
}
