//! Finished shapes, read for their own sake and not placed on an image.

use super::placement::scaling;
use super::surfaces::{renumber, weld};
use super::table;
use crate::geometry::{Cells, Surface, net};
use crate::image::{Grid, Mask};
use crate::io::mesh::{self, Soup};
use crate::io::{ErrorKind, InFile, LabelImage, Result, Space, is_image};
use crate::masks::solid;
use crate::start::outline_of_mask;
use nalgebra::{Point3, UnitQuaternion, Vector3};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// One object of a file.
#[derive(Clone, Debug, PartialEq)]
pub struct NamedShape {
    /// Its number; 1 if the file gives none.
    pub label: u32,
    /// Its name, if the file gives one.
    pub name: String,
    /// A mesh, or an outline in the xy-plane.
    pub surface: Surface,
    /// Whether it lies in the patient's space. An outline may then be a mirror image of its picture's.
    pub is_in_patient_space: bool,
}

/// The objects of a label image, a mesh file or a table of points along outlines.
///
/// A 3D mask's shape is in world coordinates, and a 2D mask's in index times spacing. Outlines keep
/// their first point and their direction.
pub fn read_shapes(path: impl AsRef<Path>) -> Result<Vec<NamedShape>> {
    read_chosen_shapes(path.as_ref(), &[])
}

/// The same of those with some labels, or of all if none is given.
pub fn read_chosen_shapes(path: &Path, labels: &[u32]) -> Result<Vec<NamedShape>> {
    let is_chosen = |label: u32| labels.is_empty() || labels.contains(&label);
    let shapes = if is_image(path) {
        let image = LabelImage::open(path, None)?;
        let mut masks = image.masks_on(&image.grid).in_file(path)?;
        masks.retain(|&(label, _)| is_chosen(label));
        shapes_of(&masks, &image.grid, &image.names)
    } else {
        of_file(path).in_file(path)?.into_iter().filter(|shape| is_chosen(shape.label)).collect()
    };
    let what = if labels.is_empty() { "" } else { " with that label" };
    let nothing = || {
        ErrorKind::unsuitable(format!("it holds no shape{what}; check that it is the right file"))
    };
    Some(shapes).filter(|shapes| !shapes.is_empty()).ok_or_else(nothing).in_file(path)
}

/// The same for training a prior, which needs outlines as they lie in their pictures.
pub fn read_chosen_examples(path: &Path, labels: &[u32]) -> Result<Vec<NamedShape>> {
    let shapes = read_chosen_shapes(path, labels)?;
    let is_adrift = |shape: &NamedShape| {
        shape.is_in_patient_space && matches!(shape.surface.cells, Cells::Segments(_))
    };
    let reason = "its outlines are in the patient's space, which does not say where in the picture they lie; train on the label images";
    if shapes.iter().any(is_adrift) {
        Err(ErrorKind::unsuitable(reason)).in_file(path)
    } else {
        Ok(shapes)
    }
}

/// The boundaries of masks on a grid, as [`read_shapes`] gives those of a label image.
pub fn shapes_of(
    masks: &[(u32, Mask)],
    grid: &Grid,
    names: &BTreeMap<u32, String>,
) -> Vec<NamedShape> {
    let is_flat = grid.dimensions() == 2;
    let placing = if is_flat { scaling(grid.spacing()) } else { *grid.voxel_to_world() };
    let shape = |(label, mask): &(u32, Mask)| NamedShape {
        label: *label,
        name: names.get(label).cloned().unwrap_or_default(),
        surface: match is_flat {
            true => outline_of_mask(mask).transformed(&placing),
            false => net::boundaries(&[&solid(mask)], grid, &placing).remove(0),
        },
        is_in_patient_space: grid.is_oriented() && !is_flat,
    };
    let shapes: Vec<_> = masks.par_iter().map(shape).collect();
    // A plain mask does not number its objects, so each of its outlines is one.
    match &shapes[..] {
        [only] if only.surface.lines().count() > 1 => (1..)
            .zip(only.surface.lines())
            .map(|(label, line)| {
                let (points, segments) = renumber(&only.surface.points, line, |index, _| index);
                NamedShape {
                    label,
                    name: only.name.clone(),
                    surface: Surface { points, cells: Cells::Segments(segments) },
                    is_in_patient_space: false,
                }
            })
            .collect(),
        _ => shapes,
    }
}

fn of_file(path: &Path) -> Result<Vec<NamedShape>, ErrorKind> {
    let (bytes, extension) =
        (std::fs::read(path)?, path.extension().unwrap_or_default().to_ascii_lowercase());
    let Soup { points, groups, space } =
        mesh::parser(&extension.to_string_lossy()).unwrap_or(table::parse_outlines)(&bytes)?;
    let shape = |(label, group): (u32, mesh::Group)| {
        let surface = if group.triangles.is_empty() {
            let (points, segments) = renumber(&points, &group.segments, |index, _| index);
            Surface { points: flattened(points), cells: Cells::Segments(segments) }
        } else {
            let (points, triangles) = weld(&points, &group.triangles);
            Surface { points, cells: Cells::Triangles(triangles) }
        };
        NamedShape {
            label: label.max(1),
            name: group.name,
            surface,
            is_in_patient_space: matches!(space, Some(Space::Ras | Space::Lps)),
        }
    };
    Ok(groups.into_iter().map(shape).collect())
}

/// Lays an outline from any plane into the xy-plane.
fn flattened(points: Vec<Point3<f64>>) -> Vec<Point3<f64>> {
    let spokes = points.array_windows().map(|[a, b]| (a - points[0]).cross(&(b - points[0])));
    let normal = spokes.max_by(|a, b| a.norm().total_cmp(&b.norm())).unwrap_or_default();
    let turn = UnitQuaternion::rotation_between(&(normal * normal.z.signum()), &Vector3::z())
        .unwrap_or_default();
    points.iter().map(|point| (turn * point).xy().coords.push(0.0).into()).collect()
}

/// The path itself, or the files in a folder that may hold shapes, in the order of their names.
pub fn shape_files(path: impl AsRef<Path>) -> Result<Vec<PathBuf>> {
    let path = path.as_ref();
    if !path.is_dir() || crate::io::is_zarr(path) {
        return Ok(vec![path.to_owned()]);
    }
    let entries = std::fs::read_dir(path)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<PathBuf> = entries.in_file(path)?;
    files.retain(|file| {
        let [name, extension] = [file.file_name(), file.extension()]
            .map(|part| part.unwrap_or_default().to_string_lossy().to_lowercase());
        let is_known = is_image(file)
            || mesh::parser(&extension).is_some()
            || matches!(&*extension, "csv" | "tsv");
        is_known
            && (file.is_file() || crate::io::is_zarr(file))
            && !name.starts_with('.')
            && !name.ends_with(".modes.png")
    });
    files.sort();
    Ok(files)
}
