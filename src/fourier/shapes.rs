//! The series of a finished shape.

use super::decompose::{Effort, decompose};
use super::of_outline;
use super::recipe::family_of;
use crate::job::{MAX_SURFACE_ORDER, Shape};
use crate::shape::series::{Basis, Series};
use crate::shape::{Cells, Surface};
use crate::{Error, Result};

/// An order that suits most descriptions.
pub const DESCRIPTOR_ORDER: u32 = 10;
/// The highest order at which an outline is described.
pub const MAX_OUTLINE_ORDER: u32 = 1000;

/// The series of an outline in the xy-plane, or of a mesh. Of several outlines the longest counts.
pub fn describe(surface: &Surface, shape: Shape, order: u32) -> Result<Series> {
    if !surface.is_valid() {
        return Err(Error::BadShape("it lacks a point, or has one that is not a number"));
    }
    let is_flat = matches!(surface.cells, Cells::Segments(_));
    let (family, most) =
        (family_of(shape, is_flat)?, if is_flat { MAX_OUTLINE_ORDER } else { MAX_SURFACE_ORDER });
    if !(1..=most).contains(&order) {
        return Err(Error::BadSetting {
            name: "order",
            value: order.into(),
            min: 1.0,
            max: most.into(),
        });
    }
    if is_flat {
        return of_outline(&longest_line(surface), family.is_solid(), order);
    }
    decompose(surface, Basis { family, order }, Effort { density: 6, rounds: 10, tolerance: 0.0 })
        .ok_or(Error::BadShape("its mesh has no area; give one with faces"))
}

/// The points of an outline's longest piece.
pub fn longest_line(surface: &Surface) -> Vec<[f64; 2]> {
    let at = |index: u32| surface.points[index as usize].xy();
    let length = |line: &&[[u32; 2]]| -> f64 {
        line.iter().map(|&[from, to]| (at(to) - at(from)).norm()).sum()
    };
    let longest = surface.lines().max_by(|a, b| length(a).total_cmp(&length(b)));
    longest.into_iter().flat_map(Surface::corners_of).map(|corner| at(corner).into()).collect()
}
