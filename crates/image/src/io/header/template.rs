//! Writing labels in an image's format, with its geometry.

use crate::io::array::SampleType;
use crate::io::error::{InFile, Outcome, Result};
use crate::{Labels, with_labels};
use std::fmt::Debug;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::sync::Arc;

/// Writes label images that overlay one image.
///
/// The labels carry the geometry of the image's file as it stands, even where the image in memory
/// has been given another spacing: a viewer shows the file, so that is what they must match.
#[derive(Clone, Debug)]
pub struct LabelTemplate {
    format: Arc<dyn LabelFormat>,
    size: [usize; 3],
}

/// A label format, with the geometry that it copies from the image.
pub trait LabelFormat: Debug + Send + Sync {
    /// The name of the file for labels of a type.
    fn file_name(&self, sample_type: SampleType) -> &'static str;

    fn write(&self, labels: &LabelData, out: &mut BufWriter<File>) -> Outcome<()>;
}

/// Labels as the writers see them.
pub struct LabelData<'a> {
    /// In standard layout and the machine's byte order.
    pub bytes: &'a [u8],
    /// An unsigned type of 8, 16 or 32 bits.
    pub sample_type: SampleType,
    pub size: [usize; 3],
}

impl LabelData<'_> {
    pub fn lend<T>(labels: &Labels, to: impl FnOnce(&LabelData) -> T) -> T {
        with_labels!(labels, array => {
            let ((z, y, x), array) = (array.dim(), array.as_standard_layout());
            let bytes = bytemuck::cast_slice(array.as_slice().unwrap_or_default());
            to(&LabelData { bytes, sample_type: sample_type(labels), size: [x, y, z] })
        })
    }
}

impl LabelTemplate {
    pub(crate) fn new(format: Arc<dyn LabelFormat>, size: [usize; 3]) -> Self {
        Self { format, size }
    }

    /// The name of the one file that holds these labels, such as `labels.nii.gz`.
    ///
    /// It depends on the labels because PNG stops at 65,535; larger labels go to TIFF.
    pub fn file_name(&self, labels: &Labels) -> &'static str {
        self.format.file_name(sample_type(labels))
    }

    /// Writes the labels in the format that [`file_name`](Self::file_name) names, replacing any
    /// file at `path`. They must have the image's shape.
    pub fn write(&self, labels: &Labels, path: &Path) -> Result<()> {
        LabelData::lend(labels, |data| self.write_data(data, path)).in_file(path)
    }

    fn write_data(&self, labels: &LabelData, path: &Path) -> Outcome<()> {
        if labels.size != self.size {
            return Err(crate::Error::GridMismatch { array: labels.size, grid: self.size }.into());
        }
        let out = &mut BufWriter::new(File::create(path)?);
        self.format.write(labels, out)?;
        Ok(out.flush()?)
    }
}

fn sample_type(labels: &Labels) -> SampleType {
    match labels {
        Labels::U8(_) => SampleType::U8,
        Labels::U16(_) => SampleType::U16,
        Labels::U32(_) => SampleType::U32,
    }
}
