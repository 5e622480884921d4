//! Lossless JPEG (ITU-T T.81, annex H), the commonest compression in hospital archives.
//!
//! Each sample is a Huffman-coded difference from a prediction. `zune-jpeg` does not read it, and
//! `jpeg-decoder` does not start its predictions afresh after a restart marker.

use super::Shape;
use super::markers::{MAX_CODE, Segments, word};

const RESTART_INTERVAL: u8 = 0xdd;

/// The bits that are looked up at once; few enough for the table to stay in the nearest cache.
const SHORT_CODE: usize = 10;

/// Writers pad their data with a few bytes at most. More that are left over mean damage.
const MAX_PADDING: usize = 16;

/// Fills in a frame's samples, with each pixel's colours together. `None` if the stream is damaged,
/// or keeps its colours in separate scans.
pub fn decode(stream: &Segments, precision: u8, shape: Shape, samples: &mut [u16]) -> Option<()> {
    let scan = Scan::new(stream, precision, shape)?;
    let row_length = shape.width * shape.colours;
    let mut rest = stream.rest;
    for interval in samples.chunks_mut(row_length * scan.rows_per_restart) {
        let mut bits = Bits::until_marker(&mut rest);
        let mut above: &[u16] = &[];
        for row in interval.chunks_exact_mut(row_length) {
            for (sample, table) in row.iter_mut().zip(scan.tables.iter().cycle()) {
                *sample = bits.difference(table)?;
            }
            scan.add_predictions(row, above);
            above = row;
        }
        if bits.bytes.len() - bits.position / 8 > size_of::<u64>() + MAX_PADDING {
            return None;
        }
    }
    samples.iter_mut().for_each(|sample| *sample <<= scan.dropped_bits);
    Some(())
}

struct Scan {
    /// One for each colour.
    tables: Vec<Codes>,
    predictor: u8,
    /// The prediction for the first pixel.
    middle: u16,
    dropped_bits: u8,
    rows_per_restart: usize,
}

impl Scan {
    fn new(stream: &Segments, precision: u8, shape: Shape) -> Option<Self> {
        let mut segments = stream.before.iter().rev();
        let interval = match segments.find(|(marker, _)| *marker == RESTART_INTERVAL) {
            Some(&(_, &[high, low])) => word(high, low),
            _ => 0,
        };
        let &[_, ref colours @ .., predictor @ 1..=7, _, dropped_bits] = stream.scan else {
            return None;
        };
        if colours.len() != 2 * shape.colours
            || dropped_bits >= precision
            || interval % shape.width != 0
        {
            return None;
        }
        let tables = colours.chunks(2).map(|colour| {
            let own = stream.huffman_tables().filter(|&(slot, ..)| slot == colour[1] >> 4);
            let (_, counts, values) = own.last()?;
            Some(Codes::new(counts, values))
        });
        Some(Self {
            tables: tables.collect::<Option<_>>()?,
            predictor,
            middle: 1 << (precision - dropped_bits - 1),
            dropped_bits,
            rows_per_restart: if interval == 0 { shape.height } else { interval / shape.width },
        })
    }

    /// Turns a row of differences into samples. Its first pixel has only what is above it to go
    /// by, and the first row after a restart, with nothing above, only what is to the left.
    fn add_predictions(&self, row: &mut [u16], above: &[u16]) {
        let colours = self.tables.len();
        for (at, sample) in row[..colours].iter_mut().enumerate() {
            *sample = sample.wrapping_add(*above.get(at).unwrap_or(&self.middle));
        }
        if colours == 1 && self.predictor == 1 {
            // Nearly every file is of this kind, and its running sum can stay in a register.
            row.iter_mut().fold(0, |left, sample| {
                *sample = sample.wrapping_add(left);
                *sample
            });
            return;
        }
        for (left, at) in (colours..row.len()).enumerate() {
            let prediction =
                above.get(at).map_or(row[left], |&up| self.predict([row[left], up, above[left]]));
            row[at] = row[at].wrapping_add(prediction);
        }
    }

    /// Table H.1, from the samples to the left, above, and above the left.
    #[inline(always)]
    fn predict(&self, neighbours: [u16; 3]) -> u16 {
        let [a, b, c] = neighbours.map(i32::from);
        let prediction = match self.predictor {
            1 => a,
            2 => b,
            3 => c,
            4 => a + b - c,
            5 => a + ((b - c) >> 1),
            6 => b + ((a - c) >> 1),
            _ => (a + b) / 2,
        };
        prediction as u16
    }
}

/// A Huffman code's own length, and that of the difference which follows it.
#[derive(Clone, Copy)]
struct Code {
    length: u8,
    difference_length: u8,
}

struct Codes {
    /// Each code, after the least 16 bits that lie beyond it.
    all: Vec<(u32, Code)>,
    /// The code that any [`SHORT_CODE`] bits begin with, unless it is longer.
    short: [Option<Code>; 1 << SHORT_CODE],
}

impl Codes {
    /// From the number of codes of each length, and their values in order.
    fn new(counts: &[u8], values: &[u8]) -> Self {
        let lengths = (1..)
            .zip(counts)
            .flat_map(|(length, &count)| std::iter::repeat_n(length, count.into()));
        let all = lengths.zip(values).scan(0, |end, (length, &difference_length)| {
            *end += 1 << (MAX_CODE - usize::from(length));
            Some((*end, Code { length, difference_length }))
        });
        let mut table = Self { all: all.collect(), short: [None; _] };
        table.short = std::array::from_fn(|bits| {
            let code = table.search((bits << (MAX_CODE - SHORT_CODE)) as u32);
            code.filter(|code| usize::from(code.length) <= SHORT_CODE)
        });
        table
    }

    /// The code that 16 bits begin with.
    fn search(&self, bits: u32) -> Option<Code> {
        self.all.get(self.all.partition_point(|&(end, _)| end <= bits)).map(|&(_, code)| code)
    }
}

/// Coded data without its stuffing, and a place in it.
struct Bits {
    /// Ends in a word of padding, so that a whole word can be read at any bit of the data.
    bytes: Vec<u8>,
    position: usize,
}

impl Bits {
    /// Takes the data before the next marker, and the marker, from a stream.
    fn until_marker(stream: &mut &[u8]) -> Self {
        let mut bytes = Vec::new();
        while let Some(escape) = stream.iter().position(|&byte| byte == 0xff) {
            bytes.extend_from_slice(&stream[..escape]);
            *stream = &stream[escape..];
            while stream.first() == Some(&0xff) {
                *stream = &stream[1..];
            }
            if stream.split_off_first() != Some(&0) {
                break;
            }
            bytes.push(0xff);
        }
        bytes.extend([0; size_of::<u64>()]);
        Self { bytes, position: 0 }
    }

    /// The next difference, modulo 2^16.
    #[inline(always)]
    fn difference(&mut self, table: &Codes) -> Option<u16> {
        let word = u64::from_be_bytes(*self.bytes.get(self.position / 8..)?.first_chunk()?)
            << (self.position % 8);
        let code = match table.short[(word >> (64 - SHORT_CODE)) as usize] {
            Some(code) => code,
            None => table.search((word >> (64 - MAX_CODE)) as u32)?,
        };
        let (difference, used) = match code.difference_length {
            17.. => return None,
            16 => (1 << 15, 0),
            length => {
                // Bits that begin with 0 stand for the negative numbers of that length.
                let value = (word << code.length >> 1 >> (63 - length)) as u16;
                let all_ones = (1 << length) - 1;
                (value.wrapping_sub(all_ones * u16::from(value <= all_ones / 2)), length)
            }
        };
        self.position += usize::from(code.length + used);
        (self.position <= 8 * (self.bytes.len() - size_of::<u64>())).then_some(difference)
    }
}
