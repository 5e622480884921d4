//! JPEG: lossy with 8 bits, or lossless with up to 16.

use super::markers::{self, END_OF_IMAGE, START_OF_IMAGE, Segments, word};
use super::{Shape, colour, lossless_jpeg};
use crate::io::error::{ErrorKind, Outcome};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

/// A JPEG spends at least one bit on each block of 8 x 8 pixels.
pub const MAX_PIXELS_PER_BYTE: usize = 8 * 64;

const PROGRESSIVE_FRAME: u8 = 0xc2;
const LOSSLESS_FRAME: u8 = 0xc3;
const JFIF: u8 = 0xe0;
const EXIF: u8 = 0xe1;
const ADOBE: u8 = 0xee;

/// A stream whose headers have been read.
pub struct Jpeg<'a> {
    /// What it holds, with the fewest bytes that hold a sample.
    pub shape: Shape,
    pub is_lossless: bool,
    precision: u8,
    /// The identifier, sampling factors and table of each component.
    components: &'a [[u8; 3]],
    segments: Segments<'a>,
}

impl<'a> Jpeg<'a> {
    /// Refuses a stream that is cut short, or of a kind that is not decoded.
    pub fn new(stream: &'a [u8]) -> Outcome<Self> {
        let segments = Segments::of(stream).filter(|segments| markers::has_end(segments.rest));
        let segments = segments.ok_or(ErrorKind::Truncated)?;
        let is_frame =
            |marker| matches!(marker, 0xc0..=0xc3 | 0xc5..=0xc7 | 0xc9..=0xcb | 0xcd..=0xcf);
        let Some(&(process, &[precision @ 2..=16, a, b, c, d, colours, ref components @ ..])) =
            segments.before.iter().find(|segment| is_frame(segment.0))
        else {
            return Err(ErrorKind::damaged("its JPEG stream gives no size"));
        };
        let is_lossless = process == LOSSLESS_FRAME;
        if process > LOSSLESS_FRAME {
            return Err(unsupported("with arithmetic or hierarchical coding"));
        } else if !is_lossless && precision != 8 {
            return Err(unsupported("with lossy samples of 12 bits"));
        } else if !matches!(colours, 1 | 3) {
            return Err(unsupported("in CMYK, or with two or four channels"));
        } else if process < PROGRESSIVE_FRAME && segments.has_hole() {
            return Err(ErrorKind::damaged("zeros interrupt its JPEG stream"));
        }
        let (colours, sample_size) = (colours.into(), precision.div_ceil(8).into());
        let shape = Shape { width: word(c, d), height: word(a, b), colours, sample_size };
        if shape.pixel_count() / MAX_PIXELS_PER_BYTE > stream.len() {
            return Err(ErrorKind::Truncated);
        }
        let components = components.as_chunks().0;
        Ok(Self { shape, is_lossless, precision, components, segments })
    }

    /// A whole stream from tables that are kept apart, as in TIFF, and one that lacks them.
    pub fn join(tables: &[u8], stream: &[u8]) -> Vec<u8> {
        match (tables.strip_suffix(&END_OF_IMAGE), stream.strip_prefix(&START_OF_IMAGE)) {
            (Some(tables), Some(rest)) => [tables, rest].concat(),
            _ => stream.to_vec(),
        }
    }

    /// The Exif data, which is a TIFF file.
    pub fn exif(&self) -> Option<&'a [u8]> {
        self.application(EXIF, b"Exif\0\0")
    }

    fn application(&self, marker: u8, name: &[u8]) -> Option<&'a [u8]> {
        let mut bodies = self.segments.before.iter().filter(|segment| segment.0 == marker);
        bodies.find_map(|(_, body)| body.strip_prefix(name))
    }

    /// Whether three components are luma and chroma, where the stream itself tells. Files that hold
    /// a JPEG often say otherwise, and are then the ones that are wrong.
    fn is_luma_chroma(&self) -> Option<bool> {
        let transform = self.application(ADOBE, b"Adobe").and_then(|body| body.get(6));
        match (self.components, transform) {
            // Writers of lossless streams add these markers whatever the colours are.
            _ if self.is_lossless => None,
            _ if self.application(JFIF, b"JFIF").is_some() => Some(true),
            (_, Some(&transform)) => Some(transform != 0),
            ([[b'R', ..], [b'G', ..], [b'B', ..]], _) => Some(false),
            ([[_, first, _], [_, second, _], ..], _) if first != second => Some(true),
            _ => None,
        }
    }

    /// Fills a picture with grey, or with red, green and blue. `says_luma_chroma` is what the file
    /// around the stream says of its colours.
    pub fn decode(&self, shape: Shape, says_luma_chroma: bool, picture: &mut [u8]) -> Outcome<()> {
        let own_size = self.shape.sample_size;
        if (Shape { sample_size: own_size, ..shape }) != self.shape || own_size > shape.sample_size
        {
            return Err(Shape::mismatch());
        }
        let is_luma_chroma = shape.colours == 3
            && shape.sample_size == 1
            && self.is_luma_chroma().unwrap_or(says_luma_chroma);
        let lossless = |samples: &mut [u16]| {
            lossless_jpeg::decode(&self.segments, self.precision, shape, samples).ok_or_else(|| {
                ErrorKind::damaged("its lossless JPEG stream does not hold the picture")
            })
        };
        match (self.is_lossless, shape.sample_size) {
            (false, 1) => return self.decode_lossy(is_luma_chroma, picture),
            (false, _) => {
                let mut bytes = vec![0; shape.sample_count()];
                self.decode_lossy(false, &mut bytes)?;
                shape.fill(picture, [0, 1], bytes.into_iter().map(i32::from));
            }
            (true, size) => match bytemuck::try_cast_slice_mut(picture) {
                Ok(samples) if size == size_of::<u16>() => lossless(samples)?,
                _ => {
                    let mut samples = vec![0; shape.sample_count()];
                    lossless(&mut samples)?;
                    shape.fill(picture, [0, 1], samples.into_iter().map(i32::from));
                }
            },
        }
        if is_luma_chroma {
            colour::to_rgb(picture, false);
        }
        Ok(())
    }

    fn decode_lossy(&self, is_luma_chroma: bool, picture: &mut [u8]) -> Outcome<()> {
        // The decoder is to be strict about the picture, not about what programs have added to it.
        let stream = self.segments.without_applications();
        let options = DecoderOptions::default().set_strict_mode(true);
        let options = options.set_max_width(usize::MAX).set_max_height(usize::MAX);
        // Asked for the colours that it takes the stream to hold, the decoder converts nothing.
        let (colours, is_converted) = match self.components {
            [_] => (ColorSpace::Luma, true),
            [[b'R', ..], [b'G', ..], [b'B', ..]] => (ColorSpace::RGB, !is_luma_chroma),
            _ if is_luma_chroma => (ColorSpace::RGB, true),
            _ => (ColorSpace::YCbCr, true),
        };
        let options = options.jpeg_set_out_colorspace(colours);
        let mut decoder = JpegDecoder::new_with_options(ZCursor::new(&stream), options);
        decoder.decode_into(picture).map_err(ErrorKind::damaged)?;
        if !is_converted {
            colour::to_rgb(picture, false);
        }
        Ok(())
    }
}

fn unsupported(kind: &str) -> ErrorKind {
    ErrorKind::unsupported(format!("JPEG {kind} is not read; export the image uncompressed"))
}
