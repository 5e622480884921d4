//! Bytes from files.

use super::error::{ErrorKind, Outcome};
use rayon::prelude::*;
use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::path::Path;

/// Bytes that one thread reads at a time.
const BLOCK: usize = 4 << 20;

/// Opens a regular file. A header may name a pipe or a device, which would never end.
pub fn open(path: &Path) -> Outcome<BufReader<File>> {
    if !path.metadata()?.is_file() {
        return Err(ErrorKind::unsuitable("this is not a regular file; name an image file"));
    }
    Ok(BufReader::with_capacity(32 << 10, File::open(path)?))
}

/// Fills `bytes` from an offset in a file, on all threads.
pub fn read_at(path: &Path, offset: u64, bytes: &mut [u8]) -> Outcome<()> {
    bytes.par_chunks_mut(BLOCK).enumerate().try_for_each(|(index, block)| {
        fill(&File::open(path)?, offset + (index * BLOCK) as u64, block)
    })
}

/// Fills `bytes` from an offset in an open file.
pub fn fill(mut file: &File, offset: u64, bytes: &mut [u8]) -> Outcome<()> {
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
