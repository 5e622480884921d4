//! Micro-Manager's stacks, whose pages come in the order in which they were taken. An index map
//! after the TIFF header says what each one is.

use crate::io::error::Outcome;
use crate::io::format::tiff::directory::Directory;
use crate::io::format::tiff::stack::{self, Stack, VoxelSize};
use std::collections::{HashMap, HashSet};

/// The numbers that mark the offset of the index map, the map itself, and the summary.
const INDEX_MAP_OFFSET: u64 = 54_773_648;
const INDEX_MAP: u64 = 3_453_623;
const SUMMARY: u64 = 2_355_492;

/// A file's planes, which may be those of several positions of the stage.
pub struct IndexMap {
    stack: Stack,
    positions: usize,
}

#[derive(Default, serde::Deserialize)]
struct Acquisition {
    #[serde(rename = "PixelSize_um")]
    pixel_size: Option<f64>,
    #[serde(rename = "z-step_um")]
    slice_spacing: Option<f64>,
    #[serde(rename = "ChNames", default)]
    channel_names: serde_json::Value,
}

/// `None` if the file has no index map, as after a crash.
pub fn stack(directories: &[Directory]) -> Outcome<Option<IndexMap>> {
    let tiff = directories[0].tiff;
    let header = tiff.longs(8, 8).unwrap_or_default();
    let [INDEX_MAP_OFFSET, offset @ (1..), _, _, _, _, summary_mark, summary_length] = header[..]
    else {
        return Ok(None);
    };
    let [INDEX_MAP, count] = tiff.longs(offset, 2)?[..] else { return Ok(None) };
    let page_at: HashMap<u64, usize> =
        directories.iter().map(|page| page.offset).zip(0..).collect();
    let (mut pages, mut positions) = (Vec::new(), HashSet::new());
    for &[channel, slice, frame, position, offset] in
        tiff.longs(offset + 8, 5 * count)?.as_chunks().0
    {
        if let Some(&page) = page_at.get(&offset) {
            pages.push((page, [channel, slice, frame]));
            positions.insert(position);
        }
    }
    let summary = tiff.bytes(40, summary_length).ok().filter(|_| summary_mark == SUMMARY);
    let summary: Acquisition =
        summary.and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default();
    let pixel = summary.pixel_size.map(|side| [side; 2]);
    let mut stack = Stack::indexed("Micro-Manager TIFF", &pages);
    stack.voxel_size = VoxelSize::in_micrometres(pixel, summary.slice_spacing);
    stack.channel_names = serde_json::from_value(summary.channel_names).unwrap_or_default();
    Ok((!pages.is_empty()).then_some(IndexMap { stack, positions: positions.len() }))
}

impl IndexMap {
    pub fn of_one_position(self) -> Outcome<Stack> {
        match self.positions {
            1 => Ok(self.stack),
            count => Err(stack::several(format_args!("{count} positions of the stage"))),
        }
    }
}
