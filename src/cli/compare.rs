//! `pellicle compare`.

use crate::image::{Grid, Mask};
use crate::io::{InFile, LabelImage};
use crate::report::{Agreement, Detection, compare, compare_pairs, pair_by_overlap};
use anyhow::{Result, ensure};
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

const MEASURES: &str = "dice,mean_distance,distance_95,voxels,reference_voxels";

/// Print each object's Dice and surface distances to a reference, as CSV
#[derive(clap::Args)]
pub struct Arguments {
    /// A label image or mask
    labels: PathBuf,

    /// The label image or mask to measure it against, on the same grid or another
    reference: PathBuf,

    /// Pair objects by their overlap in place of their numbers, and count those found and missed
    #[arg(long)]
    by_overlap: bool,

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
    if arguments.by_overlap {
        return by_overlap(&found, &expected, grid);
    }
    if let ([(label, _)], [(wanted, _)]) = (found.as_mut_slice(), expected.as_slice())
        && label != wanted
    {
        log::info!("each file holds one object, so label {label} is compared with label {wanted}");
        *label = *wanted;
    }

    let rows = compare(&found, &expected, grid);
    let mut out = BufWriter::new(io::stdout());
    writeln!(out, "label,{MEASURES}")?;
    rows.iter().try_for_each(|row| writeln!(out, "{},{}", row.label, measures(row)))?;
    out.flush()?;
    if rows.len() > 1 {
        let mean = rows.iter().map(|row| row.dice).sum::<f64>() / rows.len() as f64;
        log::info!("mean Dice {mean:.4} over {} objects", rows.len());
    }
    let pairs = || rows.iter().filter(|row| row.voxels.min(row.reference_voxels) > 0);
    if 2 * pairs().filter(|row| row.dice == 0.0).count() > pairs().count().max(2) {
        log::warn!(
            "objects are paired by number, and most pairs lie apart; number both files alike, or add --by-overlap"
        );
    }
    Ok(())
}

fn by_overlap(found: &[(u32, Mask)], expected: &[(u32, Mask)], grid: &Grid) -> Result<()> {
    let pairs = pair_by_overlap(found, expected);
    let mut out = BufWriter::new(io::stdout());
    writeln!(out, "label,{MEASURES},reference_label,iou")?;
    for (pair, row) in pairs.iter().zip(compare_pairs(&pairs, found, expected, grid)) {
        let label = |side: usize| {
            pair.places[side]
                .map_or_else(String::new, |at| [found, expected][side][at].0.to_string())
        };
        writeln!(out, "{},{},{},{:.4}", label(0), measures(&row), label(1), pair.overlap)?;
    }
    out.flush()?;
    log::info!("{}", Detection::of(&pairs));
    Ok(())
}

fn measures(
    Agreement { dice, mean_distance, distance_95, voxels, reference_voxels, .. }: &Agreement,
) -> String {
    let [mean, most] = [mean_distance, distance_95].map(|distance| {
        distance.map_or_else(String::new, |distance| (distance as f32).to_string())
    });
    format!("{dice:.4},{mean},{most},{voxels},{reference_voxels}")
}
