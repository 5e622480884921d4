//! Label images and masks, however they were saved, as exact label numbers.

use super::array::{Checking, Request, Sample, Samples, View, gather, with_samples};
use super::error::{ErrorKind, InFile, Outcome, Result};
use super::format;
use super::header::{Legend, Stored, Warning};
use crate::{Grid, Labels};
use ndarray::Array3;
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// How far from a whole number rounding or rescaling may have left a label.
const ROUNDING: f64 = 0.02;

/// The most layers in one label image. Each is decoded on its own.
const MAX_LAYERS: usize = 256;

/// The most colours in a mask; a picture with more is a photograph.
const MAX_COLOURS: usize = 1 << 16;

/// The objects that a label image or a mask marks.
///
/// | Stored as | Labels |
/// |---|---|
/// | Whole numbers of any type, or palette indices | Those numbers; NaN is background |
/// | Fractions from 0 to 1 | 1 from one half up |
/// | Colours | 1, 2, ... by red, green, blue; black and transparent are background |
/// | JPEG | 1 where the picture is at least half as bright as its brightest |
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LabelImage {
    /// Where the voxels lie.
    pub grid: Grid,
    /// One array per channel, so objects may overlap. No label occurs in two layers: one that
    /// would is given the next number above all others.
    pub layers: Vec<Labels>,
    /// The names that a Slicer segmentation or a NIfTI label table gives its labels.
    pub names: BTreeMap<u32, String>,
    /// Their red, green and blue: from these too, from a PNG's palette, or from a picture in colour.
    pub colours: BTreeMap<u32, [u8; 3]>,
    /// What was doubtful in the file, and how it was read. It has gone to the log too.
    pub warnings: Vec<String>,
    /// Every file that was read.
    pub files: Vec<PathBuf>,
}

impl LabelImage {
    /// Reads labels from any image format. `frame` counts only if the file has several.
    pub fn open(path: impl AsRef<Path>, frame: Option<usize>) -> Result<Self> {
        let path = path.as_ref();
        Self::read(path, frame).in_file(path).inspect(|labels| Warning::log(path, &labels.warnings))
    }

    fn read(path: &Path, frame: Option<usize>) -> Outcome<Self> {
        let read_layer = |layer| format::read(path, Request::Labels { layer, frame });
        let mut first = read_layer(0)?;
        let layer_count = first.view.channels;
        if layer_count > MAX_LAYERS {
            return Err(ErrorKind::unsupported(format!(
                "it has {layer_count} layers of labels, and the limit is {MAX_LAYERS}; \
                 merge them into one"
            )));
        }
        let mut image = Self {
            grid: first.grid.clone(),
            layers: Vec::new(),
            names: BTreeMap::new(),
            colours: BTreeMap::new(),
            warnings: Warning::texts(&first.warnings, ""),
            files: std::mem::take(&mut first.files),
        };
        let mut taken = BTreeSet::new();
        for stored in std::iter::once(Ok(first)).chain((1..layer_count).map(read_layer)) {
            let mut stored = stored?;
            let mut legend = std::mem::take(&mut stored.legend);
            let checking = if image.layers.is_empty() { Checking::Whole } else { Checking::Done };
            let mut labels = label_numbers(stored, checking, &mut legend, &mut image.warnings)?;
            if layer_count > 1 {
                labels = made_unique(labels, &mut legend, &mut taken)?;
            }
            image.names.append(&mut legend.names);
            image.colours.append(&mut legend.colours);
            image.layers.push(labels);
        }
        image.warnings.dedup();
        Ok(image)
    }
}

fn label_numbers(
    stored: Stored,
    checking: Checking,
    legend: &mut Legend,
    warnings: &mut Vec<String>,
) -> Outcome<Labels> {
    let Stored { content, ref view, rescale, lossy, .. } = stored;
    let rescale = rescale.or_none();
    with_samples!(&content.load(checking)?, samples => {
        if lossy {
            let warning = "JPEG blurs labels, so all bright pixels are one object; PNG keeps them";
            warnings.push(warning.into());
            bright_pixels(samples, view)
        } else if view.colours > 1 {
            from_colours(samples, view, legend, warnings)
        } else {
            from_values(view, |at| rescale.apply(samples[at].value()), warnings)
        }
    })
}

fn from_values(
    view: &View,
    value: impl Fn(usize) -> f64 + Sync,
    warnings: &mut Vec<String>,
) -> Outcome<Labels> {
    let nearest = |value: f64| (value + 0.5) as u32;
    let is_label =
        |value: f64| value.is_nan() || (value - f64::from(nearest(value))).abs() <= ROUNDING;
    let is_fraction = |value: f64| value.is_nan() || (-ROUNDING..=1.0 + ROUNDING).contains(&value);
    let stray = view.rows().find_map_first(|row| row.map(&value).find(|&value| !is_label(value)));
    if let Some(stray) = stray {
        if !view.rows().all(|row| row.map(&value).all(is_fraction)) {
            return Err(ErrorKind::unsuitable(format!(
                "it holds the value {stray}, but labels are whole numbers from 0 to {}; \
                 give a label image or a mask, resampled by nearest neighbour if at all",
                u32::MAX
            )));
        }
        warnings.push("the mask holds fractions; voxels from 0.5 up are inside".into());
    }
    narrowest(view, |at| nearest(value(at)))
}

/// Red, green and blue at a place in the view, each in 16 bits; `None` where it is transparent.
fn colour_at<T: Sample>(samples: &[T], view: &View, at: usize) -> Option<[u16; 3]> {
    let sample = |index: usize| samples[at + index * view.colour_stride].value();
    let is_transparent = view.colours.is_multiple_of(2) && sample(view.colours - 1) == 0.0;
    let indices = if view.colours < 3 { [0; 3] } else { [0, 1, 2] };
    // Colours in floating point run from 0 to 1.
    let scale = if T::nearest(0.5).value() == 0.5 { 255.0 } else { 1.0 };
    (!is_transparent).then(|| indices.map(|index| (sample(index) * scale + 0.5) as u16))
}

fn bright_pixels<T: Sample>(samples: &[T], view: &View) -> Outcome<Labels> {
    let brightness = |at| colour_at(samples, view, at).into_iter().flatten().max().unwrap_or(0);
    let half = largest(view, |at| brightness(at).into()).div_ceil(2).max(1);
    narrowest(view, |at| u32::from(u32::from(brightness(at)) >= half))
}

fn from_colours<T: Sample>(
    samples: &[T],
    view: &View,
    legend: &mut Legend,
    warnings: &mut Vec<String>,
) -> Outcome<Labels> {
    const TRANSPARENT: u64 = u64::MAX;
    const BLACK: u64 = 0;
    /// A grey level times this is its key.
    const GREY: u64 = 0x1_0001_0001;
    let key = |colour: [u16; 3]| colour.iter().fold(0, |key, &part| key << 16 | u64::from(part));
    let key_at = |at| colour_at(samples, view, at).map_or(TRANSPARENT, key);

    let mut areas = BTreeMap::new();
    for run in gather(view, key_at)?.chunk_by(|a, b| a == b) {
        *areas.entry(run[0]).or_insert(0) += run.len();
        if areas.len() > MAX_COLOURS {
            return Err(ErrorKind::unsuitable(
                "it has too many colours for a mask; give a label image",
            ));
        }
    }
    let has_transparency = areas.remove(&TRANSPARENT).is_some();
    let is_drawn_in_black = has_transparency && areas.keys().eq([&BLACK]);
    let numbers: BTreeMap<u64, u32> = if is_drawn_in_black {
        [(BLACK, 1)].into()
    } else if areas.keys().all(|key| key % GREY == 0) {
        areas.keys().map(|&key| (key, (key / GREY) as u32)).collect()
    } else {
        if areas.remove(&BLACK).is_none() && !has_transparency {
            warnings
                .push("the mask has no black, so its commonest colour is the background".into());
            let commonest = areas.iter().max_by_key(|&(_, area)| area).map(|(&key, _)| key);
            areas.retain(|&key, _| Some(key) != commonest);
        }
        let shift = if size_of::<T>() == 2 { 8 } else { 0 };
        let colour = |key: u64| [32, 16, 0].map(|part| (key >> (part + shift)) as u8);
        legend.colours = (1..).zip(areas.keys().copied().map(colour)).collect();
        areas.into_keys().zip(1..).collect()
    };
    narrowest(view, |at| numbers.get(&key_at(at)).copied().unwrap_or(0))
}

/// Renumbers the labels of a layer that earlier layers have taken.
fn made_unique(labels: Labels, legend: &mut Legend, taken: &mut BTreeSet<u32>) -> Outcome<Labels> {
    let labels = labels.to_u32();
    let (z, y, x) = labels.dim();
    let labels = labels.as_slice().unwrap_or_default();
    let runs = labels.chunk_by(|a, b| a == b).map(|run| run[0]);
    let own: BTreeSet<u32> =
        runs.chain(legend.names.keys().copied()).filter(|&label| label != 0).collect();
    let clashes: Vec<u32> = own.intersection(taken).copied().collect();
    taken.extend(own);
    let mut renumbered = BTreeMap::new();
    for label in clashes {
        let free = taken.last().and_then(|largest| largest.checked_add(1)).ok_or_else(|| {
            ErrorKind::unsuitable("two layers share a label and no number is left; renumber them")
        })?;
        taken.insert(free);
        renumbered.insert(label, free);
    }
    let renumber = |label: u32| renumbered.get(&label).copied().unwrap_or(label);
    *legend = std::mem::take(legend).renumbered(renumber);
    narrowest(&View::standard([x, y, z]), |at| renumber(labels[at]))
}

fn largest(view: &View, label: impl Fn(usize) -> u32 + Sync) -> u32 {
    view.rows().filter_map(|row| row.map(&label).max()).max().unwrap_or(0)
}

/// The label at each place of a view. Finding their type first saves a copy of four bytes a voxel.
fn narrowest(view: &View, label: impl Fn(usize) -> u32 + Sync) -> Outcome<Labels> {
    fn array<T: Sample>(view: &View, label: impl Fn(usize) -> T + Sync) -> Outcome<Array3<T>> {
        let [x, y, z] = view.size;
        Array3::from_shape_vec([z, y, x], gather(view, label)?).map_err(ErrorKind::damaged)
    }
    Ok(match largest(view, &label) {
        0..=0xff => Labels::U8(array(view, |at| label(at) as u8)?),
        0x100..=0xffff => Labels::U16(array(view, |at| label(at) as u16)?),
        _ => Labels::U32(array(view, label)?),
    })
}
