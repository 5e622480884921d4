//! MRC 2014 and CCP4 maps, as electron microscopy saves them, plain or gzipped.

use crate::Grid;
use crate::io::array::{Axis, Endian, Layout, Request, SampleType, Storage};
use crate::io::error::{ErrorKind, Outcome};
use crate::io::header::{LabelData, LabelFormat, Sink, Stored, Words, geometry};
use std::path::Path;

const LENGTH: usize = 1024;
// Offsets in the header.
const SIZE: usize = 0;
const MODE: usize = 12;
const INTERVALS: usize = 28;
const CELL: usize = 40;
const AXES: usize = 64;
const RANGE: usize = 76;
/// The length of the extended header follows it.
const SPACE_GROUP: usize = 88;
const VERSION: usize = 108;
const IMOD: usize = 152;
const ORIGIN: usize = 196;
const MAGIC: usize = 208;
const DEVIATION: usize = 216;

const IMOD_STAMP: i32 = 1_146_047_817;
/// The space groups that mark a stack of volumes.
const STACKS: std::ops::RangeInclusive<i32> = 401..=630;

pub fn read(path: &Path, request: Request) -> Outcome<Stored> {
    let (mut header, encoding) = Words::read(path, LENGTH, Endian::Little)?;
    // Many writers get the machine's stamp wrong, but small numbers are huge in the other order.
    if header
        .integers::<1>(MODE)
        .into_iter()
        .chain(header.integers::<1>(AXES))
        .any(|small| small as u32 > 0xffff)
    {
        header.endian = Endian::Big;
    }
    let (sample_type, colours) = sample_type(&header)?;
    let [columns, rows, sections] = header.integers(SIZE).map(|length| length.max(0) as usize);
    let (intervals, [group, extension]) =
        (header.integers::<3>(INTERVALS), header.integers(SPACE_GROUP));
    let depth =
        if STACKS.contains(&group) { intervals[2].max(1) as usize } else { sections.max(1) };
    let lengths = Axis::unnamed().zip([columns, rows, depth, sections / depth]);
    let layout = Layout::new([(Axis::Colour, colours)].into_iter().chain(lengths))?;
    let view = layout.view(request)?;
    let skip = LENGTH as u64 + extension.max(0) as u64;
    let storage = Storage { encoding, ..Storage::raw(path, skip, sample_type, header.endian) };
    let (content, mut warnings) = (storage.content(path, &layout, &view)?, Vec::new());

    // The cell is given along the crystal's axes, and the array may run along them in any order.
    let (cell, axes) = (header.floats::<3>(CELL), header.integers::<3>(AXES));
    let is_order = [1, 2, 3].iter().all(|axis| axes.contains(axis));
    let axes = if is_order { axes.map(|axis| axis as usize - 1) } else { [0, 1, 2] };
    let steps = axes.map(|axis| cell[axis] / f64::from(intervals[axis]));
    let grid = Grid::new(view.size, geometry::usable_spacing(steps, view.size, &mut warnings))?;
    let grid = geometry::with_unit(grid, steps[0].is_normal().then_some("Å"));
    Ok(Stored { warnings, ..Stored::new("MRC", path, content, view, grid, Template(header)) })
}

/// With the samples of each voxel.
fn sample_type(header: &Words) -> Outcome<(SampleType, usize)> {
    let ([mode], [stamp, flags]) = (header.integers(MODE), header.integers(IMOD));
    // The standard's bytes have a sign. Those of IMOD have one only if its flag says so.
    let is_unsigned = stamp == IMOD_STAMP && flags & 1 == 0 || header.floats::<2>(RANGE)[1] > 127.0;
    Ok(match mode {
        0 => (if is_unsigned { SampleType::U8 } else { SampleType::I8 }, 1),
        1 => (SampleType::I16, 1),
        2 => (SampleType::F32, 1),
        6 => (SampleType::U16, 1),
        12 => (SampleType::F16, 1),
        16 => (SampleType::U8, 3),
        3 | 4 | 101 => {
            return Err(ErrorKind::unsupported(format!(
                "its voxels (mode {mode}) are complex or of four bits; save them as float32"
            )));
        }
        _ => return Err(ErrorKind::damaged("it does not begin with an MRC header")),
    })
}

#[derive(Debug)]
struct Template(Words);

impl LabelFormat for Template {
    fn file_name(&self, sample_type: SampleType) -> &'static str {
        if sample_type == SampleType::U32 { "labels.tif" } else { "labels.mrc" }
    }

    fn write(&self, labels: &LabelData, out: &mut dyn Sink) -> Outcome<()> {
        if labels.sample_type == SampleType::U32 {
            return super::tiff::Template::default().write(labels, out);
        }
        let mut header = Words { bytes: vec![0; LENGTH], endian: Endian::Little };
        let [x, y, z] = labels.size.map(|side| side as i32);
        header.set(SIZE, &self.0.integers::<{ RANGE / 4 }>(SIZE));
        header.set(SIZE, &[x, y, z, 6]);
        header.set(ORIGIN, &self.0.integers::<3>(ORIGIN));
        // A maximum below the minimum, a mean below both and a negative deviation mean that they are not given.
        header.set(RANGE, &[0.0_f32, -1.0, -2.0].map(|value| value.to_bits() as i32));
        header.set(DEVIATION, &[(-1.0_f32).to_bits() as i32]);
        header.set(SPACE_GROUP, &[i32::from(z > 1)]);
        header.set(VERSION, &[20140]);
        header.bytes[MAGIC..][..6].copy_from_slice(b"MAP \x44\x44");
        out.write_all(&header.bytes)?;
        Ok(out.write_all(labels.converted(SampleType::U16, Endian::Little)?.bytes())?)
    }
}
