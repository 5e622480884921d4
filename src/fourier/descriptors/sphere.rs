//! Lays a closed mesh out on a sphere, so that each vertex has parameters.
//!
//! Closest points cannot draw a surface into a deep hollow. This follows the mesh itself instead.

use super::cloud::MOST_POINTS;
use super::decompose::{advance, stiffness};
use crate::fourier::Vector;
use crate::geometry::series::{Basis, Family, Series};
use crate::geometry::{Cells, Surface};
use nalgebra::DMatrix;

/// A solid has a hollow if this share of its surface faces its centre.
const HOLLOW: f64 = 0.03;
/// The most vertices; the time grows as their number to the power 1.5.
const MOST_VERTICES: usize = 200_000;
/// The share of a vertex's last move that it keeps.
const MOMENTUM: f64 = 0.85;

/// The harmonics of a closed mesh with a hollow, given points spread over it and their normals;
/// `None` for any other shape.
pub fn unfolded(
    surface: &Surface,
    [points, normals]: [&[Vector]; 2],
    basis: Basis,
) -> Option<Series> {
    let (Cells::Triangles(triangles), Family::Harmonic) = (&surface.cells, basis.family) else {
        return None;
    };
    let centre = points.iter().sum::<Vector>() / points.len() as f64;
    let facing =
        points.iter().zip(normals).filter(|(point, normal)| normal.dot(&(*point - centre)) < 0.0);
    if (facing.clone().count() as f64) < HOLLOW * points.len() as f64 {
        return None;
    }
    let (point, normal) =
        facing.min_by(|a, b| (a.0 - centre).norm().total_cmp(&(b.0 - centre).norm()))?;
    let (measures, vertices) =
        (surface.measures(), surface.points.iter().map(|point| point.coords).collect::<Vec<_>>());
    let places = spread_on_sphere(
        &vertices,
        triangles,
        point - normal * (measures.content / measures.boundary).abs(),
    )?;

    let terms = basis.terms();
    let picked: Vec<usize> =
        (0..places.len()).step_by(places.len().div_ceil(MOST_POINTS)).collect();
    let design = DMatrix::from_fn(picked.len(), terms.len(), |row, column| {
        let (place, term) = (places[picked[row]], terms[column]);
        term.u.at(place.y.atan2(place.x))[0] * term.v.at(place.xy().norm().atan2(place.z))[0]
    });
    let targets = DMatrix::from_fn(picked.len(), 3, |row, axis| vertices[picked[row]][axis]);
    let (mut series, transposed) =
        (Series::from_fn(basis, |_| Vector::zeros()), design.transpose() / picked.len() as f64);
    advance(&mut series, &(&transposed * design + stiffness(basis)), &(transposed * targets));
    // A mesh of a few large faces leaves most of the sphere without a vertex.
    ((series.rough_integrals().content / measures.content.abs() - 1.0).abs() < 0.15)
        .then_some(series)
}

/// A unit vector per vertex, such that faces cover about their share of the area; `None` unless
/// the mesh has a sphere's topology. `inside` lies in the solid.
fn spread_on_sphere(
    points: &[Vector],
    triangles: &[[u32; 3]],
    inside: Vector,
) -> Option<Vec<Vector>> {
    if 2 * points.len() != triangles.len() + 4 || points.len() > MOST_VERTICES {
        return None;
    }
    let corners = |points: &[Vector], &[a, b, c]: &[u32; 3]| {
        [points[a as usize], points[b as usize], points[c as usize]]
    };
    let area = |[a, b, c]: [Vector; 3]| (b - a).cross(&(c - a)).norm();
    let own_areas: Vec<f64> = triangles.iter().map(|face| area(corners(points, face))).collect();
    let mean_area = own_areas.iter().sum::<f64>() / own_areas.len() as f64;
    let fair_share = 8.0 * std::f64::consts::PI / triangles.len() as f64;

    let mut places: Vec<Vector> = points.iter().map(|point| (point - inside).normalize()).collect();
    let mut before = places.clone();
    for _ in 0..4 * points.len().isqrt() {
        // A face that is too large draws its corners in hardest.
        let mut pulls = vec![Vector::zeros(); points.len()];
        for (face, own) in triangles.iter().zip(&own_areas) {
            let [a, b, c] = corners(&places, face);
            let stretch = area([a, b, c]) / fair_share * mean_area / (own + 0.3 * mean_area);
            face.iter()
                .for_each(|&corner| pulls[corner as usize] += (a + b + c) * (stretch + 0.05));
        }
        for ((place, before), pull) in places.iter_mut().zip(&mut before).zip(pulls) {
            let moved = (pull.normalize() + (*place - *before) * MOMENTUM).normalize();
            *before = std::mem::replace(place, moved);
        }
    }
    places.iter().all(|place| place.x.is_finite()).then_some(places)
}
