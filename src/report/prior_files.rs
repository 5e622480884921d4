//! A trained prior on disk: its file, and a picture beside it.

use super::preview::write_modes;
use super::staging::Staging;
use crate::io::{Error, InFile, Result, read_prior, write_prior};
use crate::job::Prior;
use std::path::{Path, PathBuf};

/// Writes a prior to `path` and its picture to `NAME.modes.png`, both or neither, and returns the
/// picture's path. With `overwrite` an earlier prior is replaced, but never any other file.
pub fn save_prior(prior: &Prior, path: &Path, overwrite: bool) -> Result<PathBuf> {
    let picture = path.with_extension("modes.png");
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    let refuse = |path: &Path, reason| Err(Error::unsuitable(path, reason));
    let [Some(picture_name), Some(name)] =
        [&picture, path].map(|path| path.file_name()?.to_str().map(str::to_owned))
    else {
        return refuse(path, "this names no file; give a name such as prior.json");
    };
    let names = [picture_name, name];
    let taken: Vec<_> =
        names.iter().filter(|name| folder.join(name).symlink_metadata().is_ok()).cloned().collect();
    match taken.last() {
        Some(name) if read_prior(path).is_err() => {
            return refuse(
                &folder.join(name),
                "this exists, and is not an earlier prior; use another name",
            );
        }
        Some(_) if !overwrite => {
            return refuse(
                path,
                "the file exists; add --overwrite to replace it, or use another name",
            );
        }
        _ => {}
    }
    let (staging, [mut drawn, mut written]) = (Staging::new(folder)?, [Vec::new(), Vec::new()]);
    write_modes(prior, &mut drawn).and(write_prior(prior, &mut written)).in_file(path)?;
    for (name, bytes) in names.iter().zip([drawn, written]) {
        std::fs::write(staging.path(name), bytes).in_file(&folder.join(name))?;
    }
    staging.commit(&taken, &names).map(|()| picture)
}
