//! PackBits, the run-length coding of TIFF and of DICOM.

use crate::io::error::{ErrorKind, Outcome};

/// Two bytes stand for at most 128.
pub const MAX_RATIO: u64 = 64;

/// Fills as many places as the data has bytes for, and returns their number. More data than a
/// byte of padding beyond the last place is damage.
pub fn unpack<'a>(
    mut packed: &[u8],
    mut places: impl ExactSizeIterator<Item = &'a mut u8>,
) -> Outcome<usize> {
    let room = places.len();
    while let Some((&header, rest)) = packed.split_first().filter(|_| places.len() > 0) {
        packed = rest;
        match usize::from(header) {
            header @ 0..128 => {
                let Some(bytes) = packed.split_off(..=header) else { break };
                bytes.iter().zip(&mut places).for_each(|(&byte, place)| *place = byte);
            }
            128 => {}
            header => {
                let Some(&byte) = packed.split_off_first() else { break };
                places.by_ref().take(257 - header).for_each(|place| *place = byte);
            }
        }
    }
    // Some writers pad the samples to an even number, and then the coded bytes too.
    if places.len() == 0 && packed.len() > 3 {
        return Err(ErrorKind::damaged("its runs go on beyond the image"));
    }
    Ok(room - places.len())
}
