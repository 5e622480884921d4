//! The description of Fiji's SCIFIO: ImageJ's keys, and lists of all axes.

use super::imagej;
use crate::io::array::{Axis, Request};
use crate::io::error::Outcome;
use crate::io::format::tiff::page::Form;
use crate::io::format::tiff::resolution::Resolution;
use crate::io::format::tiff::stack::{self, Stack, VoxelSize};
use crate::io::header::text;
use crate::unit;

const FORMAT: &str = "SCIFIO TIFF";

pub fn stack(
    description: &str,
    form: Form,
    resolution: Resolution,
    pages: &[usize],
    request: Request,
) -> Outcome<Stack> {
    let fields = imagej::fields(description);
    let list = |key| fields.get(key).unwrap_or_default().split_terminator(',').map(str::trim);
    let names: Vec<_> = list("axes").collect();
    if names.is_empty() {
        return Ok(Stack {
            format: FORMAT,
            ..imagej::stack(description, form, resolution, pages, request)?
        });
    }
    let (mut axes, mut in_page) = (Vec::new(), form.samples.1);
    for (&name, length) in names.iter().zip(list("lengths")) {
        let length: usize = length.parse().map_err(|_| text::invalid("lengths"))?;
        let axis = match name {
            "X" | "Y" => continue,
            "Channel" if length == in_page => {
                in_page = 1;
                continue;
            }
            "Z" => Axis::Z,
            "Time" => Axis::Frame,
            // An array that never named its axes.
            "Unknown" if names.len() == 3 => Axis::Z,
            _ => Axis::Channel,
        };
        axes.push((axis, length));
    }
    let scale = |axis| {
        let at = names.iter().position(|&name| name == axis)?;
        let own = list("units").nth(at).filter(|&own| unit::symbol(own).is_some());
        Some((list("scales").nth(at)?.parse::<f64>().ok()?, own))
    };
    let unit = scale("X").and_then(|(_, unit)| unit);
    let [x, y, slice] = ["X", "Y", "Z"].map(|axis| {
        scale(axis).map(|(scale, own)| {
            scale * own.zip(unit).map_or(1.0, |(own, unit)| unit::ratio(own, unit))
        })
    });
    let pixel = [x, y].map(|side| side.unwrap_or(1.0));
    let voxel_size = VoxelSize { pixel, slice, unit: unit.map(str::to_owned) };
    let stack = Stack { voxel_size, ..Stack::new(FORMAT, axes, pages) };
    if stack.plane_count() < pages.len() {
        Err(stack::unordered("SCIFIO"))
    } else {
        stack.in_pages(pages.len())
    }
}
