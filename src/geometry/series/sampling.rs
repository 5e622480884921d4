//! The same parameters on any series of one basis, so that the vertices of their meshes correspond.

use super::{Basis, Family, Series};
use crate::geometry::sphere::icosphere;
use crate::geometry::{Cells, Surface};
use nalgebra::{DMatrix, DMatrixView};

/// Of the icosahedron, which gives 2,562 vertices.
const SUBDIVISIONS: u32 = 4;
/// The points along each parameter of a curve, and of a surface that is not closed.
const GRIDS: [[usize; 2]; 2] = [[360, 1], [64, 48]];

/// Where to sample the series of a basis. On spherical harmonics the places are spread evenly over the sphere.
pub struct Sampling {
    /// A row for each term and a column for each vertex, and how those are joined.
    on_sphere: Option<(DMatrix<f64>, Cells)>,
}

impl Sampling {
    /// For the series of this basis.
    pub fn of(basis: Basis) -> Self {
        let on_sphere = (basis.family == Family::Harmonic).then(|| {
            let (terms, (places, cells)) = (basis.terms(), icosphere(SUBDIVISIONS));
            let value = |term: usize, vertex: usize| {
                let place = places[vertex].cast::<f64>();
                terms[term].u.at(place.y.atan2(place.x))[0]
                    * terms[term].v.at(place.xy().norm().atan2(place.z))[0]
            };
            (DMatrix::from_fn(terms.len(), places.len(), value), cells)
        });
        Self { on_sphere }
    }

    /// The mesh or the line of a series.
    pub fn surface(&self, series: &Series) -> Surface {
        let terms = series.coefficients.len();
        match self.on_sphere.as_ref().filter(|(values, _)| values.nrows() == terms) {
            Some((values, cells)) => {
                let points =
                    DMatrixView::from_slice(bytemuck::cast_slice(&series.coefficients), 3, terms)
                        * values;
                Surface {
                    points: bytemuck::cast_slice(points.as_slice()).into(),
                    cells: cells.clone(),
                }
            }
            None => series.tessellate(GRIDS[usize::from(!series.basis.family.is_curve())]).surface,
        }
    }
}
