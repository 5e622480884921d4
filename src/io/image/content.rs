//! Samples that have been decoded, or that need no decoding and so are still in their file.

use super::layout::View;
use super::mapping::Mapping;
use super::samples::{SampleType, Samples};
use super::{Result, raw};
use crate::image::Voxel;
use crate::io::ErrorKind;
use crate::{Grid, Image};
use ndarray::ArrayView3;
use std::path::PathBuf;

/// Fewer bytes are read in less time than a fit takes, into memory that nobody misses.
pub const WORTH_MAPPING: usize = 128 << 20;

/// The samples that a view spans, starting with its first.
pub enum Content {
    Decoded(Samples),
    InFile(Extent),
}

/// A stretch of a file that holds samples just as memory would.
pub struct Extent {
    pub path: PathBuf,
    pub offset: u64,
    pub sample_type: SampleType,
    pub count: usize,
}

impl From<Samples> for Content {
    fn from(samples: Samples) -> Self {
        Self::Decoded(samples)
    }
}

impl Content {
    pub fn sample_type(&self) -> SampleType {
        match self {
            Self::Decoded(samples) => samples.sample_type(),
            Self::InFile(extent) => extent.sample_type,
        }
    }

    /// The samples, in memory.
    pub fn load(self) -> Result<Samples> {
        match self {
            Self::Decoded(samples) => Ok(samples),
            Self::InFile(Extent { path, offset, sample_type, count }) => {
                let mut samples = Samples::zeroed(sample_type, count)?;
                raw::read_at(&path, offset, samples.bytes_mut())?;
                Ok(samples)
            }
        }
    }

    /// The view's voxels: through the mapping if there is one and they suit it, else in memory.
    pub fn into_image<'a>(
        self,
        view: &View,
        grid: Grid,
        mapping: Option<&'a mut Mapping>,
    ) -> Result<Image<'a>> {
        if let (Self::InFile(extent), Some(mapping)) = (&self, mapping)
            && let Some(borrow) = extent.borrower().filter(|_| view.is_contiguous())
            && let Some(bytes) = mapping.map(&extent.path, extent.offset, extent.length())
        {
            return borrow(bytes, grid);
        }
        self.load()?.into_image(view, grid)
    }
}

/// Takes bytes for the voxels of an image.
type Borrower = for<'a> fn(&'a [u8], Grid) -> Result<Image<'a>>;

impl Extent {
    fn length(&self) -> usize {
        self.count * self.sample_type.size()
    }

    /// `None` if the samples are few, out of alignment, or of a type that no image holds.
    fn borrower(&self) -> Option<Borrower> {
        let borrower: Borrower = match self.sample_type {
            SampleType::U8 => borrow::<u8>,
            SampleType::I8 => borrow::<i8>,
            SampleType::U16 => borrow::<u16>,
            SampleType::I16 => borrow::<i16>,
            SampleType::U32 => borrow::<u32>,
            SampleType::I32 => borrow::<i32>,
            SampleType::F32 => borrow::<f32>,
            SampleType::F64 => borrow::<f64>,
            SampleType::U64 | SampleType::I64 | SampleType::F16 => return None,
        };
        let is_aligned = self.offset.is_multiple_of(self.sample_type.size() as u64);
        (is_aligned && self.length() >= WORTH_MAPPING).then_some(borrower)
    }
}

fn borrow<T: Voxel>(bytes: &[u8], grid: Grid) -> Result<Image<'_>> {
    let voxels = bytemuck::try_cast_slice::<u8, T>(bytes).map_err(ErrorKind::damaged)?;
    let array = ArrayView3::from_shape(grid.shape(), voxels).map_err(ErrorKind::damaged)?;
    Ok(Image::new(array, grid)?)
}
