//! A series through points that have no parameters, by iterated closest points.

use super::cloud::{Cloud, MOST_POINTS, nearest, principal_axes};
use super::equal_area::equal_area;
use super::primitives::{along_line, primitive};
use super::spine::{Spine, bent_spine};
use super::wave::Wave;
use crate::fourier::Vector;
use crate::geometry::series::{Basis, Family, Series, Span};
use crate::geometry::{Cells, Surface};
use nalgebra::{Affine3, DMatrix, DVector, Matrix3, Point3};

/// The weight of bending beside the mean squared distance.
const BENDING: f64 = 1e-5;

/// How hard to try.
#[derive(Clone, Copy)]
pub struct Effort {
    /// Points along a periodic parameter, per harmonic.
    pub density: usize,
    /// The most rounds at each order.
    pub rounds: usize,
    /// An order is done when a round moves the series less than this share of its size.
    pub tolerance: f64,
}

/// The series nearest a surface, begun from the simplest shape on its principal axes; `None` if the
/// surface has no extent.
pub fn decompose(surface: &Surface, basis: Basis, effort: Effort) -> Option<Series> {
    let [columns, rows] = grid(basis, effort);
    let cloud = Cloud::over(surface, (3 * columns * rows / 2).clamp(256, MOST_POINTS - 1));
    if basis.family == Family::Harmonic && cloud.is_hollow() {
        return equal_area(surface, basis.order);
    }
    let (to_own, half_sides) = own_space(surface, &cloud, basis.family)?;
    // Single precision suffices for pairing at unit size.
    let size = half_sides.norm();
    let in_own = |points: &[Vector]| -> Vec<Vector> {
        points.iter().map(|&point| (to_own * Point3::from(point)).coords / size).collect()
    };
    let own = in_own(&cloud.points);
    let spine = (basis.family == Family::Tube).then(|| bent_spine(surface)).flatten();
    // A simple shape gains its harmonics a few at a time. A bent one needs them from the start.
    let (mut series, lowest) = match spine {
        Some(Spine { line, radius }) => {
            (along_line(basis, &in_own(&line), radius / size), basis.order)
        }
        None => {
            let half_sides = Matrix3::from_diagonal(&(half_sides / size));
            (primitive(basis.family, Vector::zeros(), half_sides), 2)
        }
    };
    let orders = std::iter::successors(Some(basis.order), |&order| {
        (order > lowest).then_some((2 * order / 3).max(lowest))
    });
    let last = Effort { rounds: 2 * effort.rounds, ..effort };
    for order in orders.collect::<Vec<_>>().into_iter().rev() {
        series = series.with_order(order);
        settle(&mut series, &own, if order == basis.order { last } else { effort });
    }
    Some(series.map(|_, coefficient| coefficient * size).transformed(&to_own.try_inverse()?))
}

/// The bending penalty of a least-squares fit.
fn stiffness(basis: Basis) -> DMatrix<f64> {
    let of_term = |term| Wave::of(basis.family, term).stiffness() * BENDING + 1e-9;
    DMatrix::from_diagonal(&DVector::from_vec(basis.terms().into_iter().map(of_term).collect()))
}

/// The root mean square size of each frequency's part of a surface, as a share of the first's. It
/// depends on neither pose nor size.
pub fn spectrum(series: &Series) -> Vec<f64> {
    let mut energies = vec![0.0; series.basis().order as usize + 1];
    for (term, coefficient) in series.terms() {
        let mean_square = Wave::of(series.basis().family, term).mean_square;
        energies[term.u.frequency().max(term.v.frequency()) as usize] +=
            mean_square * coefficient.norm_squared();
    }
    energies[1..].iter().map(|energy| (energy / energies[1]).sqrt()).collect()
}

fn grid(basis: Basis, effort: Effort) -> [usize; 2] {
    let around = (effort.density * (basis.order as usize + 1)).next_multiple_of(4).clamp(16, 88);
    basis.family.spans().map(|span| match span {
        Span::Unused => 1,
        _ if basis.family.is_curve() => 4 * around,
        Span::Periodic => around,
        _ => around / 2,
    })
}

/// The map on to the principal axes, from the middle of the bounds along them, and those bounds'
/// half sides. A sequence keeps its axes, since one of them is time.
fn own_space(surface: &Surface, cloud: &Cloud, family: Family) -> Option<(Affine3<f64>, Vector)> {
    let (_, covariance) = cloud.moments()?;
    let mut axes = match (family, &surface.cells) {
        (Family::Sequence, _) => Matrix3::identity(),
        // Exact, so that they do not depend on how the surface is cut into faces.
        (_, Cells::Triangles(_)) if surface.is_closed() => {
            principal_axes(surface.measures_and_covariance().1)
        }
        _ => principal_axes(covariance),
    };
    if matches!(family, Family::Harmonic | Family::Axial | Family::Tube) {
        axes = Matrix3::from_columns(&[1, 2, 0].map(|axis| axes.column(axis)));
    } else if family.is_curve() && axes.m33 < 0.0 {
        axes *= Matrix3::from_diagonal(&Vector::new(1.0, -1.0, -1.0));
    }
    let along = surface.points.iter().map(|point| axes.tr_mul(&point.coords));
    let (low, high) = along
        .fold((Vector::repeat(f64::MAX), Vector::repeat(f64::MIN)), |(low, high), point| {
            (low.inf(&point), high.sup(&point))
        });
    let map = axes.transpose().to_homogeneous().append_translation(&(-(low + high) / 2.0));
    Some((Affine3::from_matrix_unchecked(map), (high - low) / 2.0))
}

/// Pairs each point of the series with the nearest given one and the other way round, and moves
/// the series to the least squares of those distances.
fn settle(series: &mut Series, points: &[Vector], effort: Effort) {
    let [columns, rows] = grid(series.basis(), effort);
    let (basis, terms) = (series.basis(), series.basis().terms());
    let [along, across] = basis.family.spans();
    let (us, vs) = (along.midpoints(columns), across.midpoints(rows));
    let mut design = DMatrix::zeros(columns * rows, terms.len());
    for (mut column, term) in design.column_iter_mut().zip(&terms) {
        let in_u = DVector::from_iterator(columns, us.iter().map(|&u| term.u.at(u)[0]));
        for (row, &v) in vs.iter().enumerate() {
            column.rows_mut(row * columns, columns).axpy(term.v.at(v)[0], &in_u, 0.0);
        }
    }
    let area = |point: usize| if across == Span::Poles { vs[point / columns].sin() } else { 1.0 };
    let areas = DVector::from_fn(columns * rows, |point, _| area(point));
    let (areas, transposed) = (&areas / areas.sum(), design.transpose());
    let stiffness = stiffness(basis);

    for _ in 0..effort.rounds {
        let now = DMatrix::from_fn(terms.len(), 3, |term, axis| series.coefficients()[term][axis]);
        let jets = series.jets(&us, &vs);
        let own: Vec<Vector> = jets.iter().map(|jet| jet.position).collect();
        let has_edge = along == Span::Edges || across == Span::Edges;
        let [forward, backward] = nearest(&own, points);
        let (mut weights, mut pulls) = (DVector::zeros(own.len()), DMatrix::zeros(own.len(), 3));

        let mut pair = |this: usize, that: usize, weight: f64| {
            // Along a surface, pairs only tell where the points happened to fall; but an edge must slide.
            let gap = points[that] - own[this];
            let normal = jets[this].normal().try_normalize(0.0).filter(|_| !has_edge);
            let pull = normal.map_or(gap, |normal| normal * normal.dot(&gap));

            weights[this] += weight;
            (0..3).for_each(|axis| pulls[(this, axis)] += weight * pull[axis]);
        };
        (0..).zip(forward).for_each(|(this, that)| pair(this, that, areas[this]));
        (0..).zip(backward).for_each(|(that, this)| pair(this, that, 1.0 / points.len() as f64));
        let mut weighted = design.clone();
        weighted.column_iter_mut().for_each(|mut column| column.component_mul_assign(&weights));
        let (normal, right) =
            (&transposed * weighted + &stiffness, &transposed * pulls - &stiffness * now);
        if advance(series, &normal, &right) < effort.tolerance {
            break;
        }
    }
}

/// Solves the normal equations for the coefficients that are free along each axis, and returns
/// the root mean square move.
fn advance(series: &mut Series, normal: &DMatrix<f64>, right: &DMatrix<f64>) -> f64 {
    let mut squared_move = 0.0;
    let (basis, terms) = (series.basis(), series.basis().terms());
    let free = [0, 1, 2].map(|axis| {
        (0..terms.len()).filter(|&term| basis.is_free(terms[term], axis)).collect::<Vec<_>>()
    });
    for axes in [0, 1, 2].chunk_by(|&a, &b| free[a] == free[b]) {
        let free = &free[axes[0]];
        let Some(factors) = normal.select_rows(free).select_columns(free).cholesky() else {
            continue;
        };
        let moves = factors.solve(&right.select_rows(free));
        for (row, &term) in free.iter().enumerate() {
            for &axis in axes {
                series.coefficients_mut()[term][axis] += moves[(row, axis)];
                squared_move += moves[(row, axis)] * right[(term, axis)] / 2.0;
            }
        }
    }
    squared_move.sqrt()
}
