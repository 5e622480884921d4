//! Old results that must neither pass for current nor be lost: that of an image which now fails,
//! and one whose labels someone has corrected.

use super::Batch;
use crate::io::{InFile, Result};
use crate::report::folder::{checksum_of, is_output};
use crate::report::replacing::holds_any;
use std::fs;
use std::path::PathBuf;

/// The folder for such results, within the batch's.
const OUTDATED: &str = ".outdated";

/// Sets a result aside that is about to be replaced, if its labels are no longer the fit's.
pub(super) fn spare_corrections(batch: &Batch, name: &str, inputs: &[PathBuf]) -> Result<()> {
    let folder = batch.result_folder(name);
    let is_edited = |(name, recorded): (String, u32)| {
        name.starts_with("labels.")
            && checksum_of(&folder.path.join(name)).is_ok_and(|now| now != recorded)
    };
    match folder.earlier_run().is_some_and(|run| run.checksums.into_iter().any(is_edited)) {
        true => set_aside(batch, name, inputs),
        false => Ok(()),
    }
}

/// Moves the result in an item's folder away, if there is one and it holds no input.
pub(super) fn set_aside(batch: &Batch, name: &str, inputs: &[PathBuf]) -> Result<()> {
    let folder = batch.result_folder(name);
    let Some(run) = folder.earlier_run().filter(|_| batch.overwrite) else { return Ok(()) };
    if run.outputs.iter().any(|name| holds_any(&folder.path.join(name), inputs)) {
        return Ok(());
    }
    let numbered = (2_usize..).map(|number| format!("{name}-{number}"));
    let mut places = std::iter::once(name.to_owned())
        .chain(numbered)
        .map(|name| batch.path.join(OUTDATED).join(name));
    let place = places.find(|place| !place.exists()).unwrap_or_default();
    fs::create_dir_all(&place).in_file(&place)?;
    // The record leaves first, since it vouches for the rest.
    for name in run.outputs.iter().rev().filter(|name| is_output(name)) {
        let file = folder.path.join(name);
        if file.exists() {
            fs::rename(&file, place.join(name)).in_file(&file)?;
        }
    }
    // It stays if it holds files of the user's.
    let _ = fs::remove_dir(&folder.path);
    log::warn!(
        "the earlier result in {} is out of date, and is now in {}",
        folder.path.display(),
        place.display()
    );
    Ok(())
}
