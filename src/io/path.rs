//! Telling when two spellings name one place.

use std::path::{Path, PathBuf};

/// The same for every way of writing a path, but not for links to its file.
pub fn whole_path(path: &Path) -> PathBuf {
    let folder = path.parent().and_then(|folder| Path::new(".").join(folder).canonicalize().ok());
    let resolved = folder.zip(path.file_name()).map(|(folder, name)| folder.join(name));
    let absolute = || path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    resolved.or_else(absolute).unwrap_or_else(|| path.to_owned())
}
