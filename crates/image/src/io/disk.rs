//! The file system, as far as readers ask it anything.

pub use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

pub fn is_folder(path: &Path) -> bool {
    path.is_dir()
}

/// In bytes; `None` for what is no regular file.
pub fn length(path: &Path) -> io::Result<Option<u64>> {
    path.metadata().map(|metadata| metadata.is_file().then_some(metadata.len()))
}

/// What a folder holds, in any order.
pub fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    folder.read_dir()?.map(|entry| Ok(entry?.path())).collect()
}
