//! Outlines as a table of points.

use super::Meshes;
use crate::geometry::Surface;
use crate::image::Grid;
use crate::job::Object;
use std::io::{self, Write};

/// Writes each outline's points in order, as CSV. The last point of a loop joins its first.
///
/// The columns are `label,loop,vertex`, then `r,a,s` where the image has an orientation and `x,y`
/// where it has none, then `curvature` for Fourier models.
pub fn write_outline_table(
    objects: &[Object],
    grid: &Grid,
    out: &mut impl Write,
) -> io::Result<()> {
    let meshes = Meshes::new(objects, grid)?;
    let curvatures = meshes.curvatures().unwrap_or_default();
    write!(out, "label,loop,vertex,{}", if meshes.is_oriented { "r,a,s" } else { "x,y" })?;
    writeln!(out, "{}", if curvatures.is_empty() { "" } else { ",curvature" })?;
    for part in &meshes.parts {
        for (number, line) in part.surface.lines().enumerate() {
            let corners = Surface::corners_of(line).enumerate();
            for (vertex, corner) in
                corners.filter(|&(vertex, corner)| vertex == 0 || corner != line[0][0])
            {
                let [x, y, z] = super::single_precision(&part.surface.points[corner as usize]);
                write!(out, "{},{number},{vertex},{x},{y}", part.label)?;
                let curvature =
                    curvatures.get((part.first_point + corner) as usize).map(|own| own.mean as f32);
                for number in [meshes.is_oriented.then_some(z), curvature].into_iter().flatten() {
                    write!(out, ",{number}")?;
                }
                writeln!(out)?;
            }
        }
    }
    Ok(())
}
