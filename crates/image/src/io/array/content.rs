//! Samples that are still in their file.

use super::layout::View;
use super::mapping::Mapping;
use super::samples::{Sample, SampleType, Samples, with_samples};
use crate::io::error::{ErrorKind, Outcome};
use crate::io::file;
use crate::{Bounds, Grid, Image, Voxel, memory};
use ndarray::ArrayView3;
use rayon::prelude::*;
use std::path::PathBuf;

/// Fewer bytes are read in less time than a fit takes, into memory that nobody misses.
const WORTH_MAPPING: usize = 128 << 20;

/// The samples that a view spans, starting with its first.
pub struct Content {
    pub sample_type: SampleType,
    /// How many samples are in memory while they are decoded.
    count: usize,
    source: Source,
}

enum Source {
    /// The file holds them from this offset on, just as memory would.
    Plain(PathBuf, u64),
    Encoded(Box<dyn FnOnce(Checking) -> Outcome<Samples> + Send>),
    /// The voxels of a volume of this size, of which a function fills in any part.
    #[cfg_attr(not(feature = "zarr"), expect(dead_code, reason = "only Zarr has chunks"))]
    Chunked([usize; 3], Box<dyn FnOnce(Bounds<usize>) -> Outcome<Samples> + Send>),
}

/// How far to read a compressed stream that holds more than the view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Checking {
    /// To its end, where its checksum is.
    Whole,
    /// To the view's end, since an earlier read has checked it.
    Done,
}

impl Content {
    /// Samples that need no decoding.
    pub fn plain(sample_type: SampleType, count: usize, path: PathBuf, offset: u64) -> Self {
        Self { sample_type, count, source: Source::Plain(path, offset) }
    }

    /// Samples that a function gives, and that number `count` while it works.
    pub fn encoded(
        sample_type: SampleType,
        count: usize,
        decode: impl FnOnce(Checking) -> Outcome<Samples> + Send + 'static,
    ) -> Self {
        Self { sample_type, count, source: Source::Encoded(Box::new(decode)) }
    }

    /// Voxels in standard layout, of which a function fills in any part.
    #[cfg(feature = "zarr")]
    pub fn chunked(
        sample_type: SampleType,
        size: [usize; 3],
        decode: impl FnOnce(Bounds<usize>) -> Outcome<Samples> + Send + 'static,
    ) -> Self {
        Self {
            sample_type,
            count: size.iter().product(),
            source: Source::Chunked(size, Box::new(decode)),
        }
    }

    /// Whether reading a part saves much over reading the whole. Types that are converted would be so whole.
    pub fn has_parts(&self) -> bool {
        matches!(self.source, Source::Chunked(..))
            && self.length() >= WORTH_MAPPING
            && self.is_voxel_type()
    }

    fn is_voxel_type(&self) -> bool {
        !matches!(self.sample_type, SampleType::F16 | SampleType::I64 | SampleType::U64)
    }

    /// An image of which only a part is known, if it [has parts](Self::has_parts).
    pub fn into_part<'a>(self, view: &View, grid: Grid, part: Bounds<usize>) -> Outcome<Image<'a>> {
        let (has_parts, size) = (self.has_parts(), self.sample_type.size());
        match self.source {
            Source::Chunked(_, decode) if has_parts => {
                memory::ensure((part.count() * size) as u64)?;
                Ok(decode(part)?.into_image(view, grid)?.known_within(part))
            }
            _ => self.into_image(view, grid, Checking::Done, None),
        }
    }

    /// The values that a curve gives for these samples, which have up to 16 bits and no sign.
    pub fn through(self, curve: impl Fn(f64) -> f64 + Send + 'static) -> Self {
        Self::encoded(SampleType::F32, self.count + self.count.div_ceil(2), move |checking| {
            let table: Vec<f32> =
                (0..=u16::MAX).map(|stored| curve(stored.into()) as f32).collect();
            with_samples!(self.load(checking)?, samples => {
                let mut values = memory::zeroed(samples.len())?;
                let pairs = values.par_iter_mut().zip(samples);
                pairs.for_each(|(value, sample)| *value = table[usize::from(sample.value() as u16)]);
                Ok(Samples::F32(values))
            })
        })
    }

    /// The most memory that [`into_image`](Self::into_image) takes without a mapping.
    pub fn peak_bytes(&self, view: &View) -> u64 {
        let is_kept = view.is_contiguous() && self.sample_type != SampleType::F16;
        let copy = if is_kept { 0 } else { view.voxel_count() * self.sample_type.voxel_size() };
        self.length() as u64 + copy as u64
    }

    fn length(&self) -> usize {
        self.count * self.sample_type.size()
    }

    /// The samples, in memory.
    pub fn load(self, checking: Checking) -> Outcome<Samples> {
        memory::ensure(self.length() as u64)?;
        self.decode(checking)
    }

    fn decode(self, checking: Checking) -> Outcome<Samples> {
        match self.source {
            Source::Encoded(decode) => decode(checking),
            Source::Chunked(size, decode) => decode(Bounds::sized([0; 3], size)),
            Source::Plain(path, offset) => {
                let mut samples = Samples::zeroed(self.sample_type, self.count)?;
                file::read_at(&path, offset, samples.bytes_mut())?;
                Ok(samples)
            }
        }
    }

    /// The view's voxels: through the mapping if there is one and they suit it, else in memory.
    pub fn into_image<'a>(
        self,
        view: &View,
        grid: Grid,
        checking: Checking,
        mapping: Option<&'a mut Mapping>,
    ) -> Outcome<Image<'a>> {
        if let (Source::Plain(path, offset), Some(mapping)) = (&self.source, mapping)
            && view.is_contiguous()
            && self.length() >= WORTH_MAPPING
            && offset.is_multiple_of(self.sample_type.size() as u64)
            && self.is_voxel_type()
            && let Some(bytes) = mapping.map(path, *offset, self.length())
        {
            let none = Samples::zeroed(self.sample_type, 0)?;
            return with_samples!(none, none => borrow(Sample::into_voxels(none), bytes, grid));
        }
        memory::ensure(self.peak_bytes(view))?;
        self.decode(checking)?.into_image(view, grid)
    }
}

/// Takes bytes for voxels of the vector's type.
fn borrow<T: Voxel>(_: Vec<T>, bytes: &[u8], grid: Grid) -> Outcome<Image<'_>> {
    let voxels = bytemuck::try_cast_slice::<u8, T>(bytes).map_err(ErrorKind::damaged)?;
    let array = ArrayView3::from_shape(grid.shape(), voxels).map_err(ErrorKind::damaged)?;
    Ok(Image::new(array, grid)?)
}
