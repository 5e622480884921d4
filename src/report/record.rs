//! `run.json`, and the settings files of which it is one.

use super::{ResultFolder, Run};
use crate::io::{self, ErrorKind, InFile, LabelsFormat, MeshFormat, Reading, StartRequest};
use crate::job::{Settings, Stage};
use crate::policy::Policy;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize, Serializer};
use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

/// Rises when a file of an earlier format would no longer mean the same.
const FORMAT: u64 = 1;
/// What a [`Record`] holds beside its format. Any other field is a misplaced setting.
const FIELDS: [&str; 11] = [
    "version",
    "device",
    "threads",
    "policy",
    "settings",
    "image",
    "options",
    "sources",
    "outputs",
    "checksums",
    "seconds",
];

/// What a run was asked to do, beside its [`Settings`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Options {
    /// How the image was read.
    pub reading: Reading,
    /// The starts, with the whole path of their file.
    pub starts: StartRequest,
    /// The checksum of that file, or 0.
    pub start_checksum: u32,
    /// The device that was asked for.
    pub device: String,
    /// The format of the surfaces.
    pub mesh_format: MeshFormat,
    /// That of the labels, if it is not the image's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub labels_format: Option<LabelsFormat>,
    /// Whether each object has a file of its own.
    #[serde(default)]
    pub mesh_per_object: bool,
}

/// The image of a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ImageRecord {
    /// Where it was read from.
    pub path: String,
    /// Voxels along x, y and z.
    pub size: [usize; 3],
    /// The voxel size that was used.
    pub spacing: [f64; 3],
    /// The unit of all lengths, if known.
    pub unit: Option<String>,
    /// The checksum of its voxels.
    pub checksum: u32,
}

/// What the files of a run in a batch held. They may move or be copied, but not change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sources {
    /// The CRC-32 of the image, how it is read and its starts, and of the frames before it.
    pub(crate) checksum: u32,
    /// Those of the image and of the file of starts alone, for when the other is away.
    #[serde(default)]
    pub(crate) parts: Option<[u32; 2]>,
    /// Other files that these refer to, from the image's folder where they lie in it.
    pub(crate) companions: Vec<String>,
    pub(crate) companion_checksum: u32,
}

/// A settings file. One that a run wrote also says how to repeat that run.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct SettingsFile {
    /// The knobs; any that the file leaves out have their defaults.
    pub settings: Settings,
    /// The image of the run.
    pub image: Option<ImageRecord>,
    /// What else the run was asked to do.
    pub options: Option<Options>,
    /// What a batch knows the run's files by.
    pub sources: Option<Sources>,
    /// The names of the files that the run wrote.
    #[serde(default)]
    pub outputs: Vec<String>,
    /// In a batch, the CRC-32 of each of them.
    #[serde(default)]
    pub checksums: BTreeMap<String, u32>,
}

impl SettingsFile {
    /// Reads a file. Its settings are not checked yet, since options may complete them.
    pub fn read(path: impl AsRef<Path>) -> io::Result<Self> {
        let path = path.as_ref();
        Self::parse(&std::fs::read(path).in_file(path)?).in_file(path)
    }

    /// Reads a file's bytes.
    pub fn parse(bytes: &[u8]) -> Result<Self, ErrorKind> {
        #[derive(Deserialize)]
        struct Versioned {
            format: Option<u64>,
            #[serde(flatten)]
            others: BTreeMap<String, IgnoredAny>,
        }
        let invalid = |cause: serde_json::Error| {
            let example = r#"{"format": 1, "settings": {"smoothness": 2}}"#;
            ErrorKind::malformed(format!("{cause}; a settings file looks like {example}"))
        };
        let text = encoding_rs::UTF_8.decode(bytes).0;
        let Versioned { format, others } = serde_json::from_str(&text).map_err(invalid)?;
        if let Some(format) = format.filter(|&format| format != FORMAT) {
            let reason = format!(
                "the file is of format {format}, and this version reads {FORMAT}; update Pellicle"
            );
            return Err(ErrorKind::unsupported(reason));
        }
        let file: Self = serde_json::from_str(&text).map_err(invalid)?;
        if let Some(field) = others.keys().find(|field| !FIELDS.contains(&field.as_str())) {
            return Err(invalid(serde::de::Error::unknown_field(field, &["format", "settings"])));
        }
        Ok(file)
    }
}

#[derive(Serialize)]
pub(super) struct Record<'a> {
    format: u64,
    version: &'static str,
    device: &'a str,
    threads: usize,
    policy: Option<String>,
    settings: &'a Settings,
    image: ImageRecord,
    options: Options,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sources: Option<Sources>,
    outputs: Vec<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub checksums: BTreeMap<String, u32>,
    #[serde(serialize_with = "by_name")]
    seconds: Vec<Stage>,
}

impl<'a> Record<'a> {
    pub fn new(
        run: &Run<'a, '_>,
        image: &Path,
        folder: &ResultFolder,
        outputs: Vec<String>,
    ) -> Self {
        let (input, grid) = (run.input, run.input.image.grid());
        let whole = |path: &Path| std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        let image = ImageRecord {
            path: whole(image).to_string_lossy().into_owned(),
            size: grid.size(),
            spacing: grid.spacing(),
            unit: grid.unit().map(str::to_owned),
            checksum: input.image_checksum(),
        };
        let options = Options {
            reading: input.reading.clone(),
            starts: StartRequest {
                from: input.request.from.as_deref().map(whole),
                within: input.request.within.as_deref().map(whole),
                ..input.request.clone()
            },
            start_checksum: input.start_checksum,
            device: run.device.to_owned(),
            mesh_format: folder.mesh_format,
            labels_format: folder.labels_format,
            mesh_per_object: folder.mesh_per_object,
        };
        let reading = Stage { name: "read", time: input.reading_time };
        Self {
            format: FORMAT,
            version: env!("CARGO_PKG_VERSION"),
            device: &run.segmentation.device,
            threads: rayon::current_num_threads(),
            policy: Policy::of(run.settings, grid).ok().map(|policy| policy.name.clone()),
            settings: run.settings,
            image,
            options,
            sources: None,
            outputs,
            checksums: BTreeMap::new(),
            seconds: [&[reading], run.segmentation.stages.as_slice()].concat(),
        }
    }

    pub fn write(mut self, last_stage: Stage, out: &mut impl Write) -> std::io::Result<()> {
        self.seconds.push(last_stage);
        serde_json::to_writer_pretty(&mut *out, &self)?;
        writeln!(out)
    }
}

fn by_name<S: Serializer>(stages: &[Stage], serializer: S) -> Result<S::Ok, S::Error> {
    serializer
        .collect_map(stages.iter().map(|stage| (stage.name, stage.time.as_micros() as f64 / 1e6)))
}
