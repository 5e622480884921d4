//! Files that are read page by page, as their voxels are used.

use memmap2::{Mmap, MmapOptions};
use std::fs::File;
use std::path::Path;

/// Holds the map of a file for as long as an image borrows its voxels.
///
/// The file must not change meanwhile: the voxels would change with it, and if it is cut short the
/// system ends the process.
#[derive(Debug, Default)]
pub struct Mapping(Option<Mmap>);

impl Mapping {
    /// So many bytes of a file; `None` where the system cannot map them.
    ///
    /// Only a fit knows which voxels it needs, so no safe reader could leave out the rest. One
    /// object in a file of 1 GiB takes 15 MB of the process's own memory in place of 1,038.
    #[allow(unsafe_code, reason = "a map of a file has no safe form")]
    pub(super) fn map(&mut self, path: &Path, offset: u64, length: usize) -> Option<&[u8]> {
        let file = File::open(path).ok()?;
        if file.metadata().ok()?.len() < offset.checked_add(length as u64)? {
            return None;
        }
        // SAFETY: the bytes lie within the file. That it does not change is this type's condition.
        self.0 = unsafe { MmapOptions::new().offset(offset).len(length).map(&file) }.ok();
        self.0.as_deref()
    }
}
