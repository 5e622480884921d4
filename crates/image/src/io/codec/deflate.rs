//! Compression on all threads.
//!
//! Blocks are deflated apart and each is padded to a whole byte, so that together they are one
//! ordinary stream, and the same stream on any number of threads.

use crate::io::file::is_blank;
use flate2::write::DeflateEncoder;
use flate2::{Compression, Crc};
use rayon::prelude::*;
use std::io::{self, Write};
use std::sync::LazyLock;

const BLOCK: usize = 1 << 20;

/// On labels, higher levels cost more time than their smaller files are worth.
const LEVEL: Compression = Compression::new(2);

/// An empty block with the "last block" bit set.
const LAST_BLOCK: [u8; 2] = [0x03, 0x00];

/// The parts, one after another, as a gzip stream (RFC 1952) with no name and no time.
pub fn gzip(parts: &[&[u8]]) -> io::Result<Vec<u8>> {
    let mut stream = vec![0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];
    let mut whole = Crc::new();
    for part in parts {
        let blocks = part.par_chunks(BLOCK).map(|block| {
            let mut crc = Crc::new();
            crc.update(block);
            Ok((deflate(block)?, crc))
        });
        for (block, crc) in blocks.collect::<io::Result<Vec<_>>>()? {
            stream.extend(block);
            whole.combine(&crc);
        }
    }
    let length = parts.iter().map(|part| part.len()).sum::<usize>() as u32;
    stream.extend(LAST_BLOCK);
    stream.extend(whole.sum().to_le_bytes());
    stream.extend(length.to_le_bytes());
    Ok(stream)
}

/// The bytes as a zlib stream (RFC 1950).
pub fn zlib(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let (blocks, checksum) = rayon::join(
        || bytes.par_chunks(BLOCK).map(deflate).collect::<io::Result<Vec<_>>>(),
        || simd_adler32::adler32(&bytes),
    );
    Ok([&[0x78, 0x5e], &*blocks?.concat(), &LAST_BLOCK, &checksum.to_be_bytes()].concat())
}

/// The labels of a few objects in a large volume are nearly all blank blocks.
fn deflate(block: &[u8]) -> io::Result<Vec<u8>> {
    static BLANK: LazyLock<Option<Vec<u8>>> = LazyLock::new(|| encode(&vec![0; BLOCK]).ok());
    (block.len() == BLOCK && is_blank(block))
        .then(|| BLANK.clone())
        .flatten()
        .map_or_else(|| encode(block), Ok)
}

fn encode(block: &[u8]) -> io::Result<Vec<u8>> {
    let mut encoder = DeflateEncoder::new(Vec::new(), LEVEL);
    encoder.write_all(block)?;
    encoder.flush_finish()
}
