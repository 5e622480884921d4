//! The binary headers of NIfTI-1, NIfTI-2 and Analyze 7.5.
//!
//! The two NIfTI versions have the same fields at different places, so one table reads and writes
//! both. Analyze shares the first 252 bytes of NIfTI-1.

use crate::io::array::Endian;
use crate::io::error::{ErrorKind, Outcome};
use std::io::Read;

/// Which header a file has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Version {
    Analyze,
    One,
    Two,
}

const SIZE_ONE: usize = 348;
const SIZE_TWO: usize = 540;

/// Four zero bytes after the header say that no extensions follow.
const EXTENSION_FLAG: usize = 4;

#[derive(Clone, Copy)]
enum Number {
    U8,
    I16,
    I32,
    I64,
    F32,
    F64,
}

/// The offset and type of `N` numbers, in NIfTI-1 and in NIfTI-2.
#[derive(Clone, Copy)]
pub struct Field<const N: usize>((usize, Number), (usize, Number));

use Number::{F32, F64, I16, I32, I64, U8};

const HEADER_SIZE: Field<1> = Field((0, I32), (0, I32));
/// The number of axes, then their lengths.
pub const DIM: Field<8> = Field((40, I16), (16, I64));
/// What the values mean.
pub const INTENT: Field<1> = Field((68, I16), (504, I32));
/// The code of the sample type, and its bits.
pub const DATATYPE: Field<2> = Field((70, I16), (12, I16));
/// The sign of the qform's third axis, then the step along each axis.
pub const PIXDIM: Field<8> = Field((76, F32), (104, F64));
/// Where the voxels begin.
pub const VOX_OFFSET: Field<1> = Field((108, F32), (168, I64));
/// Slope and intercept. SPM keeps them at the same place in Analyze.
pub const SCALING: Field<2> = Field((112, F32), (176, F64));
/// The unit of length in the lowest three bits.
pub const UNITS: Field<1> = Field((123, U8), (500, I32));
/// The codes of the qform and the sform; 0 for a form that is not given.
pub const FORM_CODES: Field<2> = Field((252, I16), (344, I32));
/// The quaternion's b, c and d, then the offset.
pub const QFORM: Field<6> = Field((256, F32), (352, F64));
/// Three rows of the matrix.
pub const SFORM: Field<12> = Field((280, F32), (400, F64));

/// A header's bytes.
#[derive(Clone, Debug)]
pub struct Header {
    pub version: Version,
    pub endian: Endian,
    bytes: Vec<u8>,
}

impl Header {
    /// Reads a header of any version and either byte order.
    pub fn read(mut reader: impl Read) -> Outcome<Self> {
        let mut first = [0; 4];
        reader.read_exact(&mut first)?;
        let (size, endian) =
            [(u32::from_le_bytes(first), Endian::Little), (u32::from_be_bytes(first), Endian::Big)]
                .into_iter()
                .find(|&(size, _)| matches!(size as usize, SIZE_ONE | SIZE_TWO))
                .ok_or_else(|| {
                    ErrorKind::damaged("it does not begin with a NIfTI or Analyze header")
                })?;
        let mut bytes = first.to_vec();
        bytes.resize(size as usize, 0);
        reader.read_exact(&mut bytes[first.len()..])?;
        let version = match &bytes[344..] {
            b"n+1\0" | b"ni1\0" => Version::One,
            _ if bytes.len() == SIZE_TWO => Version::Two,
            _ => Version::Analyze,
        };
        Ok(Self { version, endian, bytes })
    }

    /// The header of a single file, with no field set but those that mark it as one.
    pub fn blank(version: Version) -> Self {
        let (version, size, magic_at, magic): (_, _, _, &[u8]) = match version {
            Version::Analyze | Version::One => (Version::One, SIZE_ONE, 344, b"n+1\0"),
            Version::Two => (Version::Two, SIZE_TWO, 4, b"n+2\0\r\n\x1a\n"),
        };
        let mut bytes = vec![0; size + EXTENSION_FLAG];
        bytes[magic_at..][..magic.len()].copy_from_slice(magic);
        let mut header = Self { version, endian: Endian::NATIVE, bytes };
        header.set(HEADER_SIZE, [size as f64]);
        header.set(VOX_OFFSET, [header.least_data_offset() as f64]);
        header
    }

    /// Where the voxels of a single file begin if it has no extensions.
    pub fn least_data_offset(&self) -> u64 {
        (if self.version == Version::Two { SIZE_TWO } else { SIZE_ONE } + EXTENSION_FLAG) as u64
    }

    /// The header as a file holds it.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The numbers in a field.
    pub fn get<const N: usize>(&self, field: Field<N>) -> [f64; N] {
        let (offset, number) = self.place(field);
        std::array::from_fn(|index| match number {
            U8 => f64::from(self.bytes[offset + index]),
            I16 => i16::from_ne_bytes(self.load(offset, index)).into(),
            I32 => i32::from_ne_bytes(self.load(offset, index)).into(),
            I64 => i64::from_ne_bytes(self.load(offset, index)) as f64,
            F32 => f32::from_ne_bytes(self.load(offset, index)).into(),
            F64 => f64::from_ne_bytes(self.load(offset, index)),
        })
    }

    /// Replaces the numbers in a field.
    pub fn set<const N: usize>(&mut self, field: Field<N>, values: [f64; N]) {
        let (offset, number) = self.place(field);
        for (index, value) in values.into_iter().enumerate() {
            match number {
                U8 => self.store(offset, index, [value as u8]),
                I16 => self.store(offset, index, (value as i16).to_ne_bytes()),
                I32 => self.store(offset, index, (value as i32).to_ne_bytes()),
                I64 => self.store(offset, index, (value as i64).to_ne_bytes()),
                F32 => self.store(offset, index, (value as f32).to_ne_bytes()),
                F64 => self.store(offset, index, value.to_ne_bytes()),
            }
        }
    }

    fn place<const N: usize>(&self, Field(one, two): Field<N>) -> (usize, Number) {
        if self.version == Version::Two { two } else { one }
    }

    fn load<const SIZE: usize>(&self, offset: usize, index: usize) -> [u8; SIZE] {
        self.reorder(std::array::from_fn(|byte| self.bytes[offset + index * SIZE + byte]))
    }

    fn store<const SIZE: usize>(&mut self, offset: usize, index: usize, native: [u8; SIZE]) {
        let bytes = self.reorder(native);
        self.bytes[offset + index * SIZE..][..SIZE].copy_from_slice(&bytes);
    }

    fn reorder<const SIZE: usize>(&self, mut bytes: [u8; SIZE]) -> [u8; SIZE] {
        if self.endian != Endian::NATIVE {
            bytes.reverse();
        }
        bytes
    }
}
