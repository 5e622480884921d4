//! Snaps an ellipsoid to the edge of a bright object, and measures how well that edge supports it.

use super::pyramid::{Pyramid, PyramidLevel};
use crate::geometry::sphere::directions;
use crate::geometry::{Ellipsoid, Vec3, quantile};
use crate::policy::Snapping;
use nalgebra::{Matrix3, SMatrix, SVector};

/// How far from the boundary an edge is sought in each round, in steps.
const SEARCHES: [usize; 6] = [6, 5, 4, 3, 2, 2];
const WIDEST_SEARCH: usize = SEARCHES[0];
const MOST_WIDE_ROUNDS: usize = 6;
/// The power of the cosine between gradient and normal: 20 degrees halve the alignment.
const STRICTNESS: i32 = 10;

/// An ellipsoid on an edge.
#[derive(Clone, Copy, Debug)]
pub struct Snapped {
    pub ellipsoid: Ellipsoid,
    /// The typical drop in intensity across the boundary.
    pub contrast: f32,
    /// How well the gradient follows the normals, whatever its strength: 0 to 1.
    pub alignment: f32,
    /// The contrast in units of the noise.
    pub significance: f32,
    /// The share of the boundary that lies in the image.
    pub seen: f32,
}

/// Fits ellipsoids to one image.
pub struct Snapper<'a> {
    pyramid: &'a Pyramid,
    policy: &'a Snapping,
    directions: Vec<Vec3>,
}

/// The steepest fall in intensity near one point of the boundary.
#[derive(Clone, Copy)]
struct Edge {
    /// How far outward it lies.
    offset: f32,
    /// Discounted by its distance.
    drop: f32,
}

impl<'a> Snapper<'a> {
    pub fn new(pyramid: &'a Pyramid, policy: &'a Snapping) -> Self {
        Self { pyramid, policy, directions: directions(pyramid.voxels().flat) }
    }

    /// `None` if the ellipsoid finds no edge, or one that is not an object's.
    pub fn snap(&self, mut ellipsoid: Ellipsoid) -> Option<Snapped> {
        let mut edges = Vec::with_capacity(self.directions.len());
        let mut round = |ellipsoid: &Ellipsoid, search: usize| {
            let (level, step) = self.scale_of(ellipsoid);
            edges.clear();
            edges
                .extend(self.directions.iter().map(|&to| edge(level, ellipsoid, to, step, search)));
            self.refit(ellipsoid, &edges)
                .filter(|ellipsoid| ellipsoid.elongation() < self.policy.longest)
        };
        // A ball takes a few rounds to spread through a flat or a long object.
        for _ in 0..MOST_WIDE_ROUNDS {
            let before = ellipsoid.radius;
            ellipsoid = round(&ellipsoid, WIDEST_SEARCH)?;
            if ellipsoid.radius < self.policy.spreading * before {
                break;
            }
        }
        for search in SEARCHES {
            ellipsoid = round(&ellipsoid, search)?;
        }
        self.measure(ellipsoid)
    }

    /// The level at which an ellipsoid's edge is sought, and the distance between samples.
    fn scale_of(&self, ellipsoid: &Ellipsoid) -> (&'a PyramidLevel, f32) {
        let level = self.pyramid.level(self.policy.blur * ellipsoid.radius);
        (level, (self.policy.step * ellipsoid.radius).max(0.4))
    }

    /// The ellipsoid nearest the edges, by least squares on their distances along the normals.
    fn refit(&self, ellipsoid: &Ellipsoid, edges: &[Option<Edge>]) -> Option<Ellipsoid> {
        let Snapping { rounding, rounding_rate, .. } = *self.policy;
        let drops = edges.iter().flatten().map(|edge| edge.drop);
        let usual = quantile(drops, 0.5).filter(|&drop| drop > 0.0)?;
        let mut matrix = SMatrix::<f32, 9, 9>::identity() * 0.01;
        let mut right = SVector::<f32, 9>::zeros();
        for (&u, edge) in self.directions.iter().zip(edges) {
            let Edge { offset, drop } = edge.unwrap_or(Edge { offset: 0.0, drop: 0.0 });
            let weight = drop / (drop + usual);
            let (_, distance) = ellipsoid.tangent(u);
            let rounder = (ellipsoid.radius / distance).ln() * rounding_rate;
            let (x, y, z) = (u.x, u.y, u.z);
            let terms = SVector::from([x, y, z, x * x, y * y, z * z, x * y, x * z, y * z]);
            matrix += terms * terms.transpose() * (weight + rounding);
            right += terms * (weight * offset / distance + rounding * rounder);
        }
        let solved = matrix.cholesky()?.solve(&right).map(|term| term.clamp(-0.5, 0.5));
        let [x, y, z, xx, yy, zz, xy, xz, yz] = solved.into();
        let [xy, xz, yz] = [xy, xz, yz].map(|shear| shear / 2.0);
        ellipsoid.deformed(Vec3::new(x, y, z), Matrix3::new(xx, xy, xz, xy, yy, yz, xz, yz, zz))
    }

    fn measure(&self, ellipsoid: Ellipsoid) -> Option<Snapped> {
        let (level, step) = self.scale_of(&ellipsoid);
        let volume = &level.volume;
        let (mut seen, mut roots, mut alignment) = (0.0, 0.0, 0.0);
        for &direction in &self.directions {
            let (point, (normal, _)) = (ellipsoid.point(direction), ellipsoid.tangent(direction));
            let across = |by: Vec3| volume.at(point - by) - volume.at(point + by);
            let fall = Vec3::from_fn(|axis, _| across(Vec3::ith(axis, step)));
            if !volume.layout.contains(point + normal * step) || fall.sum().is_nan() {
                continue;
            }
            let drop = fall.dot(&normal).max(0.0);
            let aligned = (drop / (fall.norm() + 1e-9)).powi(STRICTNESS);
            seen += 1.0;
            roots += drop.sqrt();
            alignment += aligned;
        }
        // By roots, so that a short, strong stretch of edge counts for little.
        let contrast = (roots / seen).powi(2);
        let share = seen / self.directions.len() as f32;
        (share > self.policy.least_seen && contrast > 0.0).then(|| Snapped {
            ellipsoid,
            contrast,
            alignment: alignment / seen,
            significance: contrast / (level.noise + 1e-9),
            seen: share,
        })
    }
}

/// `None` where the boundary has left the data.
#[inline]
fn edge(
    level: &PyramidLevel,
    ellipsoid: &Ellipsoid,
    direction: Vec3,
    step: f32,
    search: usize,
) -> Option<Edge> {
    let (point, (normal, _)) = (ellipsoid.point(direction), ellipsoid.tangent(direction));
    if !level.volume.layout.contains(point) {
        return None;
    }
    let mut profile = [0.0; 2 * WIDEST_SEARCH + 3];
    let profile = &mut profile[..2 * search + 3];
    level.volume.along(point - normal * (step * (search + 1) as f32), normal * step, profile);
    // The centroid of a high power of the drops is their peak, to a fraction of a step.
    let (mut drop, mut total, mut moment) = (0.0_f32, 0.0, 0.0);
    for (i, around) in profile.windows(3).enumerate() {
        let offset = i as f32 - search as f32;
        let nearness = 1.0 - (offset / (search + 1) as f32).powi(2);
        let fall = (around[0] - around[2]).max(0.0) * nearness;
        let weight = fall.powi(4);
        (drop, total, moment) = (drop.max(fall), total + weight, moment + weight * offset);
    }
    let offset = if total > 0.0 { step * moment / total } else { 0.0 };
    (!profile[search + 1].is_nan()).then_some(Edge { offset, drop })
}
