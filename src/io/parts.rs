//! Large stores, of which only the chunks are read that a fit needs.

use super::{InFile, Input, Mapping, Reading, Result, Unread};
use crate::image::{Bounds, Image};
use crate::job::{Segmentation, Start};
use flate2::Crc;
use std::io::{self, Read};
use std::path::Path;
use web_time::Instant;

/// A store is known again by the first bytes of some of its files.
const CHECKED_FILES: usize = 256;
const CHECKED_BYTES: u64 = 64 << 10;
/// The least margin around what is needed, in voxels.
const MARGIN: usize = 16;
/// After so many parts that were too small, the whole is read.
const MOST_PARTS: usize = 4;

impl<'a> Input<'a> {
    /// Like [`open_mapped`](Self::open_mapped), but of a Zarr store of 128 MiB or more only the middle voxel is read yet.
    /// Fit it through [`segment`](Self::segment).
    pub fn open_lazily(
        path: impl AsRef<Path>,
        reading: Reading,
        mapping: &'a mut Mapping,
    ) -> Result<Self> {
        let unread = Unread::open(path.as_ref(), reading)?;
        if !unread.header.has_parts() {
            return unread.read(Some(mapping));
        }
        let whole = unread.header.grid().bounds();
        let mut input = unread
            .read_by(|header| header.read_part(Bounds::sized((whole.high / 2).into(), [1; 3])))?;
        let mut checksum = Crc::new();
        add_spread_files(&input.path, CHECKED_FILES, &mut checksum).in_file(&input.path)?;
        input.part_checksum = Some(checksum.sum());
        Ok(input)
    }

    /// Runs a fit of the image and its starts. If that needs voxels which are not read yet, it reads them
    /// and runs the fit again. The inner result is the fit's.
    pub fn segment(
        &mut self,
        mut fit: impl FnMut(&Image<'_>, &[Start]) -> crate::Result<Segmentation>,
    ) -> Result<crate::Result<Segmentation>> {
        let grid = self.image.grid().clone();
        let extent = |start: &Start| {
            start
                .hint
                .likely_extent(&grid)
                .map(|corner| corner.map(|at| at as usize).inf(&grid.bounds().high))
        };
        let mut needed =
            self.starts.iter().map(extent).reduce(Bounds::union).unwrap_or(grid.bounds());
        let mut attempt = 0;
        loop {
            if self.image.known() != grid.bounds() {
                let margin = needed.diagonal().map(|side| MARGIN.max(side / 8)).into();
                let part = needed.grown_within(margin, grid.bounds());
                self.read_part(if attempt < MOST_PARTS { part } else { grid.bounds() })?;
            }
            match fit(&self.image, &self.starts) {
                Err(crate::Error::Unread(more)) if attempt < MOST_PARTS => {
                    needed = needed.union(more)
                }
                // What surrounds the starts may be blank where the image is not.
                Err(crate::Error::BlankImage) if self.image.known() != grid.bounds() => {
                    needed = grid.bounds()
                }
                outcome => return Ok(outcome),
            }
            attempt += 1;
        }
    }

    fn read_part(&mut self, part: Bounds<usize>) -> Result<()> {
        let began = Instant::now();
        let header = Unread::open(&self.path, self.reading.clone())?.header;
        self.image = header.without_warnings().read_part(part)?;
        self.reading_time += began.elapsed();
        Ok(())
    }
}

/// Takes in at most so many files, evenly spread over a folder and those in it, without listing them all.
fn add_spread_files(path: &Path, most: usize, checksum: &mut Crc) -> io::Result<()> {
    if path.is_file() {
        let mut bytes = Vec::new();
        std::fs::File::open(path)?.take(CHECKED_BYTES).read_to_end(&mut bytes)?;
        checksum.update(&bytes);
    } else if path.is_dir() {
        let mut names =
            path.read_dir()?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()?;
        // Neither a file manager's notes nor the labels that are added later change the image.
        names.retain(|name| !name.as_encoded_bytes().starts_with(b".") && name != "labels");
        names.sort();
        let count = most.min(names.len());
        for name in (0..count).map(|place| &names[place * names.len() / count]) {
            checksum.update(name.as_encoded_bytes());
            add_spread_files(&path.join(name), most / count, checksum)?;
        }
    }
    Ok(())
}
