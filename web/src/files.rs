//! From the files that were dropped to an image.

use crate::Result;
use js_sys::Uint8Array;
use pellicle::io::{Error, ErrorKind, Files, ImageHeader, Input, Reading, Selection, is_image};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use wasm_bindgen::JsError;

/// WebAssembly has 4 GiB for the files, the voxels, the engine's copy of them, and the labels.
const MOST_VOXELS: usize = 1 << 28;
const FIRST: Selection = Selection { channel: Some(0), frame: Some(0) };

/// The file or folder of an image, and what there is to choose from in it.
#[derive(Clone)]
pub struct Opened {
    pub path: PathBuf,
    /// A name for each channel; empty where the file gives none.
    pub channels: Vec<String>,
    /// Whether the channels make a grey.
    pub is_colour: bool,
    pub frames: usize,
}

impl Opened {
    /// The files must have been provided. Where there is a choice, it begins with the first channel and frame.
    pub fn among(files: &Files) -> Result<(Self, Input<'static>)> {
        let path = image_among(files)
            .ok_or_else(|| JsError::new("the folder is empty; choose another"))?;
        let header = ImageHeader::open(&path, FIRST)?;
        if header.grid().voxel_count() > MOST_VOXELS {
            let reason = "it has more than 268 million voxels, which is too much for a browser; crop it, or use `pellicle segment`";
            return Err(Error::unsuitable(path, reason).into());
        }
        let (mut channels, frames) = (header.channel_names(), header.frames());
        channels.resize(header.channels(), String::new());
        drop(header);
        let reading = Reading { frame: (frames > 1).then_some(0), ..Reading::default() };
        let input = match Input::open(&path, reading.clone()) {
            Err(error) if matches!(error.kind().root(), ErrorKind::NeedsChoice(_)) => {
                Input::open(&path, Reading { channel: Some(0), ..reading })
            }
            input => input,
        }?;
        let is_colour = channels.len() > 1 && input.reading.channel.is_none();
        Ok((Self { path, channels, is_colour, frames }, input))
    }

    pub fn read(&self, reading: Reading) -> Result<Input<'static>> {
        Ok(Input::open(&self.path, reading)?)
    }
}

/// The only image among the files, or the one of two that names the other, as a `.hdr` does. Any more are the slices
/// of their folder.
fn image_among(files: &Files) -> Option<PathBuf> {
    let images = Vec::from_iter(files.keys().filter(|path| is_image(path)));
    // With no image, the reader says what the files are instead.
    let paths = if images.is_empty() { files.keys().collect() } else { images };
    let (first, last) = (*paths.first()?, *paths.last()?);
    let names = |header: &PathBuf, data: &PathBuf| {
        paths.len() == 2
            && ImageHeader::open(header, FIRST).is_ok_and(|header| header.files().contains(data))
    };
    let pair =
        [(first, last), (last, first)].into_iter().find(|(header, data)| names(header, data));
    // Paths are in order, so what the first and the last share, all do.
    let shared = || first.ancestors().find(|folder| last.starts_with(folder));
    pair.map(|(header, _)| header.as_path()).or_else(shared).map(Path::to_owned)
}

pub fn copy_of(bytes: &Uint8Array) -> Result<Arc<Vec<u8>>> {
    let (mut copy, length) = (Vec::new(), bytes.length() as usize);
    copy.try_reserve_exact(length).map_err(|_| {
        JsError::new(
            "the files do not fit in a browser's memory; crop the image, or use `pellicle segment`",
        )
    })?;
    copy.resize(length, 0);
    bytes.copy_to(&mut copy);
    Ok(copy.into())
}
