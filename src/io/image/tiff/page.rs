//! The pages of a TIFF file, and their samples as stored.

use crate::io::ErrorKind;
use crate::io::image::layout::Axis;
use crate::io::image::samples::{Endian, SampleType, spread_luma, unpack_bits};
use crate::io::image::{Result, raw};
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use tiff::decoder::{Decoder, DecodingSampleType, Limits};
use tiff::tags::{ByteOrder, CompressionMethod, PhotometricInterpretation as Photometric, Tag};
use tiff::{ColorType, TiffError};

/// The most bytes that one byte of LZW can stand for; more than for any other compression but fax.
const MAX_LZW_RATIO: u64 = 2560;

/// The widest tile of a narrower image. The decoder makes room for a tile's row unasked.
const MAX_TILE_WIDTH: u32 = 1 << 14;

/// SGI's tag for a volume in one page. The decoder does not know it, and would give one slice.
const IMAGE_DEPTH: Tag = Tag::Unknown(32997);

/// The shape and type of a page's samples.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shape {
    /// Fastest first.
    pub axes: [(Axis, usize); 3],
    pub sample_type: SampleType,
    bits: u8,
    is_luma_chroma: bool,
}

impl Shape {
    /// The number of samples.
    pub fn sample_count(&self) -> usize {
        self.axes.iter().fold(1, |count, axis| axis.1.saturating_mul(count))
    }

    /// The length of the axis with a meaning; 1 if there is none.
    pub fn length(&self, axis: Axis) -> usize {
        self.axes.iter().find(|entry| entry.0 == axis).map_or(1, |entry| entry.1)
    }
}

/// One page of a file.
pub struct Page {
    /// Reads the page's tags.
    pub decoder: Decoder<Patched>,
}

impl Page {
    /// Opens the file's first page.
    pub fn first(path: &Path) -> Result<Self> {
        Self::open(Patched { file: raw::open(path)?, position: 0, patches: Vec::new() })
    }

    /// Opens the page whose directory is at an offset, without walking through those before it.
    pub fn at(path: &Path, directory: u64) -> Result<Self> {
        let mut file =
            Patched { file: BufReader::new(File::open(path)?), position: 0, patches: Vec::new() };
        let flavour = Flavour::of(&mut file)?;
        let width = flavour.offset_size();
        file.patches.push((width, flavour.encode(directory, width)));
        Self::open(file)
    }

    /// The decoder refuses palettes and inverts white-is-zero pages. In ImageJ both are only a way
    /// to show the stored values, so it is told that such a page is plain grey.
    fn open(mut file: Patched) -> Result<Self> {
        let flavour = Flavour::of(&mut file)?;
        let mut decoder = Decoder::new(file)?;
        let photometric =
            Photometric::from_u16(decoder.get_tag_unsigned(Tag::PhotometricInterpretation)?);
        if matches!(photometric, Some(Photometric::RGBPalette | Photometric::WhiteIsZero)) {
            let directory = decoder.ifd_pointer().map_or(0, |pointer| pointer.0);
            let tags = decoder.image_ifd();
            let index = tags
                .directory()
                .iter()
                .take_while(|(tag, _)| *tag != Tag::PhotometricInterpretation)
                .count();
            let grey = flavour.encode(Photometric::BlackIsZero.to_u16().into(), 2);
            decoder.inner().patches.push((flavour.value_offset(directory, index as u64), grey));
            decoder.seek_to_image(0)?;
        }
        let mut limits = Limits::default();
        limits.intermediate_buffer_size = usize::MAX;
        Ok(Self { decoder: decoder.with_limits(limits) })
    }

    /// The directories of this page and all after it, but for thumbnails and transparency masks.
    pub fn directories(&mut self) -> Result<Vec<u64>> {
        const REDUCED_OR_MASK: u32 = 0b101;
        let (mut kept, mut seen) = (Vec::new(), std::collections::HashSet::new());
        let mut next = self.decoder.ifd_pointer();
        while let Some(pointer) = next.filter(|pointer| seen.insert(pointer.0)) {
            let directory = self.decoder.read_directory(pointer)?;
            let kind = self
                .decoder
                .read_directory_tags(&directory)
                .find_tag_unsigned::<u32>(Tag::NewSubfileType)?;
            if kept.is_empty() || kind.unwrap_or(0) & REDUCED_OR_MASK == 0 {
                kept.push(pointer.0);
            }
            next = directory.next();
        }
        Ok(kept)
    }

    /// The page's description; empty if it has none.
    pub fn description(&mut self) -> Result<String> {
        let length = self.decoder.inner().file.get_ref().metadata()?.len();
        let mut tags = self.decoder.image_ifd();
        let Some(entry) = tags.find_entry(Tag::ImageDescription) else { return Ok(String::new()) };
        if entry.count() > length {
            return Err(ErrorKind::Truncated);
        }
        let mut bytes = vec![0; entry.count() as usize];
        tags.find_tag_bytes(Tag::ImageDescription, &mut bytes, 0)?;
        Ok(String::from_utf8_lossy(&bytes).trim_end_matches('\0').to_owned())
    }

    /// The shape and type of the samples.
    pub fn shape(&mut self) -> Result<Shape> {
        let (width, height) = self.decoder.dimensions()?;
        if self.decoder.chunk_dimensions().0 > width.max(MAX_TILE_WIDTH) {
            return Err(ErrorKind::damaged("its tiles are far wider than the image"));
        }
        if self.decoder.find_tag_unsigned(IMAGE_DEPTH)?.is_some_and(|depth: u32| depth > 1) {
            return Err(unsupported("several slices in one page"));
        }
        let colour_type = self.decoder.colortype()?;
        let components = match colour_type {
            ColorType::Gray(_) | ColorType::RGB(_) | ColorType::RGBA(_) | ColorType::YCbCr(8) => {
                Axis::Colour
            }
            ColorType::Multiband { num_samples: 2, .. } if self.has_alpha()? => Axis::Colour,
            ColorType::Multiband { .. } => Axis::Channel,
            _ => return Err(unsupported(format_args!("colours of type {colour_type:?}"))),
        };
        let (bits, count) = (colour_type.bit_depth(), usize::from(colour_type.num_samples()));
        let buffer = self.decoder.image_buffer_layout()?;
        let is_whole = matches!((bits, count), (8 | 16 | 32 | 64, _) | (1 | 2 | 4, 1));
        let sample_type = buffer.sample_type.filter(|_| is_whole).map(sample_type);
        let mut axes = [(components, count), (Axis::X, width as usize), (Axis::Y, height as usize)];
        if buffer.planes > 1 {
            axes.rotate_left(1);
        }
        Ok(Shape {
            axes,
            sample_type: sample_type
                .ok_or_else(|| unsupported(format_args!("samples of {bits} bits")))?,
            bits,
            is_luma_chroma: matches!(colour_type, ColorType::YCbCr(_)),
        })
    }

    fn has_alpha(&mut self) -> Result<bool> {
        let extras = self.decoder.find_tag_unsigned_vec::<u16>(Tag::ExtraSamples)?;
        Ok(matches!(extras.as_deref(), Some([1 | 2])))
    }

    /// The fewest bytes that can hold a page of this shape under this page's compression.
    pub fn least_bytes(&mut self, shape: &Shape) -> Result<u64> {
        let packed = (shape.sample_count() as u64).saturating_mul(shape.bits.into()) / 8;
        Ok(match self.compression()? {
            CompressionMethod::None => packed,
            CompressionMethod::Deflate | CompressionMethod::OldDeflate => {
                packed / raw::MAX_DEFLATE_RATIO
            }
            CompressionMethod::Fax4 => shape.length(Axis::Y) as u64 / 8,
            _ => packed / MAX_LZW_RATIO,
        })
    }

    /// How the page is compressed.
    pub fn compression(&mut self) -> Result<CompressionMethod> {
        let code = self.decoder.find_tag_unsigned(Tag::Compression)?;
        Ok(code.map_or(CompressionMethod::None, CompressionMethod::from_u16_exhaustive))
    }

    /// The byte order of the samples.
    pub fn endian(&self) -> Endian {
        if self.decoder.byte_order() == ByteOrder::BigEndian { Endian::Big } else { Endian::Little }
    }

    /// Where the samples lie, if the page has this shape and holds them just as memory would.
    pub fn plain_bytes(&mut self, shape: &Shape) -> Option<Range<u64>> {
        let size = shape.sample_type.size();
        let is_plain = self.shape().ok()? == *shape
            && self.compression().ok()? == CompressionMethod::None
            && self.decoder.find_tag_unsigned::<u16>(Tag::Predictor).ok()?.unwrap_or(1) == 1
            && usize::from(shape.bits) == 8 * size
            && (size == 1 || self.endian() == Endian::NATIVE);
        let offsets = self.decoder.find_tag_unsigned_vec::<u64>(Tag::StripOffsets).ok()??;
        let lengths = self.decoder.find_tag_unsigned_vec::<u64>(Tag::StripByteCounts).ok()??;
        let start = *offsets.first()?;
        let end = offsets.into_iter().zip(lengths).try_fold(start, |end, (offset, length)| {
            offset.checked_add(length).filter(|_| offset == end)
        })?;
        (is_plain && end - start == (shape.sample_count() * size) as u64).then_some(start..end)
    }

    /// Decodes the page, which has this shape, into samples in the machine's byte order.
    pub fn decode(&mut self, shape: &Shape, bytes: &mut [u8]) -> Result<()> {
        self.decoder.read_image_bytes(bytes)?;
        unpack_bits(bytes, shape.length(Axis::X), shape.bits);
        if shape.is_luma_chroma {
            spread_luma(bytes, shape.axes[0].0 != Axis::Colour);
        }
        Ok(())
    }
}

fn sample_type(decoded: DecodingSampleType) -> SampleType {
    match decoded {
        DecodingSampleType::U8 => SampleType::U8,
        DecodingSampleType::U16 => SampleType::U16,
        DecodingSampleType::U32 => SampleType::U32,
        DecodingSampleType::U64 => SampleType::U64,
        DecodingSampleType::I8 => SampleType::I8,
        DecodingSampleType::I16 => SampleType::I16,
        DecodingSampleType::I32 => SampleType::I32,
        DecodingSampleType::I64 => SampleType::I64,
        DecodingSampleType::F16 => SampleType::F16,
        DecodingSampleType::F32 => SampleType::F32,
        DecodingSampleType::F64 => SampleType::F64,
    }
}

/// The byte order of a file, and whether it is a BigTIFF.
#[derive(Clone, Copy)]
struct Flavour {
    order: ByteOrder,
    is_big_tiff: bool,
}

impl Flavour {
    fn of(file: &mut Patched) -> io::Result<Self> {
        let mut magic = [0; 4];
        file.read_exact(&mut magic)?;
        file.rewind()?;
        let order = if magic[0] == b'M' { ByteOrder::BigEndian } else { ByteOrder::LittleEndian };
        Ok(Self { order, is_big_tiff: magic.contains(&b'+') })
    }

    /// The bytes in an offset, which is also where the header keeps that of the first directory.
    fn offset_size(self) -> u64 {
        if self.is_big_tiff { 8 } else { 4 }
    }

    /// Where an entry's value lies: after the count of entries, the entries before it, and its own
    /// tag, type and count.
    fn value_offset(self, directory: u64, index: u64) -> u64 {
        directory + if self.is_big_tiff { 8 + 20 * index + 12 } else { 2 + 12 * index + 8 }
    }

    fn encode(self, value: u64, size: u64) -> Vec<u8> {
        let mut bytes = value.to_le_bytes()[..size as usize].to_vec();
        if self.order == ByteOrder::BigEndian {
            bytes.reverse();
        }
        bytes
    }
}

/// A file that reads as if a few of its bytes were others.
pub struct Patched {
    file: BufReader<File>,
    position: u64,
    patches: Vec<(u64, Vec<u8>)>,
}

impl Read for Patched {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(buffer)?;
        let covered = self.position..self.position + count as u64;
        for (offset, bytes) in &self.patches {
            for (at, &byte) in (*offset..).zip(bytes).filter(|(at, _)| covered.contains(at)) {
                buffer[(at - covered.start) as usize] = byte;
            }
        }
        self.position = covered.end;
        Ok(count)
    }
}

impl Seek for Patched {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        self.position = self.file.seek(target)?;
        Ok(self.position)
    }
}

fn unsupported(what: impl std::fmt::Display) -> ErrorKind {
    ErrorKind::unsupported(format!(
        "this kind of TIFF is not read ({what}); save it as grey or RGB, plain or with LZW or ZIP"
    ))
}

impl From<TiffError> for ErrorKind {
    fn from(error: TiffError) -> Self {
        match error {
            TiffError::IoError(error) => error.into(),
            TiffError::UnsupportedError(cause) => unsupported(cause),
            error => Self::damaged(error),
        }
    }
}
