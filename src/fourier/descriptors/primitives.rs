//! The simplest series of each family.

use super::sphere_grid::{Part, SphereGrid};
use crate::fourier::Vector;
use crate::geometry::series::{Basis, Factor, Family, Series, Span, Term};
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

/// The spherical harmonics of a closed tube around a line.
pub fn capsule(order: u32, line: &[Vector], radius: f64) -> Series {
    let (grid, basis) = (SphereGrid::of(order), Basis { family: Family::Tube, order });
    let [axis, wall] = [0.0, radius]
        .map(|radius| along_line(basis, line, radius).jets(&grid.longitudes, &grid.latitudes));
    let point = |(u, v): (usize, usize)| {
        let at = v * grid.longitudes.len() + u;
        axis[at].position.lerp(&wall[at].position, grid.latitudes[v].sin().sqrt())
    };
    let places =
        (0..grid.longitudes.len()).flat_map(|u| (0..grid.latitudes.len()).map(move |v| (u, v)));
    Series::with_coefficients(grid.basis, grid.analysis(places.map(point), Part::Value))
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
