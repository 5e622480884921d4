//! Wavefront OBJ. Each label is an object named `label_N`, or `label_N_NAME`. Colours follow the coordinates.

use super::soup::{CellKind, Soup};
use super::{Meshes, single_precision, tagged_space};
use crate::io::ErrorKind;
use std::io::{self, Write};

pub(super) fn write(meshes: &Meshes, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "# {}", meshes.banner())?;
    let has_colours = meshes.has_colours();
    for part in &meshes.parts {
        let joint = if part.name.is_empty() { "" } else { "_" };
        writeln!(out, "o label_{}{joint}{}", part.label, part.word())?;
        let parts = part.colour().into_iter().filter(|_| has_colours);
        let colour: String = parts.map(|part| format!(" {:.3}", f32::from(part) / 255.0)).collect();
        for [x, y, z] in part.surface.points.iter().map(single_precision) {
            writeln!(out, "v {x} {y} {z}{colour}")?;
        }
        for triangle in part.triangles() {
            let [a, b, c] = triangle.map(|corner| part.first_point + corner + 1);
            writeln!(out, "f {a} {b} {c}")?;
        }
    }
    Ok(())
}

pub(super) fn parse(bytes: &[u8]) -> Result<Soup, ErrorKind> {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    let mut comments = text.lines().take_while(|line| line.is_empty() || line.starts_with('#'));
    let mut soup =
        Soup { space: comments.find_map(|line| tagged_space(line.as_bytes())), ..Soup::default() };
    let options = tobj::LoadOptions {
        triangulate: true,
        ignore_points: true,
        ignore_lines: true,
        ..Default::default()
    };
    let no_materials = |_: &_| Ok(Default::default());
    let (models, _) = tobj::load_obj_buf(&mut text.as_bytes(), &options, no_materials)
        .map_err(ErrorKind::damaged)?;
    for tobj::Model { name, mesh } in models {
        let label =
            name.strip_prefix("label_").and_then(|rest| rest.split('_').next()?.parse().ok());
        let coordinates: Vec<_> = mesh.positions.into_iter().map(f64::from).collect();
        let first = soup.add_points(&coordinates)?;
        for triangle in mesh.indices.as_chunks::<3>().0 {
            soup.add_cell(
                CellKind::Polygon,
                label.unwrap_or(0),
                &triangle.map(|corner| first + corner),
            )?;
        }
    }
    Ok(soup)
}
