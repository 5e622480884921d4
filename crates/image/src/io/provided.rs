//! What stands in for the file system in a browser: the files that the page has been given.

use std::collections::BTreeMap;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};

/// The bytes of each file, by its path.
pub type Files = BTreeMap<PathBuf, Arc<Vec<u8>>>;

static FILES: RwLock<Files> = RwLock::new(Files::new());

/// Makes these the only files that images can be read from, and returns the earlier ones.
pub fn provide(files: Files) -> Files {
    std::mem::replace(&mut FILES.write().unwrap_or_else(PoisonError::into_inner), files)
}

struct Bytes(Arc<Vec<u8>>);

impl AsRef<[u8]> for Bytes {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

pub struct File(Cursor<Bytes>);

impl File {
    pub fn open(path: &Path) -> io::Result<Self> {
        let bytes = FILES.read().unwrap_or_else(PoisonError::into_inner).get(path).cloned();
        let missing = || io::Error::new(io::ErrorKind::NotFound, "it is not among the files");
        Ok(Self(Cursor::new(Bytes(bytes.ok_or_else(missing)?))))
    }
}

impl Read for File {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.0.read(bytes)
    }
}

impl Seek for File {
    fn seek(&mut self, place: SeekFrom) -> io::Result<u64> {
        self.0.seek(place)
    }
}

pub fn is_folder(path: &Path) -> bool {
    let files = FILES.read().unwrap_or_else(PoisonError::into_inner);
    files.keys().any(|file| file != path && file.starts_with(path))
}

pub fn length(path: &Path) -> io::Result<Option<u64>> {
    Ok(Some(File::open(path)?.0.get_ref().0.len() as u64))
}

pub fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let files = FILES.read().unwrap_or_else(PoisonError::into_inner);
    Ok(files.keys().filter(|file| file.parent() == Some(folder)).cloned().collect())
}
