//! Catching up with objects that have moved far between two frames.
//!
//! A fit is held near its start, so it gets such an object only part of the way. It is repeated
//! from where it got to, until the object stays put.

use crate::Result;
use crate::image::{Grid, Mask};
use crate::job::{Hint, Object, Segmentation, Stage, Start};
use nalgebra::{Point3, Vector3};
use std::time::Instant;

/// A fit that has moved by this share of the object's radius may have further to go.
const FAR: f64 = 0.25;
const MOST_REPEATS: usize = 3;

/// Fits labelled starts, and again for as long as some object is on the move.
pub(super) fn pursue(
    starts: &[Start],
    grid: &Grid,
    fit: impl Fn(&[Start]) -> Result<Segmentation>,
) -> Result<Segmentation> {
    let (mut starts, mut result) = (starts.to_vec(), fit(starts)?);
    let (began, mut stages) = (Instant::now(), result.stages.clone());
    for _ in 0..MOST_REPEATS {
        if !move_on(&mut starts, &result.objects, grid) {
            break;
        }
        result = fit(&starts)?;
    }
    stages.push(Stage { name: "pursue", time: began.elapsed() });
    Ok(Segmentation { stages, ..result })
}

/// Puts the starts of the objects that moved far where they got to. Says whether there were any.
fn move_on(starts: &mut [Start], objects: &[Object], grid: &Grid) -> bool {
    let further = |start: &Start| {
        let object = &objects
            [objects.binary_search_by_key(&start.label, |object| Some(object.label)).ok()?];
        let surface = object.surface.as_ref().filter(|surface| surface.is_closed())?;
        let moved =
            (object.measures.centroid - grid.voxel_to_world() * centre(&start.hint)?).norm();
        let radius = object.measures.axes[1] / 2.0;
        (moved > FAR * radius).then(|| surface.clone().transformed(grid.world_to_voxel()))
    };
    let mut has_moved = false;
    for start in starts {
        if let Some(surface) = further(start) {
            (start.hint, has_moved) = (Hint::Surface(surface), true);
        }
    }
    has_moved
}

/// The centre of mass, in voxel coordinates.
fn centre(hint: &Hint) -> Option<Point3<f64>> {
    match hint {
        Hint::Surface(surface) => Some(surface.measures().centroid),
        Hint::Mask(Mask { corner, inside }) => {
            let voxels = inside.indexed_iter().filter(|&(_, &is_inside)| is_inside);
            let (sum, count) =
                voxels.fold((Vector3::zeros(), 0_u64), |(sum, count), ((z, y, x), _)| {
                    (sum + Vector3::new(x, y, z).cast::<f64>(), count + 1)
                });
            Some(Point3::from(*corner).cast::<f64>() + sum / count as f64)
        }
        _ => None,
    }
}
