//! Starts before they are placed on an image.

use super::Target;
use crate::geometry::Bounds;
use crate::image::Grid;
use crate::io::{ErrorKind, Space};
use crate::job::{Hint, Start};
use crate::masks::merged;
use nalgebra::Vector3;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

/// One typed start, with two or three numbers to a point.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    /// A point inside the object.
    Seed(Vec<f64>),
    /// Two opposite corners of roughly the object's bounds, one after the other.
    Box(Vec<f64>),
    /// Points along an open curve or a tube, one after the other.
    Line(Vec<f64>),
}

/// What a table's row says about a mark, beside where it is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tag {
    /// The object's number in the label image.
    pub label: Option<u32>,
    /// Any text; it is carried to the result.
    pub name: String,
    /// A seed's own radius.
    pub radius: Option<f64>,
}

/// The starts that a user asks for. `run.json` records them in this form.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StartRequest {
    /// Typed seeds, boxes and lines, in order.
    pub marks: Vec<Mark>,
    /// One for each mark, or none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<Tag>,
    /// Serves every seed and line that has no radius of its own.
    pub radius: Option<f64>,
    /// Shrinks from outside: from each typed box, or from the whole image if there is none.
    pub around: bool,
    /// A file of starts.
    #[serde(serialize_with = "as_text")]
    pub from: Option<PathBuf>,
    /// A mask or a label image, within which the objects are searched for.
    #[serde(serialize_with = "as_text", skip_serializing_if = "Option::is_none")]
    pub within: Option<PathBuf>,
    /// The labels of objects in the file of starts to leave out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub drop: Vec<u32>,
    /// The labels of masks in that file to make one of, which takes the first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub merge: Vec<Vec<u32>>,
    /// Points that the nearest start's object must hold.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub inside: Vec<Vec<f64>>,
    /// Points that the nearest start's object must not hold.
    pub outside: Vec<Vec<f64>>,
    /// Points on the boundary of the nearest start's object.
    pub through: Vec<Vec<f64>>,
    /// The space of coordinates that name none themselves.
    pub space: Option<Space>,
}

impl StartRequest {
    /// Whether the objects are left for the engine to find.
    pub fn is_empty(&self) -> bool {
        self.marks.is_empty() && !self.around && self.from.is_none()
    }

    /// The typed starts and then the `others`, dropped and merged, with the radius and the corrections applied to all.
    /// The file of starts is not read.
    pub fn place(&self, target: &Target, others: Vec<Start>) -> Result<Vec<Start>, ErrorKind> {
        let mut starts = self.typed(target)?;
        starts.extend(self.edited(others, target.grid)?);
        for start in &mut starts {
            if let Hint::Seed { radius, .. } | Hint::Line { radius, .. } = &mut start.hint {
                *radius = radius.or(self.radius);
            }
        }
        self.correct(&mut starts, target)?;
        Ok(starts)
    }

    fn edited(&self, mut starts: Vec<Start>, grid: &Grid) -> Result<Vec<Start>, ErrorKind> {
        let labels: BTreeSet<_> = starts.iter().filter_map(|start| start.label).collect();
        let refuse =
            |label, problem| Err(ErrorKind::unsuitable(format!("object {label} {problem}")));
        if let Some(label) = self
            .drop
            .iter()
            .chain(self.merge.iter().flatten())
            .find(|label| !labels.contains(label))
        {
            return refuse(
                label,
                "is not among the given labels, so it cannot be dropped or merged; check its number",
            );
        }
        if let Some(label) = self.merge.iter().flatten().find(|label| self.drop.contains(label)) {
            return refuse(label, "is both dropped and merged; choose one");
        }
        starts.retain(|start| start.label.is_none_or(|label| !self.drop.contains(&label)));
        // What each object that has been merged away is now part of.
        let mut heirs = BTreeMap::new();
        for group in &self.merge {
            let heir = |&label: &u32| {
                std::iter::successors(Some(label), |label| heirs.get(label).copied()).last()
            };
            let places = Vec::from_iter(group.iter().map(heir));
            let mut members =
                Vec::from_iter(starts.extract_if(.., |start| places.contains(&start.label)));
            members.sort_by_key(|start| places.iter().position(|&label| label == start.label));
            heirs.extend(
                members.iter().skip(1).filter_map(|start| start.label.zip(members[0].label)),
            );
            starts.extend(
                merged(members, grid).map_err(|error| ErrorKind::unsuitable(error.to_string()))?,
            );
        }
        if starts.is_empty() && self.marks.is_empty() && !self.drop.is_empty() {
            return Err(ErrorKind::unsuitable("every object is dropped; keep one, or add a start"));
        }
        Ok(starts)
    }

    fn typed(&self, target: &Target) -> Result<Vec<Start>, ErrorKind> {
        if self.marks.is_empty() {
            return Ok(self.around.then(Start::around).into_iter().collect());
        }
        let placement = target.placement()?;
        let start = |mark: &Mark| match mark {
            Mark::Seed(point) => placement.point(point).map(Start::seed),
            Mark::Line(numbers) => {
                let points =
                    numbers.chunks(target.grid.dimensions()).map(|point| placement.point(point));
                points.collect::<Result<Vec<_>, _>>().map(Start::line)
            }
            Mark::Box(numbers) => {
                let (corner, opposite) = numbers.split_at(numbers.len() / 2);
                let corners = placement.corners(corner, opposite)?;
                Ok(if self.around { Hint::Around(Some(corners)) } else { Hint::Box(corners) }
                    .into())
            }
        };
        let starts: Result<Vec<_>, _> = self.marks.iter().map(start).collect();
        let mut starts = starts.map_err(ErrorKind::unsuitable)?;
        for (start, tag) in starts.iter_mut().zip(&self.tags) {
            (start.label, start.name) = (tag.label, tag.name.clone());
            if let Hint::Seed { radius, .. } = &mut start.hint {
                *radius = tag.radius;
            }
        }
        Ok(starts)
    }

    /// Hands each correction to the start that it is nearest to.
    fn correct(&self, starts: &mut [Start], target: &Target) -> Result<(), ErrorKind> {
        for (kind, points) in [&self.inside, &self.outside, &self.through].into_iter().enumerate() {
            for point in points {
                let point = target.placement()?.point(point).map_err(ErrorKind::unsuitable)?;
                let distance = |start: &Start| distance_to(&start.hint, point.into(), target.grid);
                let nearest = starts
                    .iter_mut()
                    .map(|start| (distance(start), start))
                    .min_by(|a, b| a.0.total_cmp(&b.0));
                let (_, start) = nearest.ok_or_else(|| {
                    ErrorKind::unsuitable(
                        "a correction needs a start to correct; add a seed, a box or a mask",
                    )
                })?;
                [&mut start.inside, &mut start.outside, &mut start.through][kind].push(point);
            }
        }
        Ok(())
    }
}

/// The physical distance from a point to a mask's voxels or another start's bounds, and a little of
/// that to their middle, which decides between two that both hold it.
fn distance_to(hint: &Hint, point: Vector3<f64>, grid: &Grid) -> f64 {
    let bounds @ Bounds { low, high } = hint.bounds().unwrap_or(Bounds::around([point]));
    let to = |other: Vector3<f64>| (grid.voxel_to_world() * (point - other)).norm();
    let nearest = match hint {
        Hint::Mask(mask) => {
            mask.voxels().map(|voxel| to(Vector3::from(voxel).cast())).fold(f64::MAX, f64::min)
        }
        _ => to(point.sup(&low).inf(&high)),
    };
    nearest + 0.01 * to(bounds.centre())
}

/// Serde refuses a path that is not Unicode, which must not cost a finished result.
fn as_text<S: serde::Serializer>(path: &Option<PathBuf>, serializer: S) -> Result<S::Ok, S::Error> {
    path.as_ref().map(|path| path.to_string_lossy()).serialize(serializer)
}
