//! From a heap of DICOM files to the one series that they hold.

use super::attributes::{IMAGES_IN_MOSAIC, SIEMENS_CREATOR};
use super::elements::Pixels;
use super::file::DicomFile;
use crate::io::error::{Error, ErrorKind, Outcome, quote};
use crate::io::file;
use crate::io::header::{Warning, text};
use dicom_dictionary_std::tags;
use std::collections::{BTreeMap, HashSet};

/// The images of the only series, without copies and without scouts.
pub fn only_series(
    mut files: Vec<DicomFile>,
    warnings: &mut Vec<Warning>,
) -> Outcome<Vec<DicomFile>> {
    let others: Vec<_> = files.extract_if(.., |file| matches!(file.pixels, Pixels::None)).collect();
    if !files.iter().all(|file| file.has_type("LOCALIZER")) {
        let scouts = files.extract_if(.., |file| file.has_type("LOCALIZER")).count();
        if scouts > 0 {
            warnings.push(format!("localizer images are left out ({scouts})").into());
        }
    }

    let mut by_series = BTreeMap::<_, Vec<_>>::new();
    for file in files {
        by_series.entry(file.text(tags::SERIES_INSTANCE_UID).to_owned()).or_default().push(file);
    }
    if by_series.len() > 1 {
        return Err(ErrorKind::NeedsChoice(format!(
            "the folder holds {} series: {}; give the one that you want a folder of its own",
            by_series.len(),
            text::join(by_series.values().map(|files| describe(files)), ", ")
        )));
    }
    let mut files = by_series.into_values().next().ok_or_else(|| {
        ErrorKind::unsuitable("this DICOM data holds no pixels; name the folder of an image series")
    })?;
    if let Some(cut) = others.iter().find(|other| is_cut_slice(other, &files[0])) {
        return Err(Error::new(&cut.path, ErrorKind::Truncated).into());
    }
    files.iter().try_for_each(check_untiled)?;

    // Anonymisers can give every file one identifier, so a copy also agrees in number and place.
    let mut seen = HashSet::new();
    let is_copy = |file: &mut DicomFile| {
        let numbers =
            [tags::INSTANCE_NUMBER, tags::IMAGE_POSITION_PATIENT].map(|tag| file.numbers(0, tag));
        let numbers: Vec<_> = numbers.concat().into_iter().map(f64::to_bits).collect();
        let identifier = file.text(tags::SOP_INSTANCE_UID);
        !identifier.is_empty() && !seen.insert((identifier.to_owned(), numbers))
    };
    let copies = files.extract_if(.., is_copy).count();
    if copies > 0 {
        warnings.push(format!("copies of other files are left out ({copies})").into());
    }
    Ok(files)
}

/// Whether a file with no pixels is a slice that ends early. A report or a directory is of another
/// class or series.
fn is_cut_slice(file: &DicomFile, slice: &DicomFile) -> bool {
    let class = |file: &DicomFile| {
        let tags = [tags::SOP_CLASS_UID, tags::MEDIA_STORAGE_SOP_CLASS_UID];
        tags.map(|tag| file.text(tag))
            .into_iter()
            .find(|class| !class.is_empty())
            .map(str::to_owned)
    };
    let series = file.text(tags::SERIES_INSTANCE_UID);
    class(file).is_none_or(|own| Some(own) == class(slice))
        && (series.is_empty() || series == slice.text(tags::SERIES_INSTANCE_UID))
}

/// Refuses a file whose pictures are no slices.
fn check_untiled(file: &DicomFile) -> Outcome<()> {
    let is_siemens = file.text(SIEMENS_CREATOR) == "SIEMENS MR HEADER";
    let reason =
        if file.has_type("MOSAIC") || is_siemens && file.number(0, IMAGES_IN_MOSAIC) > Some(1.0) {
            "its slices are tiled into a Siemens mosaic; convert the series to NIfTI"
        } else if file.has_type("VFRAME") {
            "its slices are tiled into a United Imaging mosaic; convert the series to NIfTI"
        } else if file.number(0, tags::TOTAL_PIXEL_MATRIX_COLUMNS).is_some()
            && file.number(0, tags::NUMBER_OF_FRAMES) > Some(1.0)
        {
            "its frames are the tiles of a whole slide; export a region as TIFF"
        } else {
            return Ok(());
        };
    Err(ErrorKind::unsupported(reason))
}

fn describe(files: &[DicomFile]) -> String {
    let first = &files[0];
    let number = text::join(first.number(0, tags::SERIES_NUMBER), "");
    let title = format!("{number} {}", first.text(tags::SERIES_DESCRIPTION));
    let example = file::name(&first.path);
    format!("{} ({} of the files, such as {example})", quote(title.trim()), files.len())
}
