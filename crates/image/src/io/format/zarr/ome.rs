//! The attributes of OME-Zarr 0.1 to 0.5: axes, scale, channels and labels.

use crate::io::array::Axis;
use crate::io::error::{ErrorKind, Outcome, quote};
use crate::io::header::Legend;
use crate::unit;
use serde::Deserialize;
use serde_json::{Value, json};

/// One level of an OME-Zarr image.
#[derive(Clone, Debug, Default)]
pub struct OmeLevel {
    /// Where its array lies within the image's group.
    pub path: String,
    /// What each axis of that runs over, slowest first.
    pub axes: Vec<Axis>,
    /// The voxel size along each.
    pub scale: Vec<f64>,
    /// The place of the first voxel.
    pub translation: Vec<f64>,
    /// The unit of the axes in space.
    pub unit: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Pyramid {
    axes: Option<Vec<Value>>,
    datasets: Vec<Dataset>,
    #[serde(default)]
    coordinate_transformations: Vec<Transform>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Dataset {
    path: String,
    #[serde(default)]
    coordinate_transformations: Vec<Transform>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Transform {
    Identity,
    Scale { scale: Vec<f64> },
    Translation { translation: Vec<f64> },
}

/// Version 0.5 moved all attributes under one key.
pub fn attributes_of(group: &Value) -> &Value {
    group.get("ome").unwrap_or(group)
}

impl OmeLevel {
    /// Reads the attributes of an image's group. Level 0 is the finest.
    pub fn parse(group: &Value, level: usize) -> Result<Self, ErrorKind> {
        let pyramid = Pyramid::deserialize(&attributes_of(group)["multiscales"][0]).map_err(|cause| {
            ErrorKind::unsuitable(format!(
                "this is no image of OME-Zarr ({cause}); name the image's own group, or one of its arrays"
            ))
        })?;
        let levels = pyramid.datasets.len();
        let dataset = pyramid.datasets.into_iter().nth(level).ok_or_else(|| {
            ErrorKind::unsuitable(format!(
                "the OME-Zarr image has {levels} levels, so no level {level}; choose one, from 0"
            ))
        })?;
        // Before version 0.3 there were always these five, and before 0.4 they were only named.
        let axes =
            pyramid.axes.unwrap_or_else(|| ["t", "c", "z", "y", "x"].map(Value::from).into());
        let count = axes.len();
        let mut own = Self {
            path: dataset.path,
            axes: meanings(&axes)?,
            scale: vec![1.0; count],
            translation: vec![0.0; count],
            unit: None,
        };
        for transform in
            dataset.coordinate_transformations.iter().chain(&pyramid.coordinate_transformations)
        {
            match transform {
                Transform::Identity => {}
                Transform::Scale { scale } if scale.len() == count => {
                    (0..count).for_each(|axis| own.stretch(axis, scale[axis]))
                }
                Transform::Translation { translation } if translation.len() == count => {
                    own.translation.iter_mut().zip(translation).for_each(|(at, step)| *at += step);
                }
                _ => {
                    return Err(ErrorKind::damaged(
                        "a transform of the OME-Zarr image does not suit its axes",
                    ));
                }
            }
        }
        for axis in Vec::from_iter(own.spatial_axes()) {
            if let Some(word) = axes[axis]["unit"].as_str() {
                let first = own.unit.get_or_insert_with(|| word.into());
                if word != first && unit::symbol(word).and(unit::symbol(first)).is_none() {
                    return Err(ErrorKind::unsupported(format!(
                        "the axes are in {} and in {}, which cannot be converted; give them one unit",
                        quote(first),
                        quote(word)
                    )));
                }
                let ratio = unit::ratio(word, first);
                own.stretch(axis, ratio);
            }
        }
        Ok(own)
    }

    /// The one level of an image with this voxel size along its two or three axes, slowest first.
    pub fn spatial(scale: Vec<f64>, translation: Vec<f64>, unit: Option<String>) -> Self {
        let axes = [Axis::Z, Axis::Y, Axis::X][3_usize.saturating_sub(scale.len())..].into();
        Self { path: "0".into(), axes, scale, translation, unit }
    }

    fn stretch(&mut self, axis: usize, factor: f64) {
        self.scale[axis] *= factor;
        self.translation[axis] *= factor;
    }

    /// The places of those in space, fastest first.
    pub(super) fn spatial_axes(&self) -> impl Iterator<Item = usize> {
        (0..self.axes.len())
            .rev()
            .filter(|&axis| matches!(self.axes[axis], Axis::X | Axis::Y | Axis::Z))
    }

    /// The names of its axes, which are all in space.
    pub fn names(&self) -> &'static [&'static str] {
        &["z", "y", "x"][3_usize.saturating_sub(self.axes.len())..]
    }

    /// The attributes of a group of labels with this as its only level: version 0.5 for Zarr 3, and else 0.4.
    pub fn label_attributes(&self, legend: &Legend, zarr_format: u8) -> Value {
        let axis = |name: &&str| match self.unit.as_deref().and_then(unit::name) {
            Some(unit) => json!({"name": name, "type": "space", "unit": unit}),
            None => json!({"name": name, "type": "space"}),
        };
        let transforms = json!([
            {"type": "scale", "scale": self.scale},
            {"type": "translation", "translation": self.translation},
        ]);
        let mut all = json!({
            "multiscales": [{
                "name": "labels",
                "axes": Vec::from_iter(self.names().iter().map(axis)),
                "datasets": [{"path": self.path, "coordinateTransformations": transforms}],
            }],
            "image-label": {},
        });
        let colours = legend
            .colours
            .iter()
            .map(|(label, [r, g, b])| json!({"label-value": label, "rgba": [r, g, b, 255]}));
        let names =
            legend.names.iter().map(|(label, name)| json!({"label-value": label, "name": name}));
        // The schema allows no empty list.
        for (key, list) in
            [("colors", Vec::from_iter(colours)), ("properties", Vec::from_iter(names))]
        {
            if !list.is_empty() {
                all["image-label"][key] = list.into();
            }
        }
        if zarr_format == 3 {
            all["version"] = "0.5".into();
            return json!({"ome": all});
        }
        (all["multiscales"][0]["version"], all["image-label"]["version"]) =
            ("0.4".into(), "0.4".into());
        all
    }
}

/// The last axis in space is x, whatever its name, as in any other array.
fn meanings(axes: &[Value]) -> Outcome<Vec<Axis>> {
    let mut spatial = [Axis::X, Axis::Y, Axis::Z].into_iter();
    let meaning =
        |axis: &Value| match axis["type"].as_str().or(axis["name"].as_str()).or(axis.as_str()) {
            Some("space" | "x" | "y" | "z") => spatial.next(),
            Some("time" | "t") => Some(Axis::Frame),
            _ => Some(Axis::Channel),
        };
    let meanings: Option<Vec<_>> = axes.iter().rev().map(meaning).collect();
    let meanings = meanings.filter(|meanings| meanings.contains(&Axis::Y));
    let refusal = || ErrorKind::damaged("the OME-Zarr image has not two or three axes in space");
    Ok(meanings.ok_or_else(refusal)?.into_iter().rev().collect())
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

#[cfg_attr(not(feature = "zarr"), expect(dead_code, reason = "no store is read"))]
pub fn channel_names(group: &Value) -> Vec<String> {
    let channels = items(&attributes_of(group)["omero"]["channels"]);
    channels.map(|channel| channel["label"].as_str().unwrap_or_default().into()).collect()
}

#[cfg_attr(not(feature = "zarr"), expect(dead_code, reason = "no store is read"))]
pub fn legend(group: &Value) -> Legend {
    let labelled = |key| {
        let label = |item: &Value| u32::deserialize(&item["label-value"]).ok();
        items(&attributes_of(group)["image-label"][key])
            .filter_map(move |item| Some((label(item)?, item)))
    };
    let colour =
        |item: &Value| <[u8; 4]>::deserialize(&item["rgba"]).ok().map(|[r, g, b, _]| [r, g, b]);
    Legend {
        names: labelled("properties")
            .filter_map(|(label, item)| Some((label, item["name"].as_str()?.into())))
            .collect(),
        colours: labelled("colors")
            .filter_map(|(label, item)| Some((label, colour(item)?)))
            .collect(),
    }
}
