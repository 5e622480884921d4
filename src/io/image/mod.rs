//! Image files: reading any of them, and writing labels that overlay them.
//!
//! Each format's reader describes its array as a `Layout`, asks the layout for the `View` that
//! holds the chosen channel and frame, and decodes no more than that view spans. [`ImageFile`] and
//! [`LabelImage`] then turn those samples into intensities or into label numbers.

mod content;
mod deflate;
mod dicom;
mod folder;
mod format;
mod geometry;
mod label_image;
mod layout;
mod mapping;
mod memory;
mod metaimage;
mod nifti;
mod npy;
mod nrrd;
mod picture;
mod raw;
mod samples;
mod stored;
mod template;
mod text;
mod tiff;

pub use format::is_image;
pub(crate) use geometry::unit_ratio;
pub use label_image::LabelImage;
pub use mapping::Mapping;
pub(super) use stored::Stored;
pub use template::LabelTemplate;
pub(super) use text::join;

use crate::io::{self, ErrorKind, InFile};
use crate::{Grid, Image};
use std::mem::take;
use std::path::{Path, PathBuf};

/// Readers say what is wrong, and their caller adds the file's name.
type Result<T> = std::result::Result<T, ErrorKind>;

/// Reads an image of one channel and one frame, from a file or from a folder of slices.
///
/// Colour becomes grey. Use [`ImageFile`] to choose a channel or a frame, or to write labels.
pub fn read_image(path: impl AsRef<Path>) -> io::Result<Image<'static>> {
    Ok(ImageFile::open(path, Selection::default())?.image)
}

/// Logs the doubts about a file.
pub(super) fn warn(path: &Path, warnings: &[String]) {
    warnings.iter().for_each(|warning| log::warn!("{}: {warning}", path.display()));
}

/// Which part of a file to read. A file with several channels or frames needs a choice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Selection {
    /// The channel, from 0. In a colour picture 0, 1 and 2 are red, green and blue.
    pub channel: Option<usize>,
    /// The time point, from 0.
    pub frame: Option<usize>,
}

/// An image, and what else its file says.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ImageFile {
    /// The chosen channel and frame.
    pub image: Image<'static>,
    /// The format's name, such as `NIfTI-1` or `OME-TIFF`.
    pub format: &'static str,
    /// The type of the file's samples, as NumPy spells it. The image has the same type, except
    /// that 64-bit integers become `float64` and `float16` becomes `float32`.
    pub stored_type: &'static str,
    /// How many channels the file holds.
    pub channels: usize,
    /// How many time points the file holds.
    pub frames: usize,
    /// What was doubtful in the file, and how it was read. It has gone to the log too.
    pub warnings: Vec<String>,
    /// Every file that was read.
    pub files: Vec<PathBuf>,
    /// Where ITK, and so 3D Slicer, places a NIfTI image, in RAS millimetres. `None` where that
    /// is the image's own grid. Points picked in Slicer belong to this grid.
    pub itk_grid: Option<Grid>,
    /// Writes labels that overlay the image.
    pub template: LabelTemplate,
}

impl ImageFile {
    /// Reads one channel and one frame of a file, or of a folder of slices.
    pub fn open(path: impl AsRef<Path>, selection: Selection) -> io::Result<Self> {
        let path = path.as_ref();
        Self::read(path, selection).in_file(path).inspect(|file| warn(path, &file.warnings))
    }

    /// How many time points a file holds. A file of one is not decoded.
    pub fn count_frames(path: impl AsRef<Path>) -> io::Result<usize> {
        let path = path.as_ref();
        match Stored::intensities(path, Selection { channel: Some(0), frame: Some(1) }) {
            Ok(stored) => Ok(stored.view.frames),
            // There is no second frame; any other such fault shows again when the first is read.
            Err(ErrorKind::Unsuitable(_)) => Ok(1),
            Err(kind) => Err(kind).in_file(path),
        }
    }

    fn read(path: &Path, selection: Selection) -> Result<Self> {
        let mut stored = Stored::intensities(path, selection)?;
        Ok(Self {
            format: stored.format,
            stored_type: stored.content.sample_type().name(),
            channels: stored.view.channels,
            frames: stored.view.frames,
            warnings: take(&mut stored.warnings),
            files: take(&mut stored.files),
            itk_grid: stored.itk_grid.take(),
            template: stored.template(),
            image: stored.into_image(None)?,
        })
    }
}
