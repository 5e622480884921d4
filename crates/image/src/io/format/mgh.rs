//! FreeSurfer's MGH, and MGZ, which is the same gzipped.

use crate::Grid;
use crate::io::array::{Axis, Endian, Layout, Request, SampleType, Storage};
use crate::io::codec::deflate;
use crate::io::error::{ErrorKind, Outcome};
use crate::io::header::{LabelData, LabelFormat, Sink, Stored, Warning, Words, geometry};
use nalgebra::{Matrix3, Vector3};
use std::path::Path;

const LENGTH: usize = 284;
// Offsets in the header.
const VERSION: usize = 0;
const SIZE: usize = 4;
const FRAMES: usize = 16;
const TYPE: usize = 20;
const HAS_GEOMETRY: usize = 28;
const SPACING: usize = 30;
const DIRECTIONS: usize = 42;
const CENTRE: usize = 78;

const TYPES: [(i32, SampleType); 5] = [
    (0, SampleType::U8),
    (1, SampleType::I32),
    (3, SampleType::F32),
    (4, SampleType::I16),
    (10, SampleType::U16),
];

/// The axes of a volume that gives none: left, inferior, anterior.
const CORONAL: [f64; 9] = [-1.0, 0.0, 0.0, 0.0, 0.0, -1.0, 0.0, 1.0, 0.0];

pub fn read(path: &Path, request: Request) -> Outcome<Stored> {
    let (header, encoding) = Words::read(path, LENGTH, Endian::Big)?;
    // FreeSurfer 7.4 keeps an intent in the version's higher bytes.
    if header.integers::<1>(VERSION)[0] & 0xff != 1 {
        return Err(ErrorKind::damaged("it does not begin with an MGH header"));
    }
    let [code] = header.integers(TYPE);
    let &(_, sample_type) = TYPES.iter().find(|(own, _)| *own == code).ok_or_else(|| {
        ErrorKind::unsupported(format!("its voxels are of type {code}; convert them to float"))
    })?;
    let lengths = header.integers::<4>(SIZE).map(|length| length.max(0) as usize);
    let layout = Layout::new(Axis::unnamed().zip(lengths))?;
    let view = layout.view(request)?;
    let storage =
        Storage { encoding, ..Storage::raw(path, LENGTH as u64, sample_type, Endian::Big) };
    let (content, mut warnings) = (storage.content(path, &layout, &view)?, Vec::new());
    let grid = grid(&header, view.size, &mut warnings)?;
    Ok(Stored { warnings, ..Stored::new("MGH", path, content, view, grid, Template(header)) })
}

/// The header gives the place of the voxel at half the size.
fn grid(header: &Words, size: [usize; 3], warnings: &mut Vec<Warning>) -> Outcome<Grid> {
    let (steps, directions, centre) = match header.bytes[HAS_GEOMETRY..SPACING] {
        [0, 0] => ([0.0; 3], CORONAL, [0.0; 3]),
        _ => (header.floats(SPACING), header.floats(DIRECTIONS), header.floats(CENTRE)),
    };
    let spacing = geometry::usable_spacing(steps, size, warnings);
    let axes = Matrix3::from_column_slice(&directions) * Matrix3::from_diagonal(&spacing.into());
    let origin = Vector3::from(centre) - axes * Vector3::from(size).cast() / 2.0;
    let steps = [0, 1, 2].map(|axis| axes.column(axis).into());
    Ok(geometry::oriented(size, &steps, origin, Vector3::repeat(1.0))?.with_unit("mm"))
}

#[derive(Debug)]
struct Template(Words);

impl LabelFormat for Template {
    fn file_name(&self, _: SampleType) -> &'static str {
        "labels.mgz"
    }

    fn write(&self, labels: &LabelData, out: &mut dyn Sink) -> Outcome<()> {
        // Older readers know no unsigned type beyond a byte.
        let (code, sample_type) = TYPES[usize::from(labels.sample_type != SampleType::U8)];
        let (mut header, samples) = (self.0.clone(), labels.converted(sample_type, Endian::Big)?);
        header.set(VERSION, &[1]);
        header.set(FRAMES, &[1, code]);
        Ok(out.write_all(&deflate::gzip(&[&header.bytes, samples.bytes()])?)?)
    }
}
