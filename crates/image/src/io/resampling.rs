//! The objects of a label image, each cropped and brought on to another image's grid.

use super::error::ErrorKind;
use super::header::text::join;
use super::label_image::LabelImage;
use crate::{Bounds, Grid, Mask, unit, with_labels};
use nalgebra::{Affine3, Matrix4, Point3, Translation3};
use ndarray::{ArrayView3, s};
use rayon::prelude::*;
use std::collections::BTreeMap;

/// The most objects in one label image.
pub const MAX_LABELS: usize = 1_000_000;

/// The labels whose bounds are kept at hand while a label image is read.
const RECENT_LABELS: usize = 1 << 13;

/// How often the objects' crops may cover the image. Atlases come to five times or so, and the
/// grey levels of a scan to hundreds.
const MAX_COVER: usize = 40;

impl LabelImage {
    /// Each label's voxels on `grid`, by nearest neighbour, in label order.
    ///
    /// Two oriented grids meet in the world. Otherwise both must cover the same field of view.
    /// An object that lies outside `grid` is left out, unless all do; one smaller than a voxel
    /// keeps one.
    pub fn masks_on(&self, grid: &Grid) -> Result<Vec<(u32, Mask)>, ErrorKind> {
        let resampling = Resampling::between(&self.grid, grid)?;
        let (mut masks, mut count) = (Vec::new(), 0);
        for layer in &self.layers {
            with_labels!(layer, labels => {
                let objects = label_bounds(labels.view())?;
                count += objects.len();
                masks.extend(resampling.masks(labels.view(), objects)?);
            });
        }
        let grids = || contrast(&self.grid, grid);
        if masks.is_empty() && count > 0 {
            return Err(ErrorKind::unsuitable(format!(
                "its objects lie outside the image, since {}; save it with the image's geometry",
                grids()
            )));
        }
        if self.grid.size() == grid.size() && !resampling.joins_corners() {
            log::warn!("a label image is resampled, though of the image's size: {}", grids());
        }
        if masks.len() < count {
            log::warn!("{} of {count} labels lie outside the image", count - masks.len());
        }
        masks.sort_by_key(|&(label, _)| label);
        Ok(masks)
    }
}

/// Each label's voxels in an array on `grid`, in label order.
pub fn masks_of<T: Copy + PartialEq + Into<u32> + Sync>(
    labels: ArrayView3<T>,
    grid: &Grid,
) -> Result<Vec<(u32, Mask)>, ErrorKind> {
    let (z, y, x) = labels.dim();
    if [x, y, z] != grid.size() {
        return Err(crate::Error::GridMismatch { array: [x, y, z], grid: grid.size() }.into());
    }
    Resampling::between(grid, grid)?.masks(labels, label_bounds(labels)?)
}

struct Resampling<'a> {
    target: &'a Grid,
    to_target: Affine3<f64>,
    to_source: Affine3<f64>,
    is_same_grid: bool,
}

impl<'a> Resampling<'a> {
    fn between(source: &Grid, target: &'a Grid) -> Result<Self, ErrorKind> {
        let ratio =
            source.unit().zip(target.unit()).map_or(1.0, |(from, to)| unit::ratio(from, to));
        let to_target = if source.is_oriented() && target.is_oriented() {
            target.world_to_voxel() * scaling([ratio; 3]) * source.voxel_to_world()
        } else {
            edge_to_edge(source, target, ratio)?
        };
        let to_source = to_target.try_inverse().ok_or(crate::Error::DegenerateGrid)?;
        let stays = |corner: Point3<f64>| (to_target * corner - corner).amax() < 0.25;
        let is_same_grid = source.size() == target.size() && corners(source.bounds()).all(stays);
        Ok(Self { target, to_target, to_source, is_same_grid })
    }

    /// Whether a source of the target's size covers it, however its axes are turned.
    fn joins_corners(&self) -> bool {
        let all = || corners(self.target.bounds());
        all().all(|corner| all().any(|other| (self.to_target * corner - other).amax() < 1.0))
    }

    /// The masks of those objects that reach the target.
    fn masks<T: Copy + Into<u32> + Sync>(
        &self,
        labels: ArrayView3<T>,
        objects: BTreeMap<u32, Bounds<usize>>,
    ) -> Result<Vec<(u32, Mask)>, ErrorKind> {
        let crops: Vec<_> = objects
            .iter()
            .filter_map(|(&label, &bounds)| Some((label, self.crop(bounds)?)))
            .collect();
        let cover: usize = crops.iter().map(|(_, crop)| crop.count()).sum();
        if cover > MAX_COVER * self.target.voxel_count() {
            return Err(ErrorKind::unsuitable(format!(
                "its {} values are scattered like the grey levels of an image; \
                 give a label image or a mask",
                objects.len()
            )));
        }
        Ok(crops
            .into_par_iter()
            .map(|(label, crop)| (label, self.mask(labels, label, crop)))
            .collect())
    }

    /// The target's voxels that a box of the source's can reach.
    fn crop(&self, bounds: Bounds<usize>) -> Option<Bounds<usize>> {
        if self.is_same_grid {
            return Some(bounds);
        }
        let reached = Bounds::around(corners(bounds).map(|corner| self.to_target * corner));
        let all = self.target.bounds().map(|corner| corner.cast());
        let crop = reached.map(|corner| corner.map(f64::round)).intersection(all);
        (!crop.is_empty()).then(|| crop.map(|corner| corner.map(|index| index as usize)))
    }

    fn mask<T: Copy + Into<u32>>(
        &self,
        labels: ArrayView3<T>,
        label: u32,
        crop @ Bounds { low, high }: Bounds<usize>,
    ) -> Mask {
        if self.is_same_grid {
            let crop = labels.slice(s![low.z..=high.z, low.y..=high.y, low.x..=high.x]);
            return Mask { corner: low.into(), inside: crop.mapv(|own| own.into() == label) };
        }
        let mut mask = Mask::from_fn(crop, |voxel| {
            let source = self.to_source * Point3::from(voxel).cast::<f64>();
            let [x, y, z] = source.coords.map(|at| (at + 0.5).floor() as isize as usize).into();
            labels.get([z, y, x]).is_some_and(|&own| own.into() == label)
        });
        if !mask.inside.iter().any(|&voxel| voxel) {
            mask.inside[crop.shape().map(|side| side / 2)] = true;
        }
        mask
    }
}

/// Lays one grid over the other, if they have the same size in voxels or in length.
fn edge_to_edge(source: &Grid, target: &Grid, unit_ratio: f64) -> Result<Affine3<f64>, ErrorKind> {
    let same_length = |axis: usize| {
        let [own, other] = [source.spacing()[axis] * unit_ratio, target.spacing()[axis]];
        (own * source.size()[axis] as f64 - other * target.size()[axis] as f64).abs()
            < own.max(other)
    };
    let is_comparable =
        source.dimensions() == target.dimensions() && (0..target.dimensions()).all(same_length);
    if source.size() != target.size() && !is_comparable {
        return Err(ErrorKind::unsuitable(format!(
            "{}; with no orientation, the two need the same size or the same field of view, \
             so save it on the image's grid",
            contrast(source, target)
        )));
    }
    let zoom = [0, 1, 2].map(|axis| target.size()[axis] as f64 / source.size()[axis] as f64);
    Ok(Translation3::from([-0.5; 3]) * scaling(zoom) * Translation3::from([0.5; 3]))
}

/// What a label image's grid is, beside an image's.
fn contrast(source: &Grid, target: &Grid) -> String {
    let [own, other] = [source, target].map(|grid| {
        let axes = grid.dimensions();
        let size = join(&grid.size()[..axes], " x ");
        let spacing = join(grid.spacing()[..axes].iter().map(|&step| step as f32), " x ");
        let mut text = format!("{size} voxels of {spacing}");
        text.extend(grid.unit().map(|unit| format!(" {}", unit.escape_debug())));
        if grid.is_oriented() {
            let origin = grid.voxel_to_world() * Point3::origin();
            text += &format!(" from RAS {:.1?}", origin.coords.as_slice());
        }
        text
    });
    format!("it has {own} and the image has {other}")
}

fn scaling(factors: [f64; 3]) -> Affine3<f64> {
    Affine3::from_matrix_unchecked(Matrix4::new_nonuniform_scaling(&factors.into()))
}

/// The outer corners of a box of voxels.
fn corners(Bounds { low, high }: Bounds<usize>) -> impl Iterator<Item = Point3<f64>> {
    (0..8).map(move |bits: usize| {
        let end = |axis: usize| {
            if bits >> axis & 1 == 0 { low[axis] as f64 - 0.499 } else { high[axis] as f64 + 0.499 }
        };
        Point3::from([0, 1, 2].map(end))
    })
}

fn label_bounds<T: Copy + PartialEq + Into<u32>>(
    labels: ArrayView3<T>,
) -> Result<BTreeMap<u32, Bounds<usize>>, ErrorKind> {
    let (labels, (_, height, width)) = (labels.as_standard_layout(), labels.dim());
    let mut objects = BTreeMap::<u32, Bounds<usize>>::new();
    let mut enter = |(label, own): (u32, Bounds<usize>)| {
        if label != 0 {
            objects.entry(label).and_modify(|all| *all = all.union(own)).or_insert(own);
        }
        match objects.len() {
            ..=MAX_LABELS => Ok(()),
            _ => Err(ErrorKind::unsupported(format!(
                "it has more than {MAX_LABELS} labels; split the job"
            ))),
        }
    };
    // Looking a label up for each of its runs would take most of the time.
    let mut recent = vec![(0, Bounds::empty()); RECENT_LABELS];
    for (index, row) in labels.as_slice().unwrap_or_default().chunks(width).enumerate() {
        let (mut x, y, z) = (0, index % height, index / height);
        for run in row.chunk_by(|a, b| a == b) {
            if let label @ 1.. = run[0].into() {
                let entry = &mut recent[label as usize % RECENT_LABELS];
                if entry.0 != label {
                    enter(std::mem::replace(entry, (label, Bounds::empty())))?;
                }
                entry.1 = entry.1.union(Bounds {
                    low: [x, y, z].into(),
                    high: [x + run.len() - 1, y, z].into(),
                });
            }
            x += run.len();
        }
    }
    recent.into_iter().try_for_each(enter)?;
    Ok(objects)
}
