//! How widely the image is looked at, from coarse to fine.

use crate::geometry::Vec3;
use crate::geometry::series::{Basis, Family, Series, Span};
use crate::kernel::{BasisTable, ObjectSpace};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

/// The widest Gaussian. Wider scales spread their differences instead, which costs nothing.
pub const WIDEST_BLUR: f64 = 2.0;

/// The distance between the points of a surface's grid, in widths of an edge.
const SPACING: f64 = 2.5;

/// The width of an edge as the fit sees it, in units of object space.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Scale(pub f64);

impl Scale {
    /// The power of two nearest a width. Objects of all sizes so share a few fields.
    pub fn near(width: f64) -> Self {
        Self(width.log2().round().clamp(-1.0, 10.0).exp2())
    }

    /// This scale and each half as wide, down to the blur that the settings name.
    pub fn down_to(self, blur: f64) -> Vec<Self> {
        let finest = blur.max(0.5);
        let wider = std::iter::successors(Some(self.0), |width| Some(width / 2.0));
        wider.take_while(|&width| width > 1.4 * finest).chain([finest]).map(Self).collect()
    }

    /// The width of the Gaussian.
    pub fn blur(self) -> f64 {
        self.0.min(WIDEST_BLUR)
    }

    /// How far differences reach along each axis: a voxel, or enough to make up the width.
    pub fn reach(self, space: &ObjectSpace) -> Vec3 {
        let rest = (3.0 * (self.0.powi(2) - self.blur().powi(2))).sqrt() as f32;
        space.voxels_per_unit.map(|voxels| rest.max(voxels.recip()))
    }

    /// The width with that of a voxel and of the differences.
    pub fn edge_width(self) -> f64 {
        (self.0.powi(2) + 0.5).sqrt()
    }
}

/// A basis, and its columns and rows.
type Gridded = (Basis, [usize; 2]);

/// The tables of a fit, each made once.
#[derive(Default)]
pub struct Tables(Mutex<HashMap<Gridded, Arc<BasisTable>>>);

impl Tables {
    pub fn get(&self, basis: Basis, grid @ [columns, rows]: [usize; 2]) -> Arc<BasisTable> {
        let mut tables = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        tables
            .entry((basis, grid))
            .or_insert_with(|| Arc::new(BasisTable::new(basis, columns, rows)))
            .clone()
    }

    /// A grid that resolves both the series and the edges. A sequence has a row per frame.
    pub fn for_integrals(
        &self,
        series: &Series,
        space: &ObjectSpace,
        scale: Scale,
    ) -> Arc<BasisTable> {
        let (basis, order) = (series.basis(), series.basis().order as usize);
        let [along, across] =
            series.lengths().map(|length| (length / (SPACING * scale.edge_width())) as usize);
        let count = |wanted: usize, span, most: usize| {
            wanted.clamp(if span == Span::Periodic { 3 } else { 2 } * (order + 1), most)
        };
        let [u, v] = basis.family.spans();
        let [columns, rows] = match basis.family {
            Family::ClosedCurve | Family::OpenCurve => [(2 * along).clamp(6 * order + 16, 1024), 1],
            Family::Sequence => {
                let frames = 2.0 * series.half_duration() * f64::from(space.voxels_per_unit.z);
                [count(along, u, 64), (frames.round() as usize).clamp(1, 256)]
            }
            _ => [count(along, u, 96), count(across, v, 64).next_multiple_of(4)],
        };
        self.get(basis, [columns.next_multiple_of(16), rows])
    }

    /// A few dozen points, at which to read the image across a model.
    pub fn for_profiles(&self, basis: Basis) -> Arc<BasisTable> {
        self.get(basis, if basis.family.is_curve() { [64, 1] } else { [16, 8] })
    }
}
