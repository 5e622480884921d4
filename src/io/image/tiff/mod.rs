//! TIFF and BigTIFF: plain stacks, ImageJ hyperstacks and OME-TIFF.

mod imagej;
mod ome;
mod page;
mod plain;
mod write;

pub use write::Template;

use super::content::{Content, Extent, WORTH_MAPPING};
use super::layout::{Axis, Layout, Request, View};
use super::raw::{Encoding, Lead, Storage};
use super::samples::Samples;
use super::stored::Stored;
use super::template::Output;
use super::{Result, geometry};
use crate::Grid;
use crate::io::ErrorKind;
use page::{Page, Shape};
use rayon::prelude::*;
use std::path::Path;
use tiff::decoder::ifd::Value;
use tiff::tags::{CompressionMethod, Tag};

/// What a file's description says about its pages.
struct Stack {
    format: &'static str,
    /// The axes that the planes run over, fastest first.
    axes: Vec<(Axis, usize)>,
    /// The page that holds each plane, where planes are not simply in the pages' order.
    pages: Option<Vec<usize>>,
    pixel_size: [f64; 2],
    slice_spacing: Option<f64>,
    unit: Option<String>,
    description: write::Description,
    warnings: Vec<String>,
}

/// The resolution tags, which are pixels per unit.
#[derive(Clone, Copy, Debug, Default)]
struct Resolution {
    /// Numerator and denominator along x and y.
    fractions: Option<[(u32, u32); 2]>,
    /// 1 for no unit, 2 for inches, 3 for centimetres.
    unit: Option<u16>,
}

impl Resolution {
    fn of(page: &mut Page) -> Self {
        let mut fraction = |tag| match page.decoder.find_tag(tag) {
            Ok(Some(Value::Rational(pixels @ 1.., units @ 1..))) => Some((pixels, units)),
            _ => None,
        };
        let fractions =
            fraction(Tag::XResolution).map(|x| [x, fraction(Tag::YResolution).unwrap_or(x)]);
        Self { fractions, unit: page.decoder.find_tag_unsigned(Tag::ResolutionUnit).ok().flatten() }
    }

    /// A pixel's width and height in the tags' unit.
    fn pixel_size(self) -> Option<[f64; 2]> {
        Some(self.fractions?.map(|(pixels, units)| f64::from(units) / f64::from(pixels)))
    }
}

/// Reads the pages that hold the requested channel and frame.
pub fn read(path: &Path, request: Request) -> Result<Stored> {
    let mut first = Page::first(path)?;
    let (shape, description, resolution) =
        (first.shape()?, first.description()?, Resolution::of(&mut first));
    let directories = first.directories()?;
    let mut stack = if description.starts_with("ImageJ=") {
        imagej::stack(&description, resolution, directories.len(), request)?
    } else if description.contains("<OME") {
        ome::stack(&description, &shape, directories.len())?
    } else {
        plain::stack(&description, resolution, &shape, directories.len())
    };
    let layout = Layout::new(shape.axes.iter().chain(&stack.axes).copied())?;
    let view = layout.view(request)?;
    let plane_count = layout.sample_count() / shape.sample_count();
    let (samples, view) = if stack.pages.is_none() && plane_count > directories.len() {
        (read_contiguous(path, &mut first, &shape, &layout, &view, directories.len())?, view)
    } else {
        let length = path.metadata()?.len();
        if first.least_bytes(&shape)?.saturating_mul(view.size[2] as u64) > length {
            return Err(ErrorKind::Truncated);
        }
        let page_of = |plane: usize| stack.pages.as_ref().map_or(plane, |pages| pages[plane]);
        let directory_of = |plane| directories.get(page_of(plane)).copied();
        view.check_limit()?;
        match plain_pages(path, &shape, &view, directory_of) {
            Some(extent) => (Content::InFile(extent), view),
            None => read_pages(path, &shape, view, directory_of)?,
        }
    };

    let [x, y] = stack.pixel_size;
    if view.size[2] > 1 && stack.slice_spacing.is_none() && stack.unit.is_some() {
        stack.warnings.push(geometry::UNKNOWN_SLICE_SPACING.into());
    }
    let spacing = [x, y, stack.slice_spacing.unwrap_or(x)];
    let spacing = geometry::usable_spacing(spacing, view.size, &mut stack.warnings);
    let grid = geometry::with_unit(Grid::new(view.size, spacing)?, stack.unit.as_deref());
    let output = Output::Tiff(Template { resolution, description: stack.description });
    let lossy = first.compression()? == CompressionMethod::ModernJPEG;
    let stored = Stored::new(stack.format, path, samples, view, grid, output);
    Ok(Stored { warnings: stack.warnings, lossy, ..stored })
}

/// Where a large view lies, if its pages hold plain samples one after another, as ImageJ and
/// tifffile write them.
fn plain_pages(
    path: &Path,
    shape: &Shape,
    view: &View,
    directory_of: impl Fn(usize) -> Option<u64>,
) -> Option<Extent> {
    let (page_length, count) = (shape.sample_count(), view.voxel_count());
    let is_whole = view.is_contiguous() && count == page_length * view.size[2];
    if !is_whole || count * shape.sample_type.size() < WORTH_MAPPING {
        return None;
    }
    let bytes = |z: usize| {
        Page::at(path, directory_of(view.first / page_length + z)?).ok()?.plain_bytes(shape)
    };
    let all = (1..view.size[2]).try_fold(bytes(0)?, |before, z| {
        bytes(z).filter(|next| next.start == before.end).map(|next| before.start..next.end)
    })?;
    Some(Extent { path: path.to_owned(), offset: all.start, sample_type: shape.sample_type, count })
}

/// Decodes the planes that a view touches, and returns them with the view as it lies in them.
fn read_pages(
    path: &Path,
    shape: &Shape,
    mut view: View,
    directory_of: impl Fn(usize) -> Option<u64> + Sync,
) -> Result<(Content, View)> {
    let page_length = shape.sample_count();
    let mut samples = Samples::zeroed(shape.sample_type, page_length * view.size[2])?;
    let places = samples.bytes_mut().par_chunks_mut(page_length * shape.sample_type.size());
    places.enumerate().try_for_each(|(z, place)| {
        let plane = (view.first + z * view.strides[2]) / page_length;
        let mut page = Page::at(path, directory_of(plane).ok_or(ErrorKind::Truncated)?)?;
        if page.shape()? != *shape {
            return Err(ErrorKind::unsupported(
                "its pages differ in size or type; \
                 save the stack that you want as a file of its own",
            ));
        }
        page.decode(shape, place)
    })?;
    view.first %= page_length;
    view.strides[2] = page_length;
    samples.keep(view.span());
    Ok((samples.into(), view))
}

/// Reads planes that follow the first with no directories of their own, as ImageJ writes them
/// beyond 4 GB, and tifffile on request.
fn read_contiguous(
    path: &Path,
    first: &mut Page,
    shape: &Shape,
    layout: &Layout,
    view: &View,
    page_count: usize,
) -> Result<Content> {
    let offsets = first.decoder.find_tag_unsigned_vec::<u64>(Tag::StripOffsets)?;
    let is_plain = page_count == 1 && first.compression()? == CompressionMethod::None;
    let start = offsets.and_then(|offsets| offsets.first().copied()).filter(|_| is_plain);
    let storage = Storage {
        files: vec![path.to_owned()],
        sample_type: shape.sample_type,
        endian: first.endian(),
        encoding: Encoding::Raw,
        lead: Lead::bytes(start.ok_or(ErrorKind::Truncated)?),
        skip: 0,
    };
    storage.read(path, layout, view)
}
