//! DICOM: one file, or the files of one series, with one frame each or many.

mod attributes;
mod codec;
mod elements;
mod file;
mod pixels;
mod series;
mod slice;
mod stack;
mod values;

pub use elements::is_bare;

use super::nifti;
use crate::Rescale;
use crate::io::array::{Axis, Content, Layout, Request, Sample, SampleType, Samples, with_samples};
use crate::io::error::{ErrorKind, Outcome};
use crate::io::header::Stored;
use dicom_dictionary_std::tags;
use file::DicomFile;
use pixels::Frames;
use rayon::prelude::*;
use slice::Slice;
use stack::Stack;
use std::path::{Path, PathBuf};
use values::Values;

/// Reads `paths`, which are the file `named` or those in the folder `named`.
pub fn read(named: &Path, paths: Vec<PathBuf>, request: Request) -> Outcome<Stored> {
    let open = |path: &PathBuf| DicomFile::open(path).map_err(|kind| kind.in_part(path, named));
    // Collected in two steps, so that the error is the first file's.
    let files =
        paths.par_iter().map(open).collect::<Vec<_>>().into_iter().collect::<Outcome<_>>()?;
    let mut warnings = Vec::new();
    let files = series::only_series(files, &mut warnings)?;
    if files[0].text(tags::PHOTOMETRIC_INTERPRETATION) == "MONOCHROME1" {
        warnings.push("viewers show its high values dark; `bright` means high values here".into());
    }
    let frames = |file: DicomFile| {
        let path = file.path.clone();
        Frames::new(file).map_err(|kind| kind.in_part(&path, named))
    };
    let files: Vec<_> = files.into_iter().map(frames).collect::<Outcome<_>>()?;
    let Stack { places, grid } = Stack::new(&files, &mut warnings)?;

    if matches!(request, Request::Movie(_)) && grid.dimensions() == 3 {
        return Err(ErrorKind::unsuitable(
            "these DICOM slices lie in different places, so they are no time points; leave out --stack time",
        ));
    }
    let (shape, stored_type) = (files[0].shape, files[0].sample_type);
    let lengths = [shape.colours, shape.width, shape.height, places.len(), places[0].len()];
    let mut view = Layout::new(std::iter::once(Axis::Colour).chain(Axis::unnamed()).zip(lengths))?
        .view(request)?;
    let count = shape.sample_count() * places.len();
    let slices = places.iter().map(|slices| {
        let Slice { frames, index, file } = slices[view.first / count];
        let values = Values::of(&frames.file, index)
            .map_err(|kind| kind.in_part(&frames.file.path, named))?;
        Ok((file, index, values))
    });
    let slices: Vec<_> = slices.collect::<Outcome<_>>()?;
    view.first %= count;

    // Slices that each have their own scale, as in PET, or a table, become their real values.
    let first = slices[0].2.clone();
    let is_kept = first.table.is_none() && slices.iter().all(|(.., values)| *values == first);
    let (sample_type, rescale, padding) = match is_kept {
        true => (stored_type, first.rescale, first.padding),
        false => (SampleType::F32, Rescale::NONE, None),
    };
    let whole = named.to_owned();
    let content = Content::encoded(sample_type, count, move |_| {
        let mut samples = Samples::zeroed(sample_type, count)?;
        let places = samples.bytes_mut().par_chunks_mut(shape.sample_count() * sample_type.size());
        places.zip(&slices).try_for_each(|(place, &(file, index, ref values))| {
            let frames = &files[file];
            let decoded = if is_kept {
                frames.decode(index, place)
            } else {
                decode_real(frames, index, values, place)
            };
            decoded.map_err(|kind| kind.in_part(&frames.file.path, &whole))
        })?;
        samples.keep(view.span());
        Ok(samples)
    });
    let label_format = nifti::header_for(&grid);
    let stored = Stored::new("DICOM", named, content, view, grid, label_format);
    Ok(Stored { files: paths, rescale, padding, warnings, ..stored })
}

/// Fills `bytes` with the real values of a frame, in single precision.
fn decode_real(frames: &Frames, index: usize, values: &Values, bytes: &mut [u8]) -> Outcome<()> {
    let mut samples = Samples::zeroed(frames.sample_type, frames.shape.sample_count())?;
    frames.decode(index, samples.bytes_mut())?;
    with_samples!(samples, samples => {
        for (real, stored) in bytes.as_chunks_mut().0.iter_mut().zip(samples) {
            *real = values.real(stored.value()).to_ne_bytes();
        }
    });
    Ok(())
}
