//! A series as a mesh or a line of points.

use super::{Curvature, Family, Jet, Series, Span};
use crate::geometry::{Cells, Surface};
use nalgebra::{Point3, Vector3};
use std::f64::consts::PI;

/// The parameters stop this short of a pole or an edge, where the shape has no normal.
const SHORT: f64 = 1e-3;

/// A series, sampled on a grid of its parameters.
#[derive(Clone, Debug)]
pub struct Tessellation {
    /// The mesh or line. Tubes, sheets and open curves stay open.
    pub surface: Surface,
    /// The series at each of its points.
    pub jets: Vec<Jet>,
    family: Family,
    columns: usize,
}

impl Series {
    /// Samples the shape with some points along u and along v, at least three of each.
    pub fn tessellate(&self, [columns, rows]: [usize; 2]) -> Tessellation {
        let family = self.basis.family;
        let nodes = |span: Span, count: usize| -> Vec<f64> {
            let shares = (0..count).map(|i| i as f64 / (count - 1) as f64);
            let angle = |share: f64| match span {
                // A cosine series slows down towards an edge.
                Span::Edges if family != Family::Sequence => (1.0 - 2.0 * share).acos(),
                _ => PI * share,
            };
            match span {
                Span::Unused => vec![0.0],
                Span::Periodic => span.midpoints(count),
                _ => shares.map(|share| angle(share).clamp(SHORT, PI - SHORT)).collect(),
            }
        };
        let (spans @ [along, across], columns) = (family.spans(), columns.max(3));
        let mut jets = self.jets(&nodes(along, columns), &nodes(across, rows.max(3)));
        let cells = cells(spans, columns as u32, (jets.len() / columns) as u32);
        if across == Span::Poles {
            jets.truncate(jets.len() - columns + 1);
            jets.drain(..columns - 1);
        }
        let points = jets.iter().map(|jet| jet.position.into()).collect();
        Tessellation { surface: Surface { points, cells }, jets, family, columns }
    }
}

/// Joins a grid of points, of which each pole's row is one.
fn cells([along, across]: [Span; 2], columns: u32, rows: u32) -> Cells {
    let steps = |span, count: u32| 0..count - u32::from(span != Span::Periodic);
    if across == Span::Unused {
        return Cells::Segments(steps(along, columns).map(|i| [i, (i + 1) % columns]).collect());
    }
    let index = |row: u32, column: u32| {
        let whole = row % rows * columns + column % columns;
        let (first, last) = (columns - 1, (rows - 1) * columns);
        if across == Span::Poles { whole.clamp(first, last) - first } else { whole }
    };
    let quad = |row, column| {
        let [a, b, c, d] =
            [(0, 0), (1, 0), (1, 1), (0, 1)].map(|(v, u)| index(row + v, column + u));
        [[a, b, c], [a, c, d]].into_iter().filter(|[a, b, c]| b != c && c != a)
    };
    let row = |row| steps(along, columns).flat_map(move |column| quad(row, column));
    Cells::Triangles(steps(across, rows).flat_map(row).collect())
}

impl Tessellation {
    /// The closed boundary of the inside, if there is one: a tube gets a flat cap on each end.
    pub fn solid(&self) -> Option<Surface> {
        let mut solid = self.family.is_solid().then(|| self.surface.clone())?;
        if let (Span::Edges, Cells::Triangles(triangles)) =
            (self.family.spans()[1], &mut solid.cells)
        {
            let (count, last) = (self.columns as u32, (self.jets.len() - self.columns) as u32);
            for (first, [from, to]) in [(0, [0, 1]), (last, [1, 0])] {
                let ring =
                    self.jets[first as usize..][..self.columns].iter().map(|jet| jet.position);
                let (middle, around) = (solid.points.len() as u32, |i: u32| first + i % count);
                solid.points.push(Point3::from(ring.sum::<Vector3<f64>>() / f64::from(count)));
                triangles.extend((0..count).map(|i| [middle, around(i + from), around(i + to)]));
            }
        }
        Some(solid)
    }

    /// The curvatures at each point. A principal one below `least` counts as straight.
    pub fn curvatures(&self, least: f64) -> Vec<Curvature> {
        // A curve is evaluated as a cylinder, whose mean curvature is half the curve's.
        let factor = if self.family.is_curve() { 2.0 } else { 1.0 };
        let curvatures = self.jets.iter().map(|jet| jet.curvature(least));
        curvatures
            .map(|curvature| Curvature { mean: factor * curvature.mean, ..curvature })
            .collect()
    }
}
