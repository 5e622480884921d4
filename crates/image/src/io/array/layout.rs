//! The order of a file's samples, and where one channel of one frame lies among them.

use crate::io::error::{ErrorKind, Outcome};
use rayon::prelude::*;
use std::ops::Range;

/// What an axis of a stored array runs over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    /// Columns.
    X,
    /// Rows.
    Y,
    /// Slices.
    Z,
    /// Stains or the like.
    Channel,
    /// Time.
    Frame,
    /// Grey or red, green and blue; then opacity, if the length is 2 or 4.
    Colour,
}

impl Axis {
    /// The meaning of the axes of an array that names none, fastest first.
    pub(crate) fn unnamed() -> impl Iterator<Item = Self> {
        [Self::X, Self::Y, Self::Z, Self::Frame].into_iter().chain(std::iter::repeat(Self::Channel))
    }
}

/// Which part of a file to read. A file with several channels or frames needs a choice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Selection {
    /// The channel, from 0. In a colour picture 0, 1 and 2 are red, green and blue.
    pub channel: Option<usize>,
    /// The time point, from 0.
    pub frame: Option<usize>,
}

/// What a file is read for.
#[derive(Clone, Copy, Debug)]
pub enum Request {
    Intensities(Selection),
    /// The same of a plain stack whose slices are time points.
    Movie(Selection),
    /// The channels of a label image are its layers. The frame counts only if there are several.
    Labels {
        layer: usize,
        frame: Option<usize>,
    },
}

impl Request {
    /// The chosen frame or else channel. What is left asks for no particular one.
    pub fn take(&mut self, axis: Axis) -> Option<usize> {
        match (self, axis) {
            (
                Self::Intensities(Selection { frame, .. })
                | Self::Movie(Selection { frame, .. })
                | Self::Labels { frame, .. },
                Axis::Frame,
            ) => frame.take(),
            (Self::Intensities(selection) | Self::Movie(selection), _) => selection.channel.take(),
            (Self::Labels { layer, .. }, _) => Some(std::mem::take(layer)),
        }
    }
}

/// The axes of a stored array and their lengths, fastest first.
#[derive(Clone, Debug)]
pub struct Layout {
    axes: Vec<(Axis, usize)>,
}

impl Layout {
    /// Refuses an empty array, and one whose bytes could not be counted.
    pub fn new(axes: impl IntoIterator<Item = (Axis, usize)>) -> Outcome<Self> {
        let axes: Vec<_> = axes.into_iter().collect();
        let count = axes.iter().try_fold(1_usize, |count, &(_, length)| count.checked_mul(length));
        match count {
            Some(0) => Err(ErrorKind::unsuitable("the image is empty; export it again")),
            Some(count) if count <= isize::MAX as usize / size_of::<f64>() => Ok(Self { axes }),
            _ => Err(ErrorKind::Truncated),
        }
    }

    /// The number of samples in the whole array.
    pub fn sample_count(&self) -> usize {
        self.axes.iter().map(|&(_, length)| length).product()
    }

    /// The joint length of the axes with one meaning; 1 if there is none.
    pub fn length(&self, axis: Axis) -> usize {
        self.axes.iter().filter(|entry| entry.0 == axis).map(|entry| entry.1).product()
    }

    /// Finds the requested channel and frame.
    pub fn view(&self, request: Request) -> Outcome<View> {
        let [channels, frames, colours] =
            [Axis::Channel, Axis::Frame, Axis::Colour].map(|axis| self.length(axis));
        let (Selection { channel, frame }, colours_are_channels) = match request {
            Request::Intensities(selection) => (selection, channels == 1 && colours >= 3),
            Request::Movie(_) if frames > 1 && self.length(Axis::Z) > 1 => {
                return Err(ErrorKind::unsuitable(
                    "the image has both slices and frames; leave out --stack time",
                ));
            }
            Request::Movie(selection) => {
                let as_time =
                    |&(axis, length)| (if axis == Axis::Z { Axis::Frame } else { axis }, length);
                return Self { axes: self.axes.iter().map(as_time).collect() }
                    .view(Request::Intensities(selection));
            }
            Request::Labels { frame: None, .. } if frames > 1 => {
                return Err(needs_one_frame(frames));
            }
            Request::Labels { layer, frame } => {
                (Selection { channel: Some(layer), frame: frame.filter(|_| frames > 1) }, false)
            }
        };
        let mut view = View {
            first: self.offset(Axis::Frame, choose("frame", frame, frames)?),
            size: [Axis::X, Axis::Y, Axis::Z].map(|axis| self.length(axis)),
            strides: [Axis::X, Axis::Y, Axis::Z].map(|axis| self.offset(axis, 1)),
            colours,
            colour_stride: self.offset(Axis::Colour, 1),
            channels: if colours_are_channels { 3 } else { channels },
            is_colour: colours_are_channels,
            frames,
        };
        if !colours_are_channels {
            view.first += self.offset(Axis::Channel, choose("channel", channel, channels)?);
        } else if channel.is_some() {
            view.first += self.offset(Axis::Colour, choose("channel", channel, 3)?);
            view.colours = 1;
        }
        Ok(view)
    }

    /// How far from the array's start an index lies on the axes with one meaning.
    fn offset(&self, axis: Axis, mut index: usize) -> usize {
        let (mut offset, mut stride) = (0, 1);
        for &(meaning, length) in &self.axes {
            if meaning == axis {
                offset += index % length * stride;
                index /= length;
            }
            stride *= length;
        }
        offset
    }
}

/// The index of the chosen one of `count` channels or frames.
pub fn choose(what: &str, choice: Option<usize>, count: usize) -> Outcome<usize> {
    let last = count - 1;
    match choice {
        Some(index) if index < count => Ok(index),
        None if count == 1 => Ok(0),
        None => Err(ErrorKind::NeedsChoice(format!(
            "the image has {count} {what}s, numbered 0 to {last}; choose one with --{what}"
        ))),
        Some(index) if count == 1 => Err(ErrorKind::unsuitable(format!(
            "the image has only one {what}, so no {what} {index}; leave out --{what}"
        ))),
        Some(index) => Err(ErrorKind::unsuitable(format!(
            "the image has no {what} {index}; choose one from 0 to {last}"
        ))),
    }
}

/// The refusal of labels with frames, where no image has chosen one.
fn needs_one_frame(count: usize) -> ErrorKind {
    ErrorKind::NeedsChoice(format!(
        "the labels have {count} frames; save the one that you want as a file of its own"
    ))
}

/// One channel of one frame within a stored array. Distances are in samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct View {
    /// Where the first voxel lies in the whole array.
    pub first: usize,
    /// Voxels along x, y and z.
    pub size: [usize; 3],
    /// The distance between neighbours along x, y and z; 0 along an axis of one voxel.
    pub strides: [usize; 3],
    /// Samples per voxel, as [`Axis::Colour`] orders them.
    pub colours: usize,
    /// The distance between the samples of one voxel.
    pub colour_stride: usize,
    /// How many channels there were to choose from.
    pub channels: usize,
    /// Whether those are red, green and blue.
    pub is_colour: bool,
    /// How many frames there were to choose from.
    pub frames: usize,
}

impl View {
    /// The whole of an array in standard layout.
    pub fn standard(size @ [width, height, _]: [usize; 3]) -> Self {
        let strides = [1, width, width * height];
        Self {
            first: 0,
            size,
            strides,
            colours: 1,
            colour_stride: 0,
            channels: 1,
            is_colour: false,
            frames: 1,
        }
    }

    /// For each row in standard order, the places of its voxels in the span.
    pub fn rows(&self) -> impl IndexedParallelIterator<Item = impl Iterator<Item = usize> + Send> {
        let ([width, height, depth], [along_x, along_y, along_z]) = (self.size, self.strides);
        (0..height * depth).into_par_iter().map(move |row| {
            let start = row % height * along_y + row / height * along_z;
            (0..width).map(move |x| start + x * along_x)
        })
    }

    /// The stretch of the whole array from the view's first sample to its last.
    pub fn span(&self) -> Range<usize> {
        let last_voxel: usize = (0..3).map(|axis| (self.size[axis] - 1) * self.strides[axis]).sum();
        self.first..self.first + last_voxel + (self.colours - 1) * self.colour_stride + 1
    }

    /// Whether the span holds the voxels in standard layout and nothing else.
    pub fn is_contiguous(&self) -> bool {
        let standard = Self::standard(self.size).strides;
        self.colours == 1
            && (0..3).all(|axis| self.size[axis] == 1 || self.strides[axis] == standard[axis])
    }

    /// The number of voxels.
    pub fn voxel_count(&self) -> usize {
        self.size.iter().product()
    }
}
