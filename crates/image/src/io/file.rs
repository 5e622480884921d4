//! Bytes from files.

use super::disk::{self, File};
use super::error::{ErrorKind, Outcome};
use rayon::prelude::*;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::path::Path;

/// Bytes that one thread reads at a time.
const BLOCK: usize = 4 << 20;

/// That of a regular file. A header may name a pipe or a device, which would never end.
pub fn length(path: &Path) -> Outcome<u64> {
    disk::length(path)?
        .ok_or_else(|| ErrorKind::unsuitable("this is not a regular file; name an image file"))
}

/// Whether a path leads to a regular file.
pub fn exists(path: &Path) -> bool {
    length(path).is_ok()
}

/// Opens a regular file.
pub fn open(path: &Path) -> Outcome<BufReader<File>> {
    length(path)?;
    Ok(BufReader::with_capacity(32 << 10, File::open(path)?))
}

/// Fills `bytes` from an offset in a file, on all threads.
pub fn read_at(path: &Path, offset: u64, bytes: &mut [u8]) -> Outcome<()> {
    bytes.par_chunks_mut(BLOCK).enumerate().try_for_each(|(index, block)| {
        fill(&mut File::open(path)?, offset + (index * BLOCK) as u64, block)
    })
}

/// Fills `bytes` from an offset in an open file.
pub fn fill(file: &mut File, offset: u64, bytes: &mut [u8]) -> Outcome<()> {
    file.seek(SeekFrom::Start(offset))?;
    Ok(file.read_exact(bytes)?)
}

/// A file's name without its folder.
pub fn name(path: &Path) -> std::borrow::Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

/// Whether all bytes are zero.
pub fn is_blank(bytes: &[u8]) -> bool {
    bytes.chunks(4096).all(|part| part.iter().fold(0, |any, byte| any | byte) == 0)
}
