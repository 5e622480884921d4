//! Seeds, boxes, lines and corrections, from array order to the library's request for starts.

use crate::axes::{in_array_order, padded, reversed};
use crate::errors::{invalid, outside};
use pellicle::Grid;
use pellicle::io::{Mark, StartRequest};
use pyo3::prelude::*;

type Point = Vec<f64>;

/// The starts that are given as numbers.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Marks {
    seeds: Vec<Point>,
    boxes: Vec<[Point; 2]>,
    lines: Vec<Vec<Point>>,
    radius: Option<f64>,
    around: bool,
    drop: Vec<u32>,
    merge: Vec<Vec<u32>>,
    inside: Vec<Point>,
    outside: Vec<Point>,
    through: Vec<Point>,
    /// Whether no kind of start was given. An empty list of seeds asks for no search.
    pub search: bool,
}

impl Marks {
    /// The same, checked and x first, as the command line would ask for it.
    pub fn request(&self, grid: &Grid) -> PyResult<StartRequest> {
        if self.around && !(self.seeds.is_empty() && self.lines.is_empty()) {
            return Err(invalid(
                "around shrinks from boxes or from the whole image; give no points",
            ));
        }
        let checked = |what, points: &[Point]| -> PyResult<Vec<Point>> {
            points.iter().map(|point| point_inside(what, point, grid)).collect()
        };
        let mut marks: Vec<_> =
            checked("a seed", &self.seeds)?.into_iter().map(Mark::Seed).collect();
        for [corner, opposite] in &self.boxes {
            if !corner.iter().chain(opposite).all(|index| index.is_finite()) {
                return Err(invalid("a box has a corner that is not a number; give indices"));
            }
            marks.push(Mark::Box([x_first(corner, grid)?, x_first(opposite, grid)?].concat()));
        }
        for line in &self.lines {
            marks.push(Mark::Line(checked("a line's point", line)?.concat()));
        }
        Ok(StartRequest {
            marks,
            radius: self.radius,
            around: self.around,
            drop: self.drop.clone(),
            merge: self.merge.clone(),
            inside: checked("an inside point", &self.inside)?,
            outside: checked("an outside point", &self.outside)?,
            through: checked("a boundary point", &self.through)?,
            ..StartRequest::default()
        })
    }
}

fn x_first(point: &[f64], grid: &Grid) -> PyResult<Point> {
    let dimensions = grid.dimensions();
    if point.len() != dimensions {
        return Err(invalid(format!(
            "the image is {dimensions}D, but the point {point:?} is not; give an index per axis"
        )));
    }
    Ok(reversed(point))
}

fn point_inside(what: &str, point: &[f64], grid: &Grid) -> PyResult<Point> {
    Some(x_first(point, grid)?)
        .filter(|voxel| grid.contains(padded(voxel, 0.0).into()))
        .ok_or_else(|| outside(what, point, &in_array_order(grid.size(), grid)))
}
