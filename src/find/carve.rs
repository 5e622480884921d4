//! From ellipsoids to masks that follow the image and share no voxel.

use super::packing::Packing;
use super::pyramid::Pyramid;
use super::raster::Raster;
use super::waist::wholes;
use crate::geometry::sphere::directions;
use crate::geometry::{Bounds, Ellipsoid, Vec3, quantile};
use crate::image::Mask;
use crate::policy::Carving;
use ndarray::Array3;
use rayon::prelude::*;

/// The voxels of each object. A contested voxel goes to the ellipsoid in which it lies deepest.
pub fn carve(packing: &Packing, pyramid: &Pyramid, policy: &Carving) -> Vec<Mask> {
    let voxels = pyramid.voxels();
    let directions = directions(voxels.flat);
    let thresholds: Vec<Threshold> = packing
        .ellipsoids
        .par_iter()
        .map(|ellipsoid| Threshold::new(ellipsoid, pyramid, &directions, policy))
        .collect();
    let owned = |index: usize| {
        let own = &thresholds[index];
        let mut rivals = packing.near(own.ellipsoid);
        rivals.retain(|&rival| rival != index);
        voxels.cells_in(own.ellipsoid.bounds(1.0 + policy.outward)).filter(move |&cell| {
            let point = voxels.centre(cell);
            let reach = own.ellipsoid.reach(point);
            let beats =
                |&rival: &usize| (reach, index) < (packing.ellipsoids[rival].reach(point), rival);
            own.holds(point, reach, policy) && rivals.iter().all(beats)
        })
    };
    let levels: Vec<f32> = thresholds.iter().map(|own| own.threshold).collect();
    let mut objects = vec![Vec::new(); thresholds.len()];
    for (part, whole) in wholes(packing, pyramid, &levels, &policy.joining).into_iter().enumerate()
    {
        objects[whole].push(part);
    }
    let masks = objects.into_par_iter().filter_map(|parts| {
        let mut all = Vec::new();
        parts.into_iter().flat_map(owned).for_each(|voxel| all.push(voxel));
        mask_of(&all)
    });
    masks.collect()
}

/// The smallest mask that holds some voxels; `None` if there are none.
fn mask_of(voxels: &[[usize; 3]]) -> Option<Mask> {
    let bounds =
        Some(Bounds::around(voxels.iter().copied())).filter(|bounds| !bounds.is_empty())?;
    let (corner, mut inside): ([usize; 3], _) =
        (bounds.low.into(), Array3::from_elem(bounds.shape(), false));
    for voxel in voxels {
        inside[[2, 1, 0].map(|axis| voxel[axis] - corner[axis])] = true;
    }
    Some(Mask { corner, inside })
}

/// An ellipsoid, and the intensities on either side of its boundary.
struct Threshold<'a> {
    ellipsoid: &'a Ellipsoid,
    /// The square root of the image.
    roots: &'a Raster,
    threshold: f32,
    contrast: f32,
}

impl<'a> Threshold<'a> {
    fn new(
        ellipsoid: &'a Ellipsoid,
        pyramid: &'a Pyramid,
        directions: &[Vec3],
        policy: &Carving,
    ) -> Self {
        let roots = &pyramid.level(policy.blur * ellipsoid.radius).volume;
        let level = |reach: f32| {
            let points = directions.iter().map(|direction| ellipsoid.point(direction * reach));
            let seen = points.filter(|&point| roots.layout.contains(point));
            quantile(seen.map(|point| roots.at(point).powi(2)), 0.5).unwrap_or(f32::NAN)
        };
        let [inside, outside] = policy.sides.map(level);
        let contrast = (inside - outside).max(1e-6);
        Self { ellipsoid, roots, threshold: outside + policy.level * contrast, contrast }
    }

    #[inline]
    fn holds(&self, point: Vec3, reach: f32, &Carving { inward, outward, .. }: &Carving) -> bool {
        if !(1.0 - inward..1.0 + outward).contains(&reach) {
            return reach < 1.0;
        }
        let brightness = 2.0 * (self.roots.at(point).powi(2) - self.threshold) / self.contrast;
        reach < 1.0 + if brightness.is_nan() { 0.0 } else { outward * brightness }
    }
}
