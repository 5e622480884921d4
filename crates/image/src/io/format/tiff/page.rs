//! One page: the form of its samples, and its strips or tiles.

use super::compression::{self, Compression, Decoders, unsupported};
use super::directory::Directory;
use crate::io::array::{Axis, Endian, SampleType};
use crate::io::codec::{Shape, bits, colour};
use crate::io::disk::File;
use crate::io::error::{ErrorKind, Outcome};
use crate::io::file;
use crate::memory;
use rayon::prelude::*;
use std::ops::Range;
use std::path::Path;
use tiff::tags::Tag;

/// SGI's tag for a volume in one page.
const IMAGE_DEPTH: Tag = Tag::Unknown(32997);
/// Marks Zeiss's LSM, which breaks two rules of TIFF.
pub const LSM_INFO: Tag = Tag::Unknown(34412);

/// About how many bytes of small strips one thread takes at a time.
const TASK_BYTES: usize = 256 << 10;

/// The size and type of a page's samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Form {
    pub width: usize,
    pub height: usize,
    /// What the samples of one pixel are, and their number.
    pub samples: (Axis, usize),
    /// Whether each of them has a plane of its own.
    pub is_planar: bool,
    pub sample_type: SampleType,
}

impl Form {
    /// Fastest first.
    pub fn axes(self) -> [(Axis, usize); 3] {
        let (x, y) = ((Axis::X, self.width), (Axis::Y, self.height));
        if self.is_planar { [x, y, self.samples] } else { [self.samples, x, y] }
    }

    pub fn sample_count(self) -> usize {
        self.width.saturating_mul(self.height).saturating_mul(self.samples.1)
    }
}

/// All that decoding a page needs.
pub struct Page {
    pub form: Form,
    pub compression: Compression,
    bits: usize,
    endian: Endian,
    predictor: u64,
    has_low_bits_first: bool,
    is_luma_chroma: bool,
    /// The size of a strip or tile.
    chunk: Shape,
    /// Where each lies in the file, row by row and plane by plane.
    chunks: Vec<Range<u64>>,
}

/// A page's width and height.
pub fn size(directory: &Directory) -> Outcome<[usize; 2]> {
    let [width, height] = [Tag::ImageWidth, Tag::ImageLength].map(|tag| directory.number(tag));
    match (width?, height?) {
        (Some(width @ 1..), Some(height @ 1..)) => Ok([width, height].map(saturated)),
        _ => Err(ErrorKind::damaged("a page has no size")),
    }
}

/// Sizes have 32 bits at most, so that no product of two overflows.
fn saturated(number: u64) -> usize {
    number.min(u32::MAX.into()) as usize
}

impl Page {
    /// Refuses a page that cannot be decoded, or that promises more than the file could hold.
    pub fn new(directory: &Directory) -> Outcome<Self> {
        let number = |tag, default| Outcome::Ok(directory.number(tag)?.unwrap_or(default));
        if number(IMAGE_DEPTH, 1)? > 1 {
            return Err(unsupported("several slices in one page"));
        }
        let [width, height] = size(directory)?;
        let count = number(Tag::SamplesPerPixel, 1)?.clamp(1, u16::MAX.into()) as usize;
        let (bits, sample_type) = sample_type(directory)?;
        let photometric = number(Tag::PhotometricInterpretation, 1)?;
        let has_alpha = matches!(directory.numbers(Tag::ExtraSamples)?[..], [1 | 2]);
        // A palette or an inverted table is only a way to show the stored values, as in ImageJ.
        let meaning = match (photometric, count) {
            (0..=4 | 6, 1) | (2, 3 | 4) => Axis::Colour,
            (0 | 1, 2) if has_alpha => Axis::Colour,
            (0..=3, _) => Axis::Channel,
            (6, 3) if bits == 8 => Axis::Colour,
            (5, _) => return Err(unsupported("CMYK")),
            (8..=10, _) => return Err(unsupported("L*a*b* colours")),
            (32803 | 34892, _) => return Err(unsupported("a camera's raw data")),
            _ => return Err(unsupported(format_args!("colours of the kind {photometric}"))),
        };
        let is_planar = count > 1 && number(Tag::PlanarConfiguration, 1)? == 2;
        let form = Form { width, height, samples: (meaning, count), is_planar, sample_type };

        let (is_luma_chroma, tables) = (photometric == 6 && count == 3, Tag::JPEGTables);
        let compression = Compression::new(
            number(Tag::Compression, 1)?,
            directory.bytes(tables)?,
            is_luma_chroma,
        )?;
        let is_converted = compression.gives_samples() && !is_planar;
        if is_luma_chroma && !is_converted && directory.numbers(Tag::Unknown(530))? != [1, 1] {
            return Err(unsupported("subsampled chroma outside JPEG"));
        } else if compression == Compression::Fax4 && (bits, count) != (1, 1) {
            return Err(ErrorKind::damaged("fax compression needs pixels of one bit"));
        }
        let has_predictor = compression != Compression::None && !compression.gives_samples();
        let predictor = if has_predictor { number(Tag::Predictor, 1)?.max(1) } else { 1 };
        if predictor > 3 || predictor > 1 && bits % 8 != 0 {
            return Err(unsupported(format_args!("the predictor {predictor} on {bits} bits")));
        }
        let rows = number(Tag::RowsPerStrip, 0).map(saturated)?;
        let chunk = Shape {
            width: number(Tag::TileWidth, width as u64).map(saturated)?,
            height: match directory.number(Tag::TileLength)? {
                Some(length) => saturated(length),
                None if rows == 0 => height,
                None => rows.min(height),
            },
            colours: if is_planar { 1 } else { count },
            sample_size: sample_type.size(),
        };
        let mut page = Self {
            form,
            bits: if compression.gives_samples() { 8 * chunk.sample_size } else { bits },
            endian: if compression.gives_samples() {
                Endian::NATIVE
            } else {
                directory.tiff.endian
            },
            has_low_bits_first: number(Tag::FillOrder, 1)? == 2 && !compression.gives_samples(),
            is_luma_chroma: is_luma_chroma && !is_converted,
            compression,
            predictor,
            chunk,
            chunks: Vec::new(),
        };
        page.chunks = page.locate_chunks(directory)?;
        Ok(page)
    }

    fn locate_chunks(&self, directory: &Directory) -> Outcome<Vec<Range<u64>>> {
        if self.chunk.pixel_count() == 0 {
            return Err(ErrorKind::damaged("its tiles have no size"));
        }
        let [offsets, lengths] = match directory.entry(Tag::TileOffsets) {
            Some(_) => [Tag::TileOffsets, Tag::TileByteCounts],
            None => [Tag::StripOffsets, Tag::StripByteCounts],
        };
        let (offsets, lengths) = (directory.numbers(offsets)?, directory.numbers(lengths)?);
        let ([across, down], end) = (self.chunk_counts(), directory.tiff.length);
        let count = (across * down).saturating_mul(self.form.samples.1 / self.chunk.colours);
        let is_plain = self.compression == Compression::None;
        // LSM gives each strip's length as it was before compression.
        let is_length_stated = is_plain || directory.entry(LSM_INFO).is_none();
        let locate = |(index, &offset): (usize, &u64)| {
            let rows = self.rows_in(index / across % down) as u64;
            let least = self.compression.least_bytes(rows, self.packed_row_bytes() as u64);
            let length = match lengths.get(index) {
                // ImageJ's one strip may stand for a whole stack, and its length may have overflowed.
                _ if is_plain && count == 1 => least,
                Some(&length) if is_plain => length.min(least),
                Some(&length) if is_length_stated => length,
                Some(&length) => {
                    length.saturating_mul(2).saturating_add(8).min(end.saturating_sub(offset))
                }
                None if is_plain => least,
                None => end.saturating_sub(offset),
            };
            if offset == 0 {
                return Err(unsupported("strips or tiles that are left out"));
            }
            let is_whole = length >= least && offset.saturating_add(length) <= end;
            is_whole.then(|| offset..offset + length).ok_or(ErrorKind::Truncated)
        };
        offsets.get(..count).ok_or(ErrorKind::Truncated)?.iter().enumerate().map(locate).collect()
    }

    /// Strips or tiles across and down one plane.
    fn chunk_counts(&self) -> [usize; 2] {
        [self.form.width.div_ceil(self.chunk.width), self.form.height.div_ceil(self.chunk.height)]
    }

    /// How many of the page's rows lie in a row of chunks.
    fn rows_in(&self, band: usize) -> usize {
        self.chunk.height.min(self.form.height - band * self.chunk.height)
    }

    fn packed_row_bytes(&self) -> usize {
        (self.chunk.width * self.chunk.colours * self.bits).div_ceil(8)
    }

    /// Where the samples lie, if they are whole, not compressed and in one stretch.
    pub fn plain_bytes(&self) -> Option<Range<u64>> {
        let is_plain = self.compression == Compression::None
            && self.bits == 8 * self.chunk.sample_size
            && self.chunk.width == self.form.width
            && !(self.has_low_bits_first || self.is_luma_chroma)
            && self.chunks.array_windows().all(|[before, next]| before.end == next.start);
        Some(self.chunks.first()?.start..self.chunks.last()?.end).filter(|_| is_plain)
    }

    /// Fills `bytes` with the samples in the machine's byte order.
    pub fn decode(&self, path: &Path, bytes: &mut [u8]) -> Outcome<()> {
        if let Some(plain) = self.plain_bytes() {
            file::read_at(path, plain.start, bytes)?;
            self.endian.make_native(bytes, self.chunk.sample_size);
            return Ok(());
        }
        let row_bytes = self.form.width * self.chunk.colours * self.chunk.sample_size;
        let band_bytes = row_bytes * self.rows_in(0);
        let planes = bytes.chunks_mut(row_bytes * self.form.height);
        let bands = planes.flat_map(|plane| plane.chunks_mut(band_bytes));
        let mut bands: Vec<_> = bands.zip(self.chunks.chunks(self.chunk_counts()[0])).collect();
        bands.par_chunks_mut(TASK_BYTES.div_ceil(band_bytes)).try_for_each(|bands| {
            let (mut file, mut decoders) = (File::open(path)?, Decoders::default());
            let mut chunk =
                memory::zeroed(self.packed_row_bytes().saturating_mul(self.chunk.height))?;
            for (band, chunks) in bands {
                for (column, place) in chunks.iter().enumerate() {
                    let filled = self.decompress(&mut file, place, &mut chunk, &mut decoders)?;
                    self.paste(&mut chunk[..filled], column, band.chunks_mut(row_bytes))?;
                }
            }
            Outcome::Ok(())
        })?;
        if self.is_luma_chroma {
            colour::to_rgb(bytes, self.form.is_planar);
        }
        Ok(())
    }

    fn decompress(
        &self,
        file: &mut File,
        place: &Range<u64>,
        chunk: &mut [u8],
        decoders: &mut Decoders,
    ) -> Outcome<usize> {
        let mut data = memory::zeroed((place.end - place.start) as usize)?;
        file::fill(file, place.start, &mut data)?;
        if self.has_low_bits_first {
            data.iter_mut().for_each(|byte: &mut u8| *byte = byte.reverse_bits());
        }
        self.compression.decode(&data, self.chunk, chunk, decoders)
    }

    /// Turns the rows of a chunk into samples, and puts them in a column of the page's rows.
    fn paste<'a>(
        &self,
        chunk: &mut [u8],
        column: usize,
        rows: impl Iterator<Item = &'a mut [u8]>,
    ) -> Outcome<()> {
        let Shape { width, colours, sample_size: size, .. } = self.chunk;
        let (mut packed, length) =
            (chunk.chunks_exact_mut(self.packed_row_bytes()), width * colours * size);
        for row in rows {
            let packed = packed.next().ok_or(ErrorKind::Truncated)?;
            let end = row.len().min((column + 1) * length);
            let place = &mut row[column * length..end];
            if self.bits != 8 * size {
                bits::unpack(packed, self.bits, place);
                continue;
            }
            if self.predictor == 3 {
                compression::join_float_bytes(packed, colours, size);
            }
            place.copy_from_slice(&packed[..place.len()]);
            if self.predictor == 3 { Endian::Big } else { self.endian }.make_native(place, size);
            if self.predictor == 2 {
                compression::add_differences(place, colours, size);
            }
        }
        Ok(())
    }
}

/// The bits in a sample, and the type that holds it.
fn sample_type(directory: &Directory) -> Outcome<(usize, SampleType)> {
    let mut all_bits = directory.numbers(Tag::BitsPerSample)?;
    // LSM gives the offset of two numbers, though they would fit in the entry.
    if let (Some(entry), Some(_)) = (directory.entry(Tag::BitsPerSample), directory.entry(LSM_INFO))
        && entry.count == 2
        && all_bits[0] != all_bits[1]
    {
        let bytes = directory.tiff.bytes(directory.offset_of(entry), 2)?;
        all_bits = vec![directory.tiff.endian.unsigned(&bytes)];
    }
    let bits = all_bits.first().copied().unwrap_or(1);
    let count = directory.number(Tag::SamplesPerPixel)?.unwrap_or(1) as usize;
    if all_bits.iter().take(count).any(|&own| own != bits) {
        return Err(unsupported("colours with unequal numbers of bits"));
    }
    let sample_type = match (directory.number(Tag::SampleFormat)?.unwrap_or(1), bits) {
        (1 | 4, 1..=8) => SampleType::U8,
        (1 | 4, 9..=16) => SampleType::U16,
        (1 | 4, 32) => SampleType::U32,
        (1 | 4, 64) => SampleType::U64,
        (2, 8) => SampleType::I8,
        (2, 16) => SampleType::I16,
        (2, 32) => SampleType::I32,
        (2, 64) => SampleType::I64,
        (3, 16) => SampleType::F16,
        (3, 32) => SampleType::F32,
        (3, 64) => SampleType::F64,
        (5 | 6, _) => return Err(unsupported("complex samples")),
        _ => return Err(unsupported(format_args!("samples of {bits} bits"))),
    };
    Ok((bits as usize, sample_type))
}
