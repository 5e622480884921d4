//! Size, position and shape of the solid that a surface bounds.

use super::{Cells, Surface};
use nalgebra::{Matrix3, Point3, Vector3};
use std::f64::consts::PI;

/// Exact measures of the solid inside a closed surface, in the units of its points.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Measures {
    /// The volume; in 2D, the area.
    pub content: f64,
    /// The surface's area; in 2D, the perimeter.
    pub boundary: f64,
    /// The centre of mass.
    pub centroid: Point3<f64>,
    /// The full axes of the ellipsoid with the same second moments, longest first. In 2D the
    /// last is zero.
    pub axes: [f64; 3],
    /// The boundary of a ball of the same content, as a share of this boundary: 1 for a ball.
    pub sphericity: f64,
}

impl Surface {
    /// Measures the solid inside. An outline may lie in any plane.
    pub fn measures(&self) -> Measures {
        self.measures_and_covariance().0
    }

    /// The same, and the solid's second moments about its centroid.
    pub fn measures_and_covariance(&self) -> (Measures, Matrix3<f64>) {
        let origin = self.points.first().copied().unwrap_or_default();
        let at = |index: u32| self.points[index as usize] - origin;
        let mut sums = Moments::default();
        let (dimensions, ball) = match &self.cells {
            Cells::Triangles(triangles) => {
                for &[a, b, c] in triangles {
                    let [a, b, c] = [at(a), at(b), at(c)];
                    let double_area = (b - a).cross(&(c - a));
                    sums.add(
                        &[a, b, c],
                        a.dot(&double_area) * (1.0 / 6.0),
                        double_area.norm() / 2.0,
                    );
                }
                (3, (36.0 * PI * sums.content.powi(2)).cbrt())
            }
            Cells::Segments(segments) => {
                let ends = || segments.iter().map(|segment| segment.map(at));
                let plane = ends().map(|[a, b]| a.cross(&b)).sum::<Vector3<f64>>().normalize();
                for [a, b] in ends() {
                    sums.add(&[a, b], a.cross(&b).dot(&plane) / 2.0, (b - a).norm());
                }
                (2, (4.0 * PI * sums.content).sqrt())
            }
        };
        if !sums.content.is_normal() {
            let empty =
                Measures { centroid: origin, boundary: sums.boundary, ..Measures::default() };
            return (empty, Matrix3::zeros());
        }
        let mean = sums.first / sums.content;
        let ([xx, yy, zz], [xy, yz, zx]) = (sums.squares.into(), sums.products.into());
        let second = Matrix3::new(xx, xy, zx, xy, yy, yz, zx, yz, zz);
        let covariance = second / sums.content - mean * mean.transpose();
        let mut axes: [f64; 3] = covariance.symmetric_eigenvalues().into();
        axes.sort_by(|a, b| b.total_cmp(a));
        axes[dimensions..].fill(0.0);
        let measures = Measures {
            content: sums.content,
            boundary: sums.boundary,
            centroid: origin + mean,
            axes: axes.map(|variance| 2.0 * (variance.max(0.0) * (dimensions + 2) as f64).sqrt()),
            sphericity: ball / sums.boundary,
        };
        (measures, covariance)
    }
}

#[derive(Default)]
struct Moments {
    content: f64,
    boundary: f64,
    first: Vector3<f64>,
    /// Of xx, yy and zz; and of xy, yz and zx.
    squares: Vector3<f64>,
    products: Vector3<f64>,
}

impl Moments {
    /// Adds the signed simplex between the origin and one cell.
    #[inline(always)]
    fn add<const N: usize>(&mut self, corners: &[Vector3<f64>; N], content: f64, boundary: f64) {
        let sum: Vector3<f64> = corners.iter().sum();
        let count = (corners.len() + 1) as f64;
        self.content += content;
        self.boundary += boundary;
        self.first += sum * (content * (1.0 / count));
        let (mut squares, mut products) = (sum.component_mul(&sum), sum.component_mul(&sum.yzx()));
        for corner in corners {
            squares += corner.component_mul(corner);
            products += corner.component_mul(&corner.yzx());
        }
        let weight = content * (1.0 / (count * (count + 1.0)));
        self.squares += squares * weight;
        self.products += products * weight;
    }
}
