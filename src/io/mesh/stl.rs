//! STL. A triangle's two spare bytes hold its label, which general readers drop.

use super::soup::{CellKind, Soup};
use super::{Meshes, find, single_precision, tagged_space};
use crate::io::ErrorKind;
use nalgebra::Point3;
use std::io::{self, Write};

const HEADER: usize = 80;
const RECORD: usize = 50;
/// Other programs keep colours in the spare bytes, so the header says when they are labels.
const HAS_LABELS: &str = "ATTRIBUTE=LABEL";

pub(super) fn write(meshes: &Meshes, out: &mut impl Write) -> io::Result<()> {
    let labels_fit = meshes.parts.iter().all(|part| part.label <= u16::MAX.into());
    if !labels_fit {
        log::warn!(
            "STL holds labels up to 65535, so the surfaces carry none; VTP, PLY and OBJ hold any"
        );
    }
    let header = format!("{} {}", meshes.banner(), if labels_fit { HAS_LABELS } else { "" });
    write!(out, "{header:HEADER$}")?;
    out.write_all(
        &u32::try_from(meshes.triangle_count()).map_err(io::Error::other)?.to_le_bytes(),
    )?;
    for part in &meshes.parts {
        let label = if labels_fit { part.label as u16 } else { 0 };
        for triangle in part.triangles() {
            let [a, b, c] = triangle.map(|corner| part.surface.points[corner as usize]);
            let normal = (b - a).cross(&(c - a)).try_normalize(0.0).unwrap_or_default();
            for vector in [Point3::from(normal), a, b, c] {
                out.write_all(single_precision(&vector).map(f32::to_le_bytes).as_flattened())?;
            }
            out.write_all(&label.to_le_bytes())?;
        }
    }
    Ok(())
}

pub(super) fn parse(bytes: &[u8]) -> Result<Soup, ErrorKind> {
    // Binary files may begin with "solid" too, but text never has the length that it promises.
    let binary = bytes.split_first_chunk::<HEADER>().and_then(|(header, rest)| {
        let (count, records) = rest.split_first_chunk()?;
        Some((header, records.as_chunks().0.get(..u32::from_le_bytes(*count) as usize)?))
    });
    match binary {
        Some((header, records)) => parse_binary(header, records),
        None if bytes.trim_ascii_start().starts_with(b"solid") => {
            parse_text(&String::from_utf8_lossy(bytes))
        }
        None => Err(ErrorKind::Truncated),
    }
}

fn parse_binary(header: &[u8], records: &[[u8; RECORD]]) -> Result<Soup, ErrorKind> {
    let has_labels = find(header, HAS_LABELS).is_some();
    let mut soup = Soup { space: tagged_space(header), ..Soup::default() };
    for [numbers @ .., low, high] in records {
        let corners = &numbers.as_chunks().0[3..];
        let corners: [f64; 9] =
            std::array::from_fn(|index| f32::from_le_bytes(corners[index]).into());
        let label = if has_labels { u16::from_le_bytes([*low, *high]) } else { 0 };
        let first = soup.add_points(&corners)?;
        soup.add_cell(CellKind::Polygon, label.into(), &[first, first + 1, first + 2])?;
    }
    Ok(soup)
}

fn parse_text(text: &str) -> Result<Soup, ErrorKind> {
    let mut lines = text.trim().lines().map(str::trim);
    let space = lines.next().and_then(|title| tagged_space(title.as_bytes()));
    if !lines.next_back().is_some_and(|last| last.starts_with("endsolid")) {
        return Err(ErrorKind::Truncated);
    }
    let mut soup = Soup { space, ..Soup::default() };
    for (numbers, index) in lines.filter_map(|line| line.strip_prefix("vertex")).zip(0..) {
        let point: Result<Vec<f64>, _> = numbers.split_whitespace().map(str::parse).collect();
        soup.add_points(&point.map_err(ErrorKind::damaged)?)?;
        if index % 3 == 2 {
            soup.add_cell(CellKind::Polygon, 0, &[index - 2, index - 1, index])?;
        }
    }
    Ok(soup)
}
