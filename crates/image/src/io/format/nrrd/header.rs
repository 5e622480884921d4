//! The fields of a NRRD header, and where they put the data.

use crate::io::array::{Encoding, Endian, Lead, SampleType, Skip, Storage};
use crate::io::error::{ErrorKind, Outcome, quote};
use crate::io::file;
use crate::io::header::text::{self, Fields, Lines};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// A parsed header.
pub struct Header {
    /// The `name: value` lines.
    pub fields: Fields,
    /// The `key:=value` lines.
    pub pairs: BTreeMap<String, String>,
    data_files: Vec<PathBuf>,
    /// The bytes of header at the start of each data file.
    attached_length: u64,
}

impl Header {
    /// Reads an attached or a detached header.
    pub fn read(path: &Path) -> Outcome<Self> {
        let mut lines = Lines::new(file::open(path)?);
        if !lines.next_line()?.is_some_and(|magic| magic.starts_with("NRRD")) {
            return Err(ErrorKind::damaged("it does not begin with `NRRD`"));
        }
        let folder = path.parent().unwrap_or(path);
        let (mut fields, mut pairs) = (Fields::default(), BTreeMap::new());
        let is_list = |value: &str| value.split(' ').next() == Some("LIST");
        while let Some(line) = lines.next_line()?.filter(|line| !line.is_empty()) {
            let Some((name, value)) = line.split_once(':').filter(|_| !line.starts_with('#'))
            else {
                continue;
            };
            if let Some(value) = value.strip_prefix('=') {
                pairs.insert(name.to_owned(), value.to_owned());
            } else {
                fields.insert(name, value);
            }
            if fields.get("data file").is_some_and(is_list) {
                break;
            }
        }
        let (data_files, attached_length) = match fields.get("data file") {
            None => (vec![path.to_owned()], lines.position()),
            Some(value) if is_list(value) => (lines.file_list(folder)?, 0),
            Some(value) => (
                text::numbered_files(value, folder)?.unwrap_or_else(|| vec![folder.join(value)]),
                0,
            ),
        };
        Ok(Self { fields, pairs, data_files, attached_length })
    }

    /// Where the array lies and how it is encoded.
    pub fn storage(&self) -> Outcome<Storage> {
        let word = |name| self.fields.require(name).map(str::to_ascii_lowercase);
        let sample_type = sample_type(&word("type")?)?;
        let encoding = encoding(&word("encoding")?)?;
        let endian = if sample_type.size() == 1 || encoding == Encoding::Text {
            Endian::NATIVE
        } else {
            match word("endian")?.as_str() {
                "little" => Endian::Little,
                "big" => Endian::Big,
                _ => return Err(text::invalid("endian")),
            }
        };
        let lines = self.fields.number("line skip")?.unwrap_or(0);
        let lead = Lead { bytes: self.attached_length, lines };
        let skip = match self.fields.number::<i64>("byte skip")?.unwrap_or(0) {
            -1 if !matches!(encoding, Encoding::Text | Encoding::Hex) => Skip::Rest,
            ..0 => return Err(text::invalid("byte skip")),
            bytes => Skip::Bytes(bytes as u64),
        };
        Ok(Storage { files: self.data_files.clone(), sample_type, endian, encoding, lead, skip })
    }
}

fn sample_type(name: &str) -> Outcome<SampleType> {
    Ok(match name.trim_end_matches("_t") {
        "int8" | "signed char" => SampleType::I8,
        "uint8" | "uchar" | "unsigned char" => SampleType::U8,
        "int16" | "short" | "short int" | "signed short" | "signed short int" => SampleType::I16,
        "uint16" | "ushort" | "unsigned short" | "unsigned short int" => SampleType::U16,
        "int32" | "int" | "signed int" => SampleType::I32,
        "uint32" | "uint" | "unsigned int" => SampleType::U32,
        "int64" | "longlong" | "long long" | "long long int" => SampleType::I64,
        "signed long long" | "signed long long int" => SampleType::I64,
        "uint64" | "ulonglong" | "unsigned long long" | "unsigned long long int" => SampleType::U64,
        "float" => SampleType::F32,
        "double" => SampleType::F64,
        _ => {
            return Err(ErrorKind::unsupported(format!(
                "its type {} is no number; save the voxels as integers or floats",
                quote(name)
            )));
        }
    })
}

fn encoding(name: &str) -> Outcome<Encoding> {
    Ok(match name {
        "raw" => Encoding::Raw,
        "gz" | "gzip" => Encoding::Deflate,
        "bz2" | "bzip2" => Encoding::Bzip2,
        "txt" | "text" | "ascii" => Encoding::Text,
        "hex" => Encoding::Hex,
        _ => {
            return Err(ErrorKind::unsupported(format!(
                "its encoding {} is not read; save it raw or with gzip",
                quote(name)
            )));
        }
    })
}
