//! The compressions of a page's strips or tiles, and the predictors that go with them.

use crate::io::codec::jpeg::{self, Jpeg};
use crate::io::codec::{Shape, colour, inflate, jpeg_2000, packbits};
use crate::io::error::{ErrorKind, Outcome};
use std::io::{self, Read};
use weezl::decode::Configuration;
use weezl::{BitOrder, LzwStatus};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Compression {
    None,
    Lzw,
    Deflate,
    PackBits,
    Zstandard,
    Fax4,
    Jpeg { tables: Vec<u8>, is_luma_chroma: bool },
    Jpeg2000 { is_luma_chroma: bool },
}

/// What a thread keeps from one chunk to the next.
#[derive(Default)]
pub struct Decoders {
    lzw: Option<(bool, weezl::decode::Decoder)>,
}

/// The refusal of a file that is sound.
pub fn unsupported(what: impl std::fmt::Display) -> ErrorKind {
    ErrorKind::unsupported(format!(
        "this kind of TIFF is not read ({what}); save it as grey or RGB, plain or with LZW or ZIP"
    ))
}

impl Compression {
    pub fn new(code: u64, tables: Vec<u8>, is_luma_chroma: bool) -> Outcome<Self> {
        let name = match code {
            1 => return Ok(Self::None),
            4 => return Ok(Self::Fax4),
            5 => return Ok(Self::Lzw),
            7 | 34892 => return Ok(Self::Jpeg { tables, is_luma_chroma }),
            8 | 32946 => return Ok(Self::Deflate),
            32773 => return Ok(Self::PackBits),
            // Aperio marks luma and chroma by the first of these codes.
            33003..=33005 | 34712 => {
                return Ok(Self::Jpeg2000 { is_luma_chroma: is_luma_chroma || code == 33003 });
            }
            34926 | 50000 => return Ok(Self::Zstandard),
            2 | 3 => "Group 3 fax",
            6 => "old-style JPEG",
            22610 | 34934 => "JPEG XR",
            34887 => "LERC",
            34925 => "LZMA",
            34927 | 50001 => "WebP",
            34933 => "PNG",
            50002 | 52546 => "JPEG XL",
            _ => &format!("the method {code}"),
        };
        Err(unsupported(format_args!("compression by {name}")))
    }

    /// Whether the decoder gives whole samples in the machine's order, and colours as RGB.
    pub fn gives_samples(&self) -> bool {
        matches!(self, Self::Jpeg { .. } | Self::Jpeg2000 { .. })
    }

    /// The fewest bytes that can hold so many rows of so many bytes.
    pub fn least_bytes(&self, rows: u64, row_bytes: u64) -> u64 {
        let ratio = match self {
            Self::None => 1,
            // Twelve bits stand for at most 3,839 bytes.
            Self::Lzw => 2560,
            Self::Deflate => inflate::MAX_RATIO,
            Self::PackBits => packbits::MAX_RATIO,
            // Four bytes stand for at most a block of 128 KiB.
            Self::Zstandard => 1 << 15,
            Self::Fax4 => return rows / 8,
            Self::Jpeg { .. } => 4 * jpeg::MAX_PIXELS_PER_BYTE as u64,
            Self::Jpeg2000 { .. } => 8 * jpeg_2000::MAX_PIXELS_PER_BYTE as u64,
        };
        (rows.saturating_mul(row_bytes) / ratio).max(1)
    }

    /// Decodes a strip or tile of at most this shape, and returns how many bytes it held.
    pub fn decode(
        &self,
        data: &[u8],
        shape: Shape,
        chunk: &mut [u8],
        decoders: &mut Decoders,
    ) -> Outcome<usize> {
        match self {
            Self::None => Ok((&*data).read(chunk)?),
            Self::Lzw => decoders.lzw(data, chunk),
            Self::Deflate => read_whole(&mut inflate::Stream::wrapped(data)?, chunk),
            Self::PackBits => packbits::unpack(data, chunk.iter_mut()),
            Self::Zstandard => zstandard(data, chunk),
            Self::Fax4 => fax(data, shape.width, chunk),
            Self::Jpeg { tables, is_luma_chroma } => {
                let stream = Jpeg::join(tables, data);
                let jpeg = Jpeg::new(&stream)?;
                let shape = Shape { height: jpeg.shape.height.min(shape.height), ..shape };
                jpeg.decode(shape, *is_luma_chroma, &mut chunk[..shape.byte_count()])?;
                Ok(shape.byte_count())
            }
            Self::Jpeg2000 { is_luma_chroma } => {
                let shape = Shape { height: jpeg_2000::height(data)?.min(shape.height), ..shape };
                let picture = &mut chunk[..shape.byte_count()];
                if !jpeg_2000::decode(data, shape, picture)? && *is_luma_chroma {
                    colour::to_rgb(picture, false);
                }
                Ok(shape.byte_count())
            }
        }
    }
}

/// Fills what it can of a chunk, and then reads on to the stream's checksum.
fn read_whole(stream: &mut impl Read, chunk: &mut [u8]) -> Outcome<usize> {
    let mut filled = 0;
    while let count @ 1.. = stream.read(&mut chunk[filled..])? {
        filled += count;
    }
    io::copy(stream, &mut io::sink())?;
    Ok(filled)
}

fn zstandard(data: &[u8], chunk: &mut [u8]) -> Outcome<usize> {
    let mut stream = ruzstd::decoding::StreamingDecoder::new(data).map_err(ErrorKind::damaged)?;
    let filled = read_whole(&mut stream, chunk).map_err(|_| ErrorKind::Truncated)?;
    match (stream.decoder.get_checksum_from_data(), stream.decoder.get_calculated_checksum()) {
        (Some(stated), Some(found)) if stated != found => {
            Err(ErrorKind::damaged("a checksum differs"))
        }
        _ => Ok(filled),
    }
}

/// Fax codes have no checksum. Damage shows as a stream that ends early.
fn fax(data: &[u8], width: usize, chunk: &mut [u8]) -> Outcome<usize> {
    let (mut filled, row_bytes) = (0, width.div_ceil(8));
    chunk.fill(0);
    let decoded = fax::decoder::decode_g4(data.iter().copied(), width as u32, None, |changes| {
        let Some(row) = chunk.get_mut(filled..filled + row_bytes) else { return };
        for (x, colour) in fax::decoder::pels(changes, width as u32).enumerate() {
            row[x / 8] |= u8::from(colour == fax::Color::Black) << (7 - x % 8);
        }
        filled += row_bytes;
    });
    // A full chunk needs no end mark.
    let is_sound = decoded.is_some() || filled == chunk.len();
    is_sound.then_some(filled).ok_or_else(|| ErrorKind::damaged("its fax codes are not valid"))
}

impl Decoders {
    /// LZW has no checksum. Damage shows as a stream that is too short, too long or has no end.
    fn lzw(&mut self, mut data: &[u8], chunk: &mut [u8]) -> Outcome<usize> {
        // Before TIFF 5.0 the low bits came first. Every stream begins with the code 256.
        let is_old = matches!(data, [0, second, ..] if second & 1 == 1);
        let new = || match is_old {
            true => Configuration::new(BitOrder::Lsb, 8).build(),
            false => Configuration::with_tiff_size_switch(BitOrder::Msb, 8).build(),
        };
        self.lzw.take_if(|(was_old, _)| *was_old != is_old);
        let (_, decoder) = self.lzw.get_or_insert_with(|| (is_old, new()));
        decoder.reset();
        let mut filled = 0;
        loop {
            let (is_full, mut beyond) = (filled == chunk.len(), [0; 4]);
            let step = decoder
                .decode_bytes(data, if is_full { &mut beyond } else { &mut chunk[filled..] });
            (data, filled) = (&data[step.consumed_in..], filled + step.consumed_out);
            let is_stuck = step.consumed_in + step.consumed_out == 0;
            match step.status {
                // Some writers leave out the last code or get its width wrong, as libtiff allows.
                _ if is_full && data.len() < 4 && step.consumed_out < beyond.len() => {
                    return Ok(chunk.len());
                }
                _ if filled > chunk.len() => {
                    return Err(ErrorKind::damaged("its LZW codes go on beyond the image"));
                }
                Ok(LzwStatus::Done) => return Ok(filled),
                Ok(_) if is_stuck => return Ok(filled),
                Ok(_) => {}
                Err(_) if filled == chunk.len() && data.len() < 4 => return Ok(filled),
                Err(cause) => return Err(ErrorKind::damaged(cause)),
            }
        }
    }
}

/// Undoes the predictor 2: each sample is a difference from the one a pixel before.
pub fn add_differences(row: &mut [u8], colours: usize, sample_size: usize) {
    macro_rules! add {
        ($type:ty) => {{
            let samples = row.as_chunks_mut().0;
            for colour in 0..colours {
                samples[colour..].iter_mut().step_by(colours).fold(0, |left, sample| {
                    let sum = <$type>::from_ne_bytes(*sample).wrapping_add(left);
                    *sample = sum.to_ne_bytes();
                    sum
                });
            }
        }};
    }
    match sample_size {
        1 => add!(u8),
        2 => add!(u16),
        4 => add!(u32),
        _ => add!(u64),
    }
}

/// Undoes the predictor 3: the row holds differences of the samples' highest bytes, then of their
/// next, and so on. The samples come out big-endian.
pub fn join_float_bytes(row: &mut [u8], colours: usize, sample_size: usize) {
    add_differences(row, colours, 1);
    let (planes, count) = (row.to_vec(), row.len() / sample_size);
    for (at, byte) in row.iter_mut().enumerate() {
        *byte = planes[at % sample_size * count + at / sample_size];
    }
}
