//! The spherical harmonics of any solid, with parameters that give equal parts of the sphere equal areas.
//!
//! A first shape is drawn on to the surface by closest points, while its parameters flow over the sphere: down
//! the gradient of a potential that evens out the areas, and along the stream that least shears them. So the
//! result depends on the shape alone, up to a rotation of the sphere. Holes are spanned, and pieces joined.

use super::cloud::{Cloud, unit};
use super::primitives::{capsule, primitive};
use super::sphere_grid::{Part, SphereGrid};
use super::spine::{Spine, bent_spine};
use crate::fourier::Vector;
use crate::geometry::Surface;
use crate::geometry::series::{Family, Series};
use nalgebra::{Matrix3, Translation3, convert};

/// An order, how far the surface is swollen, and a number of rounds. Lengths are in the surface's radii.
type Stage = (u32, f64, usize);
/// The stages before that at the result's order.
const PLAIN: &[Stage] = &[(4, 0.0, 12), (7, 0.0, 8)];
/// Closest points cannot draw an ellipsoid into a deep hollow, but they can follow a surface that slowly shrinks into it.
const HOLLOW: &[Stage] =
    &[(4, 0.48, 8), (4, 0.32, 8), (7, 0.21, 8), (7, 0.13, 8), (10, 0.08, 6), (10, 0.04, 5)];
/// That leaves a web across a narrow opening, where a capsule along the solid's spine may do better.
const CURLED: &[Stage] = &[(10, 0.08, 12), (10, 0.04, 8)];
const LAST_ROUNDS: usize = 8;
/// A pair of closest points that is this far apart is adrift. If this share of them are, there may be a web.
const ADRIFT: f64 = 0.12;
const WEB: f64 = 0.002;
/// The shares of a full step that the areas take, and that the shear does; and the share of its last step that the shear keeps.
const STEPS: [f64; 2] = [0.9, 0.7];
const MOMENTUM: f64 = 0.6;
/// The weight of bending beside the mean squared distance.
const BENDING: f64 = 3e-6;

/// `None` if the surface has no extent.
pub fn equal_area(surface: &Surface, order: u32) -> Option<Series> {
    let mut cloud = Cloud::over(surface, points_for(order.max(10)));
    let (centre, covariance) = cloud.moments()?;
    // Single precision suffices for pairing at unit size.
    let (size, eigen) =
        (covariance.trace().sqrt(), (covariance / covariance.trace()).symmetric_eigen());
    cloud.points.iter_mut().for_each(|point| *point = (*point - centre) / size);
    let stages = if cloud.is_hollow() { HOLLOW } else { PLAIN };
    let radii = eigen.eigenvalues.map(|variance| (3.0 * variance.max(1e-4)).sqrt() + stages[0].1);
    let axes = eigen.eigenvectors
        * eigen.eigenvectors.determinant().signum()
        * Matrix3::from_diagonal(&radii);
    let mut best =
        settled(primitive(Family::Harmonic, Vector::zeros(), axes), &cloud, stages, order);
    if best.1 > WEB
        && let Some(Spine { line, radius }) = bent_spine(surface)
    {
        let line = Vec::from_iter(line.iter().map(|point| (point - centre) / size));
        let curled = settled(
            capsule(CURLED[0].0, &line, radius / size + CURLED[0].1),
            &cloud,
            CURLED,
            order,
        );
        best = if curled.1 < best.1 { curled } else { best };
    }
    let series = best
        .0
        .map(|_, coefficient| coefficient * size)
        .transformed(&convert(Translation3::from(centre)));
    series.coefficients().iter().all(|coefficient| coefficient.sum().is_finite()).then_some(series)
}

fn points_for(order: u32) -> usize {
    3 * SphereGrid::of(order).weights.len() / 2
}

/// A first shape after some stages and the last, and the share of the pairs that are adrift.
fn settled(mut series: Series, cloud: &Cloud, stages: &[Stage], order: u32) -> (Series, f64) {
    let mut adrift = 0.0;
    for &(order, swelling, rounds) in stages.iter().chain(&[(order, 0.0, LAST_ROUNDS)]) {
        let target = match swelling {
            0.0 => cloud.thinned(points_for(order)),
            _ => cloud.thinned(2 * points_for(order)).swollen(swelling),
        };
        series = series.with_order(order);
        let mut stream = vec![0.0; series.coefficients().len()];
        for _ in (0..rounds).filter(|_| !target.points.is_empty()) {
            adrift =
                advance(series.coefficients_mut(), &mut stream, SphereGrid::of(order), &target);
        }
    }
    (series, adrift)
}

/// One round. Returns the share of the pairs that were adrift.
fn advance(
    coefficients: &mut [Vector],
    stream: &mut [f64],
    grid: &SphereGrid,
    target: &Cloud,
) -> f64 {
    let [points, east, south, normals] = grid.frames(coefficients);
    let own = Cloud { points, normals: normals.iter().map(unit).collect() };
    let (mut areas, mut adrift) = (Vec::from_iter(normals.iter().map(Vector::norm)), 0.0);
    let whole: f64 = areas.iter().zip(&grid.weights).map(|(area, weight)| area * weight).sum();
    let mut pulls = vec![(Vector::zeros(), 0.0); areas.len()];
    for (pair, (this, that, share)) in own.pairs(&grid.weights, target, 1.0).enumerate() {
        let (gap, is_forward) = (target.points[that] - own.points[this], pair < areas.len());
        // Along the surface, a short gap only tells where the points happened to fall.
        let normal = if is_forward { target.normals[that] } else { own.normals[this] };
        let across = normal * normal.dot(&gap);
        let pull = across.lerp(&gap, (1.0 - ADRIFT / (gap - across).norm()).max(0.0));
        pulls[this] = (pulls[this].0 + pull * share, pulls[this].1 + share);
        if is_forward {
            // A web or a fold has no claim to its area, so the flow drains it.
            areas[this] *= (own.normals[this].dot(&normal) + 0.5).clamp(0.0, 1.0)
                / (1.0 + (pull.norm() / ADRIFT).powi(2));
        } else if pull.norm() > ADRIFT {
            // What is not reached yet claims some more.
            areas[this] += whole * share / grid.weights[this];
        }
        adrift += share * f64::from(pull.norm() > ADRIFT);
    }
    let flow = flow(coefficients, stream, grid, [&east, &south], &areas);
    let steps = grid.analysis(
        pulls.iter().zip(flow).map(|(&(pull, share), flow)| pull / share + flow),
        Part::Value,
    );
    for ((coefficient, step), eigenvalue) in
        coefficients.iter_mut().zip(steps).zip(&grid.eigenvalues)
    {
        *coefficient =
            (*coefficient + step) / (1.0 + BENDING * (eigenvalue - 2.0).max(0.0).powi(2));
    }
    adrift
}

/// How far each point slides as its parameters flow.
fn flow(
    coefficients: &[Vector],
    stream: &mut [f64],
    grid: &SphereGrid,
    [east, south]: [&[Vector]; 2],
    areas: &[f64],
) -> Vec<Vector> {
    let laplacian = Vec::from_iter(
        coefficients.iter().zip(&grid.eigenvalues).map(|(own, &eigenvalue)| own * -eigenvalue),
    );
    let stiffness = -laplacian.iter().zip(coefficients).map(|(a, b)| a.dot(b)).sum::<f64>();
    let mean = areas.iter().zip(&grid.weights).map(|(area, weight)| area * weight).sum::<f64>()
        + f64::MIN_POSITIVE;
    let excess = grid.analysis(
        areas.iter().map(|area| Vector::x() * (area / mean).clamp(0.2, 5.0).ln()),
        Part::Value,
    );
    let tension = grid.synthesis(&laplacian, Part::Value);
    let forces = || {
        (0..areas.len())
            .map(|at| Vector::new(tension[at].dot(&east[at]), tension[at].dot(&south[at]), 0.0))
    };
    let [eastward, southward] =
        [Part::Eastward, Part::Southward].map(|part| grid.analysis(forces(), part));
    // The potential as x, and the stream function as y.
    let functions =
        Vec::from_iter(grid.eigenvalues.iter().enumerate().map(|(term, eigenvalue)| {
            let curl = (southward[term].x - eastward[term].y) / (stiffness * eigenvalue.max(1.0));
            stream[term] = MOMENTUM * stream[term] + STEPS[1] * curl;
            Vector::new(STEPS[0] * excess[term].x, stream[term], 0.0) / eigenvalue.max(1.0)
        }));
    let [eastward, southward] =
        [Part::Eastward, Part::Southward].map(|part| grid.synthesis(&functions, part));
    // A step along the tangents alone, or one of over a radian of the highest harmonic, would make that grow.
    let slide = |at: usize| {
        let step =
            Vector::new(eastward[at].x + southward[at].y, southward[at].x - eastward[at].y, 0.0)
                .cap_magnitude(f64::from(grid.basis.order).recip());
        east[at] * step.x + south[at] * step.y + tension[at] * (step.norm_squared() / 4.0)
    };
    (0..areas.len()).map(slide).collect()
}
