//! PLY. Each face has a `label` property, and comments give the labels' names.

use super::soup::{CellKind, Soup, whole};
use super::{Meshes, single_precision, tagged_space};
use crate::io::ErrorKind;
use ply_rs_bw::parser::{Parser, Reader};
use ply_rs_bw::ply::{Property, PropertyAccess, PropertyAccessResult};
use std::io::{self, Write};

pub(super) fn write(meshes: &Meshes, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "ply\nformat binary_little_endian 1.0\ncomment {}", meshes.banner())?;
    for part in meshes.parts.iter().filter(|part| !part.name.is_empty()) {
        // The header is ASCII, and some readers take its end from anywhere in a line.
        let name = part
            .word()
            .replace(|letter: char| !letter.is_ascii(), "_")
            .replace("end_header", "end-header");
        writeln!(out, "comment label {} {name}", part.label)?;
    }
    writeln!(out, "element vertex {}", meshes.point_count)?;
    writeln!(out, "property float x\nproperty float y\nproperty float z")?;
    let curvatures = meshes.curvatures().unwrap_or_default();
    if !curvatures.is_empty() {
        writeln!(out, "property float mean_curvature\nproperty float gaussian_curvature")?;
        writeln!(out, "property uchar surface_type")?;
    }
    writeln!(out, "element face {}", meshes.triangle_count())?;
    writeln!(out, "property list uchar int vertex_indices\nproperty uint label")?;
    let has_colours = meshes.has_colours();
    if has_colours {
        writeln!(out, "property uchar red\nproperty uchar green\nproperty uchar blue")?;
    }
    writeln!(out, "end_header")?;
    for (index, point) in meshes.points().enumerate() {
        out.write_all(single_precision(point).map(f32::to_le_bytes).as_flattened())?;
        if let Some(own) = curvatures.get(index) {
            out.write_all(
                [own.mean as f32, own.gaussian as f32].map(f32::to_le_bytes).as_flattened(),
            )?;
            out.write_all(&[own.kind as u8])?;
        }
    }
    for part in &meshes.parts {
        for triangle in part.triangles() {
            let [a, b, c] = triangle.map(|corner| part.first_point + corner);
            out.write_all(&[3])?;
            out.write_all([a, b, c, part.label].map(u32::to_le_bytes).as_flattened())?;
            if has_colours {
                out.write_all(&part.colour())?;
            }
        }
    }
    Ok(())
}

pub(super) fn parse(bytes: &[u8]) -> Result<Soup, ErrorKind> {
    let (parser, mut reader) = (Parser::<Element>::new(), Reader::new(bytes));
    let header = parser.read_header(&mut reader).map_err(unreadable)?;
    // An element without properties takes no bytes, so nothing else would bound its count.
    if header.elements.values().any(|element| element.count > bytes.len()) {
        return Err(ErrorKind::Truncated);
    }
    let payload = parser.read_payload(&mut reader, &header).map_err(unreadable)?;
    let [vertices, faces] =
        ["vertex", "face"].map(|name| payload.get(name).map_or(&[][..], Vec::as_slice));

    let space = header.comments.iter().find_map(|comment| tagged_space(comment.as_bytes()));
    let mut soup = Soup { space, ..Soup::default() };
    for vertex in vertices {
        soup.add_points(&vertex.position)?;
    }
    for face in faces {
        let first_vertex = || vertices.get(*face.corners.first()? as usize);
        let label = face.label.or_else(|| first_vertex()?.label).unwrap_or(0.0);
        soup.add_cell(CellKind::Polygon, whole(label)?, &face.corners)?;
    }
    Ok(soup)
}

fn unreadable(error: impl ToString) -> ErrorKind {
    ErrorKind::damaged(error.to_string().lines().next().unwrap_or_default())
}

/// What we need of a vertex or a face.
struct Element {
    position: [f64; 3],
    corners: Vec<u32>,
    label: Option<f64>,
}

impl PropertyAccess for Element {
    fn new() -> Self {
        Self { position: [f64::NAN; 3], corners: Vec::new(), label: None }
    }

    fn set_property(&mut self, name: &str, property: Property) -> PropertyAccessResult {
        let number = match property {
            Property::Double(number) => Some(number),
            Property::Int(number) => Some(number.into()),
            Property::UInt(number) => Some(number.into()),
            _ => property.to_f32_lossy().map(f64::from),
        };
        match (name, number) {
            ("x", Some(x)) => self.position[0] = x,
            ("y", Some(y)) => self.position[1] = y,
            ("z", Some(z)) => self.position[2] = z,
            ("label", _) => self.label = number,
            ("vertex_indices" | "vertex_index", _) => match property.to_u32_list() {
                Some(corners) => self.corners = corners,
                None => return PropertyAccessResult::UnsupportedType,
            },
            _ => return PropertyAccessResult::Ignored,
        }
        PropertyAccessResult::Set
    }
}
