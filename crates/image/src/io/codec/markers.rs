//! The marker segments that every JPEG stream begins with (ITU-T T.81, annex B).

pub const START_OF_IMAGE: [u8; 2] = [0xff, 0xd8];
/// JPEG 2000 ends with the same marker.
pub const END_OF_IMAGE: [u8; 2] = [0xff, 0xd9];

const HUFFMAN_TABLES: u8 = 0xc4;
const START_OF_SCAN: u8 = 0xda;
const FIRST_APPLICATION: u8 = 0xe0;

/// The most bits in a Huffman code.
pub const MAX_CODE: usize = 16;

/// A Huffman table: its class and number, how many codes it has of each length, and their values.
pub type HuffmanTable<'a> = (u8, &'a [u8], &'a [u8]);

/// A stream, taken apart up to its first scan.
pub struct Segments<'a> {
    /// Each marker before the scan, with the bytes of its segment.
    pub before: Vec<(u8, &'a [u8])>,
    pub scan: &'a [u8],
    /// The coded data and all after it.
    pub rest: &'a [u8],
}

impl<'a> Segments<'a> {
    pub fn of(stream: &'a [u8]) -> Option<Self> {
        let (mut rest, mut before) = (stream.strip_prefix(&START_OF_IMAGE)?, Vec::new());
        loop {
            // Fill bytes may come before a marker, and some writers leave others there.
            rest = &rest[rest.windows(2).position(|pair| matches!(pair, [0xff, 1..=0xfe]))?..];
            let &[_, marker, high, low] = rest.split_off(..4)? else { return None };
            let body = rest.split_off(..word(high, low).checked_sub(2)?)?;
            if marker == START_OF_SCAN {
                return Some(Self { before, scan: body, rest });
            }
            before.push((marker, body));
        }
    }

    /// The tables before the scan, in order, up to any that is cut short.
    pub fn huffman_tables(&self) -> impl Iterator<Item = HuffmanTable<'a>> {
        let segments = self.before.iter().filter(|(marker, _)| *marker == HUFFMAN_TABLES);
        segments.flat_map(|&(_, mut body)| {
            std::iter::from_fn(move || {
                let (&slot, counts) = (body.split_off_first()?, body.split_off(..MAX_CODE)?);
                let count = counts.iter().map(|&count| usize::from(count)).sum();
                Some((slot, counts, body.split_off(..count)?))
            })
        })
    }

    /// Whether zeros interrupt the data of a sequential stream, as those of a lost sector do. Zero
    /// bits repeat each table's first code, which in a sound stream only flat blocks do for long.
    pub fn has_hole(&self) -> bool {
        let Some(at) = self.rest.as_chunks::<256>().0.iter().position(|run| *run == [0; 256])
        else {
            return false;
        };
        let (before, after) = self.rest.split_at(256 * at);
        let next = after.iter().position(|&byte| byte != 0).unwrap_or(0);
        let is_padding = has_end(before) || after[next..].starts_with(&END_OF_IMAGE);
        !is_padding && self.huffman_tables().any(|(.., values)| values.first() != Some(&0))
    }

    /// The stream without the segments of applications, and without comments.
    pub fn without_applications(&self) -> Vec<u8> {
        let mut stream = START_OF_IMAGE.to_vec();
        let kept = self.before.iter().filter(|(marker, _)| *marker < FIRST_APPLICATION);
        for &(marker, body) in kept.chain([&(START_OF_SCAN, self.scan)]) {
            stream.extend([[0xff, marker], (body.len() as u16 + 2).to_be_bytes()].as_flattened());
            stream.extend(body);
        }
        stream.extend(self.rest);
        stream
    }
}

/// Whether coded data has its last marker, which a cut or zeroed stream lacks.
pub fn has_end(data: &[u8]) -> bool {
    data.windows(2).rev().any(|pair| pair == END_OF_IMAGE)
}

pub fn word(high: u8, low: u8) -> usize {
    u16::from_be_bytes([high, low]).into()
}
