//! MetaMorph's STK and MetaSeries. Neither names its axes, so they follow from each plane's
//! wavelength and height.

use crate::io::array::Axis;
use crate::io::error::Outcome;
use crate::io::format::tiff::directory::Directory;
use crate::io::format::tiff::stack::{self, Planes, Stack, VoxelSize};
use crate::io::header::text::Fields;
use crate::io::header::xml;
use crate::unit;
use tiff::tags::Tag;

/// Pairs of a number and a value, or its offset.
const UIC1: Tag = Tag::Unknown(33628);
/// Six numbers a plane, of which the first two are its distance from the next, as a fraction.
const UIC2: Tag = Tag::Unknown(33629);
/// Each plane's wavelength.
const UIC3: Tag = Tag::Unknown(33630);

/// The numbers in [`UIC1`] of the switch for calibration, a pixel's width and height, and the unit.
const CALIBRATION: [u64; 4] = [3, 4, 5, 6];

/// How much the steps of a focus drive may differ, as a share of the usual one.
const STEP_TOLERANCE: f64 = 0.5;

pub fn is_stk(first: &Directory) -> bool {
    first.entry(UIC2).is_some()
}

/// An STK file, whose planes follow its one page.
pub fn stk(first: &Directory, pages: &[usize]) -> Outcome<Stack> {
    let longs = |tag, each: u64| {
        let read =
            |entry| first.tiff.longs(first.offset_of(entry), entry.count.saturating_mul(each));
        first.entry(tag).map_or(Ok(Vec::new()), read)
    };
    let fraction = |parts: &[u64]| parts[0] as i32 as f64 / parts[1].max(1) as f64;
    let (distances, wavelengths) = (longs(UIC2, 6)?, longs(UIC3, 2)?);
    let distances: Vec<f64> = distances.chunks(6).map(fraction).collect();
    let channels = count_channels(&wavelengths.chunks(2).collect::<Vec<_>>());
    let step = distances.first().copied().unwrap_or(0.0);
    let is_even = distances.iter().all(|own| (own - step).abs() <= STEP_TOLERANCE * step.abs());
    let Some(channels) =
        channels.filter(|channels| is_even && distances.len().is_multiple_of(*channels))
    else {
        return Err(stack::unordered("MetaMorph"));
    };
    let axis = if step == 0.0 { Axis::Frame } else { Axis::Z };
    let axes = vec![(Axis::Channel, channels), (axis, distances.len().max(1) / channels)];

    let pairs = longs(UIC1, 2).unwrap_or_default();
    let value = |number| Some(pairs.chunks(2).find(|pair| pair[0] == number)?[1]);
    let [is_calibrated, width, height, unit] = CALIBRATION.map(value);
    let side = |offset: Option<u64>| Some(fraction(&first.tiff.longs(offset?, 2).ok()?));
    let unit = unit.and_then(|offset| {
        let bytes = first.tiff.bytes(offset + 4, first.tiff.longs(offset, 1).ok()?[0]).ok()?;
        Some(String::from_utf8_lossy(&bytes).trim_end_matches('\0').to_owned())
    });
    let pixel = side(width).zip(side(height)).filter(|_| is_calibrated != Some(0));
    let stack = Stack {
        voxel_size: voxel_size(pixel, unit.as_deref(), Some(step)),
        ..Stack::new("MetaMorph STK", axes, pages)
    };
    match stack.in_pages(pages.len())? {
        Stack { planes: Planes::Contiguous, .. } if first.number(Tag::Compression)? > Some(1) => {
            Err(crate::io::format::tiff::compression::unsupported("a compressed MetaMorph stack"))
        }
        stack => Ok(stack),
    }
}

/// A MetaSeries file, each of whose pages has its properties in XML.
pub fn meta_series(directories: &[Directory], pages: &[usize]) -> Outcome<Stack> {
    let properties = |&page: &usize| {
        let (text, mut fields) =
            (directories[page].texts(Tag::ImageDescription)?.concat(), Fields::default());
        for element in xml::elements(&text, &["prop", "custom-prop"]).unwrap_or_default() {
            let [id, value] =
                ["id", "value"].map(|name| element.attributes.get(name).unwrap_or_default());
            fields.insert(id, value);
        }
        Outcome::Ok(fields)
    };
    let planes = pages.iter().map(properties).collect::<Outcome<Vec<_>>>()?;
    let lights: Vec<_> = planes
        .iter()
        .map(|plane| ["_IllumSetting_", "wavelength"].map(|id| plane.get(id)))
        .collect();
    let axes = count_channels(&lights).filter(|channels| planes.len() % channels == 0).and_then(
        |channels| {
            let height = |plane: &Fields| plane.decimal("z-position").ok().flatten().unwrap_or(0.0);
            let heights: Vec<f64> = planes.iter().step_by(channels).map(height).collect();
            let (slices, step) = count_slices(&heights)?;
            let axes = [
                (Axis::Channel, channels),
                (Axis::Z, slices),
                (Axis::Frame, heights.len() / slices),
            ];
            Some((axes.into(), step))
        },
    );
    let (axes, step) = axes.ok_or_else(|| stack::unordered("MetaMorph"))?;
    let first = &planes[0];
    let pixel =
        first.decimal("spatial-calibration-x")?.zip(first.decimal("spatial-calibration-y")?);
    let pixel = pixel.filter(|_| first.get("spatial-calibration-state") != Some("off"));
    let voxel_size = voxel_size(pixel, first.get("spatial-calibration-units"), step);
    Ok(Stack { voxel_size, ..Stack::new("MetaMorph TIFF", axes, pages) })
}

/// The step between slices is in micrometres, whatever the pixels' unit.
fn voxel_size(pixel: Option<(f64, f64)>, unit: Option<&str>, step: Option<f64>) -> VoxelSize {
    let ratio = unit.and_then(unit::symbol).map(|unit| unit::ratio(unit, "um"));
    VoxelSize::in_micrometres(pixel.zip(ratio).map(|((x, y), ratio)| [x * ratio, y * ratio]), step)
}

/// How many kinds of light take turns; `None` if they come in any other order.
fn count_channels<T: PartialEq>(lights: &[T]) -> Option<usize> {
    let again = lights.iter().skip(1).position(|light| *light == lights[0]);
    let count = again.map_or(lights.len().max(1), |before| before + 1);
    lights.iter().zip(&lights[count.min(lights.len())..]).all(|(a, b)| a == b).then_some(count)
}

/// The number of slices and their step, if the heights climb evenly, once or again and again.
fn count_slices(heights: &[f64]) -> Option<(usize, Option<f64>)> {
    let steps: Vec<f64> = heights.array_windows().map(|[a, b]| b - a).collect();
    if steps.iter().all(|&step| step == 0.0) {
        return Some((1, None));
    }
    let mut by_size = steps.clone();
    by_size.sort_by(|a, b| a.abs().total_cmp(&b.abs()));
    // With two slices, every other step is the way back.
    let step = by_size[(steps.len() - 1) / 2].copysign(steps[0]);
    let is_even = |own: &f64| (own - step).abs() < STEP_TOLERANCE * step.abs();
    let slices = steps.iter().take_while(|own| is_even(own)).count() + 1;
    let repeats = steps.chunks(slices).all(|run| run.iter().take(slices - 1).all(is_even));
    let mean = (heights[slices - 1] - heights[0]) / (slices - 1) as f64;
    (slices > 1 && repeats && heights.len().is_multiple_of(slices)).then_some((slices, Some(mean)))
}
