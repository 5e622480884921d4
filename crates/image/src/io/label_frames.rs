//! The labels of a time series as one file.

use super::error::{Error, InFile, Outcome, Result};
use super::format::{TiffPages, TiffTemplate};
use super::header::{LabelData, Legend};
use crate::{Grid, Labels};
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

/// Writes frames of one type, which lie on a grid, as an ImageJ hyperstack. Only one is in memory at a time.
pub fn write_label_frames(
    path: &Path,
    grid: &Grid,
    frames: impl IntoIterator<Item = Result<Labels>>,
) -> Result<()> {
    let (mut pages, mut first_type) = (TiffPages::default(), None);
    for frame in frames {
        LabelData::lend(&frame?, &Legend::default(), |data| {
            match (data.size, *first_type.get_or_insert(data.sample_type))
                == (grid.size(), data.sample_type)
            {
                true => pages.add(data).in_file(path),
                false => Err(Error::unsuitable(
                    path,
                    "the frames differ in size or type; give them all alike",
                )),
            }
        })?;
    }
    let write = || {
        let out = &mut BufWriter::new(File::create(path)?);
        TiffTemplate::for_frames(grid).write_all(&pages, out)?;
        Outcome::Ok(out.flush()?)
    };
    write().in_file(path)
}
