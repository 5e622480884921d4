//! Batches and time series.

mod budget;
mod contact_sheet;
mod earlier;
mod inputs;
mod items;
mod ledger;
mod lineage;
mod names;
mod outdated;
mod plan;
mod sources;
mod tables;
mod tracking;
mod workers;

pub use plan::Plan;

use crate::io::{self, Entry, MeshFormat, Reading, StartRequest};
use crate::job::Settings;
use crate::report::{ResultFolder, Summary};
use std::path::PathBuf;

/// The name of the contact sheet in a batch's folder.
pub const CONTACT_SHEET: &str = "index.html";

/// Many images, and what to do with each.
#[derive(Clone, Debug)]
pub struct Batch {
    /// The images, in order.
    pub entries: Vec<Entry>,
    /// The folder for all results, which need not exist yet.
    pub path: PathBuf,
    /// How to read each image, where its entry does not say.
    pub reading: Reading,
    /// The starts of each image whose entry has none.
    pub starts: StartRequest,
    /// The knobs.
    pub settings: Settings,
    /// The device that was asked for: `auto`, `cpu`, `gpu` or a name.
    pub device: String,
    /// The format of the surfaces.
    pub mesh_format: MeshFormat,
    /// The format of the labels, in place of each image's own.
    pub labels_format: Option<io::LabelsFormat>,
    /// Whether each object's surface has a file of its own.
    pub mesh_per_object: bool,
    /// Whether each frame starts from the one before. A file with frames is a series, from the
    /// frame that is asked for. Other images make one in order, and one with starts of its own
    /// begins another.
    pub track: bool,
    /// Whether results from other images, starts or settings may be replaced.
    pub overwrite: bool,
    /// The bytes that the images in progress may take together. A larger image runs alone.
    pub memory: u64,
    /// Other files that must not be replaced, such as the manifest.
    pub files: Vec<PathBuf>,
}

/// What became of one image, or of one frame.
#[derive(Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The entry's name.
    pub image: String,
    /// The channel, if one was chosen.
    pub channel: Option<usize>,
    /// Or its name.
    pub channel_name: Option<String>,
    /// The frame of the file, or the image's place in its series.
    pub frame: Option<usize>,
    /// The name of its folder within the batch's.
    pub folder: String,
    /// Its objects, or why it has no result.
    pub result: io::Result<Summary>,
}

impl Batch {
    /// A batch that finds the objects with the default settings, and replaces nothing.
    pub fn new(entries: Vec<Entry>, path: impl Into<PathBuf>) -> Self {
        Self {
            entries,
            path: path.into(),
            reading: Reading::default(),
            starts: StartRequest::default(),
            settings: Settings::default(),
            device: "auto".to_owned(),
            mesh_format: MeshFormat::default(),
            labels_format: None,
            mesh_per_object: false,
            track: false,
            overwrite: false,
            memory: 4_000_000_000,
            files: Vec::new(),
        }
    }

    /// Claims the folder, and finds out which images an earlier run has finished. If this fails,
    /// no result has been touched.
    pub fn plan(&self) -> io::Result<Plan<'_>> {
        if self.track && self.settings.keep {
            let reason = "objects that are kept cannot move; leave out --keep or --track";
            return Err(io::Error::unsuitable(&self.path, reason));
        }
        Plan::new(self)
    }

    fn result_folder(&self, name: &str) -> ResultFolder {
        let folder = ResultFolder::new(self.path.join(name));
        ResultFolder {
            mesh_format: self.mesh_format,
            labels_format: self.labels_format,
            mesh_per_object: self.mesh_per_object,
            overwrite: self.overwrite,
            ..folder
        }
    }
}

impl Outcome {
    fn channel_text(&self) -> Option<String> {
        self.channel_name.clone().or(self.channel.map(|channel| channel.to_string()))
    }

    /// The image's name, with its channel and frame.
    pub fn title(&self) -> String {
        let part = |what, text: Option<String>| text.map(|text| format!(", {what} {text}"));
        let parts = [
            part("channel", self.channel_text()),
            part("frame", self.frame.map(|frame| frame.to_string())),
        ];
        parts.into_iter().flatten().fold(self.image.clone(), |title, part| title + &part)
    }
}
