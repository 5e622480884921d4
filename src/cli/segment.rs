//! `pellicle segment`.

use super::fitting::Hardware;
use super::options::Options;
use super::{batch, fitting};
use crate::io::{Entry, Input, Mapping, Reading};
use crate::report::{self, ResultFolder, Run, SettingsFile, Summary};
use anyhow::{Result, ensure};
use std::path::{Path, PathBuf};
use std::time::Instant;

/// Fit a surface to each object in an image
#[derive(clap::Args)]
pub struct Arguments {
    /// A NIfTI, NRRD, MetaImage, TIFF, DICOM, MGZ, MRC, PNG, JPEG, BMP or npy file, an OME-Zarr store, or a folder of slices
    image: PathBuf,

    #[command(flatten)]
    options: Options,
}

pub fn run(Arguments { image, mut options }: Arguments, quiet: bool) -> Result<()> {
    let began = Instant::now();
    options.hardware.start_threads()?;
    if options.track {
        return batch::carry_out(
            &batch::describe(vec![Entry::new(image)], &options)?,
            &options,
            quiet,
        );
    }
    let (settings, file) = options.settings()?;

    let mut mappings = Default::default();
    let (engine, input) = Hardware::engine_during(options.hardware.device.clone(), || {
        read_input(&image, &mut options, file, &mut mappings)
    });
    let mut input = input?.suited_to(&settings)?;
    input.files.extend(options.knobs.files());
    let mesh_format = options.mesh_format.unwrap_or_default();
    match input.image.grid().dimensions() {
        axes if mesh_format.suits(axes == 2) => {}
        2 => log::warn!("the image is 2D, so its outlines are written as VTP and CSV"),
        _ => log::warn!("the image is 3D, so its surfaces are written as VTP"),
    }
    let folder = ResultFolder {
        mesh_format,
        labels_format: options.labels_format,
        mesh_per_object: options.mesh_per_object,
        overwrite: options.overwrite,
        ..ResultFolder::new(options.output)
    };
    folder.check(&input)?;

    let engine = engine.unwrap_or_else(|| options.hardware.engine())?;
    let segmentation = fitting::fit(&engine, &mut input, &settings, quiet)?;
    let device = options.hardware.device();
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

/// With no start given, a record of a run on the same image supplies what is not given. The image
/// may then be opened twice: as the record says, and as the options do.
fn read_input<'a>(
    path: &Path,
    options: &mut Options,
    file: Option<SettingsFile>,
    [first, second]: &'a mut [Mapping; 2],
) -> Result<Input<'a>> {
    let (given, request) = (options.reading.over(Reading::default()), options.starts.0.clone());
    let recorded = file.and_then(|file| file.image.zip(file.options));
    let Some((image, recorded)) =
        recorded.filter(|_| request.is_empty() && request.within.is_none())
    else {
        return Ok(Input::open_lazily(path, given, first)?.with_starts(request)?);
    };
    let input =
        match Input::open_lazily(path, options.reading.over(recorded.reading.clone()), first) {
            Ok(input) if input.image_checksum() == image.checksum => {
                return repeat(input, recorded, options);
            }
            Ok(input) if input.reading == given => input,
            _ => Input::open_lazily(path, given, second)?,
        };
    if !recorded.starts.is_empty() {
        log::warn!(
            "the recorded run was on another image, so its settings are used but not its starts"
        );
    }
    Ok(input)
}

fn repeat<'a>(
    input: Input<'a>,
    recorded: report::Options,
    options: &mut Options,
) -> Result<Input<'a>> {
    let input = input.with_starts(recorded.starts)?;
    if let Some(path) = input.request.from.as_ref().or(input.request.within.as_ref()) {
        ensure!(
            input.start_checksum == recorded.start_checksum,
            "{}: the file has changed since the recorded run; \
             name it again to use it as it is",
            path.display()
        );
    }
    log::info!("repeating the recorded run on this image, with its starts and options");
    options.mesh_format.get_or_insert(recorded.mesh_format);
    options.labels_format = options.labels_format.or(recorded.labels_format);
    options.mesh_per_object |= recorded.mesh_per_object;
    options.hardware.device.get_or_insert(recorded.device);
    Ok(input)
}
