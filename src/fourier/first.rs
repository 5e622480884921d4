//! The first shape of a fit, from each kind of start.

use super::Vector;
use super::decompose::{Effort, decompose};
use super::of_outline;
use super::shapes::longest_line;
use crate::kernel::Slot;
use crate::shape::series::{Basis, Factor, Family, Series, Span, Term};
use crate::start::{Ellipsoid, surface_of};
use nalgebra::{Matrix3, UnitQuaternion};

/// The simplest shape of a family in a box whose half sides are the columns. The third is the axis
/// of a surface, and the normal of a sheet.
pub fn primitive(family: Family, centre: Vector, half_sides: Matrix3<f64>) -> Series {
    use Factor::{Cos, Legendre, Ramp, Sin};
    const ONE: Factor = Factor::ONE;
    let [x, y, z] = [0, 1, 2].map(|axis| half_sides.column(axis).into_owned());
    let terms = match family {
        Family::ClosedCurve => vec![(Cos(1), ONE, x), (Sin(1), ONE, y)],
        Family::OpenCurve => vec![(Cos(1), ONE, x)],
        Family::Harmonic => {
            [(Cos(1), Legendre(1, 1), x), (Sin(1), Legendre(1, 1), y), (ONE, Legendre(1, 0), z)]
                .map(|(u, v, side)| (u, v, side / 3.0_f64.sqrt()))
                .into()
        }
        Family::Axial => vec![(Cos(1), Sin(1), x), (Sin(1), Sin(1), y), (ONE, Cos(1), z)],
        Family::Sheet => vec![(Cos(1), ONE, x), (ONE, Cos(1), y)],
        Family::Tube => vec![(Cos(1), ONE, x), (Sin(1), ONE, y), (ONE, Cos(1), z)],
        Family::Sequence => vec![(Cos(1), ONE, x), (Sin(1), ONE, y), (ONE, Ramp, z)],
        Family::Torus => {
            // A thicker ring would have no hole.
            let minor = z.norm().min(0.45 * x.norm().min(y.norm()));
            let [out_x, out_y] = [x, y].map(|side| side.cap_magnitude(minor));
            let ring = [(Cos(1), ONE, x - out_x), (Sin(1), ONE, y - out_y)];
            [&ring[..], &[(Cos(1), Sin(1), out_x), (Sin(1), Sin(1), out_y), (ONE, Cos(1), z)]]
                .concat()
        }
    };
    let listed = |term: Term| terms.iter().find(|&&(u, v, _)| term == Term { u, v });
    let mut series = Series::from_fn(Basis { family, order: 1 }, |term| {
        listed(term).map_or(Vector::zeros(), |found| found.2)
    });
    series.coefficients_mut()[0] = centre;
    series
}

/// The simplest shape in the bounds of an ellipsoid, shrunk across whatever it encloses.
pub fn in_box(family: Family, bounds: &Ellipsoid, shrink: f64) -> Series {
    let radii = bounds.radii.cast::<f64>();
    let (axis, factors) = match family {
        Family::ClosedCurve | Family::Sequence => (2, [shrink, shrink, 1.0]),
        Family::OpenCurve => ((radii.imax() + 2) % 3, [1.0; 3]),
        Family::Harmonic | Family::Axial => (radii.imax(), [shrink; 3]),
        Family::Tube => (radii.imax(), [shrink, shrink, 1.0]),
        Family::Sheet | Family::Torus => (radii.imin(), [1.0; 3]),
    };
    let side =
        |own: usize| Vector::ith((axis + 1 + own) % 3, radii[(axis + 1 + own) % 3] * factors[own]);
    primitive(family, bounds.centre.cast(), Matrix3::from_columns(&[0, 1, 2].map(side)))
}

/// An open shape in the middle of a box, and then tilted across the box in each way.
pub fn across_box(family: Family, bounds: &Ellipsoid) -> Vec<Series> {
    let (level, radii) = (in_box(family, bounds, 1.0), bounds.radii.cast::<f64>());
    let thinnest = if family.is_curve() { radii.xy().imin() } else { radii.imin() };
    let tilted = |(side, sign): (Term, f64)| {
        level.map(|term, old| {
            old + Vector::ith(thinnest, if term == side { sign * radii[thinnest] } else { 0.0 })
        })
    };
    let sides = level.terms().filter(|(term, _)| term.u.frequency() + term.v.frequency() == 1);
    let tilts = sides.flat_map(|(side, _)| [(side, 1.0), (side, -1.0)]).map(tilted);
    std::iter::once(level.clone()).chain(tilts).collect()
}

/// The series nearest a mesh or an outline.
pub fn near_mesh(basis: Basis, slot: &Slot) -> Option<Series> {
    let surface = surface_of(slot, |position| position.cast().into());
    match basis.family {
        Family::ClosedCurve => of_outline(&longest_line(&surface), true, basis.order).ok(),
        _ => decompose(&surface, basis, Effort { density: 3, rounds: 3, tolerance: 0.004 }),
    }
}

/// An open curve along a line, or a tube of some radius around it.
pub fn along_line(basis: Basis, line: &[Vector], radius: f64) -> Series {
    const STATIONS: usize = 64;
    let angles = Span::Edges.midpoints(STATIONS);
    let project = |wave: Factor, values: &[Vector]| -> Vector {
        let share = if wave == Factor::ONE { 1.0 } else { 2.0 } / STATIONS as f64;
        angles.iter().zip(values).map(|(&angle, value)| value * (wave.at(angle)[0] * share)).sum()
    };
    // At these stations a straight line is exactly one cosine.
    let spine: Vec<Vector> =
        angles.iter().map(|angle| point_along(line, (1.0 - angle.cos()) / 2.0)).collect();
    if basis.family == Family::OpenCurve {
        return Series::from_fn(basis, |term| project(term.u, &spine));
    }
    // Each ring turns as little as it can from the one before, so that the tube does not twist.
    let mut turn = UnitQuaternion::identity();
    let ring = |station: usize| {
        let back = spine[station.saturating_sub(2)] - spine[(station + 2).min(STATIONS - 1)];
        let half_turn =
            || UnitQuaternion::from_scaled_axis(turn * Vector::x() * std::f64::consts::PI);
        turn = UnitQuaternion::rotation_between(&(turn * Vector::z()), &back)
            .unwrap_or_else(half_turn)
            * turn;
        (turn * Vector::x() * radius, turn * Vector::y() * radius)
    };
    let (across, up): (Vec<_>, Vec<_>) = (0..STATIONS).map(ring).unzip();
    Series::from_fn(basis, |term| match term.u {
        Factor::ONE => project(term.v, &spine),
        Factor::Cos(1) => project(term.v, &across),
        Factor::Sin(1) => project(term.v, &up),
        _ => Vector::zeros(),
    })
}

fn point_along(line: &[Vector], share: f64) -> Vector {
    let sides = || line.array_windows().map(|[from, to]| (from, to - from));
    let mut left = share * sides().map(|(_, side)| side.norm()).sum::<f64>();
    for (from, side) in sides() {
        if left < side.norm() {
            return from + side.cap_magnitude(left);
        }
        left -= side.norm();
    }
    line[line.len() - 1]
}

/// The same sequence over a whole number of frames, so that each row of its grid lies in one.
pub fn on_whole_frames(series: &Series, frames_per_unit: f64) -> Series {
    let half = series.half_duration();
    let [low, high] = [-half, half].map(|end| (series.coefficients()[0].z + end) * frames_per_unit);
    let first = (low - 0.25).ceil();
    let last = (high + 0.25).floor().max(first);
    let mut whole = series.map(|term, old| {
        if term.v == Factor::Ramp {
            Vector::z() * (last - first + 1.0) / (2.0 * frames_per_unit)
        } else {
            old
        }
    });
    whole.coefficients_mut()[0].z = (first + last) / (2.0 * frames_per_unit);
    whole
}
