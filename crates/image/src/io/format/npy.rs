//! NumPy's `.npy`: an array indexed `[z, y, x]` or `[y, x]`, with no geometry.

use crate::Grid;
use crate::io::array::{Axis, Endian, Layout, Request, SampleType, Storage};
use crate::io::error::{ErrorKind, Outcome, quote};
use crate::io::file::{self, is_blank};
use crate::io::header::{LabelData, LabelFormat, Sink, Stored, text};
use std::io::{Read, Seek};
use std::path::Path;

/// NumPy's own limit on the header of a file that it does not trust.
const MAX_HEADER_BYTES: u64 = 10_000;

const MAGIC: &[u8] = b"\x93NUMPY";

/// NumPy pads a header so that the data begins at a multiple of this.
const ALIGNMENT: usize = 64;

/// Each type's code, after that of the byte order.
const TYPES: [(&str, SampleType); 12] = [
    ("u1", SampleType::U8),
    ("b1", SampleType::U8),
    ("i1", SampleType::I8),
    ("u2", SampleType::U16),
    ("i2", SampleType::I16),
    ("u4", SampleType::U32),
    ("i4", SampleType::I32),
    ("u8", SampleType::U64),
    ("i8", SampleType::I64),
    ("f2", SampleType::F16),
    ("f4", SampleType::F32),
    ("f8", SampleType::F64),
];

/// So many zeros are skipped, not written. They read as zeros, and on most disks take no room.
const HOLE: usize = 1 << 20;

/// Reads a `.npy` file in C or Fortran order.
pub fn read(path: &Path, request: Request) -> Outcome<Stored> {
    let mut reader = file::open(path)?;
    let header = read_header(&mut reader)?;
    let (descriptor, is_fortran, shape) =
        parse_header(&header).ok_or_else(|| ErrorKind::damaged("its header is not valid"))?;
    let (sample_type, endian) = sample_type(descriptor).ok_or_else(|| {
        ErrorKind::unsupported(format!(
            "its elements ({}) are not real numbers; save an array of integers or floats",
            quote(descriptor)
        ))
    })?;
    let mut axes = axes(&shape, sample_type)?;
    let rank = if axes.iter().any(|&(axis, _)| axis == Axis::Z) { 3 } else { 2 };
    if !is_fortran {
        axes.reverse();
    }
    let layout = Layout::new(axes)?;
    let view = layout.view(request)?;
    let storage = Storage::raw(path, reader.stream_position()?, sample_type, endian);
    let content = storage.content(path, &layout, &view)?;
    let grid = Grid::new(view.size, [1.0; 3])?;
    Ok(Stored::new("npy", path, content, view, grid, Template { rank }))
}

/// The text of the header, which is a Python dictionary.
fn read_header(reader: &mut impl Read) -> Outcome<String> {
    let (mut start, mut length) = ([0; MAGIC.len() + 2], [0; 4]);
    reader.read_exact(&mut start)?;
    let is_first_version = start[MAGIC.len()] == 1;
    reader.read_exact(&mut length[..if is_first_version { 2 } else { 4 }])?;
    let length = Endian::Little.unsigned(&length);
    if !start.starts_with(MAGIC) {
        return Err(ErrorKind::damaged("it does not begin as an npy file does"));
    } else if length > MAX_HEADER_BYTES {
        return Err(no_plain_array());
    }
    let mut text = vec![0; length as usize];
    reader.read_exact(&mut text)?;
    // The fields of a record are a list.
    if text.contains(&b'[') {
        return Err(no_plain_array());
    }
    Ok(String::from_utf8_lossy(&text).replace('"', "'").replace(char::is_whitespace, ""))
}

fn no_plain_array() -> ErrorKind {
    ErrorKind::unsupported(
        "its header describes no plain array; save an array of integers or floats",
    )
}

/// The type, whether the order is Fortran's, and the shape.
fn parse_header(header: &str) -> Option<(&str, bool, Vec<usize>)> {
    let after = |key: &str| Some(header.split_once(&format!("'{key}':"))?.1);
    let descriptor = after("descr")?.split('\'').nth(1)?;
    let lengths = after("shape")?.strip_prefix('(')?.split_once(')')?.0.split_terminator(',');
    // Python 2 marks long integers.
    let shape = lengths.map(|length| length.trim_end_matches('L').parse().ok());
    let is_fortran = after("fortran_order")?.starts_with("True");
    Some((descriptor, is_fortran, shape.collect::<Option<_>>()?))
}

fn sample_type(descriptor: &str) -> Option<(SampleType, Endian)> {
    let (order, code) = descriptor.split_at_checked(1)?;
    let endian = match order {
        "<" => Endian::Little,
        ">" => Endian::Big,
        "|" | "=" => Endian::NATIVE,
        _ => return None,
    };
    Some((TYPES.iter().find(|entry| entry.0 == code)?.1, endian))
}

/// The meaning of each axis of a shape, slowest first. A last axis of up to four is too short to
/// be x, and holds channels; any other axes before z hold frames and then channels.
fn axes(shape: &[usize], sample_type: SampleType) -> Outcome<Vec<(Axis, usize)>> {
    use Axis::{Channel, Colour, Frame, X, Y, Z};
    let meanings: &[Axis] = match shape {
        [_, _] => &[Y, X],
        [_, _, .., 3 | 4] if sample_type == SampleType::U8 => &[Frame, Z, Y, X, Colour],
        [_, _, .., ..=4] => &[Frame, Z, Y, X, Channel],
        _ => &[Frame, Channel, Z, Y, X],
    };
    if !(2..=meanings.len()).contains(&shape.len()) {
        return Err(ErrorKind::unsuitable(format!(
            "an array of shape {shape:?} is no image; save one of two to five axes"
        )));
    }
    Ok(meanings[meanings.len() - shape.len()..]
        .iter()
        .copied()
        .zip(shape.iter().copied())
        .collect())
}

/// What labels copy from an array: whether it has a z axis.
#[derive(Clone, Debug)]
pub struct Template {
    rank: usize,
}

impl LabelFormat for Template {
    fn file_name(&self, _: SampleType) -> &'static str {
        "labels.npy"
    }

    fn write(&self, labels: &LabelData, out: &mut dyn Sink) -> Outcome<()> {
        let order = if Endian::NATIVE == Endian::Big { '>' } else { '<' };
        let (size, shape) = (labels.sample_type.size(), labels.size[..self.rank].iter().rev());
        let header = format!(
            "{{'descr': '{order}u{size}', 'fortran_order': False, 'shape': ({})}}",
            text::join(shape, ", ")
        );
        // The version and the length take two bytes each, and the text ends in a line break.
        let before = MAGIC.len() + 4;
        let length = (before + header.len() + 1).next_multiple_of(ALIGNMENT) - before;
        out.write_all(&[MAGIC, &[1, 0], &(length as u16).to_le_bytes()].concat())?;
        writeln!(out, "{header:0$}", length - 1)?;
        let mut blocks = labels.bytes.chunks(HOLE);
        let last = blocks.next_back().unwrap_or_default();
        for block in blocks {
            if is_blank(block) { out.seek_relative(HOLE as i64) } else { out.write_all(block) }?;
        }
        Ok(out.write_all(last)?)
    }
}
