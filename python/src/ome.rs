//! The attributes of OME-Zarr, as JSON, for the stores that Python opens itself.

use crate::errors::{Raise, invalid};
use pellicle::io::{Axis, Legend, OmeLevel};
use pyo3::prelude::*;

#[derive(IntoPyObject)]
pub struct Level {
    path: String,
    axes: Vec<&'static str>,
    scale: Vec<f64>,
    translation: Vec<f64>,
    unit: Option<String>,
}

/// One level of the image that has these attributes.
#[pyfunction]
pub fn ome_level(attributes: &str, level: usize) -> PyResult<Level> {
    let attributes = serde_json::from_str(attributes).map_err(invalid)?;
    let OmeLevel { path, axes, scale, translation, unit } =
        OmeLevel::parse(&attributes, level).raise()?;
    let word = |axis| match axis {
        Axis::X | Axis::Y | Axis::Z => "space",
        Axis::Frame => "frame",
        Axis::Channel | Axis::Colour => "channel",
    };
    Ok(Level { path, axes: axes.into_iter().map(word).collect(), scale, translation, unit })
}

/// Those of labels whose one level is the array `0`.
#[pyfunction]
pub fn label_attributes(
    scale: Vec<f64>,
    translation: Vec<f64>,
    unit: Option<String>,
    zarr_format: u8,
) -> String {
    OmeLevel::spatial(scale, translation, unit)
        .label_attributes(&Legend::default(), zarr_format)
        .to_string()
}
