//! What a dialect says about a file's pages.

use crate::Rescale;
use crate::io::array::Axis;
use crate::io::error::{ErrorKind, Outcome};
use crate::io::header::Warning;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

pub struct Stack {
    pub format: &'static str,
    /// The page whose form and tags stand for all.
    pub first: usize,
    /// What the samples of a pixel are, if not what the page says.
    pub samples: Option<Axis>,
    /// The axes that the planes run over, fastest first.
    pub axes: Vec<(Axis, usize)>,
    pub planes: Planes,
    pub voxel_size: VoxelSize,
    pub values: Values,
    /// What labels say beside the image's own resolution tags. With none, they get ImageJ's
    /// calibration for the voxel size.
    pub description: Option<Description>,
    pub channel_names: Vec<String>,
    pub warnings: Vec<Warning>,
}

/// Which page holds each plane.
pub enum Planes {
    /// For the first plane of each run, the pages of that run.
    Runs(BTreeMap<usize, Range<usize>>),
    /// They follow the first with no directories of their own.
    Contiguous,
}

pub struct VoxelSize {
    pub pixel: [f64; 2],
    pub slice: Option<f64>,
    pub unit: Option<String>,
}

/// What stored values stand for.
pub enum Values {
    Linear(Rescale),
    Curve(Box<dyn Fn(f64) -> f64 + Send>),
}

/// What the first page of the labels says.
#[derive(Clone, Debug, Default)]
pub enum Description {
    #[default]
    None,
    /// The lines of ImageJ's calibration.
    ImageJ(String),
    /// OME's length and unit of a voxel along each axis.
    Ome([Option<(f64, String)>; 3]),
}

impl Stack {
    /// Uncalibrated planes in these pages, in order.
    pub fn new(format: &'static str, axes: Vec<(Axis, usize)>, pages: &[usize]) -> Self {
        Self {
            format,
            first: pages.first().copied().unwrap_or(0),
            samples: None,
            axes,
            planes: Planes::Runs(pages.iter().map(|&page| page..page + 1).enumerate().collect()),
            voxel_size: VoxelSize::in_micrometres(None, None),
            values: Values::Linear(Rescale::NONE),
            description: None,
            channel_names: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// From each page with its channel, slice and frame, which need not count from 0 or by 1.
    pub fn indexed(format: &'static str, pages: &[(usize, [u64; 3])]) -> Self {
        let values = [0, 1, 2].map(|axis| {
            let values: BTreeSet<u64> = pages.iter().map(|(_, indices)| indices[axis]).collect();
            Vec::from_iter(values)
        });
        let run = |&(page, indices): &(usize, [u64; 3])| {
            let rank = |axis: usize| values[axis].partition_point(|&value| value < indices[axis]);
            let plane =
                (rank(2) * values[1].len() + rank(1)).saturating_mul(values[0].len()) + rank(0);
            (plane, page..page + 1)
        };
        let axes =
            [Axis::Channel, Axis::Z, Axis::Frame].into_iter().zip(values.iter().map(Vec::len));
        let first = pages.first().map(|&(page, _)| page);
        let stack = Self::new(format, axes.collect(), first.as_slice());
        Self { planes: Planes::Runs(pages.iter().map(run).collect()), ..stack }
    }

    pub fn plane_count(&self) -> usize {
        self.axes.iter().fold(1, |count, axis| axis.1.saturating_mul(count))
    }

    /// Checks that planes which lie in order are as many as their pages. One page alone may stand
    /// for all, as ImageJ writes stacks beyond 4 GB.
    pub fn in_pages(mut self, page_count: usize) -> Outcome<Self> {
        match self.plane_count() {
            2.. if page_count == 1 => self.planes = Planes::Contiguous,
            planes if planes > page_count => return Err(ErrorKind::Truncated),
            _ => self.warn_of_spare(page_count),
        }
        Ok(self)
    }

    /// Warns if there are more pages than planes.
    pub fn warn_of_spare(&mut self, pages: usize) {
        let planes = self.plane_count();
        let text =
            format!("its description covers {planes} of its {pages} pages; the rest are left out");
        self.warnings.extend((planes < pages).then(|| text.into()));
    }
}

impl Planes {
    pub fn page(&self, plane: usize) -> Outcome<usize> {
        let run = if let Self::Runs(runs) = self { runs.range(..=plane).next_back() } else { None };
        run.and_then(|(first, pages)| pages.clone().nth(plane - first))
            .ok_or_else(spread_over_files)
    }
}

impl VoxelSize {
    /// With no pixel size, the image is not calibrated.
    pub fn in_micrometres(pixel: Option<[f64; 2]>, slice: Option<f64>) -> Self {
        let pixel = pixel.filter(|sides| sides.iter().all(|side| side.is_normal()));
        Self {
            pixel: pixel.unwrap_or([1.0; 2]),
            slice: slice.filter(|step| step.is_normal() && pixel.is_some()),
            unit: pixel.map(|_| "um".into()),
        }
    }
}

pub fn spread_over_files() -> ErrorKind {
    ErrorKind::unsupported(
        "some of its planes or its metadata are in other files, or missing; \
         export the image as one file",
    )
}

pub fn pages_differ() -> ErrorKind {
    ErrorKind::unsupported(
        "its pages differ in size or type; save the stack that you want as a file of its own",
    )
}

/// The refusal of a file that holds several images.
pub fn several(what: impl std::fmt::Display) -> ErrorKind {
    ErrorKind::NeedsChoice(format!(
        "the file holds {what}; export the one that you want as a file of its own"
    ))
}

/// The refusal of a file whose pages may be slices, channels or time.
pub fn unordered(dialect: &str) -> ErrorKind {
    ErrorKind::unsupported(format!(
        "what the pages of this {dialect} file run over is not read; \
         open it in Fiji, and save it as a TIFF hyperstack"
    ))
}
