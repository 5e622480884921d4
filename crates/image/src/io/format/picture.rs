//! PNG, JPEG and BMP: one slice, in pixels.

use super::tiff;
use crate::Grid;
use crate::io::array::{Axis, Content, Endian, Layout, Request, SampleType, Samples};
use crate::io::codec::jpeg::Jpeg;
use crate::io::codec::{bits, inflate};
use crate::io::error::{ErrorKind, Outcome};
use crate::io::file;
use crate::io::header::{LabelData, LabelFormat, Legend, Sink, Stored};
use image::codecs::bmp::BmpDecoder;
use image::{ImageDecoder, ImageError};
use png::{BitDepth, ColorType, Transformations};
use std::io::{self, Read};
use std::path::Path;

/// Reads a PNG. A palette gives an image its colours; as labels, its indices count.
pub fn read_png(path: &Path, request: Request) -> Outcome<Stored> {
    let mut decoder = png::Decoder::new(file::open(path)?);
    decoder.ignore_checksums(false);
    decoder.set_ignore_text_chunk(true);
    let header = decoder.read_header_info()?.clone();
    let promised = (header.raw_row_length() as u64).saturating_mul(header.height.into());
    if promised / inflate::MAX_RATIO > file::length(path)? {
        return Err(ErrorKind::Truncated);
    }
    if header.color_type == ColorType::Indexed && !matches!(request, Request::Labels { .. }) {
        decoder.set_transformations(Transformations::EXPAND);
    }
    let mut reader = decoder.read_info()?;
    if reader.info().animation_control.is_some_and(|animation| animation.num_frames > 1) {
        return Err(ErrorKind::unsupported("animated PNG is not read; save its frames as a TIFF"));
    }
    let (colour_type, depth) = reader.output_color_type();
    let sample_type = if depth == BitDepth::Sixteen { SampleType::U16 } else { SampleType::U8 };
    let (width, height) = (header.width as usize, header.height as usize);
    let size = [colour_type.samples(), width, height];
    let palette = reader.info().palette.as_deref().filter(|_| colour_type == ColorType::Indexed);
    let colours = (0..).zip(palette.unwrap_or_default().as_chunks().0.iter().copied()).collect();
    let legend = Legend { colours, ..Legend::default() };
    let stored = stored("PNG", path, size, sample_type, request, move |bytes| {
        let line = reader.next_frame(bytes)?.line_size;
        reader.finish()?;
        Endian::Big.make_native(bytes, sample_type.size());
        if (depth as usize) < 8 {
            let packed = bytes[..line * height].to_vec();
            let rows = packed.chunks(line).zip(bytes.chunks_mut(width));
            rows.for_each(|(packed, row)| bits::unpack(packed, depth as usize, row));
        }
        Ok(())
    })?;
    Ok(Stored { legend, ..stored })
}

/// Reads a JPEG with its pixels as stored.
pub fn read_jpeg(path: &Path, request: Request) -> Outcome<Stored> {
    let mut stream = Vec::new();
    file::open(path)?.read_to_end(&mut stream)?;
    let jpeg = Jpeg::new(&stream)?;
    let (shape, lossy) = (jpeg.shape, !jpeg.is_lossless);
    let warnings = jpeg.exif().and_then(tiff::warn_of_turn).into_iter().collect();
    let sample_type = if shape.sample_size == 1 { SampleType::U8 } else { SampleType::U16 };
    let size = [shape.colours, shape.width, shape.height];
    let decode = move |bytes: &mut [u8]| Jpeg::new(&stream)?.decode(shape, lossy, bytes);
    Ok(Stored { lossy, warnings, ..stored("JPEG", path, size, sample_type, request, decode)? })
}

/// Reads a BMP. A palette gives an image its colours; as labels, its indices count.
pub fn read_bmp(path: &Path, request: Request) -> Outcome<Stored> {
    let mut decoder = BmpDecoder::new(file::open(path)?)?;
    let palette = decoder.get_palette().map(<[_]>::to_vec);
    let is_grey = |palette: &Vec<[u8; 3]>| {
        (0..=u8::MAX).zip(palette).all(|(index, &colour)| colour == [index; 3])
    };
    let is_indexed = palette
        .as_ref()
        .is_some_and(|palette| is_grey(palette) || matches!(request, Request::Labels { .. }));
    decoder.set_indexed_color(is_indexed);
    let (width, height) = decoder.dimensions();
    // Even in runs, two bytes stand for at most 255 pixels or the rest of a row.
    if u64::from(height) > file::length(path)? {
        return Err(ErrorKind::Truncated);
    }
    let size = [decoder.color_type().channel_count().into(), width as usize, height as usize];
    let decode = move |bytes: &mut [u8]| Ok(decoder.read_image(bytes)?);
    let colours =
        (0..).zip(palette.filter(|palette| !is_grey(palette)).unwrap_or_default()).collect();
    let legend = Legend { colours, ..Legend::default() };
    Ok(Stored { legend, ..stored("BMP", path, size, SampleType::U8, request, decode)? })
}

/// A picture of so many colours, columns and rows, whose bytes a function fills in.
fn stored(
    format: &'static str,
    path: &Path,
    size: [usize; 3],
    sample_type: SampleType,
    request: Request,
    decode: impl FnOnce(&mut [u8]) -> Outcome<()> + Send + 'static,
) -> Outcome<Stored> {
    let layout = Layout::new([Axis::Colour, Axis::X, Axis::Y].into_iter().zip(size))?;
    let (view, count) = (layout.view(request)?, layout.sample_count());
    let content = Content::encoded(sample_type, count, move |_| {
        let mut samples = Samples::zeroed(sample_type, count)?;
        decode(samples.bytes_mut())?;
        samples.keep(view.span());
        Ok(samples)
    });
    Ok(Stored::new(format, path, content, view, Grid::new(view.size, [1.0; 3])?, Png))
}

/// Labels as a grey PNG or, beyond its 16 bits, as a TIFF.
#[derive(Debug)]
struct Png;

impl LabelFormat for Png {
    fn file_name(&self, sample_type: SampleType) -> &'static str {
        if sample_type == SampleType::U32 { "labels.tif" } else { "labels.png" }
    }

    fn write(&self, labels: &LabelData, out: &mut dyn Sink) -> Outcome<()> {
        match labels.sample_type {
            SampleType::U32 => tiff::Template::default().write(labels, out),
            _ => write_png(labels, out),
        }
    }
}

fn write_png(labels: &LabelData, out: &mut dyn Sink) -> Outcome<()> {
    let samples = labels.converted(labels.sample_type, Endian::Big)?;
    let mut encoder = png::Encoder::new(out, labels.size[0] as u32, labels.size[1] as u32);
    let is_wide = labels.sample_type == SampleType::U16;
    encoder.set_depth(if is_wide { BitDepth::Sixteen } else { BitDepth::Eight });
    encoder.set_compression(png::Compression::Fast);
    let written = encoder.write_header().and_then(|mut writer| {
        writer.write_image_data(samples.bytes())?;
        writer.finish()
    });
    written.map_err(|error| match error {
        png::EncodingError::IoError(error) => ErrorKind::Os(error),
        error => ErrorKind::Os(io::Error::other(error)),
    })
}

impl From<png::DecodingError> for ErrorKind {
    fn from(error: png::DecodingError) -> Self {
        match error {
            png::DecodingError::IoError(error) => error.into(),
            error => Self::damaged(error),
        }
    }
}

impl From<ImageError> for ErrorKind {
    fn from(error: ImageError) -> Self {
        match error {
            ImageError::IoError(error) => error.into(),
            ImageError::Unsupported(cause) => Self::unsupported(format!("{cause}; save it as PNG")),
            error => Self::damaged(error),
        }
    }
}
