//! What crosses to the kernels of Fourier models, and what comes back.

use super::ObjectSpace;
use super::constants::LANES;
use super::shared::shared_structs;
use crate::geometry::Vec3;
use crate::geometry::series::Basis;
use std::ops::Range;
use std::sync::Arc;

shared_structs! {
    /// What is integrated over one model.
    pub struct Integrand {
        /// Where object space lies.
        pub space: ObjectSpace,
        /// How far the differences of the field reach along each axis.
        pub reach: Vec3,
        /// What counts as a boundary: one of the `BOUNDARY` [constants](super::constants).
        pub boundary: u32,
        /// Multiplies the gradient, the Laplacian or the value. Its sign is the polarity.
        pub gain: f32,
        /// 1 to let a strong boundary count little more than one of unit strength; else 0.
        pub saturation: f32,
        /// The intensity at which a boundary counts in full.
        pub level: f32,
        /// The inverse distance from that level at which it counts half.
        pub selectivity: f32,
        /// 1 if each row is a curve in its own slice.
        pub planar: u32,
        /// 1 if the derivatives by the coefficients are wanted.
        pub derivatives: u32,
        /// The distance between the samples of a profile.
        pub step: f32,
        pub padding: u32,
    }
}

/// A basis, tabulated at the midpoints of a grid of its parameters.
#[derive(Debug)]
pub struct BasisTable {
    /// Points along u: a multiple of [`LANES`].
    pub columns: usize,
    /// Points along v.
    pub rows: usize,
    /// The terms that share each factor in u.
    pub waves: Vec<Range<usize>>,
    /// The values of those factors, column fastest; and their slopes.
    pub along: [Vec<f32>; 2],
    /// The same in blocks of [`LANES`] factors, factor fastest and then column.
    pub along_by_column: Vec<[[f32; LANES]; 2]>,
    /// The value and slope of each term's factor in v, term fastest.
    pub across: Vec<[f32; 2]>,
    /// The area of one cell of the grid.
    pub cell: f64,
}

impl BasisTable {
    /// Tabulates a basis. `columns` is rounded up.
    pub fn new(basis: Basis, columns: usize, rows: usize) -> Self {
        let (terms, [u, v]) = (basis.terms(), basis.family.spans());
        let columns = columns.next_multiple_of(LANES);
        let (us, vs, mut end) = (u.midpoints(columns), v.midpoints(rows), 0);
        let groups = terms.chunk_by(|a, b| a.u == b.u);
        let waves: Vec<_> = groups
            .map(|group| {
                end..{
                    end += group.len();
                    end
                }
            })
            .collect();
        let single = |[value, slope, _]: [f64; 3]| [value as f32, slope as f32];
        let factors = waves.iter().map(|wave| terms[wave.start].u);
        let pairs = factors.flat_map(|factor| us.iter().map(move |&u| single(factor.at(u))));
        let along: [Vec<f32>; 2] = pairs.map(|[value, slope]| (value, slope)).unzip().into();
        let gather = |index: usize| {
            let at = |lane| (index / columns * LANES + lane) * columns + index % columns;
            along
                .each_ref()
                .map(|all| std::array::from_fn(|lane| *all.get(at(lane)).unwrap_or(&0.0)))
        };
        Self {
            columns,
            rows,
            along_by_column: (0..waves.len().div_ceil(LANES) * columns).map(gather).collect(),
            across: vs
                .iter()
                .flat_map(|&v| terms.iter().map(move |term| single(term.v.at(v))))
                .collect(),
            waves,
            along,
            cell: u.length() * v.length() / (columns * rows) as f64,
        }
    }
}

/// One Fourier model in object space.
#[derive(Clone, Debug)]
pub struct SeriesModel {
    /// What is integrated over it.
    pub integrand: Integrand,
    /// Its basis and grid.
    pub table: Arc<BasisTable>,
    /// One vector per term.
    pub coefficients: Vec<Vec3>,
}

/// Sums over a model's grid. Times [`BasisTable::cell`], they are integrals.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sums {
    /// Of the boundary measure times the area element.
    pub measure: f32,
    /// Of the area element.
    pub area: f32,
    /// The derivatives of both by each coefficient, if they were asked for.
    pub derivatives: Vec<[Vec3; 2]>,
}

/// The field along the normal at one point of a model, outward, with the point in the middle.
pub type Profile = [f32; LANES];
