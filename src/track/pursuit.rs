//! Following objects by their masks. A fit is held near its start, so for an object that has moved far it is
//! repeated from where it got to.

use crate::Result;
use crate::image::{Grid, Mask};
use crate::job::{Hint, Object, Segmentation, Settings, Stage, Start};
use crate::policy::Policy;
use nalgebra::{Point3, Vector3};
use web_time::Instant;

/// A fit that has moved by this share of the object's radius may have further to go.
const FAR: f64 = 0.25;
const MOST_REPEATS: usize = 3;

/// Fits labelled starts, and again for as long as some object is on the move.
pub fn catch_up(
    starts: &[Start],
    grid: &Grid,
    settings: &Settings,
    fit: impl Fn(&[Start], &Settings) -> Result<Segmentation>,
) -> Result<Segmentation> {
    let tuning = [&Policy::of(settings, grid)?.trust.following[..], &settings.tuning].concat();
    let settings = &Settings { tuning, ..settings.clone() };
    let (mut starts, mut result) = (starts.to_vec(), fit(starts, settings)?);
    let (began, mut stages) = (Instant::now(), result.stages.clone());
    for _ in 0..MOST_REPEATS {
        if !move_on(&mut starts, &result.objects, grid) {
            break;
        }
        result = fit(&starts, settings)?;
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

fn centre(hint: &Hint) -> Option<Point3<f64>> {
    match hint {
        Hint::Surface(surface) => Some(surface.measures().centroid),
        Hint::Mask(mask) => Some(centre_of(mask)),
        _ => None,
    }
}

/// The centre of mass, in voxel coordinates.
pub fn centre_of(mask: &Mask) -> Point3<f64> {
    let sum: Vector3<usize> = mask.voxels().map(Vector3::from).sum();
    (sum.cast() / mask.count() as f64).into()
}
