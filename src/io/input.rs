//! An image with its starts, as read from files.

use super::{
    Error, ImageHeader, InFile, LabelImage, LabelTemplate, LabelsFormat, Mapping, Result, Selection,
};
use super::{StartRequest, Target, channels, is_image, parse_starts};
use crate::image::{Grid, Image};
use crate::job::{Hint, Start};
use crate::with_voxels;
use flate2::Crc;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::time::Duration;
use web_time::Instant;

/// Of an image with more bytes, the checksum takes so many stretches of so many bytes.
const CHECKED_WHOLE: usize = 128 << 20;
const CHECKED_STRETCHES: (usize, usize) = (61, 256 << 10);

/// How to read an image.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Reading {
    /// The channel, from 0.
    pub channel: Option<usize>,
    /// The channel's name in the file, in place of its number.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub channel_name: Option<String>,
    /// Whether the slices of a plain stack are time points.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub stack_is_time: bool,
    /// The time point, from 0.
    pub frame: Option<usize>,
    /// Replaces the file's voxel size along x, y and, in 3D, z.
    pub spacing: Option<Vec<f64>>,
}

impl Reading {
    /// The same with a channel as a person gives it: its number, or else its name.
    pub fn with_channel(self, text: &str) -> Self {
        let channel = text.trim().parse().ok();
        Self { channel, channel_name: channel.is_none().then(|| text.into()), ..self }
    }

    fn header(&self, path: &Path, selection: Selection) -> Result<ImageHeader> {
        if self.stack_is_time {
            ImageHeader::open_as_movie(path, selection)
        } else {
            ImageHeader::open(path, selection)
        }
    }

    /// That of the first channel and frame, which tells what there is to choose from.
    pub(crate) fn first_header(&self, path: &Path) -> Result<ImageHeader> {
        self.header(path, Selection { channel: Some(0), frame: Some(0) })
    }

    /// The channel and the frame that it means in a file.
    pub fn selection(&self, path: impl AsRef<Path>) -> Result<Selection> {
        let path = path.as_ref();
        let named =
            |name: &String| channels::named(name, &self.first_header(path)?.channel_names(), path);
        Ok(Selection {
            channel: self.channel_name.as_ref().map(named).transpose()?.or(self.channel),
            frame: self.frame,
        })
    }
}

/// What one segmentation reads.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Input<'a> {
    /// The image's file or folder.
    pub path: PathBuf,
    /// How it was read.
    pub reading: Reading,
    /// The voxels to segment.
    pub image: Image<'a>,
    /// Writes labels that overlay the file.
    pub template: LabelTemplate,
    /// The starts as they were asked for.
    pub request: StartRequest,
    /// The starts on the image's grid.
    pub starts: Vec<Start>,
    /// The CRC-32 of what the file of starts holds, or 0.
    pub start_checksum: u32,
    /// Every file and folder that was read.
    pub files: Vec<PathBuf>,
    /// How long the reading took.
    pub reading_time: Duration,
    /// How many the file has, and the number of the one that was read.
    pub(super) channels: usize,
    pub(super) channel: Option<usize>,
    /// That of some of its files, if the image is read in parts.
    pub(super) part_checksum: Option<u32>,
    file_grid: Grid,
    itk_grid: Option<Grid>,
}

/// An image of which only the header has been read.
pub(crate) struct Unread {
    pub header: ImageHeader,
    path: PathBuf,
    reading: Reading,
    channel: Option<usize>,
    file_grid: Grid,
    reading_time: Duration,
}

impl Unread {
    pub fn open(path: &Path, reading: Reading) -> Result<Self> {
        let began = Instant::now();
        let selection = reading.selection(path)?;
        let mut header = reading.header(path, selection)?;
        let file_grid = header.grid().clone();
        if let Some(spacing) = &reading.spacing {
            header = header.with_spacing(spacing)?;
        }
        Ok(Self {
            header,
            path: path.to_owned(),
            reading,
            channel: selection.channel,
            file_grid,
            reading_time: began.elapsed(),
        })
    }

    pub fn read(self, mapping: Option<&mut Mapping>) -> Result<Input<'_>> {
        self.read_by(|header| header.read(mapping))
    }

    pub(super) fn read_by<'a>(
        self,
        read: impl FnOnce(ImageHeader) -> Result<Image<'a>>,
    ) -> Result<Input<'a>> {
        let (began, Self { header, path, reading, channel, file_grid, reading_time }) =
            (Instant::now(), self);
        Ok(Input {
            files: [header.files(), std::slice::from_ref(&path)].concat(),
            template: header.template(),
            itk_grid: header.itk_grid().cloned(),
            channels: header.channels(),
            channel,
            image: read(header)?,
            part_checksum: None,
            path,
            reading,
            request: StartRequest::default(),
            starts: Vec::new(),
            start_checksum: 0,
            reading_time: reading_time + began.elapsed(),
            file_grid,
        })
    }
}

impl<'a> Input<'a> {
    /// Reads an image, so far without starts. Doubts about the file go to the log.
    pub fn open(path: impl AsRef<Path>, reading: Reading) -> Result<Self> {
        Unread::open(path.as_ref(), reading)?.read(None)
    }

    /// Like [`open`](Self::open), but 128 MiB or more of voxels that need no decoding stay in their
    /// file, and only those that are used are read. The file must not change while they are in use.
    pub fn open_mapped(
        path: impl AsRef<Path>,
        reading: Reading,
        mapping: &'a mut Mapping,
    ) -> Result<Self> {
        Unread::open(path.as_ref(), reading)?.read(Some(mapping))
    }

    /// Writes labels that overlay the file: in a format, or else in the file's own.
    pub fn template_in(&self, format: Option<LabelsFormat>) -> LabelTemplate {
        let in_format = |template: LabelTemplate, format| {
            template.in_format(format, &self.file_grid, self.slicer_grid())
        };
        format.into_iter().fold(self.template.clone(), in_format)
    }

    fn slicer_grid(&self) -> &Grid {
        self.itk_grid.as_ref().unwrap_or(&self.file_grid)
    }

    /// Places the requested starts on the image, typed ones first.
    pub fn with_starts(mut self, request: StartRequest) -> Result<Self> {
        let began = Instant::now();
        let slicer_grid = &self.slicer_grid().clone();
        let target = Target { grid: self.image.grid(), slicer_grid, space: request.space };
        let mut others = Vec::new();
        let files = [(&request.from, false), (&request.within, true)];
        for (path, is_region) in
            files.into_iter().filter_map(|(path, is_region)| Some((path.as_ref()?, is_region)))
        {
            let from_file = if is_region || is_image(path) {
                self.read_labels(path)
            } else {
                read_text_or_mesh(path, &target)
            }?;
            if from_file.starts.is_empty() {
                let reason = "it marks no object in the image; check that it is the right file";
                return Err(Error::unsuitable(path, reason));
            }
            others.extend(from_file.starts.into_iter().map(|start| match start.hint {
                Hint::Mask(mask) if is_region => Hint::Within(mask).into(),
                _ => start,
            }));
            self.files.extend(from_file.files.into_iter().chain([path.clone()]));
            self.start_checksum = from_file.checksum.sum();
        }
        let starts = request.place(&target, others).in_file(&self.path)?;
        Ok(Self { request, starts, reading_time: self.reading_time + began.elapsed(), ..self })
    }

    /// The CRC-32 of the image's size and voxels, by which it is known again under any name.
    /// Beyond 128 MiB it takes evenly spread stretches, so that the rest need not be read.
    pub fn image_checksum(&self) -> u32 {
        if let Some(checksum) = self.part_checksum {
            return checksum;
        }
        let mut checksum = Crc::new();
        checksum.update(
            self.image.grid().size().map(|side| (side as u64).to_le_bytes()).as_flattened(),
        );
        let (bytes, (count, length)) = (self.voxel_bytes(), CHECKED_STRETCHES);
        if bytes.len() <= CHECKED_WHOLE {
            checksum.update(bytes);
        } else {
            let parts = bytes.chunks_exact(bytes.len() / count);
            parts.for_each(|part| checksum.update(&part[..length]));
        }
        checksum.sum()
    }

    fn voxel_bytes(&self) -> &[u8] {
        with_voxels!(self.image.voxels(), array => {
            bytemuck::cast_slice(array.as_slice().unwrap_or_default())
        })
    }

    /// The objects of a label image, as starts on this image.
    #[cfg(feature = "report")]
    pub(crate) fn masks_in(&self, path: &Path) -> Result<Vec<Start>> {
        Ok(self.read_labels(path)?.starts)
    }

    fn read_labels(&self, path: &Path) -> Result<StartFile> {
        let labels = LabelImage::open(path, self.reading.frame)?;
        let (mut starts, mut checksum) = (Vec::new(), Crc::new());
        // A segmentation for Slicer lies where that shows the image.
        let is_slicers = labels.grid.coincides_with(self.slicer_grid());
        let grid = if is_slicers { self.slicer_grid() } else { &self.file_grid };
        for (label, mask) in labels.masks_on(grid).in_file(path)? {
            let place = [label as usize]
                .into_iter()
                .chain(mask.corner)
                .chain(mask.inside.shape().iter().copied());
            place.for_each(|number| checksum.update(&(number as u64).to_le_bytes()));
            checksum.update(bytemuck::cast_slice(mask.inside.as_slice().unwrap_or_default()));
            let name = labels.names.get(&label).cloned().unwrap_or_default();
            let colour = labels.colours.get(&label).copied();
            starts.push(Start { label: Some(label), name, colour, ..Hint::Mask(mask).into() });
        }
        Ok(StartFile { starts, checksum, files: labels.files })
    }
}

struct StartFile {
    starts: Vec<Start>,
    checksum: Crc,
    /// The files that it refers to.
    files: Vec<PathBuf>,
}

fn read_text_or_mesh(path: &Path, target: &Target) -> Result<StartFile> {
    let bytes = std::fs::read(path).in_file(path)?;
    let extension = path.extension().unwrap_or_default().to_string_lossy();
    let mut checksum = Crc::new();
    checksum.update(&bytes);
    Ok(StartFile {
        starts: parse_starts(&bytes, &extension, target).in_file(path)?,
        checksum,
        files: Vec::new(),
    })
}
