//! Points spread evenly over a surface, and the nearest pairs between two such sets.

use crate::fourier::Vector;
use crate::geometry::{Cells, Surface};
use fearless_simd::{Level, Simd, dispatch};
use nalgebra::Matrix3;

/// A distance and the index of a point share 32 bits, so that one minimum finds both.
const INDEX_BITS: u32 = 13;
/// The most points in either set.
pub const MOST_POINTS: usize = 1 << INDEX_BITS;

/// How far along its normal a point counts as lying, for its shape's size, so that the two sides of a thin plate are no pair.
const SIDEDNESS: f64 = 0.05;
/// A solid has a hollow if this share of its surface faces its centre.
const HOLLOW: f64 = 0.03;

/// Points on a surface, and the outward unit normal at each.
pub struct Cloud {
    pub points: Vec<Vector>,
    pub normals: Vec<Vector>,
}

impl Cloud {
    /// Its points each stand for the same area or length. There are none if the surface has no extent.
    pub fn over(surface: &Surface, count: usize) -> Self {
        let [points, normals] = spread_over(surface, count);
        Self { points, normals }
    }

    /// The mean and the covariance of its points; `None` if they are all one.
    pub fn moments(&self) -> Option<(Vector, Matrix3<f64>)> {
        let (count, points) = (self.points.len() as f64, self.points.iter());
        let mean = points.clone().sum::<Vector>() / count;
        let covariance =
            points.map(|point| (point - mean) * (point - mean).transpose()).sum::<Matrix3<f64>>()
                / count;
        covariance.trace().is_normal().then_some((mean, covariance))
    }

    /// Whether some of it faces its centre.
    pub fn is_hollow(&self) -> bool {
        let centre = self.points.iter().sum::<Vector>() / self.points.len() as f64;
        let facing = self
            .points
            .iter()
            .zip(&self.normals)
            .filter(|(point, normal)| normal.dot(&(*point - centre)) < 0.0);
        facing.count() as f64 > HOLLOW * self.points.len() as f64
    }

    /// The boundary of all that lies within a distance of it, which has no narrow gaps or holes.
    pub fn swollen(&self, distance: f64) -> Self {
        let moved = Vec::from_iter(
            self.points.iter().zip(&self.normals).map(|(point, normal)| point + normal * distance),
        );
        let [nearest, _] = nearest(&moved, &self.points);
        // One that has come near another part is moved out from that, or else left out.
        let gaps = moved
            .iter()
            .zip(nearest)
            .map(|(point, that)| (self.points[that], point - self.points[that]));
        let clear = gaps.filter(|(_, gap)| gap.norm() > 0.7 * distance);
        let (points, normals) =
            clear.map(|(from, gap)| (from + unit(&gap) * distance, unit(&gap))).unzip();
        Self { points, normals }
    }

    fn filtered(&self, is_kept: impl Fn(usize) -> bool) -> Self {
        let (points, normals) = (0..self.points.len())
            .filter(|&at| is_kept(at))
            .map(|at| (self.points[at], self.normals[at]))
            .unzip();
        Self { points, normals }
    }

    /// Up to so many of its points, evenly.
    pub fn thinned(&self, count: usize) -> Self {
        self.filtered(|at| at * count / self.points.len() != (at + 1) * count / self.points.len())
    }

    /// Each of its points with the nearest of another's, and the other way round, each with its share of the surface.
    pub fn pairs(
        &self,
        shares: &[f64],
        other: &Self,
        size: f64,
    ) -> impl Iterator<Item = (usize, usize, f64)> {
        let lifted = |cloud: &Self| {
            Vec::from_iter(
                cloud
                    .points
                    .iter()
                    .zip(&cloud.normals)
                    .map(|(point, normal)| point + normal * (SIDEDNESS * size)),
            )
        };
        let ([forward, backward], share) =
            (nearest(&lifted(self), &lifted(other)), (other.points.len() as f64).recip());
        let forward = (0..).zip(forward).map(|(this, that)| (this, that, shares[this]));
        forward.chain((0..).zip(backward).map(move |(that, this)| (this, that, share)))
    }
}

/// Of length 1, or 0.
pub fn unit(vector: &Vector) -> Vector {
    vector.try_normalize(0.0).unwrap_or_default()
}

fn spread_over(surface: &Surface, count: usize) -> [Vec<Vector>; 2] {
    let at = |index: u32| surface.points[index as usize].coords;
    // A corner, two sides and the size of each cell.
    let cells: Vec<(Vector, [Vector; 2], f64)> = match &surface.cells {
        Cells::Segments(all) => all
            .iter()
            .map(|cell| cell.map(at))
            .map(|[a, b]| (a, [b - a; 2], (b - a).norm()))
            .collect(),
        Cells::Triangles(all) => {
            let corners = all.iter().map(|cell| cell.map(at));
            corners.map(|[a, b, c]| (a, [b - a, c - a], (b - a).cross(&(c - a)).norm())).collect()
        }
    };
    let share = cells.iter().map(|cell| cell.2).sum::<f64>() / count as f64;
    let volume: f64 = cells
        .iter()
        .map(|(corner, [first, second], _)| (corner - cells[0].0).dot(&first.cross(second)))
        .sum();
    let (mut points, mut normals, mut passed) = (Vec::new(), Vec::new(), 0.0);
    let root = if matches!(surface.cells, Cells::Segments(_)) { 1.0 } else { 0.5 };
    for (corner, [first, second], size) in cells {
        while let next = (points.len() as f64 + 0.5) * share
            && next < passed + size
        {
            normals.push(first.cross(&second) / size.copysign(volume));
            let sideways = (points.len() as f64 * 0.618_033_988_749_895).fract();
            points
                .push(corner + first.lerp(&second, sideways) * ((next - passed) / size).powf(root));
        }
        passed += size;
    }
    [points, normals]
}

/// Unit directions of falling variance, as the columns of a rotation.
pub fn principal_axes(covariance: Matrix3<f64>) -> Matrix3<f64> {
    let eigen = covariance.symmetric_eigen();
    let mut order = [0, 1, 2];
    order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
    let [first, second, _] = order.map(|axis| eigen.eigenvectors.column(axis).into_owned());
    Matrix3::from_columns(&[first, second, first.cross(&second)])
}

/// For each point of either set, the index of the nearest in the other.
pub fn nearest(these: &[Vector], those: &[Vector]) -> [Vec<usize>; 2] {
    let columns = [0, 1, 2].map(|axis| those.iter().map(|point| point[axis] as f32).collect());
    let packed = dispatch!(Level::new(), simd => compare(simd, these, &columns));
    packed.map(|keys| keys.into_iter().map(|key| key as usize % MOST_POINTS).collect())
}

/// All pairs: for sets this small, vectorised brute force beats a tree.
#[inline(always)]
fn compare<S: Simd>(_: S, these: &[Vector], [xs, ys, zs]: &[Vec<f32>; 3]) -> [Vec<u32>; 2] {
    let (mut forward, mut backward) = (Vec::with_capacity(these.len()), vec![u32::MAX; xs.len()]);
    for (this, point) in (0..).zip(these) {
        let (point, mut least) = (point.cast::<f32>(), u32::MAX);
        for (that, (((x, y), z), best)) in xs.iter().zip(ys).zip(zs).zip(&mut backward).enumerate()
        {
            let squared = (x - point.x).powi(2) + (y - point.y).powi(2) + (z - point.z).powi(2);
            let distance = squared.to_bits() >> INDEX_BITS << INDEX_BITS;
            least = least.min(distance | that as u32);
            *best = (*best).min(distance | this);
        }
        forward.push(least);
    }
    [forward, backward]
}
