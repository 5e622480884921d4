//! The user's corrections, as springs on a model.

use super::Vector;
use crate::kernel::Pin;
use crate::kernel::constants::PIN_MARGIN;
use crate::shape::series::Series;

/// The stiffness of a spring: a voxel of stretch costs a good part of all that the image can give.
const STIFFNESS: f64 = 0.2;

/// A spring along the normal, at the point of a model that was nearest a pin.
pub struct Pull {
    /// Each basis function there.
    values: Vec<f64>,
    normal: Vector,
    /// Where the spring is at rest, along the normal.
    rest: f64,
    /// Whether it only pushes inward.
    is_one_sided: bool,
}

impl Pull {
    pub fn new(pin: &Pin, series: &Series) -> Option<Self> {
        let (basis, point) = (series.basis(), pin.point.cast::<f64>());
        let [along, across] = basis.family.spans();
        let [columns, rows] = if basis.family.is_curve() { [512, 1] } else { [96, 48] };
        let (us, vs) = (along.midpoints(columns), across.midpoints(rows));
        let jets = series.jets(&us, &vs).into_iter().enumerate();
        let (index, jet) = jets.min_by(|(_, a), (_, b)| {
            (a.position - point).norm().total_cmp(&(b.position - point).norm())
        })?;
        let (normal, is_one_sided) = (jet.normal().try_normalize(0.0)?, pin.reach > 0.0);
        let value = |term: &crate::shape::series::Term| {
            term.u.at(us[index % columns])[0] * term.v.at(vs[index / columns])[0]
        };
        Some(Self {
            values: basis.terms().iter().map(value).collect(),
            normal,
            rest: normal.dot(&point) - if is_one_sided { PIN_MARGIN.into() } else { 0.0 },
            is_one_sided,
        })
    }

    /// Returns the energy, and adds its derivatives.
    pub fn apply(&self, coefficients: &[Vector], derivatives: &mut [Vector]) -> f64 {
        let point: Vector = coefficients
            .iter()
            .zip(&self.values)
            .map(|(coefficient, &value)| coefficient * value)
            .sum();
        let stretch = (self.normal.dot(&point) - self.rest).max(if self.is_one_sided {
            0.0
        } else {
            f64::MIN
        });
        for (derivative, value) in derivatives.iter_mut().zip(&self.values) {
            *derivative += self.normal * (STIFFNESS * stretch * value);
        }
        STIFFNESS / 2.0 * stretch * stretch
    }
}
