//! NIfTI-1, NIfTI-2 and Analyze 7.5: one file or a `.hdr` and `.img` pair, plain or gzipped.

mod forms;
mod header;
mod label_table;

use crate::io::array::{Axis, Encoding, Layout, Request, SampleType, Storage};
use crate::io::codec::{deflate, inflate};
use crate::io::error::{ErrorKind, Outcome};
use crate::io::file;
use crate::io::header::{LabelData, LabelFormat, Legend, Sink, Stored};
use crate::{Grid, Rescale};
use header::{
    DATATYPE, DIM, FORM_CODES, Header, INTENT, PIXDIM, QFORM, SCALING, SFORM, UNITS, VOX_OFFSET,
    Version,
};
use std::io::{self, BufRead};
use std::path::{Path, PathBuf};

/// Each `datatype` code with its sample type and its samples per voxel.
const DATATYPES: [(i16, SampleType, usize); 12] = [
    (2, SampleType::U8, 1),
    (4, SampleType::I16, 1),
    (8, SampleType::I32, 1),
    (16, SampleType::F32, 1),
    (64, SampleType::F64, 1),
    (128, SampleType::U8, 3),
    (256, SampleType::I8, 1),
    (512, SampleType::U16, 1),
    (768, SampleType::U32, 1),
    (1024, SampleType::I64, 1),
    (1280, SampleType::U64, 1),
    (2304, SampleType::U8, 4),
];

const INTENT_LABEL: f64 = 1002.0;

/// Reads a single file, or a pair by the name of either half.
pub fn read(path: &Path, request: Request) -> Outcome<Stored> {
    let header_path = other_half(path, ".img", ".hdr")?.unwrap_or_else(|| path.to_owned());
    let data_path = other_half(path, ".hdr", ".img")?.unwrap_or_else(|| path.to_owned());
    let is_pair = header_path != data_path;
    let (header, mut encoding) =
        read_header(&header_path, is_pair).map_err(|kind| kind.in_part(&header_path, path))?;
    let legend = match request {
        Request::Labels { .. } if !is_pair => label_table::read(path, &header, encoding)?,
        _ => Legend::default(),
    };
    let mut skip = header.get(VOX_OFFSET)[0] as u64;
    let mut files = vec![header_path];
    if !is_pair {
        skip = skip.max(header.least_data_offset());
    } else {
        let is_gzip = data_path.extension().is_some_and(|end| end.eq_ignore_ascii_case("gz"));
        encoding = if is_gzip { Encoding::Deflate } else { Encoding::Raw };
        files.push(data_path.clone());
    }

    let (sample_type, colours) = sample_type(&header)?;
    let layout = layout(&header, colours)?;
    let view = layout.view(request)?;
    let storage =
        Storage { encoding, ..Storage::raw(&data_path, skip, sample_type, header.endian) };
    let content = storage.content(path, &layout, &view)?;

    let mut warnings = Vec::new();
    let (grid, itk_grid) = forms::grids(&header, view.size, &mut warnings)?;
    let [slope, intercept] = header.get(SCALING);
    let intercept = if intercept.is_finite() { intercept } else { 0.0 };
    let rescale = if colours == 1 { Rescale { slope, intercept } } else { Rescale::NONE };
    let format = match header.version {
        Version::Analyze => "Analyze 7.5",
        Version::One => "NIfTI-1",
        Version::Two => "NIfTI-2",
    };
    let stored = Stored::new(format, path, content, view, grid, label_header(&header));
    Ok(Stored { files, rescale, itk_grid, warnings, legend, ..stored })
}

/// If the name ends in `own`, the file beside it that ends in `other`. Either may be gzipped.
fn other_half(path: &Path, own: &str, other: &str) -> Outcome<Option<PathBuf>> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let lower = name.to_ascii_lowercase();
    let Some(stem) = lower.trim_end_matches(".gz").strip_suffix(own) else { return Ok(None) };
    let stem = &name[..stem.len()];
    let endings = [other.to_owned(), format!("{other}.gz")];
    let mut candidates = endings.iter().flat_map(|end| [end.clone(), end.to_uppercase()]);
    let found = candidates.find_map(|end| {
        Some(path.with_file_name(format!("{stem}{end}"))).filter(|path| file::exists(path))
    });
    found.map(Some).ok_or_else(|| {
        ErrorKind::unsuitable(format!(
            "its other half, {stem}{other}, is missing; keep the two in one folder"
        ))
    })
}

/// A gzipped header that has a file to itself is read to its checksum here.
fn read_header(path: &Path, is_alone: bool) -> Outcome<(Header, Encoding)> {
    let mut reader = file::open(path)?;
    if !reader.fill_buf()?.starts_with(&inflate::GZIP_MAGIC) {
        return Ok((Header::read(reader)?, Encoding::Raw));
    }
    let mut stream = inflate::Stream::wrapped(reader)?;
    let header = Header::read(&mut stream)?;
    if is_alone {
        io::copy(&mut stream, &mut io::sink())?;
    }
    Ok((header, Encoding::Deflate))
}

fn sample_type(header: &Header) -> Outcome<(SampleType, usize)> {
    let code = header.get(DATATYPE)[0] as i16;
    let found = DATATYPES.iter().find(|entry| entry.0 == code);
    found.map(|&(_, sample_type, colours)| (sample_type, colours)).ok_or_else(|| {
        ErrorKind::unsupported(format!(
            "its voxels (datatype {code}) are complex, single bits or of 128 bits; \
             save them as integers or float32"
        ))
    })
}

fn layout(header: &Header, colours: usize) -> Outcome<Layout> {
    let [rank, lengths @ ..] = header.get(DIM);
    if !(1.0..=7.0).contains(&rank) || lengths[..rank as usize].iter().any(|&length| length < 0.0) {
        return Err(ErrorKind::damaged("`dim` in its header is not valid"));
    }
    // Some writers leave 0 for the length of an axis beyond the third that they do not use.
    let lengths = lengths[..rank as usize].iter().enumerate();
    let lengths = lengths.map(|(axis, &length)| (length as usize).max(usize::from(axis >= 3)));
    Layout::new([(Axis::Colour, colours)].into_iter().chain(Axis::unnamed().zip(lengths)))
}

/// A header with an image's spatial axes, spacing, unit, and both forms with their codes.
fn label_header(image: &Header) -> Header {
    let mut header = Header::blank(image.version);
    header.set(DIM, [image.get(DIM)[0].min(3.0), 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0]);
    header.set(PIXDIM, image.get(PIXDIM));
    if image.version != Version::Analyze {
        header.set(UNITS, image.get(UNITS));
        header.set(FORM_CODES, image.get(FORM_CODES));
        header.set(QFORM, image.get(QFORM));
        header.set(SFORM, image.get(SFORM));
    }
    header
}

/// The header for labels on a grid that came from another format.
pub fn header_for(grid: &Grid) -> impl LabelFormat + use<> {
    let fits_version_one = grid.size().iter().all(|&side| side <= i16::MAX as usize);
    let mut header = Header::blank(if fits_version_one { Version::One } else { Version::Two });
    header.set(DIM, [3.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0]);
    forms::set_grid(&mut header, grid);
    if !grid.is_oriented() {
        header.set(FORM_CODES, [0.0; 2]);
    }
    header.set(UNITS, [forms::code_of_unit(grid)]);
    header
}

impl LabelFormat for Header {
    fn file_name(&self, _: SampleType) -> &'static str {
        "labels.nii.gz"
    }

    fn write(&self, labels: &LabelData, out: &mut dyn Sink) -> Outcome<()> {
        let code =
            DATATYPES.iter().find(|entry| entry.1 == labels.sample_type).map_or(0, |entry| entry.0);
        let [x, y, z] = labels.size.map(|side| side as f64);
        let mut header = self.clone();
        header.set(DIM, [self.get(DIM)[0], x, y, z, 1.0, 1.0, 1.0, 1.0]);
        header.set(DATATYPE, [code.into(), 8.0 * labels.sample_type.size() as f64]);
        header.set(SCALING, [1.0, 0.0]);
        header.set(INTENT, [INTENT_LABEL]);
        Ok(out.write_all(&deflate::gzip(&[header.bytes(), labels.bytes])?)?)
    }
}
