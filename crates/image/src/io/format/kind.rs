//! Which reader a path goes to.

use super::{dicom, metaimage, mgh, mrc, nifti, npy, nrrd, picture, tiff};
use crate::io::array::Request;
use crate::io::error::{ErrorKind, Outcome};
use crate::io::file;
use crate::io::header::Stored;
use std::io::Read;
use std::path::Path;

/// A family of files with one reader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Nifti,
    Nrrd,
    MetaImage,
    Tiff,
    Png,
    Jpeg,
    Npy,
    Dicom,
    Bmp,
    Mgh,
    Mrc,
}

const ENDINGS: [(Format, &[&str]); 11] = [
    (Format::Nifti, &[".nii", ".nii.gz", ".hdr", ".hdr.gz", ".img", ".img.gz"]),
    (Format::Nrrd, &[".nrrd", ".nhdr"]),
    (Format::MetaImage, &[".mha", ".mhd"]),
    (Format::Tiff, &[".tif", ".tiff", ".btf", ".tf2", ".tf8"]),
    (Format::Png, &[".png"]),
    (Format::Jpeg, &[".jpg", ".jpeg"]),
    (Format::Npy, &[".npy"]),
    (Format::Dicom, &[".dcm", ".dicom", ".ima"]),
    (Format::Bmp, &[".bmp"]),
    (Format::Mgh, &[".mgz", ".mgh", ".mgh.gz"]),
    (Format::Mrc, &[".mrc", ".mrcs", ".map", ".rec", ".st", ".ali", ".mrc.gz", ".map.gz"]),
];

/// The bytes that mark a format, and their offset. A DICOM file may also begin as a TIFF.
const SIGNATURES: [(Format, usize, &[u8]); 10] = [
    (Format::Dicom, 128, b"DICM"),
    (Format::Nrrd, 0, b"NRRD"),
    (Format::Tiff, 0, b"II*\0"),
    (Format::Tiff, 0, b"MM\0*"),
    (Format::Tiff, 0, b"II+\0"),
    (Format::Tiff, 0, b"MM\0+"),
    (Format::Png, 0, b"\x89PNG"),
    (Format::Jpeg, 0, b"\xff\xd8\xff"),
    (Format::Npy, 0, b"\x93NUMPY"),
    (Format::Mrc, 208, b"MAP "),
];

/// Formats that are not read: each one's name, its files' endings, and a Python package that reads it.
const FOREIGN: [(&str, &[&str], &str); 4] = [
    ("a Zeiss CZI", &["czi"], "bioio-czi"),
    ("a Nikon ND2", &["nd2"], "nd2"),
    ("a Leica LIF", &["lif"], "liffile"),
    ("an HDF5", &["h5", "hdf5", "hdf", "ims"], "h5py"),
];

/// Why a file of no known format is not read.
pub fn refusal(path: &Path) -> ErrorKind {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    ErrorKind::unsupported(
        match FOREIGN.iter().find(|(_, endings, _)| endings.contains(&&*extension)) {
            Some((name, _, package)) => format!(
                "this is {name} file, which Pellicle does not read; export it as OME-TIFF, or read it \
             in Python with the package {package}, and give the array to `pellicle.segment`"
            ),
            None => {
                "this is no image format that Pellicle reads; save it as NIfTI, NRRD, MetaImage, \
                 TIFF, OME-Zarr, DICOM, MGZ, MRC, PNG, JPEG, BMP or npy"
                    .into()
            }
        },
    )
}

impl Format {
    /// A file's format, by its first bytes where they tell and else by its name.
    pub fn of(path: &Path) -> Outcome<Option<Self>> {
        let mut start = Vec::new();
        file::open(path)?.take(212).read_to_end(&mut start)?;
        let marked = SIGNATURES.iter().find(|(_, offset, signature)| {
            start.get(*offset..).is_some_and(|bytes| bytes.starts_with(signature))
        });
        Ok(match (Self::named(path), marked.map(|&(format, ..)| format)) {
            // The bare voxels of an `.img` file can begin with anything.
            (Some(Self::Nifti), marked) if marked != Some(Self::Dicom) => Some(Self::Nifti),
            (named, marked) => marked.or(named).or(dicom::is_bare(&start).then_some(Self::Dicom)),
        })
    }

    /// A file's format by its name alone.
    pub fn named(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy().to_ascii_lowercase();
        let found =
            ENDINGS.iter().find(|(_, endings)| endings.iter().any(|end| name.ends_with(end)));
        found.map(|&(format, _)| format)
    }

    /// Reads the header of a file of this format.
    pub fn read(self, path: &Path, request: Request) -> Outcome<Stored> {
        match self {
            Self::Nifti => nifti::read(path, request),
            Self::Nrrd => nrrd::read(path, request),
            Self::MetaImage => metaimage::read(path, request),
            Self::Tiff => tiff::read(path, request),
            Self::Png => picture::read_png(path, request),
            Self::Jpeg => picture::read_jpeg(path, request),
            Self::Bmp => picture::read_bmp(path, request),
            Self::Mgh => mgh::read(path, request),
            Self::Mrc => mrc::read(path, request),
            Self::Npy => npy::read(path, request),
            Self::Dicom => dicom::read(path, vec![path.to_owned()], request),
        }
    }
}
