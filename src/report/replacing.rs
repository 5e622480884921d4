//! What results may take the place of.

use crate::io::{Error, Result, is_zarr};
use same_file::Handle;
use std::path::{Path, PathBuf};

/// Refuses a file as the folder for results.
pub(crate) fn check_folder(path: &Path) -> Result<()> {
    if path.exists() && !path.is_dir() {
        return Err(Error::unsuitable(path, "this is a file; name a folder for the results"));
    }
    Ok(())
}

/// The `names` that are taken in a folder. Refuses an input among them, or a folder that is no Zarr store, and without
/// `overwrite` any at all.
pub(crate) fn taken<'a>(
    folder: &Path,
    names: &'a [impl AsRef<str>],
    inputs: &[PathBuf],
    overwrite: bool,
) -> Result<Vec<&'a str>> {
    let names = names.iter().map(AsRef::as_ref);
    let taken: Vec<_> = names.filter(|name| folder.join(name).symlink_metadata().is_ok()).collect();
    let refuse = |is_at_fault: &dyn Fn(&Path) -> bool, reason| {
        let culprit = taken.iter().map(|name| folder.join(name)).find(|path| is_at_fault(path));
        culprit.map_or(Ok(()), |path| Err(Error::unsuitable(path, reason)))
    };
    refuse(
        &|path| holds_any(path, inputs),
        "this input would be overwritten; write the results to another folder",
    )?;
    refuse(
        &|path| path.is_dir() && !is_zarr(path),
        "this is a folder; move it, or write the results elsewhere",
    )?;
    refuse(
        &|_| !overwrite,
        "the file exists; add --overwrite to replace it, or use another folder",
    )?;
    Ok(taken)
}

/// Whether a path leads to one of some files, under any name, link or letter case.
pub(crate) fn is_among(path: &Path, files: &[PathBuf]) -> bool {
    identity(path).is_some_and(|own| files.iter().any(|file| identity(file).as_ref() == Some(&own)))
}

/// Whether a path leads to one of some files, or to a folder that one lies in.
pub(crate) fn holds_any(path: &Path, files: &[PathBuf]) -> bool {
    let folder = path.canonicalize().ok().filter(|path| path.is_dir());
    let holds = |folder: PathBuf| {
        files.iter().any(|file| file.canonicalize().is_ok_and(|file| file.starts_with(&folder)))
    };
    is_among(path, files) || folder.is_some_and(holds)
}

/// A pipe has none, since opening it could block.
fn identity(path: &Path) -> Option<Handle> {
    (path.is_file() || path.is_dir()).then(|| Handle::from_path(path).ok()).flatten()
}
