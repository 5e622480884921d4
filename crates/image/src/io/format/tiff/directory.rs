//! The chain of directories in a TIFF or BigTIFF file, and the values of their tags.
//!
//! The `tiff` crate keeps only the last of two tags with one number, and opens no file whose first
//! page it cannot decode. Micro-Manager's files and LSM need both.

use crate::io::array::Endian;
use crate::io::error::{ErrorKind, Outcome};
use std::cell::RefCell;
use std::collections::HashSet;
use std::io::{Read, Seek, SeekFrom};
use tiff::tags::Tag;

/// A file, or the Exif data of a JPEG.
pub struct Tiff {
    source: RefCell<Box<dyn ReadSeek>>,
    pub length: u64,
    pub endian: Endian,
    /// The bytes in an offset: 4, or 8 in a BigTIFF.
    offset_size: usize,
}

trait ReadSeek: Read + Seek {}
impl<T: Read + Seek> ReadSeek for T {}

/// The tags of one page.
pub struct Directory<'a> {
    pub tiff: &'a Tiff,
    pub offset: u64,
    entries: Vec<Entry>,
    next: u64,
}

#[derive(Clone, Copy)]
pub struct Entry {
    tag: u16,
    pub kind: u16,
    pub count: u64,
    /// The value if it is short enough, and else its offset.
    field: [u8; 8],
}

impl Tiff {
    pub fn new(mut source: impl Read + Seek + 'static) -> Outcome<Self> {
        let mut magic = [0; 4];
        source.read_exact(&mut magic)?;
        let (endian, offset_size) = match &magic {
            b"II*\0" => (Endian::Little, 4),
            b"MM\0*" => (Endian::Big, 4),
            b"II+\0" => (Endian::Little, 8),
            b"MM\0+" => (Endian::Big, 8),
            _ => return Err(ErrorKind::damaged("it does not begin as a TIFF does")),
        };
        let length = source.seek(SeekFrom::End(0))?;
        Ok(Self { source: RefCell::new(Box::new(source)), length, endian, offset_size })
    }

    /// So many bytes from an offset. No more memory is taken than the file could fill.
    pub fn bytes(&self, offset: u64, count: u64) -> Outcome<Vec<u8>> {
        if offset.saturating_add(count) > self.length {
            return Err(ErrorKind::Truncated);
        }
        let (mut source, mut bytes) = (self.source.borrow_mut(), vec![0; count as usize]);
        source.seek(SeekFrom::Start(offset))?;
        source.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    /// So many numbers of 32 bits from an offset.
    pub fn longs(&self, offset: u64, count: u64) -> Outcome<Vec<u64>> {
        let bytes = self.bytes(offset, count.saturating_mul(4))?;
        Ok(bytes.chunks(4).map(|long| self.endian.unsigned(long)).collect())
    }

    pub fn first_directory(&self) -> Outcome<Directory<'_>> {
        let size = self.offset_size as u64;
        self.directory(self.endian.unsigned(&self.bytes(size, size)?))
    }

    /// All directories in order; at least one.
    pub fn directories(&self) -> Outcome<Vec<Directory<'_>>> {
        let mut all = vec![self.first_directory()?];
        let (mut seen, mut entries) = (HashSet::from([0, all[0].offset]), 0);
        while let Some(last) = all.last().filter(|last| seen.insert(last.next)) {
            entries += last.entries.len() as u64;
            if entries > self.length {
                return Err(ErrorKind::damaged("its directories overlap"));
            }
            all.push(self.directory(last.next)?);
        }
        Ok(all)
    }

    fn directory(&self, offset: u64) -> Outcome<Directory<'_>> {
        let (endian, size) = (self.endian, self.offset_size);
        let (count_size, entry_size) = (if size == 8 { 8 } else { 2 }, 4 + 2 * size);
        let count = endian.unsigned(&self.bytes(offset, count_size)?);
        let length = count.saturating_mul(entry_size as u64).saturating_add(size as u64);
        let bytes = self.bytes(offset + count_size, length)?;
        let (entries, next) = bytes.split_at(bytes.len() - size);
        let entry = |bytes: &[u8]| Entry {
            tag: endian.unsigned(&bytes[..2]) as u16,
            kind: endian.unsigned(&bytes[2..4]) as u16,
            count: endian.unsigned(&bytes[4..][..size]),
            field: std::array::from_fn(|at| bytes.get(4 + size + at).copied().unwrap_or(0)),
        };
        let entries: Vec<Entry> = entries.chunks(entry_size).map(entry).collect();
        if offset == 0 || entries.last().is_none_or(|last| (last.tag, last.kind) == (0, 0)) {
            return Err(ErrorKind::damaged("the directory of a page is blank"));
        }
        Ok(Directory { tiff: self, offset, entries, next: endian.unsigned(next) })
    }
}

impl Entry {
    /// Bytes per value, by TIFF 6.0 section 2 and BigTIFF.
    fn size(self) -> usize {
        match self.kind {
            3 | 8 => 2,
            4 | 9 | 11 | 13 => 4,
            5 | 10 | 12 | 16..=18 => 8,
            _ => 1,
        }
    }
}

impl Directory<'_> {
    pub fn entry(&self, tag: Tag) -> Option<Entry> {
        self.entries.iter().find(|entry| entry.tag == tag.to_u16()).copied()
    }

    /// Where an entry's values lie, if they are too long for the entry itself.
    pub fn offset_of(&self, entry: Entry) -> u64 {
        self.tiff.endian.unsigned(&entry.field[..self.tiff.offset_size])
    }

    fn values(&self, entry: Entry) -> Outcome<Vec<u8>> {
        match entry.count.saturating_mul(entry.size() as u64) {
            length if length <= self.tiff.offset_size as u64 => {
                Ok(entry.field[..length as usize].to_vec())
            }
            length => self.tiff.bytes(self.offset_of(entry), length),
        }
    }

    /// A tag's bytes; none if it is absent.
    pub fn bytes(&self, tag: Tag) -> Outcome<Vec<u8>> {
        self.entry(tag).map_or(Ok(Vec::new()), |entry| self.values(entry))
    }

    /// A tag's whole numbers; none if it is absent.
    pub fn numbers(&self, tag: Tag) -> Outcome<Vec<u64>> {
        let size = self.entry(tag).map_or(1, Entry::size);
        Ok(self.bytes(tag)?.chunks(size).map(|bytes| self.tiff.endian.unsigned(bytes)).collect())
    }

    /// The first of them.
    pub fn number(&self, tag: Tag) -> Outcome<Option<u64>> {
        Ok(self.numbers(tag)?.first().copied())
    }

    /// A positive number as its numerator and denominator.
    pub fn fraction(&self, tag: Tag) -> Option<[u32; 2]> {
        let (kind, bytes) = (self.entry(tag)?.kind, self.bytes(tag).ok()?);
        let unsigned = |range| Some(self.tiff.endian.unsigned(bytes.get(range)?));
        let fraction = match kind {
            5 | 10 => [unsigned(0..4)? as u32, unsigned(4..8)? as u32],
            11 => fraction(f32::from_bits(unsigned(0..4)? as u32).into()),
            12 => fraction(f64::from_bits(unsigned(0..8)?)),
            _ => [self.number(tag).ok()?? as u32, 1],
        };
        (!fraction.contains(&0)).then_some(fraction)
    }

    /// The text of every entry with this tag.
    pub fn texts(&self, tag: Tag) -> Outcome<Vec<String>> {
        let text = |&entry: &Entry| {
            let bytes = self.values(entry)?;
            let text = String::from_utf8_lossy(&bytes);
            Ok(text.trim_matches(['\0', '\u{feff}', ' ', '\r', '\n', '\t']).to_owned())
        };
        self.entries.iter().filter(|entry| entry.tag == tag.to_u16()).take(4).map(text).collect()
    }
}

/// The nearest fraction whose larger part is the largest that any reader takes.
pub fn fraction(number: f64) -> [u32; 2] {
    let denominator = f64::from(i32::MAX) / number.max(1.0);
    [denominator.floor() * number, denominator.floor()].map(|part| part.round() as u32)
}
