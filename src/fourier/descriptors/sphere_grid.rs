//! Between spherical harmonics and their values on a grid of latitudes and longitudes.

use crate::fourier::Vector;
use crate::geometry::series::{Basis, Family, Span};
use crate::job::MAX_SURFACE_ORDER;
use nalgebra::{DMatrix, DMatrixView};
use std::sync::OnceLock;

/// A function, or its slope per unit of length on the sphere.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Value,
    Eastward,
    Southward,
}

/// Its points run from north to south, and then on to the next longitude.
pub struct SphereGrid {
    pub basis: Basis,
    /// Each point's share of the sphere. Sums with these are exact for products of two harmonics.
    pub weights: Vec<f64>,
    /// The parameters u and v.
    pub longitudes: Vec<f64>,
    pub latitudes: Vec<f64>,
    /// Of minus the Laplacian for each term: l (l + 1).
    pub eigenvalues: Vec<f64>,
    /// Which wave in longitude each term has.
    waves: Vec<usize>,
    /// For each part, a row per wave and a column per longitude; and a row per latitude and a column per term.
    tables: [[DMatrix<f64>; 2]; 3],
}

impl SphereGrid {
    pub fn of(order: u32) -> &'static Self {
        static GRIDS: [OnceLock<SphereGrid>; MAX_SURFACE_ORDER as usize + 1] =
            [const { OnceLock::new() }; _];
        GRIDS[order as usize].get_or_init(|| Self::new(Basis { family: Family::Harmonic, order }))
    }

    fn new(basis: Basis) -> Self {
        let (terms, rows) = (basis.terms(), (2 * basis.order as usize + 2).max(10));
        let (us, vs) = (Span::Periodic.midpoints(2 * rows - 4), Span::Poles.midpoints(rows));
        let groups = Vec::from_iter(terms.chunk_by(|a, b| a.u == b.u));
        let tables = [Part::Value, Part::Eastward, Part::Southward].map(|part| {
            let [east, south] =
                [Part::Eastward, Part::Southward].map(|way| usize::from(part == way));
            [
                DMatrix::from_fn(groups.len(), us.len(), |wave, u| {
                    groups[wave][0].u.at(us[u])[east]
                }),
                DMatrix::from_fn(rows, terms.len(), |v, term| {
                    terms[term].v.at(vs[v])[south] / vs[v].sin().powi(east as i32)
                }),
            ]
        });
        // Fejér's first rule.
        let weight = |v: f64| {
            let ripples =
                (1..=rows / 2).map(|k| (2.0 * k as f64 * v).cos() / (4 * k * k - 1) as f64);
            (1.0 - 2.0 * ripples.sum::<f64>()) / (rows * us.len()) as f64
        };
        let degrees = terms.iter().map(|term| f64::from(term.v.frequency()));
        Self {
            basis,
            weights: Vec::from_iter(vs.iter().map(|&v| weight(v))).repeat(us.len()),
            eigenvalues: degrees.map(|degree| degree * (degree + 1.0)).collect(),
            waves: (0..).zip(groups).flat_map(|(wave, group)| vec![wave; group.len()]).collect(),
            tables,
            longitudes: us,
            latitudes: vs,
        }
    }

    /// A part of a series at each point.
    pub fn synthesis(&self, coefficients: &[Vector], part: Part) -> Vec<Vector> {
        let [in_u, in_v] = &self.tables[part as usize];
        let (rows, mut sums) = (in_v.nrows(), vec![Vector::zeros(); in_v.nrows() * in_u.nrows()]);
        for ((coefficient, wave), factors) in
            coefficients.iter().zip(&self.waves).zip(in_v.as_slice().chunks(rows))
        {
            sums[wave * rows..]
                .iter_mut()
                .zip(factors)
                .for_each(|(sum, &factor)| *sum += coefficient * factor);
        }
        bytemuck::cast_slice((matrix(&sums, rows) * in_u).as_slice()).into()
    }

    /// For each term, the mean over the sphere of a part of it times some values. Of `Part::Value`, that is their series.
    pub fn analysis(&self, values: impl IntoIterator<Item = Vector>, part: Part) -> Vec<Vector> {
        let [in_u, in_v] = &self.tables[part as usize];
        let weighted = Vec::from_iter(
            values.into_iter().zip(&self.weights).map(|(value, &weight)| value * weight),
        );
        let (rows, sums) = (in_v.nrows(), matrix(&weighted, in_v.nrows()) * in_u.transpose());
        let sums: &[Vector] = bytemuck::cast_slice(sums.as_slice());
        let of_term = |(wave, factors): (&usize, &[f64])| {
            sums[wave * rows..].iter().zip(factors).map(|(sum, &factor)| sum * factor).sum()
        };
        self.waves.iter().zip(in_v.as_slice().chunks(rows)).map(of_term).collect()
    }

    /// A surface at each point, its two slopes, and its outward normal, as long as its area there.
    pub fn frames(&self, coefficients: &[Vector]) -> [Vec<Vector>; 4] {
        let [points, east, south] = [Part::Value, Part::Eastward, Part::Southward]
            .map(|part| self.synthesis(coefficients, part));
        let normals = south.iter().zip(&east).map(|(south, east)| south.cross(east)).collect();
        [points, east, south, normals]
    }
}

/// With so many vectors in each column.
fn matrix(vectors: &[Vector], rows: usize) -> DMatrixView<'_, f64> {
    DMatrixView::from_slice(bytemuck::cast_slice(vectors), 3 * rows, vectors.len() / rows)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn analysis_undoes_synthesis_and_slopes_have_the_laplacians_eigenvalues() {
        let grid = SphereGrid::of(7);
        let series =
            Vec::from_iter((0..64).map(|term| {
                Vector::from_fn(|axis, _| (f64::from(term) + 9.0 * axis as f64).sin())
            }));
        let [same, east, south] = [Part::Value, Part::Eastward, Part::Southward]
            .map(|part| grid.analysis(grid.synthesis(&series, part), part));
        for (term, coefficient) in series.iter().enumerate() {
            assert!((same[term] - coefficient).norm() < 1e-12);
            assert!(
                (east[term] + south[term] - coefficient * grid.eigenvalues[term]).norm() < 1e-10
            );
        }
    }
}
