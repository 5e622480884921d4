//! The compressed transfer syntaxes.

use crate::io::array::Endian;
use crate::io::codec::jpeg::{self, Jpeg};
use crate::io::codec::{Shape, jpeg_2000, packbits};
use crate::io::error::{ErrorKind, Outcome, quote};
use dicom_dictionary_std::uids;

/// What the identifiers of all syntaxes from the JPEG and MPEG families begin with.
const FAMILY: &str = "1.2.840.10008.1.2.4.";

/// How a frame is compressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    None,
    Rle,
    Jpeg,
    Jpeg2000,
    #[cfg(feature = "jpeg-ls")]
    JpegLs,
}

impl Codec {
    /// The codec of a transfer syntax.
    pub fn of(uid: &str) -> Outcome<Self> {
        let member = uid.strip_prefix(FAMILY).and_then(|rest| rest.split('.').next()?.parse().ok());
        let name = match (uid, member.unwrap_or(0)) {
            (uids::ENCAPSULATED_UNCOMPRESSED_EXPLICIT_VR_LITTLE_ENDIAN, _) => {
                return Ok(Self::None);
            }
            (uids::RLE_LOSSLESS, _) => return Ok(Self::Rle),
            (_, 50..=70) => return Ok(Self::Jpeg),
            (_, 90..=93) => return Ok(Self::Jpeg2000),
            #[cfg(feature = "jpeg-ls")]
            (_, 80 | 81) => return Ok(Self::JpegLs),
            #[cfg(not(feature = "jpeg-ls"))]
            (_, 80 | 81) => {
                return Err(ErrorKind::unsupported(
                    "its pixels are compressed with JPEG-LS; \
                     build Pellicle with `--features jpeg-ls`, which needs CMake and a C++ compiler",
                ));
            }
            (_, 100 | 101) => "MPEG2 video",
            (_, 102..=108) => "H.264 or H.265 video",
            (_, 110..=112) => "JPEG XL",
            (_, 201..=203) => "High-Throughput JPEG 2000",
            _ => &quote(uid),
        };
        Err(ErrorKind::unsupported(format!(
            "its compression ({name}) is not read; export the series uncompressed"
        )))
    }

    /// The fewest bytes that can hold a frame.
    pub fn least_bytes(self, shape: Shape) -> usize {
        match self {
            Self::None => shape.byte_count(),
            Self::Rle => shape.byte_count() / packbits::MAX_RATIO as usize,
            Self::Jpeg => shape.pixel_count() / jpeg::MAX_PIXELS_PER_BYTE,
            _ => shape.pixel_count() / jpeg_2000::MAX_PIXELS_PER_BYTE,
        }
    }

    /// Whether it keeps whole cells, with their unused bits, and not just the values in them.
    pub fn keeps_cells(self) -> bool {
        matches!(self, Self::None | Self::Rle)
    }

    /// Fills `frame` with samples in the machine's byte order, with each pixel's colours together.
    /// Says whether luma and chroma have become red, green and blue on the way.
    pub fn decode(
        self,
        data: &[u8],
        shape: Shape,
        is_luma_chroma: bool,
        frame: &mut [u8],
    ) -> Outcome<bool> {
        match self {
            Self::None => {
                frame.copy_from_slice(&data[..frame.len()]);
                Endian::Little.make_native(frame, shape.sample_size);
                Ok(false)
            }
            Self::Rle => rle(data, shape, frame).map(|()| false),
            Self::Jpeg => Jpeg::new(data)?.decode(shape, is_luma_chroma, frame).map(|()| true),
            Self::Jpeg2000 => jpeg_2000::decode(data, shape, frame),
            #[cfg(feature = "jpeg-ls")]
            Self::JpegLs => jpeg_ls(data, shape, frame).map(|()| false),
        }
    }
}

/// PS3.5 annex G: a table of offsets, then for each byte of each colour, most significant first,
/// one segment of PackBits.
fn rle(data: &[u8], shape: Shape, frame: &mut [u8]) -> Outcome<()> {
    let table = data.get(..64).ok_or(ErrorKind::Truncated)?.chunks(4);
    let table: Vec<usize> = table.map(|number| Endian::Little.unsigned(number) as usize).collect();
    let (size, count) = (shape.sample_size, shape.colours * shape.sample_size);
    if table[0] != count {
        return Err(Shape::mismatch());
    }
    for segment in 0..count {
        let end = if segment + 1 < count { table[segment + 2] } else { data.len() };
        let packed = data.get(table[segment + 1]..end).ok_or(ErrorKind::Truncated)?;
        let byte =
            if Endian::NATIVE == Endian::Big { segment % size } else { size - 1 - segment % size };
        let places = frame[segment / size * size + byte..].iter_mut().step_by(count);
        if packbits::unpack(packed, places)? < shape.pixel_count() {
            return Err(ErrorKind::Truncated);
        }
    }
    Ok(())
}

#[cfg(feature = "jpeg-ls")]
fn jpeg_ls(data: &[u8], shape: Shape, frame: &mut [u8]) -> Outcome<()> {
    if shape.colours > 1 {
        return Err(ErrorKind::unsupported(
            "colour in JPEG-LS is not read; export the series uncompressed",
        ));
    }
    let info = charls::CharLS::default().get_frame_info(data).map_err(ErrorKind::damaged)?;
    if [info.width, info.height].map(|side| side as usize) != [shape.width, shape.height] {
        return Err(Shape::mismatch());
    }
    let decoded = charls::CharLS::default().decode(data).map_err(ErrorKind::damaged)?;
    if decoded.len() != frame.len() {
        return Err(Shape::mismatch());
    }
    frame.copy_from_slice(&decoded);
    Ok(())
}
