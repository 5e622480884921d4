//! One module per format, and the choice among them.

mod dicom;
mod folder;
mod kind;
mod labels_format;
mod metaimage;
mod mgh;
mod mrc;
mod nifti;
mod npy;
mod nrrd;
mod numbering;
mod picture;
mod tiff;
mod zarr;

use crate::io::array::Request;
use crate::io::disk;
use crate::io::error::Outcome;
use crate::io::header::Stored;
use kind::Format;
pub use labels_format::LabelsFormat;
use std::path::Path;
pub use tiff::{Pages as TiffPages, Template as TiffTemplate};
pub use zarr::{OmeLevel, is_zarr};

/// Whether a path is a folder, or has the name or the first bytes of an image file.
pub fn is_image(path: impl AsRef<Path>) -> bool {
    let path = path.as_ref();
    disk::is_folder(path)
        || Format::named(path).is_some()
        || matches!(Format::of(path), Ok(Some(_)))
}

/// Reads the header of a file of any format, or of a folder of slices.
pub fn read(path: &Path, request: Request) -> Outcome<Stored> {
    match disk::is_folder(path) {
        true if is_zarr(path) => zarr::read(path, request),
        true => folder::read(path, request),
        false => Format::of(path)?.ok_or_else(|| kind::refusal(path))?.read(path, request),
    }
}
