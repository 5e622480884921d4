//! The form of a DICOM file's pixels, and the samples of one of its frames.

use super::codec::Codec;
use super::elements::Pixels;
use super::file::DicomFile;
use super::values::LookUpTable;
use crate::io::array::{Endian, SampleType};
use crate::io::codec::{Shape, colour};
use crate::io::error::{ErrorKind, Outcome, quote};
use dicom_dictionary_std::tags;
use std::ops::Range;

/// A file that holds frames.
pub struct Frames {
    pub file: DicomFile,
    pub count: usize,
    /// Of a decoded frame.
    pub shape: Shape,
    pub sample_type: SampleType,
    /// Of a frame as the file holds it.
    stored: Shape,
    colours: Colours,
    source: PixelSource,
}

enum Colours {
    /// Grey, or red, green and blue.
    Plain,
    LumaChroma,
    /// Two pixels share their chroma: Y, Y, Cb, Cr.
    HalfChroma,
    Palette(Box<[LookUpTable; 3]>),
}

enum PixelSource {
    Native {
        start: u64,
        is_in_words: bool,
    },
    /// The fragments of each frame.
    Compressed {
        codec: Codec,
        frames: Vec<Vec<Range<u64>>>,
    },
}

fn unsupported(what: String) -> ErrorKind {
    ErrorKind::unsupported(format!("{what} are not read; convert the series to NIfTI"))
}

impl Frames {
    /// Refuses a file whose pixels cannot be decoded, or are fewer than it promises.
    pub fn new(file: DicomFile) -> Outcome<Self> {
        let (mut stored, mut sample_type) = form(&file)?;
        let (mut shape, colours) = (stored, Colours::of(&file, stored)?);
        match colours {
            Colours::HalfChroma => stored.colours = 2,
            Colours::Palette(_) => {
                (shape, sample_type) =
                    (Shape { colours: 3, sample_size: 1, ..shape }, SampleType::U8)
            }
            _ => {}
        }
        let count = (file.number(0, tags::NUMBER_OF_FRAMES).unwrap_or(1.0) as usize).max(1);
        let source = match &file.pixels {
            Pixels::Native { .. } if Codec::of(file.text(tags::TRANSFER_SYNTAX_UID)).is_ok() => {
                return Err(ErrorKind::damaged("its pixels are not compressed as its header says"));
            }
            Pixels::Native { bytes, is_in_words, .. }
                if (bytes.end - bytes.start) / stored.byte_count() as u64 >= count as u64 =>
            {
                PixelSource::Native { start: bytes.start, is_in_words: *is_in_words }
            }
            Pixels::Fragments(fragments) => {
                let codec = Codec::of(file.text(tags::TRANSFER_SYNTAX_UID))?;
                let frames = group_fragments(&file, fragments, count)?;
                if frames.iter().any(|pieces| length(pieces) < codec.least_bytes(stored)) {
                    return Err(ErrorKind::Truncated);
                }
                PixelSource::Compressed { codec, frames }
            }
            _ => return Err(ErrorKind::Truncated),
        };
        Ok(Self { file, count, shape, sample_type, stored, colours, source })
    }

    /// Fills `bytes` with a frame's samples, in the machine's byte order and with colours together.
    pub fn decode(&self, frame: usize, bytes: &mut [u8]) -> Outcome<()> {
        let mut other =
            vec![0; if self.stored == self.shape { 0 } else { self.stored.byte_count() }];
        let is_rgb = self.read(frame, if other.is_empty() { bytes } else { &mut other })?;
        match &self.colours {
            Colours::Plain => {}
            Colours::LumaChroma if is_rgb => {}
            Colours::LumaChroma => colour::to_rgb(bytes, false),
            Colours::HalfChroma => {
                for (pair, &[y0, y1, cb, cr]) in
                    bytes.as_chunks_mut().0.iter_mut().zip(other.as_chunks().0)
                {
                    *pair = [y0, cb, cr, y1, cb, cr];
                }
                colour::to_rgb(bytes, false);
            }
            Colours::Palette(tables) => {
                let is_wide =
                    tables.iter().flat_map(|table| &table.entries).any(|&entry| entry > 0xff);
                for (pixel, index) in
                    bytes.as_chunks_mut().0.iter_mut().zip(other.chunks(self.stored.sample_size))
                {
                    let index = Endian::NATIVE.unsigned(index) as f64;
                    *pixel = tables
                        .each_ref()
                        .map(|table| (table.entry(index) >> if is_wide { 8 } else { 0 }) as u8);
                }
            }
        }
        Ok(())
    }

    /// Fills `bytes` with a frame as stored. Says whether a codec has made its colours RGB.
    fn read(&self, frame: usize, bytes: &mut [u8]) -> Outcome<bool> {
        let (file, shape) = (&self.file, self.stored);
        let (is_rgb, keeps_cells) = match &self.source {
            &PixelSource::Native { start, is_in_words } => {
                let offset = (frame * bytes.len()) as u64;
                if file.endian == Endian::Big && is_in_words && shape.sample_size == 1 {
                    // Each word holds two samples, with the first in its low byte.
                    let lead = offset as usize % 2;
                    let mut words = vec![0; (lead + bytes.len()).next_multiple_of(2)];
                    file.read_at(start + offset - lead as u64, &mut words)?;
                    words.chunks_mut(2).for_each(<[u8]>::reverse);
                    bytes.copy_from_slice(&words[lead..][..bytes.len()]);
                } else {
                    file.read_at(start + offset, bytes)?;
                    file.endian.make_native(bytes, shape.sample_size);
                }
                if shape.colours == 3 && file.number(0, tags::PLANAR_CONFIGURATION) == Some(1.0) {
                    interleave(bytes, shape);
                }
                (false, true)
            }
            PixelSource::Compressed { codec, frames } => {
                let (mut data, mut filled) = (vec![0; length(&frames[frame])], 0);
                for piece in &frames[frame] {
                    let length = (piece.end - piece.start) as usize;
                    file.read_at(piece.start, &mut data[filled..][..length])?;
                    filled += length;
                }
                let is_luma_chroma = matches!(self.colours, Colours::LumaChroma);
                (codec.decode(&data, shape, is_luma_chroma, bytes)?, codec.keeps_cells())
            }
        };
        let stored = file.number(0, tags::BITS_STORED).map_or(0, |bits| bits as u32);
        let high_bit = file.number(0, tags::HIGH_BIT).filter(|_| keeps_cells).map(|bit| bit as u32);
        keep_stored_bits(bytes, form(file)?.1, stored, high_bit);
        Ok(is_rgb)
    }
}

impl Colours {
    fn of(file: &DicomFile, shape: Shape) -> Outcome<Self> {
        let (name, size) = (file.text(tags::PHOTOMETRIC_INTERPRETATION), shape.sample_size);
        let has_full_chroma = match &file.pixels {
            Pixels::Native { bytes, .. } => {
                let frames = file.number(0, tags::NUMBER_OF_FRAMES).unwrap_or(1.0).max(1.0);
                (bytes.end - bytes.start) as f64 >= frames * shape.byte_count() as f64
            }
            _ => true,
        };
        Ok(match (name, shape.colours) {
            // JPEG 2000 undoes its own transforms of colour.
            ("MONOCHROME1" | "MONOCHROME2" | "", 1) | ("RGB" | "YBR_RCT" | "YBR_ICT", 3) => {
                Self::Plain
            }
            ("YBR_FULL_422", 3) if size == 1 && !has_full_chroma => Self::HalfChroma,
            ("YBR_FULL" | "YBR_FULL_422", 3) if size == 1 => Self::LumaChroma,
            ("PALETTE COLOR", 1)
                if file.number(0, tags::RED_PALETTE_COLOR_LOOKUP_TABLE_DATA).is_some() =>
            {
                let table = |data| {
                    let descriptor = tags::RED_PALETTE_COLOR_LOOKUP_TABLE_DESCRIPTOR;
                    LookUpTable::new(file, &file.attributes, [descriptor, data])
                };
                Self::Palette(Box::new([
                    table(tags::RED_PALETTE_COLOR_LOOKUP_TABLE_DATA)?,
                    table(tags::GREEN_PALETTE_COLOR_LOOKUP_TABLE_DATA)?,
                    table(tags::BLUE_PALETTE_COLOR_LOOKUP_TABLE_DATA)?,
                ]))
            }
            ("PALETTE COLOR", 1) => return Err(unsupported("segmented DICOM palettes".into())),
            _ => return Err(unsupported(format!("DICOM colours of the kind {}", quote(name)))),
        })
    }
}

fn length(pieces: &[Range<u64>]) -> usize {
    pieces.iter().map(|piece| (piece.end - piece.start) as usize).sum()
}

fn form(file: &DicomFile) -> Outcome<(Shape, SampleType)> {
    let count = |tag| file.number(0, tag).map(|number| usize::from(number as u16));
    let (Some(width @ 1..), Some(height @ 1..), Some(bits)) =
        (count(tags::COLUMNS), count(tags::ROWS), count(tags::BITS_ALLOCATED))
    else {
        return Err(ErrorKind::damaged("it does not give the size of its pixels"));
    };
    let is_float = matches!(file.pixels, Pixels::Native { is_float: true, .. });
    let sample_type = match (bits, is_float, count(tags::PIXEL_REPRESENTATION) == Some(1)) {
        (8, false, false) => SampleType::U8,
        (8, false, true) => SampleType::I8,
        (16, false, false) => SampleType::U16,
        (16, false, true) => SampleType::I16,
        (32, false, false) => SampleType::U32,
        (32, false, true) => SampleType::I32,
        (32, true, _) => SampleType::F32,
        (64, true, _) => SampleType::F64,
        _ => return Err(unsupported(format!("DICOM pixels of {bits} bits"))),
    };
    let colours = count(tags::SAMPLES_PER_PIXEL).unwrap_or(1);
    Ok((Shape { width, height, colours, sample_size: sample_type.size() }, sample_type))
}

/// The fragments of each of `count` frames.
fn group_fragments(
    file: &DicomFile,
    items: &[Range<u64>],
    count: usize,
) -> Outcome<Vec<Vec<Range<u64>>>> {
    let fragments = items.get(1..).unwrap_or_default();
    if count == 1 {
        return Ok(vec![fragments.to_vec()]);
    }
    // The table of offsets is optional, but every frame begins with its codec's start marker.
    let (mut frames, mut marker) = (Vec::<Vec<_>>::new(), None);
    for fragment in fragments {
        let mut start = [0; 3];
        if fragments.len() > count {
            file.read_at(fragment.start, &mut start)?;
        }
        match (*marker.get_or_insert(start) == start, frames.last_mut()) {
            (false, Some(frame)) => frame.push(fragment.clone()),
            _ => frames.push(vec![fragment.clone()]),
        }
    }
    if frames.len() == count { Ok(frames) } else { Err(ErrorKind::Truncated) }
}

/// Turns one plane for each colour into the colours of one pixel after another.
fn interleave(bytes: &mut [u8], shape: Shape) {
    let (planes, size) = (bytes.to_vec(), shape.sample_size);
    for (index, sample) in bytes.chunks_exact_mut(size).enumerate() {
        let from = index % shape.colours * shape.pixel_count() + index / shape.colours;
        sample.copy_from_slice(&planes[from * size..][..size]);
    }
}

/// Leaves the `stored` bits that end with the high bit, which is the sign. The others may hold
/// anything. A high bit that leaves no room for them is taken to be that of the lowest.
fn keep_stored_bits(bytes: &mut [u8], sample_type: SampleType, stored: u32, high_bit: Option<u32>) {
    macro_rules! keep {
        ($type:ty) => {
            if (1..<$type>::BITS).contains(&stored) {
                let high_bit = high_bit.filter(|bit| (stored..<$type>::BITS).contains(bit));
                let above = <$type>::BITS - 1 - high_bit.unwrap_or(stored - 1);
                for sample in bytes.as_chunks_mut().0 {
                    let value =
                        <$type>::from_ne_bytes(*sample) << above >> (<$type>::BITS - stored);
                    *sample = value.to_ne_bytes();
                }
            }
        };
    }
    match sample_type {
        SampleType::U8 => keep!(u8),
        SampleType::I8 => keep!(i8),
        SampleType::U16 => keep!(u16),
        SampleType::I16 => keep!(i16),
        SampleType::U32 => keep!(u32),
        SampleType::I32 => keep!(i32),
        _ => {}
    }
}
