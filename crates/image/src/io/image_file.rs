//! Files as intensities.

use super::array::{Checking, Mapping, Request, Selection};
use super::error::{Error, InFile, Result};
use super::format;
use super::header::{LabelTemplate, Stored, Warning, geometry};
use crate::{Bounds, Grid, Image};
use std::path::{Path, PathBuf};

/// Reads an image of one channel and one frame, from a file or from a folder of slices.
///
/// Colour becomes grey. Use [`ImageFile`] to choose a channel or a frame, or to write labels.
pub fn read_image(path: impl AsRef<Path>) -> Result<Image<'static>> {
    ImageHeader::open(path, Selection::default())?.read(None)
}

/// One channel and one frame of a file, before any voxel is read.
pub struct ImageHeader {
    path: PathBuf,
    stored: Stored,
    checking: Checking,
}

impl ImageHeader {
    /// Reads what a file, or a folder of slices, says of itself.
    pub fn open(path: impl AsRef<Path>, selection: Selection) -> Result<Self> {
        let path = path.as_ref();
        let stored = format::read(path, Request::Intensities(selection)).in_file(path)?;
        Ok(Self { path: path.to_owned(), stored, checking: Checking::Whole })
    }

    /// The same for a plain stack whose slices are time points. Each is a picture, and has its labels as TIFF.
    pub fn open_as_movie(path: impl AsRef<Path>, selection: Selection) -> Result<Self> {
        let path = path.as_ref();
        let stored = format::read(path, Request::Movie(selection)).in_file(path)?;
        let [x, y, _] = stored.grid.spacing();
        let grid = geometry::with_unit(
            Grid::new(stored.view.size, [x, y, x]).in_file(path)?,
            stored.grid.unit(),
        );
        let label_format = std::sync::Arc::new(format::TiffTemplate::for_grid(&grid));
        let stored = Stored { grid, label_format, itk_grid: None, ..stored };
        Ok(Self { path: path.to_owned(), stored, checking: Checking::Whole })
    }

    /// The same with another voxel size along x, y and, in 3D, z.
    pub fn with_spacing(mut self, spacing: &[f64]) -> Result<Self> {
        let Stored { grid, warnings, .. } = &mut self.stored;
        let spacing = match (spacing, grid.dimensions()) {
            (&[x, y, z], _) => [x, y, z],
            (&[x, y], 2) => [x, y, grid.spacing()[2]],
            (_, axes) => {
                let reason = format!("the image is {axes}D; give {axes} numbers as its spacing");
                return Err(Error::unsuitable(self.path, reason));
            }
        };
        *grid = grid.with_spacing(spacing).in_file(&self.path)?;
        warnings.retain(|warning| !matches!(warning, Warning::GuessedSpacing(_)));
        Ok(self)
    }

    /// The same for a file of which another frame has just been read. That has checked the whole of
    /// a compressed stream, so this read ends with its own frame.
    pub fn already_checked(self) -> Self {
        Self { checking: Checking::Done, ..self }
    }

    /// The same for a file whose doubts have been logged already.
    pub fn without_warnings(mut self) -> Self {
        self.stored.warnings.clear();
        self
    }

    /// How many time points the file holds.
    pub fn frames(&self) -> usize {
        self.stored.view.frames
    }

    /// The name of each channel, if the file names them.
    pub fn channel_names(&self) -> Vec<String> {
        let Stored { view, channel_names, .. } = &self.stored;
        match view.channels {
            _ if view.is_colour => ["red", "green", "blue"].map(String::from).into(),
            count if count == channel_names.len() => channel_names.clone(),
            _ => Vec::new(),
        }
    }

    /// How many channels the file holds.
    pub fn channels(&self) -> usize {
        self.stored.view.channels
    }

    /// Where the voxels lie.
    pub fn grid(&self) -> &Grid {
        &self.stored.grid
    }

    /// As [`ImageFile::itk_grid`].
    pub fn itk_grid(&self) -> Option<&Grid> {
        self.stored.itk_grid.as_ref()
    }

    /// Every file that the image is read from.
    pub fn files(&self) -> &[PathBuf] {
        &self.stored.files
    }

    /// Writes labels that overlay the image.
    pub fn template(&self) -> LabelTemplate {
        LabelTemplate::new(self.stored.label_format.clone(), self.grid().size())
    }

    /// The most memory that [`read`](Self::read) takes, with the copy of an image that has padding.
    pub fn peak_bytes(&self) -> u64 {
        let Stored { content, view, padding, .. } = &self.stored;
        let unpadded = padding.as_ref().map_or(0, |_| view.voxel_count() * size_of::<f32>());
        content.peak_bytes(view) + unpadded as u64
    }

    /// Decodes the voxels. Doubts about the file go to the log.
    ///
    /// With a mapping, 128 MiB or more of voxels that need no decoding stay in their file, and only
    /// those that are used are read.
    pub fn read(self, mapping: Option<&mut Mapping>) -> Result<Image<'_>> {
        let warnings = self.warnings();
        let Stored { content, view, grid, rescale, padding, .. } = self.stored;
        let image = content.into_image(&view, grid, self.checking, mapping).in_file(&self.path)?;
        Warning::log(&self.path, &warnings);
        Ok(image.rescaled(rescale).padded(padding))
    }

    /// Whether it is a store of 128 MiB or more, of which a [part](Self::read_part) can be read alone.
    pub fn has_parts(&self) -> bool {
        self.stored.content.has_parts()
    }

    /// An image of the full size, of which only a part is [known](Image::known) and takes up memory.
    pub fn read_part<'a>(self, part: Bounds<usize>) -> Result<Image<'a>> {
        if !self.has_parts() {
            return self.read(None);
        }
        Warning::log(&self.path, &self.warnings());
        let Stored { content, view, grid, .. } = self.stored;
        let part = part.intersection(grid.bounds());
        content.into_part(&view, grid, part).in_file(&self.path)
    }

    fn warnings(&self) -> Vec<String> {
        Warning::texts(&self.stored.warnings, "; set it with --spacing")
    }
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
    /// Their names, if it gives any.
    pub channel_names: Vec<String>,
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
    pub fn open(path: impl AsRef<Path>, selection: Selection) -> Result<Self> {
        let header = ImageHeader::open(path, selection)?;
        let Stored { format, content, view, files, itk_grid, .. } = &header.stored;
        Ok(Self {
            format,
            stored_type: content.sample_type.name(),
            channels: view.channels,
            channel_names: header.channel_names(),
            frames: view.frames,
            warnings: header.warnings(),
            files: files.clone(),
            itk_grid: itk_grid.clone(),
            template: header.template(),
            image: header.read(None)?,
        })
    }

    /// How many time points a file holds. No voxel is read.
    pub fn count_frames(path: impl AsRef<Path>) -> Result<usize> {
        let first = Selection { channel: Some(0), frame: Some(0) };
        Ok(ImageHeader::open(path, first)?.frames())
    }
}
