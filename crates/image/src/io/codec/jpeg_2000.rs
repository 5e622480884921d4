//! JPEG 2000.

use super::{Shape, markers};
use crate::io::error::{ErrorKind, Outcome};
use hayro_jpeg2000::{DecodeSettings, Image};

/// The format has no bound. This one passes a blank picture of 4096 x 4096 in 64 bytes.
pub const MAX_PIXELS_PER_BYTE: usize = 1 << 18;

/// The number of rows in a stream.
pub fn height(data: &[u8]) -> Outcome<usize> {
    Ok(Image::new(codestream(data)?, &Default::default()).map_err(ErrorKind::damaged)?.height()
        as usize)
}

/// Fills a picture with samples in the machine's byte order. Says whether the stream had its own
/// transform of colours, after which they are red, green and blue whatever its file says.
pub fn decode(data: &[u8], shape: Shape, picture: &mut [u8]) -> Outcome<bool> {
    let codestream = codestream(data)?;
    if shape.colours > 4 {
        return Err(unsupported("more than four channels"));
    }
    let settings = DecodeSettings { strict: true, ..DecodeSettings::default() };
    let image = Image::new(codestream, &settings).map_err(ErrorKind::damaged)?;
    let depth = usize::from(image.original_bit_depth());
    if depth > f32::MANTISSA_DIGITS as usize {
        return Err(unsupported("more than 24 bits"));
    } else if [image.width(), image.height()].map(|side| side as usize)
        != [shape.width, shape.height]
        || !(1..=8 * shape.sample_size).contains(&depth)
    {
        return Err(Shape::mismatch());
    }
    let mut context = Default::default();
    let decoded = image.decode(&mut context).map_err(ErrorKind::damaged)?;
    if decoded.components().len() != shape.colours {
        return Err(Shape::mismatch());
    }
    // The decoder shifts every sample into the unsigned range, so signed ones are shifted back.
    // The sign is the top bit of the first component's `Ssiz` (ITU-T T.800, A.5.1).
    let (range, is_signed) = (1_i32 << depth, codestream.get(42).is_some_and(|bits| *bits >= 0x80));
    let shift = if is_signed { range / 2 } else { 0 };
    for (colour, component) in decoded.components().iter().enumerate() {
        let value = |&sample: &f32| ((sample + 0.5) as i32).clamp(0, range - 1) - shift;
        shape.fill(picture, [colour, shape.colours], component.samples().iter().map(value));
    }
    // The last byte of `SGcod` in the coding style's segment (A.6.1).
    Ok(from(codestream, &[0xff, 0x52]).and_then(|style| style.get(8)) == Some(&1))
}

fn unsupported(what: &str) -> ErrorKind {
    ErrorKind::unsupported(format!(
        "JPEG 2000 with {what} is not read; export the image uncompressed"
    ))
}

/// The stream without the boxes of a JP2 file, which say nothing that the file around them does not.
fn codestream(data: &[u8]) -> Outcome<&[u8]> {
    let codestream = from(data, &[0xff, 0x4f, 0xff, 0x51]).filter(|rest| markers::has_end(rest));
    codestream.ok_or(ErrorKind::Truncated)
}

fn from<'a>(data: &'a [u8], markers: &[u8]) -> Option<&'a [u8]> {
    Some(&data[data.windows(markers.len()).position(|bytes| bytes == markers)?..])
}
