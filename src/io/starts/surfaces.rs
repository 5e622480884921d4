//! Starts from meshes and outlines.
//!
//! Each label in the file is one object. Where there are no labels, each connected piece is.

use super::Target;
use super::placement::Placement;
use crate::geometry::{Cells, Surface};
use crate::io::mesh::drawing::signed_area;
use crate::io::mesh::{Group, Soup};
use crate::io::{ErrorKind, Space};
use crate::job::{Hint, Start};
use nalgebra::Point3;
use std::collections::{BTreeMap, HashMap};

/// An untagged file fits a space that puts this share of its points in the image.
const MOSTLY: f64 = 0.9;

pub(super) fn starts(soup: Soup, target: &Target) -> Result<Vec<Start>, ErrorKind> {
    let placement = place(&soup, target)?;
    let points: Vec<_> = soup.points.iter().map(|point| placement.to_voxel() * point).collect();
    if !points.iter().any(|&point| target.grid.contains(point)) {
        return Err(ErrorKind::unsuitable(
            "none of its points lies in the image; check that the two belong together",
        ));
    }
    let points: Vec<_> = points.into_iter().map(|point| placement.flatten(point).into()).collect();
    let has_faces = soup.groups.values().any(|group| !group.triangles.is_empty());
    let mut starts = Vec::new();
    for (&label, group) in &soup.groups {
        let surfaces = match target.grid.dimensions() {
            2 if has_faces => return Err(mismatch("a mesh", 2, "outlines")),
            2 => outlines(&points, group, label != 0)?,
            _ if !has_faces => {
                return Err(mismatch("no faces", 3, "a mesh"));
            }
            _ => meshes(&points, group, label != 0)?,
        };
        let label = Some(label).filter(|&label| label != 0);
        let start =
            |surface| Start { label, name: group.name.clone(), ..Hint::Surface(surface).into() };
        starts.extend(surfaces.into_iter().map(start));
    }
    Ok(starts)
}

fn mismatch(held: &str, dimensions: usize, needed: &str) -> ErrorKind {
    ErrorKind::unsuitable(format!(
        "the file holds {held}, but the image is {dimensions}D; give {needed}"
    ))
}

/// Slicer takes a file without a tag for LPS and ITK-SNAP for RAS, so the image has to decide.
fn place<'a>(soup: &Soup, target: &Target<'a>) -> Result<Placement<'a>, ErrorKind> {
    match soup.space.or(target.space) {
        Some(Space::Lps) => return Placement::new(target.slicer_grid, Space::Lps),
        Some(space) => return Placement::new(target.grid, space),
        None if !target.grid.is_oriented() => return Ok(Placement::world(target.grid)),
        None => {}
    }
    let fits = |placement: &Placement| {
        let inside = soup
            .points
            .iter()
            .filter(|&point| placement.grid().contains(placement.to_voxel() * point));
        inside.count() as f64 >= MOSTLY * soup.points.len() as f64
    };
    let [ras, lps] =
        [Placement::new(target.grid, Space::Ras)?, Placement::new(target.slicer_grid, Space::Lps)?];
    let verdict = match (fits(&ras), fits(&lps)) {
        (true, false) => return Ok(ras),
        (false, true) => return Ok(lps),
        (true, true) => "both RAS and LPS",
        (false, false) => "neither RAS nor LPS",
    };
    Err(ErrorKind::unsuitable(format!(
        "the file does not name its space, and fits the image in {verdict}; \
         say which with --space ras, lps or voxel"
    )))
}

fn meshes(
    points: &[Point3<f64>],
    group: &Group,
    is_one_object: bool,
) -> Result<Vec<Surface>, ErrorKind> {
    let (mut points, mut triangles) = renumber(points, &group.triangles, |index, _| index);
    // Welding a mesh that has no need of it would join objects that touch.
    if !is_watertight(&triangles) {
        (points, triangles) = weld(&points, &triangles);
    }
    if !is_watertight(&triangles) {
        return Err(ErrorKind::unsuitable(
            "the mesh has holes, or faces that disagree on the outside; \
             repair it, or start from a label image",
        ));
    }
    let pieces =
        if is_one_object { vec![triangles] } else { connected_pieces(points.len(), &triangles) };
    let volume = |piece: &[[u32; 3]]| -> f64 {
        let corners =
            piece.iter().map(|triangle| triangle.map(|corner| points[corner as usize].coords));
        corners.map(|[a, b, c]| a.dot(&b.cross(&c))).sum()
    };
    // The largest piece shows which way is out. Pieces that face the other way are cavities.
    let largest = pieces
        .iter()
        .map(|piece| volume(piece))
        .max_by(|a, b| a.abs().total_cmp(&b.abs()))
        .unwrap_or(0.0);
    let outward = |mut piece: Vec<[u32; 3]>| {
        if largest < 0.0 {
            piece.iter_mut().for_each(|triangle| triangle.swap(1, 2));
        }
        let (points, triangles) = renumber(&points, &piece, |index, _| index);
        Surface { points, cells: Cells::Triangles(triangles) }
    };
    Ok(pieces.into_iter().filter(|piece| volume(piece) * largest > 0.0).map(outward).collect())
}

/// Whether each side is run along equally often in both directions. That is enough to have an
/// inside, and holds for meshes of voxels too, which are seldom manifold.
fn is_watertight(triangles: &[[u32; 3]]) -> bool {
    let sorted_sides = |key: fn(u64, u64) -> u64| {
        let sides = triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
        let mut keys: Vec<_> = sides.map(|[from, to]| key(from.into(), to.into())).collect();
        keys.sort_unstable();
        keys
    };
    sorted_sides(|from, to| from << 32 | to) == sorted_sides(|from, to| to << 32 | from)
}

fn outlines(
    points: &[Point3<f64>],
    group: &Group,
    is_one_object: bool,
) -> Result<Vec<Surface>, ErrorKind> {
    let (points, segments) = weld(points, &group.segments);
    let mut neighbours = vec![Vec::new(); points.len()];
    for [a, b] in segments.into_iter().map(|segment| segment.map(|end| end as usize)) {
        neighbours[a].push(b);
        neighbours[b].push(a);
    }
    if neighbours.iter().any(|neighbours| neighbours.len() > 2) {
        return Err(ErrorKind::unsuitable(
            "an outline runs through the same point twice; redraw it",
        ));
    }
    // A line that is left open is walked from one of its ends, and closed straight across.
    let ends = (0..points.len()).filter(|&point| neighbours[point].len() == 1);
    let mut is_new = vec![true; points.len()];
    let mut loops = Vec::new();
    for first in ends.chain(0..points.len()) {
        let (mut next, mut corners) = (Some(first).filter(|&first| is_new[first]), Vec::new());
        while let Some(point) = next {
            is_new[point] = false;
            corners.push(points[point]);
            next = neighbours[point].iter().copied().find(|&neighbour| is_new[neighbour]);
        }
        loops.extend((corners.len() > 2).then_some(corners));
    }
    Ok(loops.chunks(if is_one_object { usize::MAX } else { 1 }).map(counter_clockwise).collect())
}

fn counter_clockwise(loops: &[Vec<Point3<f64>>]) -> Surface {
    closed(loops.iter().cloned().map(|mut corners| {
        if signed_area(&corners.iter().map(Point3::xy).collect()) < 0.0 {
            corners.reverse();
        }
        corners
    }))
}

/// The outline that runs round each loop.
pub(super) fn closed(loops: impl Iterator<Item = Vec<Point3<f64>>>) -> Surface {
    let (mut points, mut segments) = (Vec::new(), Vec::new());
    for corners in loops {
        let (first, count) = (points.len() as u32, corners.len() as u32);
        points.extend(corners);
        segments.extend((0..count).map(|corner| [first + corner, first + (corner + 1) % count]));
    }
    Surface { points, cells: Cells::Segments(segments) }
}

/// Merges points in the same place, and drops the cells that this collapses.
pub(super) fn weld<const N: usize>(
    points: &[Point3<f64>],
    cells: &[[u32; N]],
) -> (Vec<Point3<f64>>, Vec<[u32; N]>) {
    // Adding zero makes -0 and 0 the same bits.
    let (points, mut cells) =
        renumber(points, cells, |_, point| point.coords.map(|value| (value + 0.0).to_bits()));
    cells.retain(|cell| (0..N).all(|corner| cell[corner] != cell[(corner + 1) % N]));
    (points, cells)
}

/// Keeps only the points that the cells use, one for each key.
pub(super) fn renumber<const N: usize, K: std::hash::Hash + Eq>(
    points: &[Point3<f64>],
    cells: &[[u32; N]],
    key: impl Fn(u32, Point3<f64>) -> K,
) -> (Vec<Point3<f64>>, Vec<[u32; N]>) {
    let (mut kept, mut numbers) = (Vec::new(), HashMap::new());
    let mut number = |index: u32| {
        let point = points[index as usize];
        *numbers.entry(key(index, point)).or_insert_with(|| {
            kept.push(point);
            kept.len() as u32 - 1
        })
    };
    let cells = cells.iter().map(|cell| cell.map(&mut number)).collect();
    (kept, cells)
}

/// In the order of their first points.
fn connected_pieces(point_count: usize, triangles: &[[u32; 3]]) -> Vec<Vec<[u32; 3]>> {
    fn root(parents: &mut [u32], mut point: u32) -> u32 {
        while parents[point as usize] != point {
            parents[point as usize] = parents[parents[point as usize] as usize];
            point = parents[point as usize];
        }
        point
    }
    let mut parents: Vec<_> = (0..point_count as u32).collect();
    for triangle in triangles {
        let roots @ [a, b, c] = triangle.map(|corner| root(&mut parents, corner));
        roots.into_iter().for_each(|root| parents[root as usize] = a.min(b).min(c));
    }
    let mut pieces = BTreeMap::<_, Vec<_>>::new();
    for &triangle in triangles {
        pieces.entry(root(&mut parents, triangle[0])).or_default().push(triangle);
    }
    pieces.into_values().collect()
}
