//! NumPy's `.npy`: an array indexed `[z, y, x]` or `[y, x]`, with no geometry.

use super::Result;
use super::layout::{Axis, Layout, Request};
use super::memory::is_blank;
use super::raw::{self, Encoding, Lead, Storage};
use super::samples::{Endian, SampleType};
use super::stored::Stored;
use super::template::{LabelData, Output};
use super::text::quote;
use crate::Grid;
use crate::io::ErrorKind;
use ndarray_npy::WritableElement;
use ndarray_npy::npy::header::{self, Header};
use std::io::{BufRead, Seek, Write};
use std::path::Path;

/// NumPy's own limit on the header of a file that it does not trust.
const MAX_HEADER_BYTES: u32 = 10_000;

/// So many zeros are skipped, not written. They read as zeros, and on most disks take no room.
const HOLE: usize = 1 << 20;

/// Reads a `.npy` file in C or Fortran order.
pub fn read(path: &Path, request: Request) -> Result<Stored> {
    let mut reader = raw::open(path)?;
    check_header(reader.fill_buf()?)?;
    let header = Header::from_reader(&mut reader)
        .map_err(|_| ErrorKind::damaged("its header is not valid"))?;
    let descriptor = header.type_descriptor.as_string().map_or("a record", String::as_str);
    let (sample_type, endian) = sample_type(descriptor).ok_or_else(|| {
        ErrorKind::unsupported(format!(
            "its elements ({}) are not real numbers; save an array of integers or floats",
            quote(descriptor)
        ))
    })?;
    let mut axes = axes(&header.shape, sample_type)?;
    let rank = if axes.iter().any(|&(axis, _)| axis == Axis::Z) { 3 } else { 2 };
    if !header.layout.is_fortran() {
        axes.reverse();
    }
    let layout = Layout::new(axes)?;
    let view = layout.view(request)?;
    let (files, lead) = (vec![path.to_owned()], Lead::bytes(reader.stream_position()?));
    let storage = Storage { files, sample_type, endian, encoding: Encoding::Raw, lead, skip: 0 };
    let samples = storage.read(path, &layout, &view)?;
    let grid = Grid::new(view.size, [1.0; 3])?;
    Ok(Stored::new("npy", path, samples, view, grid, Output::Npy(Template { rank })))
}

/// Refuses what would make the header's parser allocate gigabytes, or backtrack for hours.
fn check_header(start: &[u8]) -> Result<()> {
    let (length, text) = match *start {
        [_, _, _, _, _, _, 1, _, a, b, ref text @ ..] => (u16::from_le_bytes([a, b]).into(), text),
        [_, _, _, _, _, _, _, _, a, b, c, d, ref text @ ..] => {
            (u32::from_le_bytes([a, b, c, d]), text)
        }
        _ => return Err(ErrorKind::Truncated),
    };
    // The dictionary and the shape open one bracket each, and only records open more.
    let brackets = text.iter().take(length as usize).filter(|byte| b"{[(".contains(byte)).count();
    if length > MAX_HEADER_BYTES || brackets > 2 {
        return Err(ErrorKind::unsupported(
            "its header describes no plain array; save an array of integers or floats",
        ));
    }
    Ok(())
}

fn sample_type(descriptor: &str) -> Option<(SampleType, Endian)> {
    let (order, code) = descriptor.split_at_checked(1)?;
    let endian = match order {
        "<" => Endian::Little,
        ">" => Endian::Big,
        "|" | "=" => Endian::NATIVE,
        _ => return None,
    };
    let sample_type = match code {
        "u1" | "b1" => SampleType::U8,
        "i1" => SampleType::I8,
        "u2" => SampleType::U16,
        "i2" => SampleType::I16,
        "u4" => SampleType::U32,
        "i4" => SampleType::I32,
        "u8" => SampleType::U64,
        "i8" => SampleType::I64,
        "f2" => SampleType::F16,
        "f4" => SampleType::F32,
        "f8" => SampleType::F64,
        _ => return None,
    };
    Some((sample_type, endian))
}

/// The meaning of each axis of a shape, slowest first. A last axis of up to four is too short to
/// be x, and holds channels; any other axes before z hold frames and then channels.
fn axes(shape: &[usize], sample_type: SampleType) -> Result<Vec<(Axis, usize)>> {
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

impl Template {
    /// Writes labels in C order.
    pub fn write(&self, labels: &LabelData, out: &mut (impl Write + Seek)) -> Result<()> {
        let type_descriptor = match labels.sample_type {
            SampleType::U8 => u8::type_descriptor(),
            SampleType::U16 => u16::type_descriptor(),
            _ => u32::type_descriptor(),
        };
        let shape = labels.size[..self.rank].iter().rev().copied().collect();
        let header = Header { type_descriptor, layout: header::Layout::Standard, shape };
        out.write_all(&header.to_bytes().map_err(std::io::Error::other)?)?;
        let mut blocks = labels.bytes.chunks(HOLE);
        let last = blocks.next_back().unwrap_or_default();
        for block in blocks {
            if is_blank(block) { out.seek_relative(HOLE as i64) } else { out.write_all(block) }?;
        }
        Ok(out.write_all(last)?)
    }
}
