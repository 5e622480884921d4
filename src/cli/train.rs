//! `pellicle train`.

use super::shapes::ShapeOptions;
use crate::fourier::{PRIOR_ORDER, Population};
use crate::io::read_chosen_examples;
use crate::job::{MAX_CURVE_ORDER, Shape};
use crate::report::save_prior;
use anyhow::Result;
use std::path::PathBuf;

/// Learn a shape prior from masks, outlines or meshes
#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    shapes: ShapeOptions,

    /// The prior's file. A picture of its mean and modes is written beside it
    #[arg(short, long, value_name = "PRIOR.json")]
    output: PathBuf,

    /// The highest harmonic: up to 30 in 2D and 16 in 3D
    #[arg(long, value_name = "K", default_value_t = PRIOR_ORDER)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_CURVE_ORDER)))]
    order: u32,

    /// closed, or open for lines with two ends
    #[arg(long, ignore_case = true, default_value = "closed", hide_possible_values = true)]
    shape: Shape,

    /// The name that its objects get [default: the file's]
    #[arg(long)]
    name: Option<String>,

    /// Replace an earlier prior
    #[arg(long)]
    overwrite: bool,
}

pub fn run(Arguments { shapes, output, order, shape, name, overwrite }: Arguments) -> Result<()> {
    let specimens = shapes.specimens(read_chosen_examples, shape, order)?;
    let series =
        specimens.iter().map(|one| one.checked().cloned()).collect::<Result<Vec<_>, _>>()?;
    let name = name
        .unwrap_or_else(|| output.file_stem().unwrap_or_default().to_string_lossy().into_owned());
    let picture =
        save_prior(&Population::of(&series, shapes.mirror)?.into_prior(name)?, &output, overwrite)?;
    log::info!("trained on {} shapes; see {}", series.len(), picture.display());
    Ok(())
}
