//! One DICOM file: its attributes, and where its pixels lie. Those stay on disk until their slice
//! is wanted.

use super::attributes::{DataSet, Value};
use super::elements::{Pixels, Reader};
use crate::io::array::Endian;
use crate::io::codec::inflate;
use crate::io::error::{ErrorKind, Outcome, quote};
use crate::io::file;
use dicom_core::Tag;
use dicom_dictionary_std::{tags, uids};
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

/// GE's own syntax: implicit and little-endian, but for the pixels.
const GE_BIG_ENDIAN_PIXELS: &str = "1.2.840.113619.5.2";

/// Without these the values or the geometry would be wrong, so they must be numbers.
const MEASURES: [Tag; 6] = [
    tags::RESCALE_SLOPE,
    tags::RESCALE_INTERCEPT,
    tags::PIXEL_SPACING,
    tags::IMAGE_POSITION_PATIENT,
    tags::IMAGE_ORIENTATION_PATIENT,
    tags::NUMBER_OF_FRAMES,
];

pub struct DicomFile {
    pub path: PathBuf,
    /// With those of the file meta group.
    pub attributes: DataSet,
    pub pixels: Pixels,
    /// The byte order of plain pixels.
    pub endian: Endian,
    /// The data set, if the file holds it deflated.
    inflated: Option<Vec<u8>>,
}

impl DicomFile {
    /// Reads a file up to its pixels. One with no preamble is a bare data set.
    pub fn open(path: &Path) -> Outcome<Self> {
        let mut reader = Reader::new(file::open(path)?, file::length(path)?);
        let (mut attributes, mut inflated) = (reader.meta()?, None);
        let syntax = attributes.text(tags::TRANSFER_SYNTAX_UID).to_owned();
        let (pixels, endian) = if syntax == uids::DEFLATED_EXPLICIT_VR_LITTLE_ENDIAN {
            let bytes = inflated.insert(Vec::new());
            inflate::Stream::bare(reader.into_source()).read_to_end(bytes)?;
            let mut reader = Reader::new(Cursor::new(&bytes), bytes.len() as u64);
            let pixels = reader.data_set(Endian::Little, &mut attributes)?;
            // The stream has no checksum, but damage changes its length.
            reader.rest()?;
            (pixels, Endian::Little)
        } else {
            let endian = reader.guess_endian()?;
            let pixels = reader.data_set(endian, &mut attributes)?;
            (pixels, if syntax == GE_BIG_ENDIAN_PIXELS { Endian::Big } else { endian })
        };
        let file = Self { path: path.to_owned(), attributes, pixels, endian, inflated };
        if matches!(file.pixels, Pixels::None) && file.number(0, tags::BITS_ALLOCATED).is_some() {
            return Err(ErrorKind::Truncated);
        }
        let groups =
            [tags::SHARED_FUNCTIONAL_GROUPS_SEQUENCE, tags::PER_FRAME_FUNCTIONAL_GROUPS_SEQUENCE];
        let scopes =
            groups.iter().flat_map(|&tag| file.attributes.items(tag)).chain([&file.attributes]);
        for (scope, tag) in scopes.flat_map(|scope| MEASURES.map(|tag| (scope, tag))) {
            if let Some(Value::Text(text)) = scope.0.get(&tag) {
                return Err(ErrorKind::damaged(format_args!(
                    "{tag} is {}, not a number",
                    quote(text)
                )));
            }
        }
        Ok(file)
    }

    /// The functional groups of one frame of an enhanced file.
    pub fn groups_of(&self, frame: usize) -> Option<&DataSet> {
        self.attributes.items(tags::PER_FRAME_FUNCTIONAL_GROUPS_SEQUENCE).get(frame)
    }

    /// Where an attribute of one frame may be, in order: with that frame, with all frames, in the
    /// file itself, or with the detector of a nuclear medicine image.
    pub fn scopes(&self, frame: usize) -> impl Iterator<Item = &DataSet> {
        let first = |tag| self.attributes.items(tag).first();
        let shared = first(tags::SHARED_FUNCTIONAL_GROUPS_SEQUENCE);
        let detector = first(tags::DETECTOR_INFORMATION_SEQUENCE);
        [self.groups_of(frame), shared, Some(&self.attributes), detector].into_iter().flatten()
    }

    /// The numbers in an attribute of one frame; none if it is absent.
    pub fn numbers(&self, frame: usize, tag: Tag) -> &[f64] {
        self.scopes(frame)
            .map(|scope| scope.numbers(tag))
            .find(|all| !all.is_empty())
            .unwrap_or(&[])
    }

    /// The first of them.
    pub fn number(&self, frame: usize, tag: Tag) -> Option<f64> {
        self.numbers(frame, tag).first().copied()
    }

    /// An attribute's text; empty if it is absent.
    pub fn text(&self, tag: Tag) -> &str {
        self.attributes.text(tag)
    }

    /// Whether its image type has a word.
    pub fn has_type(&self, word: &str) -> bool {
        self.text(tags::IMAGE_TYPE).split('\\').any(|part| part.trim() == word)
    }

    /// Fills `bytes` from an offset within [`pixels`](Self::pixels).
    pub fn read_at(&self, offset: u64, bytes: &mut [u8]) -> Outcome<()> {
        match &self.inflated {
            Some(inflated) => {
                Ok(inflated.get(offset as usize..).unwrap_or_default().read_exact(bytes)?)
            }
            None => file::read_at(&self.path, offset, bytes),
        }
    }
}
