//! What there is to show, and where to look.

use super::greys::GreyRange;
use crate::geometry::series::Span;
use crate::geometry::{Bounds, Cells, Surface};
use crate::image::{Image, Mask};
use crate::job::{Hint, Object, Start};
use crate::report::upright::{Upright, around};
use nalgebra::{Affine3, Point3, Vector3};
use rayon::prelude::*;

/// The most objects in the legend.
const LISTED: usize = 13;

/// A surface in upright space.
pub(super) struct Figure<'a> {
    pub points: Vec<Point3<f32>>,
    pub cells: &'a Cells,
    pub bounds: Bounds,
    /// The mean of the points.
    pub centre: Point3<f32>,
}

impl<'a> Figure<'a> {
    fn new(surface: &'a Surface, to_upright: &Affine3<f64>) -> Option<Self> {
        let points: Vec<_> =
            surface.points.iter().map(|point| (to_upright * point).cast()).collect();
        let sum: Vector3<f64> = surface.points.iter().map(|point| point.coords).sum();
        let centre = (to_upright * Point3::from(sum / points.len() as f64)).cast();
        Some(Self {
            bounds: around(points.iter().copied())?,
            centre,
            points,
            cells: &surface.cells,
        })
    }
}

/// A start in upright space.
pub(super) enum DrawnStart<'a> {
    Seed { centre: Point3<f32>, radius: f32 },
    Box,
    Mask(&'a Mask),
    Surface(Figure<'a>),
    Line(Vec<Point3<f32>>),
}

/// An image, its starts and its results.
pub(super) struct Subject<'a, 'i> {
    pub image: &'a Image<'i>,
    pub upright: Upright,
    pub objects: &'a [Object],
    /// The objects that the legend names.
    pub listed: Vec<&'a Object>,
    pub results: Vec<(&'a Object, Figure<'a>)>,
    pub starts: Vec<(DrawnStart<'a>, Bounds)>,
    /// The starts and results, with some of their surroundings.
    pub region: Bounds,
    pub window: GreyRange,
}

impl<'a, 'i> Subject<'a, 'i> {
    pub fn new(image: &'a Image<'i>, starts: &'a [Start], objects: &'a [Object]) -> Self {
        let upright = Upright::new(image.grid());
        let from_world = upright.from_voxel * image.grid().world_to_voxel();
        let result = |object: &'a Object| {
            Some((object, Figure::new(object.surface.as_ref()?, &from_world)?))
        };
        let results: Vec<_> = objects.par_iter().filter_map(result).collect();
        let starts: Vec<_> =
            starts.iter().filter_map(|start| drawn_start(&start.hint, image, &upright)).collect();

        let bounds = results
            .iter()
            .map(|(_, figure)| figure.bounds)
            .chain(starts.iter().map(|start| start.1));
        let content = around(bounds.flat_map(Bounds::corners)).unwrap_or(upright.extent);
        let region = with_surroundings(content, &upright);
        let window = GreyRange::fitting(image, &upright, probes(&results, region));
        Self {
            image,
            upright,
            objects,
            listed: shortlist(objects),
            results,
            starts,
            region,
            window,
        }
    }

    /// The slice across an axis that shows the most of the objects.
    pub fn best_slice(&self, axis: usize) -> usize {
        let merit = |position: f32| -> f32 {
            let cut = |figure: &Figure| {
                let radius = figure.bounds.diagonal()[axis] / 2.0;
                (radius.powi(2) - (position - figure.centre[axis]).powi(2)).max(0.0).sqrt()
            };
            self.results.iter().map(|(_, figure)| cut(figure)).sum()
        };
        let candidates = some_of(&self.results, 64).map(|(_, figure)| figure.centre[axis]);
        let best = candidates
            .map(|position| (merit(position), position))
            .max_by(|a, b| a.0.total_cmp(&b.0));
        self.upright.axes[axis]
            .nearest_index(best.map_or(self.region.centre()[axis], |best| best.1))
    }

    /// Up to four slices across an axis, spread through the objects.
    pub fn more_slices(&self, axis: usize) -> Vec<usize> {
        let through = |bounds: Bounds| {
            (0..32).map(move |step| {
                bounds.low[axis] + bounds.diagonal()[axis] * (step as f32 + 0.5) / 32.0
            })
        };
        let mut positions: Vec<_> =
            some_of(&self.results, 256).flat_map(|(_, figure)| through(figure.bounds)).collect();
        positions.sort_by(f32::total_cmp);
        let quantile = |share: f32| positions.get((share * positions.len() as f32) as usize);
        let positions = [0.12, 0.32, 0.68, 0.88].into_iter().filter_map(quantile);
        let mut slices: Vec<_> =
            positions.map(|&position| self.upright.axes[axis].nearest_index(position)).collect();
        slices.dedup();
        slices
    }

    /// Up to four objects that deserve a closer look.
    pub fn close_ups(&self) -> Vec<(u32, Bounds)> {
        let mut results: Vec<_> = self.results.iter().collect();
        results.sort_by(|a, b| a.0.confidence.total_cmp(&b.0.confidence));
        let close_up = |(object, figure): &(&Object, Figure)| {
            (object.label, with_surroundings(figure.bounds, &self.upright))
        };
        results.into_iter().take(4).map(close_up).collect()
    }
}

/// The objects with the lowest confidence, and before them any that did not converge.
fn shortlist(objects: &[Object]) -> Vec<&Object> {
    let mut all = Vec::from_iter(objects);
    all.sort_by(|a, b| a.confidence.total_cmp(&b.confidence));
    all.sort_by_key(|object| !object.status.is_doubtful());
    all.truncate(LISTED);
    all
}

fn with_surroundings(content: Bounds, upright: &Upright) -> Bounds {
    content.grown(8.0 + 0.12 * content.diagonal().max()).intersection(upright.extent)
}

fn drawn_start<'a>(
    hint: &'a Hint,
    image: &Image,
    upright: &Upright,
) -> Option<(DrawnStart<'a>, Bounds)> {
    let between = |corners: [[f64; 3]; 2]| around(corners.map(|corner| upright.place(corner)));
    Some(match hint {
        Hint::Seed { centre, radius } => {
            let (centre, radius) = (
                upright.place(*centre),
                (radius.unwrap_or(0.0) / image.grid().voxel_size()) as f32,
            );
            let bounds = Bounds::around([centre]).grown(radius).intersection(upright.extent);
            (DrawnStart::Seed { centre, radius }, bounds)
        }
        Hint::Box(corners) | Hint::Around(Some(corners)) => {
            (DrawnStart::Box, between(*corners)?.intersection(upright.extent))
        }
        Hint::Around(None) | Hint::Within(_) => return None,
        Hint::Line { points, .. } => {
            let points: Vec<_> = points.iter().map(|&point| upright.place(point)).collect();
            let bounds = around(points.iter().copied())?;
            (DrawnStart::Line(points), bounds)
        }
        Hint::Mask(mask) => {
            let near = mask.corner.map(|index| index as f64 - 0.5);
            let far = [0, 1, 2].map(|axis| near[axis] + mask.inside.shape()[2 - axis] as f64);
            (DrawnStart::Mask(mask), between([near, far])?)
        }
        Hint::Surface(surface) => {
            let figure = Figure::new(surface, &upright.from_voxel)?;
            let bounds = figure.bounds;
            (DrawnStart::Surface(figure), bounds)
        }
    })
}

/// Points in and just outside the objects, whose contrast is what the window should show.
fn probes(results: &[(&Object, Figure)], region: Bounds) -> Vec<Point3<f32>> {
    const RAYS: usize = 1024;
    if results.is_empty() {
        let shares = (0..4096).map(|index| {
            Vector3::new(index % 16, index / 16 % 16, index / 256).cast::<f32>() / 15.0
        });
        return shares
            .map(|share| (region.low + region.diagonal().component_mul(&share)).into())
            .collect();
    }
    let mut probes = Vec::new();
    for (_, figure) in some_of(results, 128) {
        let centre = figure.centre;
        for point in some_of(&figure.points, RAYS / results.len().min(128)) {
            probes.extend([0.3, 0.6, 0.9, 1.1, 1.3].map(|reach| centre + (point - centre) * reach));
        }
    }
    probes
}

/// At most `count` items, evenly spread.
fn some_of<T>(items: &[T], count: usize) -> impl Iterator<Item = &T> {
    items.iter().step_by(items.len().div_ceil(count).max(1))
}

/// Whether an object's surface has an edge, or its curve has ends.
pub(super) fn is_open(object: &Object) -> bool {
    object
        .fourier
        .as_ref()
        .is_some_and(|fit| fit.series.basis().family.spans().contains(&Span::Edges))
}
