//! The marker segments that every JPEG stream begins with (ITU-T T.81, annex B).

pub const START_OF_IMAGE: [u8; 2] = [0xff, 0xd8];
/// JPEG 2000 ends with the same marker.
pub const END_OF_IMAGE: [u8; 2] = [0xff, 0xd9];

const START_OF_SCAN: u8 = 0xda;
const FIRST_APPLICATION: u8 = 0xe0;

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
