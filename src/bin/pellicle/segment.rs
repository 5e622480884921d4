//! `pellicle segment`.

use crate::fitting::{self, Hardware};
use crate::knobs::Knobs;
use crate::numbers::{self, Numbers};
use crate::starts::Starts;
use anyhow::{Result, ensure};
use pellicle::io::{Input, MeshFormat, Reading};
use pellicle::report::{Options, ResultFolder, Run, SettingsFile, Summary};
use std::path::PathBuf;
use std::time::Instant;

/// Fit a surface to each object in an image
#[derive(clap::Args)]
pub struct Arguments {
    /// A NIfTI, NRRD, MetaImage, TIFF, DICOM, PNG, JPEG or npy file, or a folder of slices
    image: PathBuf,

    /// The folder for the labels, surfaces, measurements, preview and record
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,

    /// The format of 3D surfaces [default: vtp]
    #[arg(long, value_name = "FORMAT", ignore_case = true)]
    mesh_format: Option<MeshFormat>,

    /// Replace an earlier result in the folder
    #[arg(long)]
    overwrite: bool,

    #[command(flatten)]
    starts: Starts,

    #[command(flatten)]
    knobs: Knobs,

    #[command(flatten)]
    reading: ReadingFlags,

    #[command(flatten)]
    hardware: Hardware,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Reading the image")]
struct ReadingFlags {
    /// The channel, from 0
    #[arg(long, value_name = "N")]
    channel: Option<usize>,

    /// The time point, from 0
    #[arg(long, value_name = "N")]
    frame: Option<usize>,

    /// The voxel size, in place of the file's
    #[arg(long, value_name = "X,Y[,Z]")]
    #[arg(value_parser = numbers::spacing, allow_hyphen_values = true)]
    spacing: Option<Numbers>,
}

pub fn run(mut arguments: Arguments, quiet: bool) -> Result<()> {
    let began = Instant::now();
    arguments.hardware.start_threads()?;
    let file = arguments.knobs.settings.as_ref().map(SettingsFile::read).transpose()?;
    let settings = arguments
        .knobs
        .over(file.as_ref().map(|file| file.settings.clone()).unwrap_or_default())?;

    let mut input = arguments.read_input(file)?;
    input.files.extend(arguments.knobs.files());
    let mesh_format = arguments.mesh_format.unwrap_or_default();
    if input.image.grid().dimensions() == 2 && mesh_format != MeshFormat::Vtp {
        log::warn!("the image is 2D, so its outlines are written as VTP and CSV");
    }
    let folder = ResultFolder {
        mesh_format,
        overwrite: arguments.overwrite,
        ..ResultFolder::new(arguments.output)
    };
    folder.check(&input)?;

    let segmentation = fitting::fit(&arguments.hardware.engine()?, &input, &settings, quiet)?;
    let device = arguments.hardware.device();
    folder.write(&Run {
        input: &input,
        settings: &settings,
        device,
        segmentation: &segmentation,
    })?;
    log::info!(
        "{}; {:.2} s on {}; see {}",
        Summary::of(&segmentation.objects),
        began.elapsed().as_secs_f64(),
        segmentation.device,
        folder.path.join("preview.png").display()
    );
    Ok(())
}

impl Arguments {
    /// With no start given, a record of a run on the same image supplies what is not given.
    fn read_input(&mut self, file: Option<SettingsFile>) -> Result<Input> {
        let (given, request) = (self.reading.over(Reading::default()), self.starts.0.clone());
        let recorded = file.and_then(|file| file.image.zip(file.options));
        let Some((image, options)) = recorded.filter(|_| request.is_empty()) else {
            return Ok(Input::open(&self.image, given)?.with_starts(request)?);
        };
        let input = match Input::open(&self.image, self.reading.over(options.reading.clone())) {
            Ok(input) if input.image_checksum() == image.checksum => {
                return self.repeat(input, options);
            }
            Ok(input) if input.reading == given => input,
            _ => Input::open(&self.image, given)?,
        };
        if !options.starts.is_empty() {
            log::warn!(
                "the recorded run was on another image, so its settings are used but not its starts"
            );
        }
        Ok(input)
    }

    fn repeat(&mut self, input: Input, options: Options) -> Result<Input> {
        let input = input.with_starts(options.starts)?;
        if let Some(path) = &input.request.from {
            ensure!(
                input.start_checksum == options.start_checksum,
                "{}: the file has changed since the recorded run; \
                 name it with --from to use it as it is",
                path.display()
            );
        }
        log::info!("repeating the recorded run on this image, with its starts and options");
        self.mesh_format.get_or_insert(options.mesh_format);
        self.hardware.device.get_or_insert(options.device);
        Ok(input)
    }
}

impl ReadingFlags {
    fn over(&self, base: Reading) -> Reading {
        Reading {
            channel: self.channel.or(base.channel),
            frame: self.frame.or(base.frame),
            spacing: self.spacing.clone().map(|spacing| spacing.0).or(base.spacing),
        }
    }
}
