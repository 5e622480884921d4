//! The ways in which programs say what a file's pages run over, and how large a voxel is.

mod imagej;
mod lsm;
mod metamorph;
mod micro_manager;
mod ome;
mod scifio;
mod tifffile;

use super::directory::Directory;
use super::page::{self, LSM_INFO, Page};
use super::resolution::Resolution;
use super::stack::{self, Description, Stack, VoxelSize};
use crate::io::array::{Axis, Request};
use crate::io::error::Outcome;
use crate::io::header::Warning;
use std::path::Path;
use tiff::tags::Tag;

/// Dialects whose pages may be channels or time in an order that is not read, by a tag of theirs.
const UNREAD_TAGS: [(u16, &str); 9] = [
    (4864, "Andor"),
    (33471, "Olympus SIS"),
    (33560, "Olympus SIS"),
    (34361, "FluoView"),
    (34362, "FluoView"),
    (37701, "Agilent"),
    (51123, "Micro-Manager"),
    (65325, "NIS-Elements"),
    (65420, "NDPI"),
];

/// The same, by words in the description or the name of the software.
const UNREAD_WORDS: [(&str, &str); 10] = [
    ("state.acq.", "ScanImage"),
    ("scanimage.SI", "ScanImage"),
    ("SI.h", "ScanImage"),
    ("PerkinElmer-QPI", "QPTIFF"),
    ("</scn>", "Leica SCN"),
    ("IndicaLabsImageWriter", "Indica Labs"),
    ("<Argos", "Argos"),
    ("ISS Vista", "ISS Vista"),
    ("Improvision", "Improvision"),
    ("<PVScan", "Prairie"),
];

/// The stack that a file's first page describes.
pub fn stack(path: &Path, directories: &[Directory], request: Request) -> Outcome<Stack> {
    let descriptions = directories[0].texts(Tag::ImageDescription)?;
    let beginning = |start| descriptions.iter().find(|text| text.starts_with(start));
    let index_map = micro_manager::stack(directories)?;
    if let Some(xml) = descriptions.iter().find(|text| ome::is_ome(text)) {
        match ome::stack(xml, path, directories)? {
            Some(stack) => return Ok(stack),
            None if index_map.is_none() => return Err(stack::spread_over_files()),
            None => {}
        }
    }
    if let Some(stack) = index_map {
        return stack.of_one_position();
    }
    let mut warnings = Vec::new();
    let pages = &full_pages(directories, &mut warnings)?;
    let first = &directories[pages[0]];
    let (form, resolution) = (Page::new(first)?.form, Resolution::of(first));
    let mut stack = if let Some(text) = beginning("ImageJ=") {
        let stack = imagej::stack(text, form, resolution, pages, request)?;
        let channels = stack.axes.first().filter(|(axis, _)| *axis == Axis::Channel);
        Stack {
            channel_names: channels
                .and_then(|&(_, count)| imagej::labels(first, count))
                .unwrap_or_default(),
            ..stack
        }
    } else if let Some(text) = beginning("SCIFIO=") {
        scifio::stack(text, form, resolution, pages, request)?
    } else if first.entry(LSM_INFO).is_some() {
        lsm::stack(first, form, pages)?
    } else if metamorph::is_stk(first) {
        metamorph::stk(first, pages)?
    } else if beginning("<MetaData>").is_some() {
        metamorph::meta_series(directories, pages)?
    } else {
        let stack = match descriptions.iter().find_map(|text| tifffile::Shaped::parse(text)) {
            Some(shaped) => shaped.stack(form, pages, directories)?,
            None => plain(first, &descriptions, pages)?,
        };
        let voxel_size = VoxelSize::in_micrometres(resolution.micrometres(), None);
        Stack { voxel_size, description: Some(Description::None), ..stack }
    };
    stack.warnings.extend(warnings);
    Ok(stack)
}

/// Takes the pages as slices, unless they come from a program that writes more than slices.
fn plain(first: &Directory, descriptions: &[String], pages: &[usize]) -> Outcome<Stack> {
    let texts = [descriptions, &first.texts(Tag::Software)?].concat();
    let tagged = UNREAD_TAGS.iter().find(|(tag, _)| first.entry(Tag::Unknown(*tag)).is_some());
    let worded =
        UNREAD_WORDS.iter().find(|(words, _)| texts.iter().any(|text| text.contains(words)));
    match tagged.map(|entry| entry.1).or(worded.map(|entry| entry.1)) {
        Some(dialect) if pages.len() > 1 => Err(stack::unordered(dialect)),
        _ => Ok(Stack::new("TIFF", vec![(Axis::Z, pages.len())], pages)),
    }
}

/// All pages but transparency masks and reduced copies, whether or not those are marked as such.
fn full_pages(directories: &[Directory], warnings: &mut Vec<Warning>) -> Outcome<Vec<usize>> {
    const REDUCED_OR_MASK: u64 = 0b101;
    let mut pages = Vec::new();
    for (index, directory) in directories.iter().enumerate() {
        if directory.number(Tag::NewSubfileType)?.unwrap_or(0) & REDUCED_OR_MASK == 0 {
            pages.push((index, page::size(directory)?));
        }
    }
    let Some(&(_, [width, height])) = pages.first() else { return Ok(vec![0]) };
    // A reduced copy has the same proportions, but for the rounding of its sides.
    let is_reduced = |[w, h]: [usize; 2]| {
        3 * w <= 2 * width && (w * height).abs_diff(h * width) <= width + height
    };
    let reduced = pages.extract_if(.., |&mut (_, size)| is_reduced(size)).count();
    if pages.iter().any(|&(_, size)| size != [width, height]) {
        return Err(stack::pages_differ());
    } else if reduced > 0 {
        warnings.push(format!("pages of a smaller size are left out ({reduced})").into());
    }
    Ok(pages.into_iter().map(|(index, _)| index).collect())
}
