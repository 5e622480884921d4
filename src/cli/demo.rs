//! `pellicle demo`.

use super::fitting::{self, Hardware};
use crate::Settings;
use crate::io::{InFile, Input, Mark, Reading, StartRequest};
use crate::phantom::{Phantom, as_nrrd};
use crate::report::{ResultFolder, Run};
use anyhow::Result;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Instant;

const IMAGE_NAME: &str = "phantom.nrrd";

/// Make a noisy phantom, segment it, and compare the result with the truth
#[derive(clap::Args)]
pub struct Arguments {
    /// The folder for the phantom and the results
    #[arg(short, long, value_name = "DIR", default_value = "pellicle-demo")]
    output: PathBuf,

    /// Replace a result in the folder that is not an earlier demo's
    #[arg(long)]
    overwrite: bool,

    #[command(flatten)]
    hardware: Hardware,
}

pub fn run(Arguments { output, overwrite, hardware }: Arguments, quiet: bool) -> Result<()> {
    hardware.start_threads()?;
    let phantom = Phantom::demo();
    let scratch = tempfile::tempdir()?;
    let path = scratch.path().join(IMAGE_NAME);
    std::fs::write(&path, as_nrrd(&phantom.image())).in_file(&path)?;
    let seed = Mark::Seed(phantom.ball().0.map(f64::round).into());
    let request = StartRequest { marks: vec![seed], ..StartRequest::default() };
    let mut input = Input::open(&path, Reading::default())?.with_starts(request)?;

    let mut folder = ResultFolder { with_image: true, ..ResultFolder::new(output) };
    let holds_demo =
        folder.earlier_run().is_some_and(|run| run.outputs.iter().any(|name| name == IMAGE_NAME));
    folder.overwrite = overwrite || holds_demo;
    folder.check(&input)?;

    let (engine, settings, began) = (hardware.engine()?, Settings::default(), Instant::now());
    let segmentation = fitting::fit(&engine, &mut input, &settings, quiet)?;
    let seconds = began.elapsed().as_secs_f64();
    let run = Run {
        input: &input,
        settings: &settings,
        device: hardware.device(),
        segmentation: &segmentation,
    };
    let names = folder.write(&run)?;

    let [x, y, z] = phantom.grid().size();
    log::info!(
        "A U-shaped solid in {x} x {y} x {z} voxels, under noise of half its contrast, \
         from one click:"
    );
    let dice = phantom.dice(&segmentation.labels);
    writeln!(io::stdout(), "Dice {dice:.4} in {seconds:.3} s on {}", segmentation.device)?;
    log::info!("Wrote to {}: {}", folder.path.display(), names.join(", "));
    Ok(())
}
