//! A folder as one image: a DICOM series, or numbered pictures as the slices of a stack.

use super::format::Format;
use super::layout::{Request, View};
use super::samples::Samples;
use super::stored::Stored;
use super::template::Output;
use super::{Result, dicom, geometry, tiff};
use crate::Grid;
use crate::io::{ErrorKind, InFile};
use rayon::prelude::*;
use std::path::{Path, PathBuf};

/// Reads the DICOM files in a folder or, if it has none, its pictures. Other files, hidden files
/// and subfolders are passed over.
pub fn read(folder: &Path, request: Request) -> Result<Stored> {
    let entries = folder.read_dir()?.map(|entry| Ok(entry?.path()));
    let mut paths = entries.collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.is_file() && !name(path).starts_with('.'));
    paths.sort();
    let (mut series, mut pictures) = (Vec::new(), Vec::new());
    for path in paths {
        match Format::of(&path).in_file(&path)? {
            Some(Format::Dicom) => series.push(path),
            Some(format @ (Format::Png | Format::Jpeg | Format::Tiff)) => {
                pictures.push((path, format))
            }
            _ => {}
        }
    }
    if !series.is_empty() {
        return dicom::read(folder, series, request);
    }
    if pictures.is_empty() {
        return Err(ErrorKind::unsuitable(
            "the folder holds no DICOM files and no PNG, JPEG or TIFF pictures; \
             name an image file, or the folder that holds the slices",
        ));
    }
    pictures.sort_by_cached_key(|(path, _)| Numbered::new(path));
    let gap = check_numbering(&pictures)?;
    let mut stored = stack(&pictures, request)?;
    stored.warnings.extend(gap);
    Ok(stored)
}

fn name(path: &Path) -> std::borrow::Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

/// A file's name without its ending, taken apart into its words and its numbers.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Numbered {
    words: Vec<String>,
    numbers: Vec<u128>,
}

impl Numbered {
    fn new(path: &Path) -> Self {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
        let words =
            stem.split(|letter: char| letter.is_ascii_digit()).filter(|word| !word.is_empty());
        let numbers = stem.split(|letter: char| !letter.is_ascii_digit());
        Self {
            words: words.map(str::to_owned).collect(),
            numbers: numbers.filter_map(|digits| digits.parse().ok()).collect(),
        }
    }
}

/// Refuses sorted names that differ in more than one running number, and warns of a gap in it.
fn check_numbering(pictures: &[(PathBuf, Format)]) -> Result<Option<String>> {
    let (mut first_step, mut gap) = (None, None);
    for pair in pictures.windows(2) {
        let [before, after] = [0, 1].map(|index| Numbered::new(&pair[index].0));
        let names = format!("{} and {}", name(&pair[0].0), name(&pair[1].0));
        let numbers = before.numbers.iter().zip(&after.numbers).enumerate();
        let steps: Vec<_> =
            numbers.filter(|(_, (a, b))| a != b).map(|(at, (a, b))| (at, a.abs_diff(*b))).collect();
        let same_words = before.words == after.words && before.numbers.len() == after.numbers.len();
        match steps[..] {
            [step] if same_words && step.0 == first_step.get_or_insert(step).0 => {
                if first_step != Some(step) {
                    gap.get_or_insert(format!(
                        "the numbering is uneven at {names}; a slice may be missing"
                    ));
                }
            }
            _ => {
                return Err(ErrorKind::NeedsChoice(format!(
                    "{names} are not slices of one numbered stack; \
                     give each stack a folder of its own, or name one picture"
                )));
            }
        }
    }
    Ok(gap)
}

fn stack(pictures: &[(PathBuf, Format)], request: Request) -> Result<Stored> {
    let read = |(path, format): &(PathBuf, Format)| {
        let slice = format.read(path, request).in_file(path)?;
        if slice.view.size[2] > 1 {
            return Err(ErrorKind::unsuitable(format!(
                "{} is a stack itself; name that file",
                name(path)
            )));
        }
        Ok(slice)
    };
    let first = read(&pictures[0])?;
    let ([width, height, _], [along_x, along_y, _]) = (first.view.size, first.view.strides);
    let (sample_type, slice_length) = (first.content.sample_type(), first.view.span().len());
    let size = [width, height, pictures.len()];
    let view = View { size, strides: [along_x, along_y, slice_length], ..first.view };
    view.check_limit()?;
    let mut samples = Samples::zeroed(sample_type, slice_length.saturating_mul(pictures.len()))?;
    let places = samples.bytes_mut().par_chunks_mut(slice_length * sample_type.size());
    places.zip(pictures).try_for_each(|(place, picture)| {
        let slice = read(picture)?;
        let samples = slice.content.load()?;
        if slice.view != first.view
            || samples.sample_type() != sample_type
            || samples.count() != slice_length
        {
            return Err(ErrorKind::unsuitable(format!(
                "{} differs from {} in size, depth or colours; save all slices alike",
                name(&picture.0),
                name(&pictures[0].0)
            )));
        }
        place.copy_from_slice(samples.bytes());
        Ok(())
    })?;

    let [x, y, _] = first.grid.spacing();
    let grid = geometry::with_unit(Grid::new(size, [x, y, x])?, first.grid.unit());
    let mut warnings = first.warnings;
    warnings.push(geometry::UNKNOWN_SLICE_SPACING.into());
    let output = Output::Tiff(tiff::Template::for_grid(&grid));
    let files = pictures.iter().map(|(path, _)| path.clone()).collect();
    Ok(Stored {
        format: "numbered pictures",
        content: samples.into(),
        view,
        grid,
        output,
        files,
        warnings,
        ..first
    })
}
