//! The folder that a run's results go to.

use super::centre_lines::write_centre_lines;
use super::colours::legend_of;
use super::file_names::plain;
use super::record::{Record, SettingsFile, Sources};
use super::replacing::{self, is_among};
use super::staging::Staging;
use super::{Descriptors, write_descriptors, write_preview, write_table};
use crate::image::Labels;
use crate::io::{
    Error, ErrorKind, InFile, Input, LabelsFormat, MeshFormat, Result, is_zarr, write_outline_table,
};
use crate::job::{Model, Object, Segmentation, Settings, Shape, Stage};
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use web_time::Instant;

const RECORD: &str = "run.json";
/// How the name of one object's mesh begins.
const SURFACE: &str = "surface_";
pub(crate) const TABLE: &str = "objects.csv";
pub(crate) const PREVIEW: &str = "preview.png";

/// A finished run.
#[derive(Clone, Copy, Debug)]
pub struct Run<'a, 'i> {
    /// The image and the starts.
    pub input: &'a Input<'i>,
    /// The knobs.
    pub settings: &'a Settings,
    /// The device that was asked for: `auto`, `cpu`, `gpu` or a name.
    pub device: &'a str,
    /// The result.
    pub segmentation: &'a Segmentation,
}

/// Where and how to write a run's results.
///
/// They appear whole or not at all. No input is ever replaced, and no file is removed that an
/// earlier run did not write.
#[derive(Clone, Debug)]
pub struct ResultFolder {
    /// The folder, which need not exist yet.
    pub path: PathBuf,
    /// The format of the surfaces or outlines, where it suits them; otherwise VTP. Outlines also go into a table.
    pub mesh_format: MeshFormat,
    /// The format of the labels, in place of the image's own.
    pub labels_format: Option<LabelsFormat>,
    /// Whether each object has a file of its own, in place of one for all.
    pub mesh_per_object: bool,
    /// Whether an earlier result may be replaced.
    pub overwrite: bool,
    /// Whether a copy of the image's file joins the results.
    pub with_image: bool,
}

#[derive(Clone, Copy)]
enum Output {
    Preview,
    Labels(Option<LabelsFormat>),
    Surfaces(MeshFormat),
    /// That of the object at this place.
    Surface(MeshFormat, usize),
    Outlines,
    Table,
    Coefficients,
    CentreLines,
    Image,
}

impl ResultFolder {
    /// A folder for VTP surfaces, in which nothing is replaced.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            mesh_format: MeshFormat::default(),
            labels_format: None,
            mesh_per_object: false,
            overwrite: false,
            with_image: false,
        }
    }

    /// The record of the run whose results the folder holds.
    pub fn earlier_run(&self) -> Option<SettingsFile> {
        SettingsFile::read(self.path.join(RECORD)).ok()
    }

    /// Fails now if [`write`](Self::write) would refuse after the fit.
    pub fn check(&self, input: &Input) -> Result<()> {
        let largest = input.starts.iter().filter_map(|start| start.label).max().unwrap_or(0);
        self.files_to_replace(
            input,
            &names(&self.outputs(input, &Labels::empty([0; 3], largest), &[])),
        )?;
        Staging::probe(&self.path)
    }

    /// Writes all the outputs in parallel, and returns their names.
    pub fn write(&self, run: &Run) -> Result<Vec<String>> {
        self.write_from(None, run)
    }

    /// The record also says what the run's files held.
    pub(crate) fn write_from(&self, sources: Option<Sources>, run: &Run) -> Result<Vec<String>> {
        let began = Instant::now();
        let mut outputs =
            self.outputs(run.input, &run.segmentation.labels, &run.segmentation.objects);
        if run.settings.model == Model::Fourier {
            outputs.push((Output::Coefficients, "coefficients.json".to_owned()));
            let has_tubes = run.settings.fourier.shape == Shape::Tube;
            outputs.extend(has_tubes.then(|| (Output::CentreLines, "centre_lines.csv".to_owned())));
        }
        let names = names(&outputs);
        let staging = Staging::new(&self.path)?;
        let write = |(output, name): &(Output, String)| {
            output.write(run, &staging.path(name)).in_file(&self.path.join(name))
        };
        let (written, mut record) = rayon::join(
            || outputs.par_iter().with_max_len(1).try_for_each(write),
            || self.record(run, &names),
        );
        written?;
        if sources.is_some() {
            let checksum = |(_, name): &(Output, String)| {
                Ok((name.clone(), checksum_of(&staging.path(name)).in_file(&self.path.join(name))?))
            };
            record.checksums = outputs.par_iter().map(checksum).collect::<Result<_>>()?;
        }
        record.sources = sources;
        let stage = Stage { name: "write", time: began.elapsed() };
        write_file(&staging.path(RECORD), |out| record.write(stage, out))
            .in_file(&self.path.join(RECORD))?;
        staging.commit(&self.files_to_replace(run.input, &names)?, &names)?;
        Ok(names)
    }

    fn record<'a>(&self, run: &Run<'a, '_>, names: &[String]) -> Record<'a> {
        let copy = self.with_image.then(|| self.path.join(file_name(&run.input.path)));
        Record::new(run, copy.as_deref().unwrap_or(&run.input.path), self, names.to_vec())
    }

    /// The slowest come first.
    fn outputs(&self, input: &Input, labels: &Labels, objects: &[Object]) -> Vec<(Output, String)> {
        let is_flat = input.image.grid().dimensions() == 2;
        let format =
            if self.mesh_format.suits(is_flat) { self.mesh_format } else { MeshFormat::Vtp };
        let mut outputs = vec![
            (Output::Preview, PREVIEW.to_owned()),
            (
                Output::Labels(self.labels_format),
                input.template_in(self.labels_format).file_name(labels).to_owned(),
            ),
        ];
        if self.mesh_per_object {
            let fitted = objects.iter().enumerate().filter(|(_, object)| object.surface.is_some());
            outputs.extend(
                fitted.map(|(at, object)| {
                    (Output::Surface(format, at), surface_name(object, format))
                }),
            );
        } else {
            outputs.push((Output::Surfaces(format), format!("surfaces.{}", format.extension())));
        }
        outputs.push((Output::Table, TABLE.to_owned()));
        outputs.extend(is_flat.then(|| (Output::Outlines, "surfaces.csv".to_owned())));
        outputs.extend(self.with_image.then(|| (Output::Image, file_name(&input.path))));
        outputs
    }

    /// The files that have one of the `names`, after the earlier run's results that nothing
    /// would replace.
    fn files_to_replace(&self, input: &Input, names: &[String]) -> Result<Vec<String>> {
        replacing::check_folder(&self.path)?;
        if is_among(&self.path, &input.files) {
            let reason = "this folder is an input; write the results to another one";
            return Err(Error::unsuitable(&self.path, reason));
        }
        let taken = replacing::taken(&self.path, names, &input.files, self.overwrite)?;
        let names = BTreeSet::from_iter(names);
        let is_stale = |name: &String| {
            let path = self.path.join(name);
            is_output(name)
                && !names.contains(name)
                && (path.is_file() || is_zarr(&path))
                && !replacing::holds_any(&path, &input.files)
        };
        let earlier = self.earlier_run().map(|run| run.outputs).unwrap_or_default();
        Ok(earlier
            .into_iter()
            .filter(is_stale)
            .chain(taken.into_iter().map(str::to_owned))
            .collect())
    }
}

impl Output {
    fn write(self, run: &Run, path: &Path) -> Result<(), ErrorKind> {
        let Run { input, segmentation: Segmentation { objects, labels, .. }, .. } = run;
        let grid = input.image.grid();
        match self {
            // The path is in the hidden folder, which means nothing to the user.
            Self::Labels(format) => input
                .template_in(format)
                .with_legend(legend_of(objects))
                .write(labels, path)
                .map_err(Error::into_kind),
            Self::Preview => write_file(path, |out| {
                write_preview(&file_name(&input.path), &input.image, &input.starts, objects, out)
            }),
            Self::Surfaces(format) => write_file(path, |out| format.write(objects, grid, out)),
            Self::Surface(format, at) => {
                write_file(path, |out| format.write(&objects[at..=at], grid, out))
            }
            Self::Outlines => write_file(path, |out| write_outline_table(objects, grid, out)),
            Self::Table => write_file(path, |out| write_table(objects, grid, out)),
            Self::Coefficients => write_file(path, |out| {
                write_descriptors(objects.iter().filter_map(Descriptors::of_object), out)
            }),
            Self::CentreLines => write_file(path, |out| write_centre_lines(objects, out)),
            Self::Image => Ok(std::fs::copy(&input.path, path).map(drop)?),
        }
    }
}

fn surface_name(object: &Object, format: MeshFormat) -> String {
    let name = plain(&object.name).replace('.', "_");
    let joint = if name.is_empty() { "" } else { "_" };
    format!("{SURFACE}{}{joint}{name}.{}", object.label, format.extension())
}

/// The record comes last, since it vouches for the rest.
fn names(outputs: &[(Output, String)]) -> Vec<String> {
    outputs.iter().map(|(_, name)| name.clone()).chain([RECORD.to_owned()]).collect()
}

/// Whether a record may be believed that a run wrote a file of this name.
pub(crate) fn is_output(name: &str) -> bool {
    let stem = name.split_once('.').map(|(stem, _)| stem);
    let is_ours = matches!(stem, Some("labels" | "surfaces" | "coefficients" | "centre_lines"))
        || name.starts_with(SURFACE);
    (is_ours || [RECORD, TABLE, PREVIEW].contains(&name)) && file_name(Path::new(name)) == name
}

/// The files of a Zarr store, in order, without those that a file manager leaves. Any other path stands for itself.
pub(crate) fn files_of(path: &Path) -> Vec<PathBuf> {
    if !is_zarr(path) {
        return vec![path.to_owned()];
    }
    let entries =
        walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().flatten();
    let is_own = |name: &[u8]| !name.starts_with(b".") || name.starts_with(b".z");
    let files = entries.filter(|entry| {
        entry.file_type().is_file() && is_own(entry.file_name().as_encoded_bytes())
    });
    files.map(walkdir::DirEntry::into_path).collect()
}

/// The CRC-32 of a file or a store.
pub(crate) fn checksum_of(path: &Path) -> io::Result<u32> {
    let mut sink = flate2::CrcWriter::new(io::sink());
    for file in files_of(path) {
        io::copy(&mut BufReader::with_capacity(1 << 18, File::open(file)?), &mut sink)?;
    }
    Ok(sink.crc().sum())
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

pub(crate) fn write_file(
    path: &Path,
    fill: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
) -> Result<(), ErrorKind> {
    let mut out = BufWriter::with_capacity(1 << 16, File::create_new(path)?);
    fill(&mut out)?;
    Ok(out.flush()?)
}
