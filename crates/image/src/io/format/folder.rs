//! A folder as one image: a DICOM series, or numbered pictures.

use super::kind::Format;
use super::numbering::{self, Numbered};
use super::{dicom, tiff};
use crate::Grid;
use crate::io::array::{Axis, Checking, Content, Request, Samples, View, choose};
use crate::io::error::{Error, ErrorKind, InFile, Outcome};
use crate::io::header::{Stored, Warning, geometry};
use crate::io::{disk, file};
use rayon::prelude::*;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

type Picture = (PathBuf, Format);

/// Reads the DICOM files in a folder or, if it has none, its pictures. Other files, hidden files
/// and subfolders are passed over.
pub fn read(folder: &Path, request: Request) -> Outcome<Stored> {
    let mut paths = disk::entries(folder)?;
    paths.retain(|path| !disk::is_folder(path) && !file::name(path).starts_with('.'));
    paths.sort();
    // A link that leads nowhere is like any other file that holds no image.
    let format =
        |path: &PathBuf| if file::exists(path) { Format::of(path).in_file(path) } else { Ok(None) };
    let formats: Vec<_> = paths.par_iter().map(format).collect();
    let (mut series, mut pictures, mut others) = (Vec::new(), Vec::new(), Vec::new());
    for (path, format) in paths.into_iter().zip(formats) {
        match format? {
            Some(Format::Dicom) => series.push(path),
            Some(format @ (Format::Png | Format::Jpeg | Format::Bmp | Format::Tiff)) => {
                pictures.push((path, format))
            }
            _ => others.push(path),
        }
    }
    let mut warnings = Vec::new();
    let mut stored = if !series.is_empty() {
        check_others(&others, series.iter(), &mut warnings)?;
        dicom::read(folder, series, request)?
    } else if !pictures.is_empty() {
        check_others(&others, pictures.iter().map(|(path, _)| path), &mut warnings)?;
        read_pictures(pictures, request, &mut warnings)?
    } else {
        return Err(ErrorKind::unsuitable(
            "the folder holds no DICOM files and no PNG, JPEG, BMP or TIFF pictures; \
             name an image file, or the folder that holds the slices",
        ));
    };
    stored.warnings.extend(warnings);
    Ok(stored)
}

/// Refuses a file that is named as the slices are but holds no image, and warns of any empty one.
fn check_others<'a>(
    others: &'a [PathBuf],
    slices: impl Iterator<Item = &'a PathBuf>,
    warnings: &mut Vec<Warning>,
) -> Outcome<()> {
    // Some discs name their slices by random letters and digits, all equally many.
    let (words, length) =
        (|path| Numbered::new(&file::name(path)).words, |path| file::name(path).len());
    let slices = slices.take_while(|_| !others.is_empty()).map(PathBuf::as_path);
    let (patterns, lengths): (HashSet<_>, HashSet<_>) =
        slices.map(|path| (words(path), length(path))).unzip();
    for path in others {
        let mut start = [1; 256];
        let is_zeroed = path.extension().is_none()
            && file::read_at(path, 0, &mut start).is_ok()
            && start == [0; 256];
        if patterns.contains(&words(path)) || is_zeroed && lengths.contains(&length(path)) {
            let cause = "it is named as the slices are, but is empty or holds no image";
            return Err(Error::new(path, ErrorKind::damaged(cause)).into());
        } else if file::length(path).is_ok_and(|length| length == 0) {
            warnings.push(format!("{} is empty, and is left out", file::name(path)).into());
        }
    }
    Ok(())
}

fn read_pictures(
    mut pictures: Vec<Picture>,
    mut request: Request,
    warnings: &mut Vec<Warning>,
) -> Outcome<Stored> {
    pictures.sort_by_cached_key(|(path, _)| Numbered::of_stem(path));
    let paths: Vec<_> = pictures.iter().map(|(path, _)| path.as_path()).collect();
    let (axis, count) = (numbering::axis_of(&paths, warnings)?, paths.len());
    let axis =
        if axis == Axis::Z && matches!(request, Request::Movie(_)) { Axis::Frame } else { axis };
    let files = paths.into_iter().map(Path::to_owned).collect();
    let stored = if axis == Axis::Z {
        stack(pictures, request)?
    } else {
        let noun = if axis == Axis::Frame { "frame" } else { "channel" };
        let (path, format) = &pictures[choose(noun, request.take(axis), count)?];
        let mut stored = format.read(path, request).in_file(path)?;
        *if axis == Axis::Frame { &mut stored.view.frames } else { &mut stored.view.channels } =
            count;
        if axis == Axis::Channel {
            (stored.channel_names, stored.view.is_colour) = Default::default();
        }
        stored
    };
    Ok(Stored { format: "numbered pictures", files, ..stored })
}

fn stack(pictures: Vec<Picture>, request: Request) -> Outcome<Stored> {
    let read = move |(path, format): &Picture| {
        let slice = format.read(path, request).in_file(path)?;
        if slice.view.size[2] > 1 {
            let name = file::name(path);
            return Err(ErrorKind::unsuitable(format!("{name} is a stack itself; name that file")));
        }
        Ok(slice)
    };
    let mut first = read(&pictures[0])?;
    let ([width, height, _], [along_x, along_y, _]) = (first.view.size, first.view.strides);
    let (sample_type, slice_length) = (first.content.sample_type, first.view.span().len());
    let size = [width, height, pictures.len()];
    let view = View { size, strides: [along_x, along_y, slice_length], ..first.view };
    let [x, y, _] = first.grid.spacing();
    let grid = geometry::with_unit(Grid::new(size, [x, y, x])?, first.grid.unit());

    let (form, count) = ((first.view, first.rescale, sample_type), slice_length * pictures.len());
    let content = Content::encoded(sample_type, count, move |_| {
        let mut samples = Samples::zeroed(sample_type, count)?;
        let places = samples.bytes_mut().par_chunks_mut(slice_length * sample_type.size());
        places.zip(&pictures).try_for_each(|(place, picture)| {
            let slice = read(picture)?;
            if (slice.view, slice.rescale, slice.content.sample_type) != form {
                return Err(ErrorKind::unsuitable(format!(
                    "{} differs from {} in size, depth or colours; save all slices alike",
                    file::name(&picture.0),
                    file::name(&pictures[0].0)
                )));
            }
            place.copy_from_slice(slice.content.load(Checking::Whole).in_file(&picture.0)?.bytes());
            Ok(())
        })?;
        Ok(samples)
    });
    first.warnings.push(Warning::NO_SLICE_SPACING);
    let label_format = Arc::new(tiff::Template::for_grid(&grid));
    Ok(Stored { content, view, grid, label_format, ..first })
}
