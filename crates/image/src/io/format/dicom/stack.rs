//! Orders the frames of a series by place and by time, and finds the grid that they lie on.

use super::pixels::Frames;
use super::slice::Slice;
use crate::Grid;
use crate::io::error::{ErrorKind, Outcome};
use crate::io::header::{Warning, geometry, text};
use dicom_dictionary_std::tags;
use nalgebra::Vector3;
use std::collections::HashMap;

/// How far a slice may lie from its place on the grid, as a share of the slice spacing. A missing
/// slice moves its neighbours by a third of the spacing or more.
const PLACE_TOLERANCE: f64 = 0.1;

/// How far apart, in millimetres, rounding to one decimal can put two positions. Between thin
/// slices or small pixels that counts for no more than the second share of their size.
const ROUNDING: (f64, f64) = (0.101, 0.25);

/// How much the steps between pixels may differ from slice to slice, as a share of a pixel.
const STEP_TOLERANCE: f64 = 2e-3;

/// A slice, and the centre of its first pixel.
type Placed<'a> = (Slice<'a>, Vector3<f64>);

/// A series in order.
pub struct Stack<'a> {
    /// For each place along z, its slices in order of time. All have the same number.
    pub places: Vec<Vec<Slice<'a>>>,
    pub grid: Grid,
}

impl<'a> Stack<'a> {
    /// Orders the frames of one or more files.
    pub fn new(files: &'a [Frames], warnings: &mut Vec<Warning>) -> Outcome<Self> {
        let slices = files.iter().enumerate().flat_map(|(file, frames)| {
            (0..frames.count).map(move |index| Slice { frames, file, index })
        });
        let mut slices: Vec<_> = slices.collect();
        slices.sort_by_cached_key(Slice::order);
        let first = slices[0];
        check_alike(&slices)?;
        if first.pixel_size().is_none() && first.regions().next().is_some() {
            warnings.push(Warning::GuessedSpacing(
                "its regions have pixels of several sizes, which are taken as 1",
            ));
        }
        let has_positions = has_positions(&slices)?;
        let heights = (!has_positions).then(|| heights(&slices, warnings)).flatten();
        let places = places(match heights {
            Some(heights) => {
                slices.iter().zip(heights).map(|(&one, z)| (one, one.normal() * z)).collect()
            }
            None => place(&slices, has_positions, warnings),
        })?;

        let ([x, y], lowest) =
            (first.steps(), places.iter().map(|slices| slices[0]).collect::<Vec<_>>());
        let z = match places.len() {
            1 => first.normal() * first.stated_spacing().map_or(1.0, f64::abs),
            _ => even_step(&lowest)?,
        };
        let size = [first.frames.shape.width, first.frames.shape.height, places.len()];
        let grid = if has_positions && first.is_in_patient() {
            geometry::oriented(size, &[x, y, z], lowest[0].1, geometry::LPS_TO_RAS)?
        } else {
            Grid::new(size, [x, y, z].map(|step| step.norm()))?
        };
        let places =
            places.into_iter().map(|slices| slices.into_iter().map(|(slice, _)| slice).collect());
        Ok(Self {
            places: places.collect(),
            grid: geometry::with_unit(grid, first.pixel_size().map(|_| "mm")),
        })
    }
}

fn check_alike(slices: &[Slice]) -> Outcome<()> {
    let form = |slice: &Slice| (slice.frames.shape, slice.frames.sample_type);
    let steps = slices[0].steps();
    let differs = |slice: &&Slice| {
        let mut pairs = slice.steps().into_iter().zip(steps);
        form(slice) != form(&slices[0])
            || pairs.any(|(own, first)| (own - first).norm() > STEP_TOLERANCE * first.norm())
    };
    slices.iter().find(differs).map_or(Ok(()), |odd| {
        Err(ErrorKind::unsuitable(format!(
            "{} differs from {} in size, depth or orientation; keep only the slices of one stack",
            odd.name(),
            slices[0].name()
        )))
    })
}

/// Whether the slices lie in a space. Refuses a series of which only some do.
fn has_positions(slices: &[Slice]) -> Outcome<bool> {
    let is_placed = |slice: &&Slice| slice.orientation().and(slice.stated_position()).is_some();
    match (slices.iter().find(is_placed), slices.iter().find(|slice| !is_placed(slice))) {
        (Some(placed), Some(odd)) => Err(ErrorKind::unsuitable(format!(
            "{} has no position, but {} has; keep only the slices of one stack",
            odd.name(),
            placed.name()
        ))),
        (placed, _) => Ok(placed.is_some()),
    }
}

/// How far along their stack single slices lie that have no orientation or no position, rising from
/// the first to the last. Without that, only their numbers can show a gap.
fn heights(slices: &[Slice], warnings: &mut Vec<Warning>) -> Option<Vec<f64>> {
    slices.iter().all(|slice| slice.frames.count == 1).then_some(())?;
    let along = |place: &dyn Fn(&Slice) -> Option<Vector3<f64>>| {
        let places: Vec<_> = slices.iter().map(place).collect::<Option<_>>()?;
        let axis = (places.last()? - places[0]).try_normalize(0.0)?;
        Some(places.iter().map(|place| (place - places[0]).dot(&axis)).collect())
    };
    let heights = along(&|slice| slice.stated_position())
        .or_else(|| along(&|slice| Some(Vector3::z() * slice.number(tags::SLICE_LOCATION)?)));
    let step = |[a, b]: &[Slice; 2]| b.order()[1].saturating_sub(a.order()[1]);
    let usual =
        slices.array_windows().map(step).min().filter(|&step| step > 0 && heights.is_none());
    if let Some([before, _]) =
        slices.array_windows().find(|pair| usual.is_some_and(|usual| step(pair) > usual))
    {
        let name = before.name();
        warnings.push(format!("the numbering skips after {name}; a slice may be missing").into());
    }
    heights
}

/// Gives each slice a position. A file may state one for each frame, one for its first frame with
/// offsets or a spacing for the rest, or none, and then the slices of each volume keep their order.
fn place<'a>(
    slices: &[Slice<'a>],
    has_positions: bool,
    warnings: &mut Vec<Warning>,
) -> Vec<Placed<'a>> {
    let (mut is_guessed, mut counts) = (false, HashMap::new());
    let place = |slice: &Slice<'a>| {
        let offset = if slice.is_film()
            || has_positions && (slice.is_placed() || slice.frames.count == 1)
        {
            0.0
        } else if let Some(offset) = slice.listed_offset() {
            offset
        } else {
            let file = has_positions.then_some(slice.file);
            let before =
                *counts.entry((file, slice.volume())).and_modify(|count| *count += 1).or_insert(0);
            is_guessed |= before > 0 && slice.stated_spacing().is_none();
            let spacing = slice.stated_spacing().unwrap_or(slice.steps()[0].norm());
            f64::from(before) * if has_positions { spacing } else { spacing.abs() }
        };
        let origin = slice.stated_position().filter(|_| has_positions).unwrap_or_default();
        (*slice, origin + slice.normal() * offset)
    };
    let placed = slices.iter().map(place).collect();
    warnings.extend(is_guessed.then_some(Warning::NO_SLICE_SPACING));
    placed
}

/// The slices at each height, in order of time.
fn places(mut slices: Vec<Placed>) -> Outcome<Vec<Vec<Placed>>> {
    let (first, _) = slices[0];
    let (normal, [x, y]) = (first.normal(), first.steps().map(|step| step.norm()));
    let finest = first.stated_spacing().map_or(x, f64::abs).min(x).min(y);
    let tolerance = ROUNDING.0.min(ROUNDING.1 * finest);
    slices.sort_by(|a, b| a.1.dot(&normal).total_cmp(&b.1.dot(&normal)));
    let mut places = Vec::<Vec<Placed>>::new();
    for (slice, position) in slices {
        match places.last_mut().filter(|place| (position - place[0].1).dot(&normal) <= tolerance) {
            Some(place) if (position - place[0].1).norm() > 2.0 * x.max(y) => {
                return Err(ErrorKind::unsuitable(format!(
                    "{} lies beside {} in one plane; keep only the slices of one stack",
                    slice.name(),
                    place[0].0.name()
                )));
            }
            Some(place) => place.push((slice, position)),
            None => places.push(vec![(slice, position)]),
        }
    }
    places.iter_mut().for_each(|slices| slices.sort_by_cached_key(|(slice, _)| slice.time()));
    if let Some(odd) = places.iter().find(|slices| slices.len() != places[0].len()) {
        return Err(ErrorKind::unsuitable(format!(
            "the place of {} has {} images, but that of {} has {}; \
             add the missing files, or give each acquisition a folder of its own",
            odd[0].0.name(),
            odd.len(),
            places[0][0].0.name(),
            places[0].len()
        )));
    }
    Ok(places)
}

/// The step from each slice to the next. Under a tilted gantry it is not along their normal.
fn even_step(slices: &[Placed]) -> Outcome<Vector3<f64>> {
    let (start, last) = (slices[0].1, slices.len() - 1);
    let step = (slices[last].1 - start) / last as f64;
    let tolerance = (PLACE_TOLERANCE * step.norm()).max(ROUNDING.0.min(ROUNDING.1 * step.norm()));
    let error = |index: usize| (slices[index].1 - start - step * index as f64).norm();
    if (0..last).all(|index| error(index) <= tolerance) {
        return Ok(step);
    }
    let gaps: Vec<_> = slices.array_windows().map(|[a, b]| ((b.1 - a.1).norm(), a.0)).collect();
    let runs = gaps.chunk_by(|a, b| (a.0 - b.0).abs() <= PLACE_TOLERANCE * a.0).take(8);
    let runs =
        runs.map(|run| format!("{} x {:.3} mm from {}", run.len(), run[0].0, run[0].1.name()));
    Err(ErrorKind::unsuitable(format!(
        "the slices are not evenly spaced along one line ({}); \
         add the missing files, or keep only one evenly spaced run",
        text::join(runs, ", ")
    )))
}
