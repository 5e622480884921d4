//! The user's corrections, as springs on a model.

use crate::fourier::Vector;
use crate::geometry::series::{Series, Term};
use crate::kernel::Pin;
use crate::kernel::constants::PIN_MARGIN;

/// A spring from a pin to the point of a model that was nearest it.
pub struct Spring {
    /// Each basis function at that point.
    values: Vec<f64>,
    pin: Vector,
    /// For a pin off the boundary: the normal towards its side, along which alone the spring pushes.
    one_way: Option<Vector>,
    stiffness: f64,
}

impl Spring {
    pub fn new(pin: &Pin, series: &Series, stiffness: f64) -> Option<Self> {
        let (basis, point) = (series.basis(), pin.point.cast::<f64>());
        let [along, across] = basis.family.spans();
        let [columns, rows] = if basis.family.is_curve() { [512, 1] } else { [96, 48] };
        let (us, vs) = (along.midpoints(columns), across.midpoints(rows));
        let jets = series.jets(&us, &vs).into_iter().enumerate();
        let (index, jet) = jets.min_by(|(_, a), (_, b)| {
            (a.position - point).norm().total_cmp(&(b.position - point).norm())
        })?;
        let value =
            |term: &Term| term.u.at(us[index % columns])[0] * term.v.at(vs[index / columns])[0];
        let one_way =
            (pin.side != 0.0).then_some(jet.normal().try_normalize(0.0)? * f64::from(-pin.side));
        Some(Self {
            values: basis.terms().iter().map(value).collect(),
            pin: point,
            one_way,
            stiffness,
        })
    }

    /// Returns the energy, and adds its derivatives.
    pub fn apply(&self, coefficients: &[Vector], derivatives: &mut [Vector]) -> f64 {
        let point: Vector = coefficients
            .iter()
            .zip(&self.values)
            .map(|(coefficient, &value)| coefficient * value)
            .sum();
        let stretch = match self.one_way {
            Some(normal) => {
                normal * (normal.dot(&(point - self.pin)) + f64::from(PIN_MARGIN)).max(0.0)
            }
            None => point - self.pin,
        };
        for (derivative, value) in derivatives.iter_mut().zip(&self.values) {
            *derivative += stretch * (self.stiffness * value);
        }
        self.stiffness / 2.0 * stretch.norm_squared()
    }
}
