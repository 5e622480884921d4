//! The voxel decoder of the formats that keep a plain array after or beside their header.

use super::Result;
use super::content::{Content, Extent};
use super::layout::{Layout, View};
use super::samples::{Endian, SampleType, Samples};
use crate::io::{Error, ErrorKind};
use rayon::prelude::*;
use sirocco::{Format, inflate};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

/// Bytes that one thread reads at a time.
const BLOCK: usize = 4 << 20;

/// Bytes that are decompressed at a time; few enough to stay in the cache.
const STEP: usize = 256 << 10;

/// No deflate stream grows by more than this factor: two bits can stand for 258 bytes.
pub const MAX_DEFLATE_RATIO: u64 = 1032;

/// Few scans compress by more. Room for so much is made at once, and for more as it arrives.
const USUAL_RATIO: u64 = 8;

/// How samples are turned into a file's bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Raw,
    Gzip,
    Zlib,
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
    /// What comes before the encoded data in each file.
    pub lead: Lead,
    /// Bytes that come before the samples once the data is decompressed.
    pub skip: u64,
}

/// What comes before the encoded data.
#[derive(Clone, Copy, Debug)]
pub enum Lead {
    /// So many bytes, and then so many lines.
    Known { bytes: u64, lines: u64 },
    /// Whatever leaves raw samples at the end of the file.
    Rest,
}

impl Lead {
    /// So many bytes.
    pub fn bytes(bytes: u64) -> Self {
        Self::Known { bytes, lines: 0 }
    }
}

/// One file's part in a read.
struct Share<'a> {
    path: &'a Path,
    /// Where the encoded data lies.
    encoded: Range<u64>,
    /// The samples to read, counted from the file's first.
    wanted: Range<usize>,
}

impl Storage {
    /// Decodes the samples that a view spans. Errors name any data file other than `header`.
    ///
    /// A header's word alone takes no memory: raw files are measured first, and other encodings
    /// get room by the size of their files and then as they are decoded.
    pub fn read(&self, header: &Path, layout: &Layout, view: &View) -> Result<Content> {
        let blame =
            |path: &Path, kind| if path == header { kind } else { Error::new(path, kind).into() };
        let (total, span) = (layout.sample_count(), view.span());
        if self.files.is_empty() || total % self.files.len() != 0 {
            return Err(ErrorKind::damaged("its data files do not share the image evenly"));
        }
        let held = total / self.files.len();
        let mut shares = Vec::new();
        for (index, path) in self.files.iter().enumerate() {
            let encoded = self.locate(path, held).map_err(|kind| blame(path, kind))?;
            let local = |at: usize| at.saturating_sub(index * held).min(held);
            shares.push(Share { path, encoded, wanted: local(span.start)..local(span.end) });
        }
        shares.retain(|share| !share.wanted.is_empty());
        view.check_limit()?;

        let is_raw = self.encoding == Encoding::Raw;
        let is_native = self.endian == Endian::NATIVE || self.sample_type.size() == 1;
        if let ([share], true) = (&shares[..], is_raw && is_native) {
            return Ok(Content::InFile(Extent {
                path: share.path.to_owned(),
                offset: self.raw_offset(share),
                sample_type: self.sample_type,
                count: span.len(),
            }));
        }
        let mut samples = Samples::zeroed(self.sample_type, if is_raw { span.len() } else { 0 })?;
        let (size, mut filled) = (self.sample_type.size(), 0);
        if !is_raw {
            let encoded: u64 =
                shares.iter().map(|share| share.encoded.end - share.encoded.start).sum();
            samples.reserve(
                span.len().min((encoded.saturating_mul(USUAL_RATIO) / size as u64) as usize),
            )?;
        }
        for share in &shares {
            let outcome = if is_raw {
                let bytes = &mut samples.bytes_mut()[filled * size..][..share.wanted.len() * size];
                read_at(share.path, self.raw_offset(share), bytes)
            } else {
                self.decode(share, held, &mut samples)
            };
            outcome.map_err(|kind| blame(share.path, kind))?;
            filled += share.wanted.len();
        }
        if self.encoding != Encoding::Text {
            samples.make_native(self.endian);
        }
        Ok(samples.into())
    }

    /// Where the wanted samples of a raw file begin.
    fn raw_offset(&self, share: &Share) -> u64 {
        share.encoded.start + self.skip + (share.wanted.start * self.sample_type.size()) as u64
    }

    /// Finds a file's data, and refuses a file that is too short to hold `count` samples.
    fn locate(&self, path: &Path, count: usize) -> Result<Range<u64>> {
        let mut reader = open(path)?;
        let length = reader.get_ref().metadata()?.len();
        let promised = ((count * self.sample_type.size()) as u64).saturating_add(self.skip);
        let start = match self.lead {
            Lead::Rest => length.saturating_sub(promised),
            Lead::Known { bytes, lines } => {
                reader.seek(SeekFrom::Start(bytes.min(length)))?;
                for _ in 0..lines {
                    if reader.skip_until(b'\n')? == 0 {
                        break;
                    }
                }
                reader.stream_position()?
            }
        };
        let least = match self.encoding {
            Encoding::Raw | Encoding::Hex => promised,
            Encoding::Gzip | Encoding::Zlib => promised / MAX_DEFLATE_RATIO,
            Encoding::Text => count as u64,
            Encoding::Bzip2 => 1,
        };
        if length.saturating_sub(start) < least {
            Err(ErrorKind::Truncated)
        } else {
            Ok(start..length)
        }
    }

    /// Appends the wanted samples of a file that holds `held` and is not raw.
    fn decode(&self, share: &Share, held: usize, samples: &mut Samples) -> Result<()> {
        let mut reader = open(share.path)?;
        reader.seek(SeekFrom::Start(share.encoded.start))?;
        let mut stream: Box<dyn Read> = match self.encoding {
            Encoding::Gzip => Box::new(GzipMembers::new(reader)),
            Encoding::Zlib => Box::new(inflate::Reader::new(Format::Zlib, reader)),
            Encoding::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(reader)),
            Encoding::Raw | Encoding::Text | Encoding::Hex => Box::new(reader),
        };
        discard(&mut stream, self.skip)?;
        match self.encoding {
            Encoding::Text => return parse_text(&io::read_to_string(stream)?, share, samples),
            Encoding::Hex => {
                stream = Box::new(io::Cursor::new(unhex(&io::read_to_string(stream)?)?))
            }
            _ => {}
        }
        let size = self.sample_type.size();
        discard(&mut stream, (share.wanted.start * size) as u64)?;
        for start in share.wanted.clone().step_by(STEP / size) {
            stream.read_exact(samples.grow((share.wanted.end - start).min(STEP / size))?)?;
        }
        if share.wanted.end == held {
            // Reading on makes the decoder compare its checksum.
            stream.take(1).read_to_end(&mut Vec::new())?;
        }
        Ok(())
    }
}

/// The members of a gzip file as one stream, passing over any padding after the last.
///
/// `sirocco` inflates a noisy scan three times as fast as `flate2` does.
struct GzipMembers(Option<inflate::Reader<BufReader<File>>>);

impl GzipMembers {
    fn new(reader: BufReader<File>) -> Self {
        Self(Some(inflate::Reader::new(Format::Gzip, reader)))
    }
}

impl Read for GzipMembers {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let count = member.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            let has_next = member.get_mut().fill_buf()?.starts_with(&[0x1f]);
            self.0 =
                self.0.take().filter(|_| has_next).and_then(|last| Self::new(last.into_inner()).0);
        }
        Ok(0)
    }
}

/// Opens a regular file. A header may name a pipe or a device, which would never end.
pub fn open(path: &Path) -> Result<BufReader<File>> {
    if !path.metadata()?.is_file() {
        return Err(ErrorKind::unsuitable("this is not a regular file; name an image file"));
    }
    Ok(BufReader::with_capacity(32 << 10, File::open(path)?))
}

/// Fills `bytes` from an offset in a file, on all threads.
pub fn read_at(path: &Path, offset: u64, bytes: &mut [u8]) -> Result<()> {
    bytes.par_chunks_mut(BLOCK).enumerate().try_for_each(|(index, block)| {
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(offset + (index * BLOCK) as u64))?;
        Ok(file.read_exact(block)?)
    })
}

fn discard(stream: &mut impl Read, count: u64) -> Result<()> {
    let discarded = io::copy(&mut stream.take(count), &mut io::sink())?;
    if discarded < count { Err(ErrorKind::Truncated) } else { Ok(()) }
}

fn parse_text(text: &str, share: &Share, samples: &mut Samples) -> Result<()> {
    let words = text.split(|letter: char| letter.is_whitespace() || letter == ',');
    let mut words = words.filter(|word| !word.is_empty()).skip(share.wanted.start);
    share
        .wanted
        .clone()
        .try_for_each(|_| samples.push_text(words.next().ok_or(ErrorKind::Truncated)?))
}

fn unhex(text: &str) -> Result<Vec<u8>> {
    let digits =
        text.chars().filter(|letter| !letter.is_whitespace()).map(|letter| letter.to_digit(16));
    let digits: Vec<u8> = digits
        .map(|digit| digit.map(|digit| digit as u8))
        .collect::<Option<_>>()
        .ok_or_else(|| ErrorKind::damaged("its data is not hexadecimal"))?;
    Ok(digits.chunks_exact(2).map(|pair| pair[0] << 4 | pair[1]).collect())
}
