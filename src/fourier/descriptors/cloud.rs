//! Points spread evenly over a surface, and the nearest pairs between two such sets.

use crate::fourier::Vector;
use crate::geometry::{Cells, Surface};
use fearless_simd::{Level, Simd, dispatch};
use nalgebra::Matrix3;

/// A distance and the index of a point share 32 bits, so that one minimum finds both.
const INDEX_BITS: u32 = 13;
/// The most points in either set.
pub const MOST_POINTS: usize = 1 << INDEX_BITS;

/// Points that each stand for the same area or length, and a mesh's outward unit normal at each.
/// There are none if the surface has no extent.
pub fn spread_over(surface: &Surface, count: usize) -> [Vec<Vector>; 2] {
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
