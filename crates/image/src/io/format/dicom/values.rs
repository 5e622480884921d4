//! What the stored values of a frame stand for.

use super::attributes::DataSet;
use super::file::DicomFile;
use crate::Rescale;
use crate::io::error::{ErrorKind, Outcome};
use dicom_core::Tag;
use dicom_dictionary_std::tags;
use std::ops::RangeInclusive;

#[derive(Clone, PartialEq)]
pub struct Values {
    /// A modality table, which stands in for the slope and the intercept (PS3.3 C.11.1).
    pub table: Option<LookUpTable>,
    pub rescale: Rescale,
    pub padding: Option<RangeInclusive<f64>>,
}

/// A look-up table. Values beyond its ends take the first or the last entry.
#[derive(Clone, PartialEq)]
pub struct LookUpTable {
    /// The stored value of the first entry.
    first: f64,
    pub entries: Vec<u16>,
}

impl Values {
    pub fn of(file: &DicomFile, frame: usize) -> Outcome<Self> {
        let number = |tag| file.number(frame, tag);
        let item =
            file.scopes(frame).find_map(|scope| scope.items(tags::MODALITY_LUT_SEQUENCE).first());
        let table =
            item.map(|item| LookUpTable::new(file, item, [tags::LUT_DESCRIPTOR, tags::LUT_DATA]));
        let slope = number(tags::RESCALE_SLOPE).or(number(tags::DOSE_GRID_SCALING));
        let rescale = Rescale {
            slope: slope.filter(|slope| slope.is_normal()).unwrap_or(1.0),
            intercept: number(tags::RESCALE_INTERCEPT).unwrap_or(0.0),
        };
        let [value, limit] = match number(tags::FLOAT_PIXEL_PADDING_VALUE) {
            Some(value) => [Some(value), number(tags::FLOAT_PIXEL_PADDING_RANGE_LIMIT)],
            None => [tags::PIXEL_PADDING_VALUE, tags::PIXEL_PADDING_RANGE_LIMIT]
                .map(|tag| number(tag).map(|word| as_stored(file, word))),
        };
        let padding = value
            .map(|value| value.min(limit.unwrap_or(value))..=value.max(limit.unwrap_or(value)));
        // GE marks 0 as padding in every MR image, where it is also the signal of air and bone.
        let is_signal = file.text(tags::MODALITY) == "MR" && padding == Some(0.0..=0.0);
        let is_grey = number(tags::SAMPLES_PER_PIXEL).is_none_or(|count| count == 1.0);
        Ok(Self {
            table: table.transpose()?,
            rescale,
            padding: padding.filter(|_| is_grey && !is_signal),
        })
    }

    /// The real value of a stored one; NaN for padding.
    #[inline]
    pub fn real(&self, stored: f64) -> f32 {
        match &self.table {
            _ if self.padding.as_ref().is_some_and(|padding| padding.contains(&stored)) => f32::NAN,
            Some(table) => table.entry(stored).into(),
            None => self.rescale.apply(stored) as f32,
        }
    }
}

impl LookUpTable {
    /// From the tags of its descriptor and its data.
    pub fn new(file: &DicomFile, scope: &DataSet, [descriptor, data]: [Tag; 2]) -> Outcome<Self> {
        let (words, invalid) =
            (scope.numbers(data), || ErrorKind::damaged("a look-up table is incomplete"));
        let &[count, first, bits] = scope.numbers(descriptor) else { return Err(invalid()) };
        let count = usize::from((count as i32 as u16).wrapping_sub(1)) + 1;
        let words = words.iter().map(|&word| word as i32 as u16);
        // Entries of 8 bits come two to a word, though some writers give each its own.
        let entries: Vec<u16> = if bits <= 8.0 && words.len() < count {
            words.flat_map(|word| [word & 0xff, word >> 8]).take(count).collect()
        } else {
            words.take(count).collect()
        };
        (entries.len() == count)
            .then(|| Self { first: as_stored(file, first), entries })
            .ok_or_else(invalid)
    }

    #[inline]
    pub fn entry(&self, stored: f64) -> u16 {
        self.entries[((stored - self.first) as usize).min(self.entries.len() - 1)]
    }
}

/// A number of 16 bits that has a sign just if the pixels do, whatever its representation says.
fn as_stored(file: &DicomFile, word: f64) -> f64 {
    let is_signed = file.number(0, tags::PIXEL_REPRESENTATION) == Some(1.0);
    if is_signed { (word as i32 as i16).into() } else { (word as i32 as u16).into() }
}
