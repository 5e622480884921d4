//! TIFF and BigTIFF, in the dialects of microscopy.

mod compression;
mod dialect;
mod directory;
mod page;
mod resolution;
mod stack;
mod write;

pub use write::{Pages, Template};

use crate::io::array::{Content, Endian, Layout, Request, Samples, Storage, View};
use crate::io::error::{ErrorKind, Outcome};
use crate::io::file;
use crate::io::header::{Stored, Warning, geometry};
use crate::{Grid, Rescale};
use compression::Compression;
use directory::{Directory, Tiff};
use page::{Form, Page};
use rayon::prelude::*;
use resolution::Resolution;
use stack::{Planes, Stack, Values};
use std::io::Cursor;
use std::path::Path;
use tiff::tags::Tag;

/// Finds the pages that hold the requested channel and frame.
pub fn read(path: &Path, request: Request) -> Outcome<Stored> {
    let tiff = Tiff::new(file::open(path)?.into_inner())?;
    let directories = tiff.directories()?;
    let Stack {
        format,
        first,
        samples,
        axes,
        planes,
        voxel_size,
        values,
        description,
        channel_names,
        mut warnings,
    } = dialect::stack(path, &directories, request)?;
    let first = &directories[first];
    let page = Page::new(first)?;
    let form = Form {
        samples: (samples.unwrap_or(page.form.samples.0), page.form.samples.1),
        ..page.form
    };
    let layout = Layout::new(form.axes().into_iter().chain(axes))?;
    let mut view = layout.view(request)?;

    let [x, y] = voxel_size.pixel;
    if view.size[2] > 1 && voxel_size.slice.is_none() && voxel_size.unit.is_some() {
        warnings.push(Warning::NO_SLICE_SPACING);
    }
    let spacing = [x, y, voxel_size.slice.unwrap_or(x)];
    let spacing = geometry::usable_spacing(spacing, view.size, &mut warnings);

    let content = if let Planes::Contiguous = planes {
        let following = page.plain_bytes().ok_or(ErrorKind::Truncated).and_then(|first| {
            let storage = Storage::raw(path, first.start, form.sample_type, tiff.endian);
            storage.content(path, &layout, &view)
        });
        following.map_err(|cause| match cause {
            ErrorKind::Truncated => ErrorKind::malformed(
                "its description promises more planes than it holds, so it is cut short or is \
                 one page of a stack; use the whole stack, or save the page without its description",
            ),
            cause => cause,
        })?
    } else {
        let pages = pages_of(&mut view, page.form, &planes, &directories)?;
        content_of(path, pages, view, tiff.endian)
    };
    let grid = geometry::with_unit(Grid::new(view.size, spacing)?, voxel_size.unit.as_deref());
    let mut template = match description {
        Some(description) => Template::new(Resolution::of(first), description),
        None => Template::for_grid(&grid),
    };
    template.orientation = orientation(first);
    warnings.extend(template.orientation.map(|_| TURNED.into()));
    let (content, rescale) = match values {
        Values::Linear(rescale) => (content, rescale),
        Values::Curve(curve) => (content.through(curve), Rescale::NONE),
    };
    // Lossless JPEG is rare in TIFF, and serves no masks.
    let lossy = matches!(page.compression, Compression::Jpeg { .. });
    Ok(Stored {
        warnings,
        lossy,
        channel_names,
        rescale,
        ..Stored::new(format, path, content, view, grid, template)
    })
}

const TURNED: &str = "some viewers turn this picture; coordinates follow its stored pixels";

/// The warning for a JPEG whose Exif data turns it.
pub fn warn_of_turn(exif: &[u8]) -> Option<Warning> {
    let tiff = Tiff::new(Cursor::new(exif.to_vec())).ok()?;
    orientation(&tiff.first_directory().ok()?).map(|_| TURNED.into())
}

/// The orientation tag, unless it puts the first row at the top and the first column on the left.
fn orientation(directory: &Directory) -> Option<u16> {
    let code = directory.number(Tag::Orientation).ok()??;
    (2..=8).contains(&code).then_some(code as u16)
}

/// The pages that a view touches. It becomes the view as it lies in those.
fn pages_of(
    view: &mut View,
    form: Form,
    planes: &Planes,
    directories: &[Directory],
) -> Outcome<Vec<Page>> {
    let length = form.sample_count();
    let count = if view.strides[2] < length { 1 } else { view.size[2] };
    let page = |z| {
        let directory = directories.get(planes.page((view.first + z * view.strides[2]) / length)?);
        let page = Page::new(directory.ok_or(ErrorKind::Truncated)?)?;
        if page.form == form { Ok(page) } else { Err(stack::pages_differ()) }
    };
    let pages = (0..count).map(page).collect();
    (view.first, view.strides[2]) = (view.first % length, view.strides[2].min(length));
    pages
}

fn content_of(path: &Path, pages: Vec<Page>, view: View, endian: Endian) -> Content {
    let (Form { sample_type, .. }, length) = (pages[0].form, pages[0].form.sample_count());
    // ImageJ and tifffile write the samples of all pages in one stretch.
    let stretch = pages.iter().skip(1).fold(pages[0].plain_bytes(), |before, page| {
        before
            .zip(page.plain_bytes())
            .filter(|(a, b)| a.end == b.start)
            .map(|(a, b)| a.start..b.end)
    });
    if let Some(stretch) = stretch.filter(|_| endian.is_native_for(sample_type)) {
        let offset = stretch.start + (view.first * sample_type.size()) as u64;
        return Content::plain(sample_type, view.span().len(), path.to_owned(), offset);
    }
    let (path, count) = (path.to_owned(), length * pages.len());
    Content::encoded(sample_type, count, move |_| {
        let mut samples = Samples::zeroed(sample_type, count)?;
        let places = samples.bytes_mut().par_chunks_mut(length * sample_type.size());
        places.zip(&pages).try_for_each(|(place, page)| page.decode(&path, place))?;
        samples.keep(view.span());
        Ok(samples)
    })
}
