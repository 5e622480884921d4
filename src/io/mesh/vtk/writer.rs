//! Writes XML polydata. Every array is base64, so the file is well-formed whatever the names hold.

use crate::geometry::Surface;
use crate::geometry::series::Curvature;
use crate::io::mesh::Meshes;
use base64::prelude::BASE64_STANDARD;
use base64::write::EncoderWriter;
use std::io::{self, Write};

const BYTE_ORDER: &str = if cfg!(target_endian = "big") { "BigEndian" } else { "LittleEndian" };

pub(in crate::io::mesh) fn write(meshes: &Meshes, out: &mut impl Write) -> io::Result<()> {
    let (mut corners, mut ends, mut labels) = (Vec::new(), Vec::new(), Vec::new());
    let (mut colours, has_colours) = (Vec::new(), meshes.has_colours());
    for part in &meshes.parts {
        let mut add_cell = |cell: &mut dyn Iterator<Item = u32>| {
            corners.extend(cell.map(|corner| part.first_point + corner));
            ends.push(corners.len() as i64);
            labels.push(part.label);
        };
        part.triangles().iter().for_each(|&triangle| add_cell(&mut triangle.into_iter()));
        part.surface.lines().for_each(|line| add_cell(&mut Surface::corners_of(line)));
        if has_colours {
            colours.resize(labels.len(), part.colour());
        }
    }
    let points: Vec<_> = meshes.points().flat_map(|point| [point.x, point.y, point.z]).collect();
    let section = if meshes.is_flat { "Lines" } else { "Polys" };

    writeln!(out, r#"<?xml version="1.0"?>"#)?;
    writeln!(
        out,
        r#"<VTKFile type="PolyData" version="1.0" byte_order="{BYTE_ORDER}" header_type="UInt64">"#
    )?;
    writeln!(out, "<PolyData>")?;
    write_fields(meshes, out)?;
    writeln!(
        out,
        r#"<Piece NumberOfPoints="{}" NumberOf{section}="{}">"#,
        meshes.point_count,
        ends.len()
    )?;
    if let Some(curvatures) = meshes.curvatures() {
        write_curvatures(&curvatures, out)?;
    }
    writeln!(out, r#"<CellData Scalars="label">"#)?;
    write_array(out, "DataArray", r#"type="UInt32" Name="label""#, &labels)?;
    if has_colours {
        write_array(
            out,
            "DataArray",
            r#"type="UInt8" Name="colour" NumberOfComponents="3""#,
            &colours,
        )?;
    }
    writeln!(out, "</CellData>\n<Points>")?;
    write_array(out, "DataArray", r#"type="Float64" NumberOfComponents="3""#, &points)?;
    writeln!(out, "</Points>\n<{section}>")?;
    write_array(out, "DataArray", r#"type="Int32" Name="connectivity""#, &corners)?;
    write_array(out, "DataArray", r#"type="Int64" Name="offsets""#, &ends)?;
    writeln!(out, "</{section}>\n</Piece>\n</PolyData>\n</VTKFile>")
}

fn write_curvatures(curvatures: &[&Curvature], out: &mut impl Write) -> io::Result<()> {
    let (means, gaussians): (Vec<_>, Vec<_>) =
        curvatures.iter().map(|own| (own.mean as f32, own.gaussian as f32)).unzip();
    let kinds: Vec<_> = curvatures.iter().map(|own| own.kind as u8).collect();
    writeln!(out, "<PointData>")?;
    write_array(out, "DataArray", r#"type="Float32" Name="mean_curvature""#, &means)?;
    write_array(out, "DataArray", r#"type="Float32" Name="gaussian_curvature""#, &gaussians)?;
    write_array(out, "DataArray", r#"type="UInt8" Name="surface_type""#, &kinds)?;
    writeln!(out, "</PointData>")
}

/// The space tag, and a list of the labels with their names.
fn write_fields(meshes: &Meshes, out: &mut impl Write) -> io::Result<()> {
    let labels: Vec<_> = meshes.parts.iter().map(|part| part.label).collect();
    let names: String =
        meshes.parts.iter().map(|part| part.name.replace('\0', " ") + "\0").collect();
    let length = format!(r#"NumberOfTuples="{}""#, labels.len());
    writeln!(out, "<FieldData>")?;
    if meshes.is_oriented {
        write_array(out, "Array", r#"type="String" Name="SPACE" NumberOfTuples="1""#, b"RAS\0")?;
    }
    write_array(out, "DataArray", &format!(r#"type="UInt32" Name="labels" {length}"#), &labels)?;
    write_array(
        out,
        "Array",
        &format!(r#"type="String" Name="names" {length}"#),
        names.as_bytes(),
    )?;
    writeln!(out, "</FieldData>")
}

fn write_array<T: bytemuck::Pod>(
    out: &mut impl Write,
    tag: &str,
    attributes: &str,
    values: &[T],
) -> io::Result<()> {
    write!(out, r#"<{tag} {attributes} format="binary">"#)?;
    let mut encoder = EncoderWriter::new(out, &BASE64_STANDARD);
    encoder.write_all(&(size_of_val(values) as u64).to_ne_bytes())?;
    encoder.write_all(bytemuck::cast_slice(values))?;
    writeln!(encoder.finish()?, "</{tag}>")
}
