//! Following objects from frame to frame.
//!
//! A frame's starts are read from the result folders before it, so a series that is resumed goes on
//! just as it would have. A fit is held near its start, so for an object that has moved far it is
//! repeated from where it got to.

use super::tables::ObjectTable;
use crate::Result;
use crate::image::{Grid, Mask};
use crate::io::{self, ErrorKind, InFile, Input, StartRequest};
use crate::job::{Hint, Object, Segmentation, Settings, Stage, Start};
use crate::policy::Policy;
use crate::report::ResultFolder;
use nalgebra::{Point3, Vector3};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Instant;

/// A fit that has moved by this share of the object's radius may have further to go.
const FAR: f64 = 0.25;
const MOST_REPEATS: usize = 3;

/// An object is looked for in this many frames after the last in which it was found.
const LOOKS: usize = 3;

/// Starts each object from its latest mask, with its label and name. `earlier` are the result
/// folders of the series so far; with none, the input stays as it is.
pub(super) fn follow<'a>(input: Input<'a>, earlier: &[PathBuf]) -> io::Result<Input<'a>> {
    let Some((latest, older)) = earlier.split_last() else { return Ok(input) };
    let request = StartRequest { from: Some(labels_in(latest)?), ..StartRequest::default() };
    let mut input = input.with_starts(request)?;
    let table = ObjectTable::read(latest)?;
    let labels = table.column("label").map(|label| label.parse::<u32>().ok());
    let mut wanted: BTreeMap<_, _> = labels.zip(table.column("name")).collect();

    let (mut masks, mut older) =
        (std::mem::take(&mut input.starts), older.iter().rev().take(LOOKS - 1));
    loop {
        let named = masks
            .into_iter()
            .filter_map(|mask| wanted.remove(&mask.label).map(|name| mask.named(name)));
        input.starts.extend(named);
        match older.next().filter(|_| !wanted.is_empty()) {
            Some(folder) => masks = input.masks_in(&labels_in(folder)?)?,
            None => return Ok(input),
        }
    }
}

/// The settings for a frame that follows another, with their policy's tuning for that.
fn following(given: &Settings, grid: &Grid) -> Result<Settings> {
    let tuning = [&Policy::of(given, grid)?.trust.following[..], &given.tuning].concat();
    Ok(Settings { tuning, ..given.clone() })
}

fn labels_in(folder: &Path) -> io::Result<PathBuf> {
    let outputs =
        ResultFolder::new(folder).earlier_run().map(|run| run.outputs).unwrap_or_default();
    let name = outputs.into_iter().find(|name| name.starts_with("labels."));
    let missing = || ErrorKind::unsuitable("the result has gone; run the batch again");
    name.map(|name| folder.join(name)).ok_or_else(missing).in_file(folder)
}

/// Fits labelled starts, and again for as long as some object is on the move.
pub(super) fn catch_up(
    starts: &[Start],
    grid: &Grid,
    settings: &Settings,
    fit: impl Fn(&[Start], &Settings) -> Result<Segmentation>,
) -> Result<Segmentation> {
    let settings = &following(settings, grid)?;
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
