//! One module per format, and the choice among them.

mod dicom;
mod folder;
mod kind;
mod metaimage;
mod nifti;
mod npy;
mod nrrd;
mod numbering;
mod picture;
mod tiff;

use crate::io::array::Request;
use crate::io::error::{ErrorKind, Outcome};
use crate::io::header::Stored;
use kind::Format;
use std::path::Path;
pub use tiff::{Pages as TiffPages, Template as TiffTemplate};

/// Whether a path is a folder, or has the name or the first bytes of an image file.
pub fn is_image(path: impl AsRef<Path>) -> bool {
    let path = path.as_ref();
    path.is_dir() || Format::named(path).is_some() || matches!(Format::of(path), Ok(Some(_)))
}

/// Reads the header of a file of any format, or of a folder of slices.
pub fn read(path: &Path, request: Request) -> Outcome<Stored> {
    if path.is_dir() {
        return folder::read(path, request);
    }
    let format = Format::of(path)?.ok_or_else(|| {
        ErrorKind::unsupported(
            "this is no image format that Pellicle reads; \
             save it as NIfTI, NRRD, MetaImage, TIFF, DICOM, PNG, JPEG or npy",
        )
    })?;
    format.read(path, request)
}
