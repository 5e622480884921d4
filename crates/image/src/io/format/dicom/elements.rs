//! The encoding of a data set (PS3.5 section 7).
//!
//! The parser of the `dicom` crates keeps one syntax throughout. Real files change theirs: inside a
//! sequence that is stored as `UN`, and wherever a writer has ignored its own header.

use super::attributes::{DataSet, Value, representation};
use crate::io::array::Endian;
use crate::io::error::{ErrorKind, Outcome};
use dicom_core::{Tag, VR};
use dicom_dictionary_std::tags;
use std::io::{BufRead, Cursor, Seek};
use std::ops::Range;

const ITEM: Tag = Tag(0xfffe, 0xe000);
const ITEM_END: Tag = Tag(0xfffe, 0xe00d);
const SEQUENCE_END: Tag = Tag(0xfffe, 0xe0dd);
const UNDEFINED_LENGTH: u64 = u32::MAX as u64;

const PIXELS: [Tag; 3] = [tags::PIXEL_DATA, tags::FLOAT_PIXEL_DATA, tags::DOUBLE_FLOAT_PIXEL_DATA];

/// No attribute that is kept needs more bytes.
const MAX_VALUE_BYTES: u64 = 1 << 20;

/// Far deeper than any real file, and shallow enough for the stack.
const MAX_DEPTH: usize = 64;

/// Where a file keeps its pixels.
#[derive(Debug, Default)]
pub enum Pixels {
    /// The file is a directory, a report or the like.
    #[default]
    None,
    /// Plain samples, frame after frame.
    Native { bytes: Range<u64>, is_float: bool, is_in_words: bool },
    /// A table of offsets, which may be empty, and then pieces of compressed frames.
    Fragments(Vec<Range<u64>>),
}

#[derive(Clone, Copy)]
struct Syntax {
    endian: Endian,
    /// `None` until the first element of a data set has shown it.
    is_explicit: Option<bool>,
}

struct Header {
    tag: Tag,
    representation: Option<VR>,
    length: u64,
}

/// What to keep of a data set.
#[derive(Clone, Copy, PartialEq)]
enum Keep {
    Nothing,
    Attributes,
    /// Also those in its public sequences, as if they were its own.
    FunctionalGroups,
}

pub struct Reader<R> {
    source: R,
    pub position: u64,
    length: u64,
}

/// Whether bytes begin as a data set with no preamble does: with two early elements in order, from
/// the file meta group or the group that identifies an image.
pub fn is_bare(start: &[u8]) -> bool {
    let mut reader = Reader::new(Cursor::new(start), start.len() as u64);
    let mut is_in_order = || {
        let mut syntax = Syntax { endian: reader.guess_endian().ok()?, is_explicit: None };
        let Header { tag, length, .. } = reader.header(&mut syntax).ok()?;
        reader.skip(length).ok()?;
        let next = reader.header(&mut syntax).ok()?.tag;
        let is_early = |Tag(group, element)| matches!(group, 2 | 8) && element < 0x100;
        let is_next =
            next > tag && (is_early(next) || matches!(next.group(), 0x10 | 0x18 | 0x20 | 0x28));
        Some(is_early(tag) && is_next)
    };
    start.starts_with(b"DICM") || is_in_order() == Some(true)
}

impl<R: BufRead + Seek> Reader<R> {
    pub fn new(source: R, length: u64) -> Self {
        Self { source, position: 0, length }
    }

    /// The source, at the position.
    pub fn into_source(self) -> R {
        self.source
    }

    /// Reads the preamble and the file meta group, either of which may be absent.
    pub fn meta(&mut self) -> Outcome<DataSet> {
        let start = self.source.fill_buf()?;
        let magic = [128, 0].into_iter().find(|&at| start.get(at..at + 4) == Some(b"DICM"));
        self.skip(magic.map_or(0, |at| at as u64 + 4))?;
        let (mut meta, mut syntax) =
            (DataSet::default(), Syntax { endian: Endian::Little, is_explicit: None });
        while self.source.fill_buf()?.starts_with(&[2, 0]) {
            let header = self.header(&mut syntax)?;
            self.element(header, syntax, Keep::Attributes, 0, &mut meta)?;
        }
        Ok(meta)
    }

    /// The byte order of a data set, whose first group is a small number.
    pub fn guess_endian(&mut self) -> Outcome<Endian> {
        Ok(if let [0, 1..=0x28, ..] = self.source.fill_buf()? {
            Endian::Big
        } else {
            Endian::Little
        })
    }

    /// Reads attributes up to the pixels, and finds those.
    pub fn data_set(&mut self, endian: Endian, data_set: &mut DataSet) -> Outcome<Pixels> {
        let (mut syntax, start) = (Syntax { endian, is_explicit: None }, self.position);
        while self.position < self.length {
            let (is_first, header) = (self.position == start, self.header(&mut syntax)?);
            if header.tag == Tag(0, 0) && header.length == 0 {
                let cause =
                    if is_first { "it holds only zeros" } else { "its attributes end in zeros" };
                return Err(ErrorKind::damaged(cause));
            } else if !PIXELS.contains(&header.tag) {
                self.element(header, syntax, Keep::Attributes, 0, data_set)?;
            } else if header.length == UNDEFINED_LENGTH {
                return self.fragments(syntax).map(Pixels::Fragments);
            } else {
                return Ok(Pixels::Native {
                    bytes: self.skip(header.length)?,
                    is_float: header.tag != tags::PIXEL_DATA,
                    is_in_words: header.representation != Some(VR::OB),
                });
            }
        }
        Ok(Pixels::None)
    }

    /// Passes over what follows the pixels, which must be whole elements of later groups.
    pub fn rest(&mut self) -> Outcome<()> {
        let mut syntax = Syntax { endian: Endian::Little, is_explicit: Some(true) };
        // One byte may be padding.
        while self.position + 1 < self.length {
            let header = self.header(&mut syntax)?;
            if header.tag <= tags::PIXEL_DATA {
                return Err(ErrorKind::damaged("it goes on beyond its pixels"));
            }
            self.element(header, syntax, Keep::Nothing, 0, &mut DataSet::default())?;
        }
        Ok(())
    }

    fn bytes<const N: usize>(&mut self) -> Outcome<[u8; N]> {
        let mut bytes = [0; N];
        self.source.read_exact(&mut bytes)?;
        self.position += N as u64;
        Ok(bytes)
    }

    /// Passes over some bytes, and says where they lie.
    fn skip(&mut self, count: u64) -> Outcome<Range<u64>> {
        if self.position + count > self.length {
            return Err(ErrorKind::Truncated);
        }
        self.source.seek_relative(count as i64)?;
        self.position += count;
        Ok(self.position - count..self.position)
    }

    fn header(&mut self, syntax: &mut Syntax) -> Outcome<Header> {
        use VR::{OB, OD, OF, OL, OV, OW, SQ, SV, UC, UN, UR, UT, UV};
        let (bytes, endian) = (self.bytes::<8>()?, syntax.endian);
        let tag = Tag(endian.unsigned(&bytes[..2]) as u16, endian.unsigned(&bytes[2..4]) as u16);
        let stated = VR::from_binary([bytes[4], bytes[5]]);
        let is_explicit =
            tag.group() != ITEM.group() && *syntax.is_explicit.get_or_insert(stated.is_some());
        let representation = stated.filter(|_| is_explicit);
        let length = match representation {
            Some(OB | OD | OF | OL | OV | OW | SQ | SV | UC | UN | UR | UT | UV) => {
                endian.unsigned(&self.bytes::<4>()?)
            }
            Some(_) => endian.unsigned(&bytes[6..]),
            None => endian.unsigned(&bytes[4..]),
        };
        Ok(Header { tag, representation, length })
    }

    /// Reads or passes over the value after a header.
    fn element(
        &mut self,
        Header { tag, representation: stated, length }: Header,
        mut syntax: Syntax,
        keep: Keep,
        depth: usize,
        data_set: &mut DataSet,
    ) -> Outcome<()> {
        if tag.group() == ITEM.group() {
            // A delimiter that some writers add after a sequence whose length they have given.
            return Ok(());
        } else if stated == Some(VR::UN) {
            // Whatever the file's syntax, such a value is as the default syntax has it (6.2.2).
            syntax = Syntax { endian: Endian::Little, is_explicit: None };
        }
        let known = representation(tag).filter(|_| keep != Keep::Nothing);
        let is_group = keep == Keep::FunctionalGroups
            && known.is_none()
            && tag.group() % 2 == 0
            && tag.element() != 0
            && matches!(stated, None | Some(VR::SQ | VR::UN));
        if is_group {
            let items = self.items(length, syntax, Keep::Attributes, depth)?;
            data_set.0.extend(items.into_iter().take(1).flat_map(|item| item.0));
        } else if known == Some(VR::SQ) {
            let is_functional = tag.group() == tags::PER_FRAME_FUNCTIONAL_GROUPS_SEQUENCE.group();
            let keep = if is_functional { Keep::FunctionalGroups } else { Keep::Attributes };
            data_set.0.insert(tag, Value::Items(self.items(length, syntax, keep, depth)?));
        } else if length == UNDEFINED_LENGTH && tag == tags::PIXEL_DATA {
            self.fragments(syntax)?;
        } else if length == UNDEFINED_LENGTH {
            self.items(length, syntax, Keep::Nothing, depth)?;
        } else if let (Some(known), 1..=MAX_VALUE_BYTES) = (known, length) {
            let mut bytes = vec![0; length as usize];
            self.source.read_exact(&mut bytes)?;
            self.position += length;
            let representation = stated.filter(|stated| !matches!(stated, VR::UN | VR::OB));
            data_set
                .0
                .insert(tag, Value::parse(representation.unwrap_or(known), &bytes, syntax.endian));
        } else {
            self.skip(length)?;
        }
        Ok(())
    }

    /// Whether a sequence or an item that began at `start` goes on, by its length.
    fn is_within(&self, start: u64, length: u64) -> bool {
        length == UNDEFINED_LENGTH || self.position < start + length
    }

    fn items(
        &mut self,
        length: u64,
        syntax: Syntax,
        keep: Keep,
        depth: usize,
    ) -> Outcome<Vec<DataSet>> {
        if depth == MAX_DEPTH {
            return Err(ErrorKind::damaged("its sequences nest too deeply"));
        }
        let (mut items, start) = (Vec::new(), self.position);
        while self.is_within(start, length) {
            let mut syntax = syntax;
            let Header { length, .. } = match self.header(&mut syntax)? {
                Header { tag: SEQUENCE_END, .. } => break,
                Header { tag: ITEM_END, .. } => continue,
                header @ Header { tag: ITEM, .. } => header,
                _ => return Err(ErrorKind::damaged("a sequence holds something that is no item")),
            };
            let (mut item, start) = (DataSet::default(), self.position);
            while self.is_within(start, length) {
                match self.header(&mut syntax)? {
                    Header { tag: ITEM_END, .. } => break,
                    header => self.element(header, syntax, keep, depth + 1, &mut item)?,
                }
            }
            items.extend((keep != Keep::Nothing).then_some(item));
        }
        Ok(items)
    }

    fn fragments(&mut self, mut syntax: Syntax) -> Outcome<Vec<Range<u64>>> {
        let mut fragments = Vec::new();
        loop {
            match self.header(&mut syntax)? {
                Header { tag: ITEM, length, .. } => fragments.push(self.skip(length)?),
                Header { tag: SEQUENCE_END, .. } => return Ok(fragments),
                _ => return Err(ErrorKind::damaged("its compressed pixels have no end")),
            }
        }
    }
}
