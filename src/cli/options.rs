//! The options that `segment` and `batch` share.

use super::fitting::Hardware;
use super::knobs::Knobs;
use super::numbers::{self, Numbers};
use super::starts::Starts;
use crate::Settings;
use crate::io::{LabelsFormat, MeshFormat, Reading};
use crate::report::SettingsFile;
use anyhow::Result;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    /// The folder for the labels, surfaces, measurements, preview and record
    #[arg(short, long, value_name = "DIR")]
    pub output: PathBuf,

    /// The format of surfaces or outlines [default: vtp]
    #[arg(long, value_name = "FORMAT", ignore_case = true)]
    pub mesh_format: Option<MeshFormat>,

    /// The format of the labels [default: the image's]
    #[arg(long, value_name = "FORMAT", ignore_case = true)]
    pub labels_format: Option<LabelsFormat>,

    /// Write each object's surface to a file of its own, named by its label and name
    #[arg(long)]
    pub mesh_per_object: bool,

    /// Follow the objects through time: they keep their labels, and nuclei that divide or arrive get new ones
    #[arg(long)]
    pub track: bool,

    /// Replace an earlier result in the folder
    #[arg(long)]
    pub overwrite: bool,

    #[command(flatten)]
    pub starts: Starts,

    #[command(flatten)]
    pub knobs: Knobs,

    #[command(flatten)]
    pub reading: ReadingFlags,

    #[command(flatten)]
    pub hardware: Hardware,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Reading the image")]
pub struct ReadingFlags {
    /// The channel to fit: its number from 0, or its name. All channels are measured
    #[arg(long, value_name = "N|NAME")]
    channel: Option<String>,

    /// What the planes of a plain stack are [default: slices]
    #[arg(long, ignore_case = true)]
    stack: Option<Stack>,

    /// The time point, from 0; with --track, the first
    #[arg(long, value_name = "N")]
    frame: Option<usize>,

    /// The voxel size, in place of the file's
    #[arg(long, value_name = "X,Y[,Z]")]
    #[arg(value_parser = numbers::spacing, allow_hyphen_values = true)]
    spacing: Option<Numbers>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Stack {
    Slices,
    Time,
}

impl Options {
    /// The settings, and the file that the options were laid over.
    pub fn settings(&self) -> Result<(Settings, Option<SettingsFile>)> {
        let file = self.knobs.settings.as_ref().map(SettingsFile::read).transpose()?;
        let base = file.as_ref().map(|file| file.settings.clone()).unwrap_or_default();
        Ok((self.knobs.over(base)?, file))
    }
}

impl ReadingFlags {
    pub fn over(&self, base: Reading) -> Reading {
        let reading = Reading {
            frame: self.frame.or(base.frame),
            stack_is_time: self.stack.map_or(base.stack_is_time, |stack| stack == Stack::Time),
            spacing: self.spacing.clone().map(|spacing| spacing.0).or(base.spacing.clone()),
            ..base
        };
        self.channel.iter().fold(reading, |reading, channel| reading.with_channel(channel))
    }
}
