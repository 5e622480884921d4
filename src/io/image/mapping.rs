//! Files that are read page by page, as their voxels are used.

use std::path::Path;

/// Holds the map of a file for as long as an image borrows its voxels.
///
/// The file must not change meanwhile: the voxels would change with it, and if it is cut short the
/// system ends the process. See [`Input::open_mapped`](crate::io::Input::open_mapped).
#[derive(Debug, Default)]
pub struct Mapping(Option<system::Pages>);

impl Mapping {
    /// So many bytes of a file; `None` where the system cannot map them.
    pub(super) fn map(&mut self, path: &Path, offset: u64, length: usize) -> Option<&[u8]> {
        self.0 = system::Pages::map(path, offset, length);
        self.0.as_ref().map(system::Pages::bytes)
    }
}

/// Only the engine knows which voxels a fit needs, so no safe reader could leave out the rest. One
/// object in a file of 1 GiB takes 15 MB of the process's own memory in place of 1,038.
#[cfg(unix)]
#[allow(unsafe_code, reason = "a map of a file has no safe form")]
mod system {
    use std::fs::File;
    use std::os::fd::AsRawFd;
    use std::path::Path;

    /// A multiple of every page size in use.
    const ALIGNMENT: u64 = 2 << 20;

    #[derive(Debug)]
    pub struct Pages {
        start: *mut libc::c_void,
        length: usize,
        /// The bytes before those that were asked for.
        lead: usize,
    }

    // SAFETY: the pages belong to the process, not to a thread, and are only read.
    unsafe impl Send for Pages {}

    impl Pages {
        pub fn map(path: &Path, offset: u64, length: usize) -> Option<Self> {
            let file = File::open(path).ok()?;
            if file.metadata().ok()?.len() < offset.checked_add(length as u64)? {
                return None;
            }
            let lead = offset % ALIGNMENT;
            let (from, lead) = (libc::off_t::try_from(offset - lead).ok()?, lead as usize);
            let (length, anywhere) = (length.checked_add(lead)?, std::ptr::null_mut());
            // SAFETY: the system chooses an address that nothing else has.
            let start = unsafe {
                libc::mmap(
                    anywhere,
                    length,
                    libc::PROT_READ,
                    libc::MAP_PRIVATE,
                    file.as_raw_fd(),
                    from,
                )
            };
            (start != libc::MAP_FAILED).then(|| Self { start, length, lead })
        }

        pub fn bytes(&self) -> &[u8] {
            // SAFETY: the pages lie within the file and stay mapped for as long as `self` lives.
            // That the file does not change is the condition that `Mapping` states.
            let all = unsafe { std::slice::from_raw_parts(self.start.cast(), self.length) };
            &all[self.lead..]
        }
    }

    impl Drop for Pages {
        fn drop(&mut self) {
            // SAFETY: this is the range that was mapped, and nothing borrows it any more.
            unsafe { libc::munmap(self.start, self.length) };
        }
    }
}

#[cfg(not(unix))]
mod system {
    #[derive(Debug)]
    pub enum Pages {}

    impl Pages {
        pub fn map(_: &std::path::Path, _: u64, _: usize) -> Option<Self> {
            None
        }

        pub fn bytes(&self) -> &[u8] {
            match *self {}
        }
    }
}
