//! Reads XML polydata. Labels come from a cell or point array named `label`.

use super::numbers::{NumberType, parse_number, whole_numbers};
use super::payload::Payload;
use super::{not_polydata, split_cells};
use crate::io::mesh::soup::{CellKind, Soup};
use crate::io::{ErrorKind, Space};
use quick_xml::events::{BytesStart, Event};

/// In the order in which cell data counts them.
const SECTIONS: [(&str, Option<CellKind>); 4] = [
    ("Verts", None),
    ("Lines", Some(CellKind::Line)),
    ("Polys", Some(CellKind::Polygon)),
    ("Strips", Some(CellKind::Strip)),
];

pub(in crate::io::mesh) fn parse(bytes: &[u8]) -> Result<Soup, ErrorKind> {
    let file = XmlFile::scan(bytes)?;
    let space = match file.strings("SPACE")?.first().map(String::as_str) {
        Some("RAS") => Some(Space::Ras),
        Some("LPS") => Some(Space::Lps),
        _ => None,
    };
    let mut soup = Soup { space, ..Soup::default() };
    for piece in &file.pieces {
        file.add_piece(piece, &mut soup)?;
    }
    let labels = file.indices(&file.fields, "FieldData", "labels")?;
    for (label, name) in labels.iter().zip(file.strings("names")?) {
        soup.groups.entry(*label).and_modify(|group| group.name = name);
    }
    Ok(soup)
}

/// An array that has been found but not decoded.
struct Array {
    parent: String,
    name: String,
    type_name: String,
    format: String,
    offset: String,
    text: String,
}

#[derive(Default)]
struct XmlFile<'a> {
    big_endian: bool,
    size_type: String,
    is_compressed: bool,
    fields: Vec<Array>,
    pieces: Vec<Vec<Array>>,
    appended: &'a [u8],
    appended_is_base64: bool,
}

impl<'a> XmlFile<'a> {
    /// Stops at the appended data, which need not be XML.
    fn scan(bytes: &'a [u8]) -> Result<Self, ErrorKind> {
        let (mut file, mut parent) = (Self::default(), String::new());
        let mut reader = quick_xml::Reader::from_reader(bytes);
        reader.config_mut().expand_empty_elements = true;
        loop {
            let tag = match reader.read_event().map_err(ErrorKind::damaged)? {
                Event::Start(tag) => tag,
                Event::End(tag) if tag.name().as_ref() == "VTKFile" => return Ok(file),
                Event::Eof if file.size_type.is_empty() => return Err(not_polydata()),
                Event::Eof => return Err(ErrorKind::Truncated),
                _ => continue,
            };
            match tag.name().as_ref() {
                "VTKFile" => file.read_header(&tag)?,
                "Piece" => file.pieces.push(Vec::new()),
                "DataArray" | "Array" => {
                    let text = match reader.read_event().map_err(ErrorKind::damaged)? {
                        Event::Text(text) => text.to_string(),
                        _ => String::new(),
                    };
                    let [name, type_name, format, offset] =
                        ["Name", "type", "format", "offset"].map(|name| attribute(&tag, name));
                    let piece = file.pieces.last_mut().filter(|_| parent != "FieldData");
                    let array =
                        Array { parent: parent.clone(), name, type_name, format, offset, text };
                    piece.unwrap_or(&mut file.fields).push(array);
                }
                "AppendedData" => {
                    let mut halves = reader.get_ref().splitn(2, |&byte| byte == b'_');
                    file.appended = halves.nth(1).unwrap_or_default();
                    file.appended_is_base64 = attribute(&tag, "encoding") == "base64";
                    return Ok(file);
                }
                "InformationKey" | "Value" => {}
                name => parent = name.to_owned(),
            }
        }
    }

    fn read_header(&mut self, tag: &BytesStart) -> Result<(), ErrorKind> {
        if attribute(tag, "type") != "PolyData" {
            return Err(not_polydata());
        }
        self.big_endian = attribute(tag, "byte_order") == "BigEndian";
        self.size_type = attribute(tag, "header_type");
        if self.size_type.is_empty() {
            self.size_type = "UInt32".into();
        }
        self.is_compressed = match attribute(tag, "compressor").as_str() {
            "" => false,
            "vtkZLibDataCompressor" => true,
            other => {
                let reason =
                    format!("{other} is not supported; save the mesh with zlib or no compression");
                return Err(ErrorKind::unsupported(reason));
            }
        };
        Ok(())
    }

    fn add_piece(&self, piece: &[Array], soup: &mut Soup) -> Result<(), ErrorKind> {
        let Some(points) = piece.iter().find(|array| array.parent == "Points") else {
            return Ok(());
        };
        let first = soup.add_points(&self.numbers(points)?)?;
        let mut cell_labels = self.indices(piece, "CellData", "label")?.into_iter();
        let point_labels = self.indices(piece, "PointData", "label")?;
        for (section, cell) in SECTIONS {
            let corners = self.indices(piece, section, "connectivity")?;
            for corners in split_cells(&corners, &self.indices(piece, section, "offsets")?) {
                let corners = corners?;
                let label = cell_labels
                    .next()
                    .or_else(|| point_labels.get(*corners.first()? as usize).copied());
                let corners: Vec<_> =
                    corners.iter().map(|corner| corner.saturating_add(first)).collect();
                if let Some(cell) = cell {
                    soup.add_cell(cell, label.unwrap_or(0), &corners)?;
                }
            }
        }
        Ok(())
    }

    /// Empty if there is no such array.
    fn indices(&self, arrays: &[Array], parent: &str, name: &str) -> Result<Vec<u32>, ErrorKind> {
        match arrays
            .iter()
            .find(|array| array.parent == parent && array.name.eq_ignore_ascii_case(name))
        {
            Some(array) => whole_numbers(self.numbers(array)?),
            None => Ok(Vec::new()),
        }
    }

    /// The strings of a field, each of which ends in a zero.
    fn strings(&self, name: &str) -> Result<Vec<String>, ErrorKind> {
        let Some(array) = self.fields.iter().find(|array| array.name == name) else {
            return Ok(Vec::new());
        };
        let bytes = match array.format.as_str() {
            "ascii" => self.numbers(array)?.into_iter().map(|code| code as i16 as u8).collect(),
            _ => self.bytes(array)?,
        };
        Ok(String::from_utf8_lossy(&bytes).split_terminator('\0').map(str::to_owned).collect())
    }

    fn numbers(&self, array: &Array) -> Result<Vec<f64>, ErrorKind> {
        match array.format.as_str() {
            "ascii" => array.text.split_whitespace().map(parse_number).collect(),
            _ => {
                Ok(NumberType::named(&array.type_name, self.big_endian)?
                    .decode(&self.bytes(array)?))
            }
        }
    }

    fn bytes(&self, array: &Array) -> Result<Vec<u8>, ErrorKind> {
        let inline: String = array.text.split_whitespace().collect();
        let payload = if array.format == "appended" {
            let offset: usize = array.offset.trim().parse().map_err(ErrorKind::damaged)?;
            Payload::new(
                self.appended.get(offset..).ok_or(ErrorKind::Truncated)?,
                self.appended_is_base64,
            )
        } else {
            Payload::new(inline.as_bytes(), true)
        };
        payload.unpack(NumberType::named(&self.size_type, self.big_endian)?, self.is_compressed)
    }
}

/// Empty if the tag has none of that name.
fn attribute(tag: &BytesStart, name: &str) -> String {
    let found = tag.try_get_attribute(name).ok().flatten();
    found.map(|attribute| attribute.value.into_owned()).unwrap_or_default()
}
