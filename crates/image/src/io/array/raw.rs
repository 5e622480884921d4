//! The voxel decoder of the formats that keep a plain array after or beside their header.

use super::content::{Checking, Content};
use super::layout::{Layout, View};
use super::samples::{Endian, SampleType, Samples};
use crate::io::codec::inflate;
use crate::io::error::{ErrorKind, Outcome};
use crate::io::file;
use std::io::{self, BufRead, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

/// Bytes that are decompressed at a time; few enough to stay in the cache.
const STEP: usize = 256 << 10;

/// How samples are turned into a file's bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Raw,
    /// In a gzip or a zlib stream.
    Deflate,
    Bzip2,
    /// Decimal numbers between white space or commas.
    Text,
    /// Two hexadecimal digits a byte.
    Hex,
}

/// Where an array lies and how it is encoded.
#[derive(Clone, Debug)]
pub struct Storage {
    /// Files that hold equal shares of the array, in order.
    pub files: Vec<PathBuf>,
    pub sample_type: SampleType,
    pub endian: Endian,
    pub encoding: Encoding,
    pub lead: Lead,
    pub skip: Skip,
}

/// What comes before the encoded data in each file: so many bytes, and then so many lines.
#[derive(Clone, Copy, Debug, Default)]
pub struct Lead {
    pub bytes: u64,
    pub lines: u64,
}

/// What comes before the samples once the data is decompressed.
#[derive(Clone, Copy, Debug)]
pub enum Skip {
    Bytes(u64),
    /// Whatever leaves the samples at the end.
    Rest,
}

/// One file's part in a read.
struct Share {
    path: PathBuf,
    /// Where the encoded data begins; in a raw file, the samples.
    start: u64,
    /// How many samples the file holds.
    held: usize,
    /// The samples to read, counted from the file's first.
    wanted: Range<usize>,
}

impl Storage {
    /// The raw samples of one file, from an offset on.
    pub fn raw(path: &Path, offset: u64, sample_type: SampleType, endian: Endian) -> Self {
        let (files, lead) = (vec![path.to_owned()], Lead::default());
        Self {
            files,
            sample_type,
            endian,
            encoding: Encoding::Raw,
            lead,
            skip: Skip::Bytes(offset),
        }
    }

    /// Finds the samples that a view spans. Errors name any data file other than `header`.
    pub fn content(self, header: &Path, layout: &Layout, view: &View) -> Outcome<Content> {
        let (total, span) = (layout.sample_count(), view.span());
        if self.files.is_empty() || total % self.files.len() != 0 {
            return Err(ErrorKind::damaged("its data files do not share the image evenly"));
        }
        let held = total / self.files.len();
        let mut shares = Vec::new();
        for (index, path) in self.files.iter().enumerate() {
            let start = self.locate(path, held).map_err(|kind| kind.in_part(path, header))?;
            let local = |at: usize| at.saturating_sub(index * held).min(held);
            let wanted = local(span.start)..local(span.end);
            shares.push(Share { path: path.clone(), start, held, wanted });
        }
        shares.retain(|share| !share.wanted.is_empty());

        let is_native = self.endian.is_native_for(self.sample_type);
        if let ([share], Encoding::Raw, true) = (&shares[..], self.encoding, is_native) {
            let offset = self.raw_offset(share);
            return Ok(Content::plain(self.sample_type, span.len(), share.path.clone(), offset));
        }
        let header = header.to_owned();
        Ok(Content::encoded(self.sample_type, span.len(), move |checking| {
            let mut samples = Samples::zeroed(self.sample_type, span.len())?;
            let mut rest = samples.bytes_mut();
            for share in &shares {
                let place;
                (place, rest) = rest.split_at_mut(share.wanted.len() * self.sample_type.size());
                let decoded = self.decode(share, checking, place);
                decoded.map_err(|kind| kind.in_part(&share.path, &header))?;
            }
            samples.make_native(self.endian);
            Ok(samples)
        }))
    }

    /// Where the wanted samples of a raw file begin.
    fn raw_offset(&self, share: &Share) -> u64 {
        share.start + self.bytes_in(share.wanted.start)
    }

    fn bytes_in(&self, count: usize) -> u64 {
        (count * self.sample_type.size()) as u64
    }

    /// Finds a file's data, and refuses a file that is too short to hold `count` samples.
    fn locate(&self, path: &Path, count: usize) -> Outcome<u64> {
        let mut reader = file::open(path)?;
        let length = file::length(path)?;
        reader.seek(SeekFrom::Start(self.lead.bytes.min(length)))?;
        for _ in 0..self.lead.lines {
            if reader.skip_until(b'\n')? == 0 {
                break;
            }
        }
        let (start, bytes) = (reader.stream_position()?, self.bytes_in(count));
        let skipped = if let Skip::Bytes(skipped) = self.skip { skipped } else { 0 };
        let least = match self.encoding {
            Encoding::Raw | Encoding::Hex => bytes.saturating_add(skipped),
            Encoding::Deflate => bytes.saturating_add(skipped) / inflate::MAX_RATIO,
            Encoding::Text => count as u64,
            Encoding::Bzip2 => 1,
        };
        match (self.encoding, self.skip) {
            _ if length.saturating_sub(start) < least => Err(ErrorKind::Truncated),
            (Encoding::Raw, Skip::Rest) => Ok(length - bytes),
            (Encoding::Raw, Skip::Bytes(_)) => Ok(start + skipped),
            _ => Ok(start),
        }
    }

    /// Fills `place` with the bytes of a file's wanted samples.
    fn decode(&self, share: &Share, checking: Checking, place: &mut [u8]) -> Outcome<()> {
        if self.encoding == Encoding::Raw {
            return file::read_at(&share.path, self.raw_offset(share), place);
        }
        let skipped = match self.skip {
            Skip::Bytes(skipped) => skipped,
            Skip::Rest => {
                let length = io::copy(&mut self.decompress(share)?, &mut io::sink())?;
                length.checked_sub(self.bytes_in(share.held)).ok_or(ErrorKind::Truncated)?
            }
        };
        let mut stream = self.decompress(share)?;
        discard(&mut stream, skipped)?;
        if let Encoding::Text | Encoding::Hex = self.encoding {
            stream = Box::new(io::Cursor::new(self.parse(&io::read_to_string(stream)?, share)?));
        }
        discard(&mut stream, self.bytes_in(share.wanted.start))?;
        place.chunks_mut(STEP).try_for_each(|step| stream.read_exact(step))?;
        if checking == Checking::Whole {
            // Damage can make a stream longer as well as shorter, and only its end tells.
            discard(&mut stream, self.bytes_in(share.held - share.wanted.end))?;
            io::copy(&mut stream, &mut io::sink())?;
        }
        Ok(())
    }

    fn decompress(&self, share: &Share) -> Outcome<Box<dyn Read>> {
        let mut reader = file::open(&share.path)?;
        reader.seek(SeekFrom::Start(share.start))?;
        Ok(match self.encoding {
            Encoding::Deflate => Box::new(inflate::Stream::wrapped(reader)?),
            Encoding::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(reader)),
            Encoding::Raw | Encoding::Text | Encoding::Hex => Box::new(reader),
        })
    }

    /// The bytes of the samples that a text spells out.
    fn parse(&self, text: &str, share: &Share) -> Outcome<Vec<u8>> {
        if self.encoding == Encoding::Hex {
            return unhex(text).ok_or_else(|| ErrorKind::damaged("its data is not hexadecimal"));
        }
        let words = text.split(|letter: char| letter.is_whitespace() || letter == ',');
        let mut samples = Samples::zeroed(self.sample_type, 0)?;
        for word in words.filter(|word| !word.is_empty()).take(share.held) {
            samples.push_text(word)?;
        }
        // The caller swaps the bytes of every encoding, and swapping twice changes nothing.
        samples.make_native(self.endian);
        Ok(samples.bytes().to_vec())
    }
}

fn discard(stream: &mut impl Read, count: u64) -> Outcome<()> {
    let discarded = io::copy(&mut stream.take(count), &mut io::sink())?;
    if discarded < count { Err(ErrorKind::Truncated) } else { Ok(()) }
}

fn unhex(text: &str) -> Option<Vec<u8>> {
    let digits = text.chars().filter(|letter| !letter.is_whitespace());
    let digits: Vec<u8> =
        digits.map(|letter| Some(letter.to_digit(16)? as u8)).collect::<Option<_>>()?;
    Some(digits.chunks_exact(2).map(|pair| pair[0] << 4 | pair[1]).collect())
}
