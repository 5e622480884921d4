//! Binary headers whose fields are all of four bytes.

use crate::io::array::{Encoding, Endian};
use crate::io::codec::inflate;
use crate::io::error::Outcome;
use crate::io::file;
use std::io::{BufRead, Read};
use std::path::Path;

/// Its numbers are found by their offsets in bytes.
#[derive(Clone, Debug)]
pub struct Words {
    pub bytes: Vec<u8>,
    pub endian: Endian,
}

impl Words {
    /// The first bytes of a file that may be gzipped, and whether it is.
    pub fn read(path: &Path, length: usize, endian: Endian) -> Outcome<(Self, Encoding)> {
        let (mut reader, mut bytes) = (file::open(path)?, vec![0; length]);
        let is_gzip = reader.fill_buf()?.starts_with(&inflate::GZIP_MAGIC);
        match is_gzip {
            true => inflate::Stream::wrapped(reader)?.read_exact(&mut bytes)?,
            false => reader.read_exact(&mut bytes)?,
        }
        Ok((Self { bytes, endian }, if is_gzip { Encoding::Deflate } else { Encoding::Raw }))
    }

    pub fn integers<const N: usize>(&self, offset: usize) -> [i32; N] {
        std::array::from_fn(|index| {
            self.endian.unsigned(&self.bytes[offset + 4 * index..][..4]) as i32
        })
    }

    pub fn floats<const N: usize>(&self, offset: usize) -> [f64; N] {
        self.integers(offset).map(|bits| f32::from_bits(bits as u32).into())
    }

    pub fn set(&mut self, offset: usize, integers: &[i32]) {
        let place = &mut self.bytes[offset..][..size_of_val(integers)];
        place.copy_from_slice(bytemuck::cast_slice(integers));
        self.endian.make_native(place, 4);
    }
}
