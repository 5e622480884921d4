//! The names and colours that TotalSegmentator and Connectome Workbench keep in a header's extension.

use super::header::{Header, VOX_OFFSET};
use crate::io::array::{Encoding, Endian};
use crate::io::codec::inflate;
use crate::io::error::Outcome;
use crate::io::file;
use crate::io::header::{Legend, xml};
use std::io::Read;
use std::path::Path;

/// The most bytes of a header with its extensions that are read.
const LONGEST: u64 = 16 << 20;

/// Empty if the file has no table, or one that cannot be read: its voxels are still good.
pub fn read(path: &Path, header: &Header, encoding: Encoding) -> Outcome<Legend> {
    let (first, length) = (header.least_data_offset(), header.get(VOX_OFFSET)[0] as u64);
    let mut bytes = Vec::new();
    if length > first {
        let reader: Box<dyn Read> = match encoding {
            Encoding::Raw => Box::new(file::open(path)?),
            _ => Box::new(inflate::Stream::wrapped(file::open(path)?)?),
        };
        reader.take(length.min(LONGEST)).read_to_end(&mut bytes)?;
    }
    // Each extension begins with its whole length and a code, which TotalSegmentator leaves 0.
    let mut rest = bytes.get(first as usize..).unwrap_or_default();
    let mut extensions = std::iter::from_fn(|| {
        let number =
            if header.endian == Endian::Big { u32::from_be_bytes } else { u32::from_le_bytes };
        let (extension, later) = rest.split_at_checked(number(*rest.first_chunk()?) as usize)?;
        rest = later;
        extension.get(8..)
    });
    Ok(extensions
        .find_map(|extension| parse(&String::from_utf8_lossy(extension)))
        .unwrap_or_default())
}

fn parse(text: &str) -> Option<Legend> {
    let mut legend = Legend::default();
    for label in xml::elements(text, &["Label"]).ok().filter(|labels| !labels.is_empty())? {
        let Ok(Some(key)) = label.attributes.number("Key") else { continue };
        legend.add(
            key,
            &label.text,
            ["Red", "Green", "Blue"].into_iter().filter_map(|part| label.attributes.get(part)),
        );
    }
    Some(legend)
}
