//! Writing labels in an image's format, with its geometry.

use super::Legend;
use crate::io::array::{Endian, Sample, SampleType, Samples, with_samples};
use crate::io::error::{InFile, Outcome, Result};
use crate::{Labels, with_labels};
use rayon::prelude::*;
use std::fmt::Debug;
use std::fs::File;
use std::io::{BufWriter, Cursor, Seek, Write};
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
    legend: Legend,
}

/// Where the bytes of one file go.
pub trait Sink: Write + Seek {}

impl<T: Write + Seek> Sink for T {}

/// A label format, with the geometry that it copies from the image.
pub trait LabelFormat: Debug + Send + Sync {
    /// The name of the file for labels of a type.
    fn file_name(&self, sample_type: SampleType) -> &'static str;

    fn write(&self, labels: &LabelData, out: &mut dyn Sink) -> Outcome<()>;

    fn save(&self, labels: &LabelData, path: &Path) -> Outcome<()> {
        let out = &mut BufWriter::new(File::create(path)?);
        self.write(labels, out)?;
        Ok(out.flush()?)
    }
}

/// Labels as the writers see them.
pub struct LabelData<'a> {
    /// In standard layout and the machine's byte order.
    pub bytes: &'a [u8],
    /// An unsigned type of 8, 16 or 32 bits.
    pub sample_type: SampleType,
    pub size: [usize; 3],
    pub legend: &'a Legend,
}

impl LabelData<'_> {
    /// Their bytes as samples of a type that holds them all, in a byte order.
    pub fn converted(&self, sample_type: SampleType, endian: Endian) -> Outcome<Samples> {
        let size = self.sample_type.size();
        let mut samples = Samples::zeroed(sample_type, self.bytes.len() / size)?;
        with_samples!(&mut samples, samples => {
            let pairs = samples.par_iter_mut().zip(self.bytes.par_chunks_exact(size));
            pairs.for_each(|(sample, label)| *sample = Sample::nearest(Endian::NATIVE.unsigned(label) as f64));
        });
        // Swapping is its own inverse.
        samples.make_native(endian);
        Ok(samples)
    }

    pub fn lend<T>(labels: &Labels, legend: &Legend, to: impl FnOnce(&LabelData) -> T) -> T {
        with_labels!(labels, array => {
            let ((z, y, x), array) = (array.dim(), array.as_standard_layout());
            let bytes = bytemuck::cast_slice(array.as_slice().unwrap_or_default());
            to(&LabelData { bytes, sample_type: sample_type(labels), size: [x, y, z], legend })
        })
    }
}

impl LabelTemplate {
    pub(crate) fn new(format: Arc<dyn LabelFormat>, size: [usize; 3]) -> Self {
        Self { format, size, legend: Legend::default() }
    }

    /// The same with names and colours, for the formats that hold them.
    pub fn with_legend(self, legend: Legend) -> Self {
        Self { legend, ..self }
    }

    pub(crate) fn name_ends_with(&self, ending: &str) -> bool {
        self.format.file_name(SampleType::U8).ends_with(ending)
    }

    /// The name of the file or the Zarr store that holds these labels, such as `labels.nii.gz`.
    ///
    /// It depends on the labels because PNG stops at 65,535; larger labels go to TIFF.
    pub fn file_name(&self, labels: &Labels) -> &'static str {
        self.format.file_name(sample_type(labels))
    }

    /// Writes the labels in the format that [`file_name`](Self::file_name) names, replacing any
    /// file at `path`. They must have the image's shape.
    pub fn write(&self, labels: &Labels, path: &Path) -> Result<()> {
        self.lend(labels, |data| self.format.save(data, path)).in_file(path)
    }

    /// The bytes of the file that [`write`](Self::write) makes.
    pub fn to_bytes(&self, labels: &Labels) -> Result<Vec<u8>> {
        let mut out = Cursor::new(Vec::new());
        let written = self.lend(labels, |data| self.format.write(data, &mut out));
        written.map(|()| out.into_inner()).in_file(Path::new(self.file_name(labels)))
    }

    fn lend(&self, labels: &Labels, to: impl FnOnce(&LabelData) -> Outcome<()>) -> Outcome<()> {
        LabelData::lend(labels, &self.legend, |data| match data.size == self.size {
            true => to(data),
            false => Err(crate::Error::GridMismatch { array: data.size, grid: self.size }.into()),
        })
    }
}

fn sample_type(labels: &Labels) -> SampleType {
    match labels {
        Labels::U8(_) => SampleType::U8,
        Labels::U16(_) => SampleType::U16,
        Labels::U32(_) => SampleType::U32,
    }
}
