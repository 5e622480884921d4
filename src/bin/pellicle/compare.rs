//! `pellicle compare`.

use anyhow::{Result, ensure};
use pellicle::io::{InFile, LabelImage};
use pellicle::report::{Agreement, compare};
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

/// Print each object's Dice and surface distances to a reference, as CSV
#[derive(clap::Args)]
pub struct Arguments {
    /// A label image or mask
    labels: PathBuf,

    /// The label image or mask to measure it against, on the same grid or another
    reference: PathBuf,

    /// The time point, from 0, of whichever file has several
    #[arg(long, value_name = "N")]
    frame: Option<usize>,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let found = LabelImage::open(&arguments.labels, arguments.frame)?;
    let reference = LabelImage::open(&arguments.reference, arguments.frame)?;
    let grid = &reference.grid;
    let mut found = found.masks_on(grid).in_file(&arguments.labels)?;
    let expected = reference.masks_on(grid).in_file(&arguments.reference)?;
    ensure!(
        !expected.is_empty(),
        "{}: it marks no object; check that it is the right file",
        arguments.reference.display()
    );
    if let ([(label, _)], [(wanted, _)]) = (found.as_mut_slice(), expected.as_slice())
        && label != wanted
    {
        log::info!("each file holds one object, so label {label} is compared with label {wanted}");
        *label = *wanted;
    }

    let rows = compare(&found, &expected, grid);
    let mut out = BufWriter::new(io::stdout());
    writeln!(out, "label,dice,mean_distance,distance_95,voxels,reference_voxels")?;
    for Agreement { label, dice, mean_distance, distance_95, voxels, reference_voxels } in &rows {
        let [mean, most] = [mean_distance, distance_95].map(|distance| {
            distance.map_or_else(String::new, |distance| (distance as f32).to_string())
        });
        writeln!(out, "{label},{dice:.4},{mean},{most},{voxels},{reference_voxels}")?;
    }
    out.flush()?;
    if rows.len() > 1 {
        let mean = rows.iter().map(|row| row.dice).sum::<f64>() / rows.len() as f64;
        log::info!("mean Dice {mean:.4} over {} objects", rows.len());
    }
    let pairs = || rows.iter().filter(|row| row.voxels.min(row.reference_voxels) > 0);
    if 2 * pairs().filter(|row| row.dice == 0.0).count() > pairs().count().max(2) {
        log::warn!(
            "objects are paired by number, and most pairs lie apart; number both files alike"
        );
    }
    Ok(())
}
