//! The differential geometry of one point of a series.

use nalgebra::Vector3;

/// A point of a shape, and its derivatives by the parameters.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[allow(missing_docs, reason = "each derivative is named by its parameters")]
pub struct Jet {
    pub position: Vector3<f64>,
    pub u: Vector3<f64>,
    pub v: Vector3<f64>,
    pub uu: Vector3<f64>,
    pub uv: Vector3<f64>,
    pub vv: Vector3<f64>,
}

/// What a surface looks like near a point, seen from outside. Mesh files hold these numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum SurfaceType {
    /// Straight both ways.
    Flat = 0,
    /// Convex both ways.
    Peak = 1,
    /// Convex one way and straight the other; a convex part of a curve.
    Ridge = 2,
    /// Convex one way and concave the other.
    Saddle = 3,
    /// Concave one way and straight the other; a concave part of a curve.
    Valley = 4,
    /// Concave both ways.
    Pit = 5,
}

/// How a shape bends at a point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Curvature {
    /// The mean curvature, or a curve's only one: -1/r on a sphere or a circle.
    pub mean: f64,
    /// The Gaussian curvature; 0 on a curve.
    pub gaussian: f64,
    /// The type that the signs of the principal curvatures give.
    pub kind: SurfaceType,
}

impl Jet {
    /// The outward normal, as long as the area (or length) per unit of the parameters.
    pub fn normal(&self) -> Vector3<f64> {
        self.v.cross(&self.u)
    }

    /// The curvatures of a surface. A principal one below `least` counts as straight.
    pub fn curvature(&self, least: f64) -> Curvature {
        let squared_area = self.normal().norm_squared().max(f64::MIN_POSITIVE);
        let normal = self.normal() / squared_area.sqrt();
        let [e, f, g] = [self.uu, self.uv, self.vv].map(|second| second.dot(&normal));
        let trace =
            self.u.norm_squared() * g - 2.0 * self.u.dot(&self.v) * f + self.v.norm_squared() * e;
        let (mean, gaussian) = (trace / (2.0 * squared_area), (e * g - f * f) / squared_area);
        let spread = (mean * mean - gaussian).max(0.0).sqrt();
        let sign = |curvature: f64| i8::from(curvature > least) - i8::from(curvature < -least);
        let kind = match [sign(mean - spread), sign(mean + spread)] {
            [-1, -1] => SurfaceType::Peak,
            [-1, 0] => SurfaceType::Ridge,
            [-1, 1] => SurfaceType::Saddle,
            [0, 1] => SurfaceType::Valley,
            [1, 1] => SurfaceType::Pit,
            _ => SurfaceType::Flat,
        };
        Curvature { mean, gaussian, kind }
    }
}
