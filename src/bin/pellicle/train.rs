//! `pellicle train`.

use anyhow::Result;
use pellicle::fourier::{PRIOR_ORDER, train};
use pellicle::io::{InFile, read_examples, shape_files};
use pellicle::job::{MAX_CURVE_ORDER, Shape};
use pellicle::report::{save_prior, series_of};
use rayon::prelude::*;
use std::path::PathBuf;

/// Learn a shape prior from 2D masks or outlines
#[derive(clap::Args)]
pub struct Arguments {
    /// Masks, label images, tables of x,y, or folders of them; every object in them counts
    #[arg(required = true, value_name = "SHAPE")]
    shapes: Vec<PathBuf>,

    /// The prior's file. A picture of its mean and modes is written beside it
    #[arg(short, long, value_name = "PRIOR.json")]
    output: PathBuf,

    /// The highest harmonic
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
    let files = shapes.iter().map(shape_files).collect::<Result<Vec<_>, _>>()?.concat();
    // Collected in two steps, so that the error is the first file's.
    let read: Vec<_> = files
        .par_iter()
        .map(|file| series_of(&read_examples(file)?, shape, order).in_file(file))
        .collect();
    let curves = read.into_iter().collect::<Result<Vec<_>, _>>()?.concat();
    let name = name
        .unwrap_or_else(|| output.file_stem().unwrap_or_default().to_string_lossy().into_owned());
    let picture = save_prior(&train(name, &curves)?, &output, overwrite)?;
    log::info!("trained on {} shapes; see {}", curves.len(), picture.display());
    Ok(())
}
