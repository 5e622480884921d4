//! The series of a finished shape, and the descriptors that follow from it.

pub mod cloud;
pub mod decompose;
mod ellipses;
pub mod equal_area;
mod outline;
pub mod primitives;
pub mod sphere_grid;
mod spine;
pub mod wave;

pub use ellipses::{Ellipse, Ellipses};
pub use outline::of_outline;

use crate::geometry::series::{Basis, Family, Series};
use crate::geometry::{Cells, Surface};
use crate::job::{MAX_CURVE_ORDER, MAX_SURFACE_ORDER, Shape};
use crate::{Error, Result};
use decompose::{Effort, decompose};

/// An order that suits most descriptions.
pub const DESCRIPTOR_ORDER: u32 = 10;
/// The highest order at which an outline is described.
pub const MAX_OUTLINE_ORDER: u32 = 1000;

/// A series whose volume is off from its mesh's by the first share gets a warning, and by the second an error.
const ROUGH: f64 = 0.1;
const UNLIKE: f64 = 0.5;

/// The series of an outline in the xy-plane, or of a mesh. Of several outlines the longest counts.
///
/// A closed surface may have any topology. Equal parts of its parameters' sphere get nearly equal areas.
pub fn describe(surface: &Surface, shape: Shape, order: u32) -> Result<Series> {
    describe_with(surface, shape, order, |doubt| log::warn!("{doubt}"))
}

/// The same, with a call that hears any doubt.
pub fn describe_with(
    surface: &Surface,
    shape: Shape,
    order: u32,
    warn: impl Fn(String),
) -> Result<Series> {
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
    // The outline of a thin mask runs along its line and back, so the line is found between.
    if is_flat && (family.is_solid() || !surface.is_closed()) {
        if surface.lines().count() > 1 {
            warn(format!(
                "a shape has {} separate outlines, of which only the longest counts",
                surface.lines().count()
            ));
        }
        return of_outline(&longest_line(surface), family.is_solid(), order);
    }
    let (basis, effort) = (
        Basis { family, order: order.min(MAX_CURVE_ORDER) },
        Effort { density: 6, rounds: 10, tolerance: 0.0 },
    );
    let series = match family {
        Family::Harmonic => equal_area::equal_area(surface, order),
        _ => decompose(surface, basis, effort),
    };
    let series = series.ok_or(Error::BadShape("it has no extent; give one with faces or sides"))?;
    if family.is_solid() && surface.is_closed() {
        let misfit =
            (series.rough_integrals().content / surface.measures().content.abs() - 1.0).abs();
        if misfit > UNLIKE && order > 2 {
            return Err(Error::BadShape(
                "it is far from any series of this kind and order; choose another kind, or give each piece its own label",
            ));
        } else if misfit > ROUGH {
            warn(format!(
                "a series is {:.0}% off its shape's volume; try a higher order, or another kind",
                100.0 * misfit
            ));
        }
    }
    Ok(series.with_order(order))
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

pub fn family_of(shape: Shape, is_flat: bool) -> Result<Family> {
    Ok(match (shape, is_flat) {
        (Shape::Closed, true) => Family::ClosedCurve,
        (Shape::Open, true) => Family::OpenCurve,
        (_, true) => {
            return Err(Error::Conflict(
                "that shape needs three dimensions; in 2D, a shape is closed or open",
            ));
        }
        (Shape::Closed, _) => Family::Harmonic,
        (Shape::Open, _) => Family::Sheet,
        (Shape::Tube, _) => Family::Tube,
        (Shape::Torus, _) => Family::Torus,
        (Shape::Sequence, _) => Family::Sequence,
        (Shape::Axial, _) => Family::Axial,
    })
}
