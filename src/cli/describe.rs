//! `pellicle describe`.

use super::shapes::ShapeOptions;
use crate::fourier::DESCRIPTOR_ORDER;
use crate::io::{MeshFormat, read_chosen_shapes, read_prior};
use crate::job::Shape;
use crate::report::{Cohort, Descriptors, Numbers, write_descriptors};
use anyhow::{Result, bail};
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

/// Print the Fourier descriptors of finished shapes, aligned with each other
#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    shapes: ShapeOptions,

    /// The highest harmonic: up to 1000 in 2D and 16 in 3D
    #[arg(long, value_name = "K", default_value_t = DESCRIPTOR_ORDER)]
    order: u32,

    /// The kind of shape
    #[arg(long, ignore_case = true, default_value = "closed")]
    shape: Shape,

    /// Compare them with this prior's mean and modes, at its order [default: with their own]
    #[arg(long, value_name = "PRIOR.json", conflicts_with_all = ["order", "shape"])]
    prior: Option<PathBuf>,

    /// Print every coefficient, as JSON
    #[arg(long)]
    json: bool,

    /// Print a row for each shape, with its scores and its distance from the mean
    #[arg(long, conflicts_with = "json")]
    csv: bool,

    /// Write meshes whose vertices correspond into this new folder
    #[arg(long, value_name = "DIR")]
    meshes: Option<PathBuf>,

    /// Their format
    #[arg(long, ignore_case = true, default_value = "vtp", requires = "meshes")]
    mesh_format: MeshFormat,
}

pub fn run(
    Arguments { shapes, order, shape, prior, json, csv, meshes, mesh_format }: Arguments,
) -> Result<()> {
    let prior = prior.map(read_prior).transpose()?;
    let (shape, order) =
        prior.as_ref().map_or((shape, order), |prior| (prior.shape(), prior.basis.order));
    let cohort = Cohort::new(
        shapes.specimens(read_chosen_shapes, shape, order)?,
        prior.as_ref(),
        shapes.mirror,
    )?;
    let (rows, mut out) = (cohort.rows(), BufWriter::new(io::stdout()));
    let mut failures = rows.iter().filter_map(|(one, _)| one.checked().err());
    if cohort.population().is_none() {
        csv.then(|| cohort.write_table(&mut out).and(out.flush())).transpose()?;
        return failures.next().map_or_else(
            || bail!("there is no shape; check the folder"),
            |error| Err(error.into()),
        );
    }
    failures.for_each(|error| log::warn!("{error}"));
    meshes.map(|folder| cohort.write_meshes(&folder, mesh_format)).transpose()?;
    let objects = || cohort.descriptors().into_iter().flatten();
    if csv {
        cohort.write_table(&mut out)?;
    } else if json {
        write_descriptors(objects(), &mut out)?;
    } else {
        let has_several = rows.iter().any(|(one, _)| one.source != rows[0].0.source);
        for object in objects() {
            object
                .source
                .iter()
                .filter(|_| has_several)
                .try_for_each(|source| write!(out, "{source}, "))?;
            print(&object, &mut out)?;
        }
    }
    Ok(out.flush()?)
}

/// What depends on no pose, as a table.
fn print(object: &Descriptors, out: &mut impl Write) -> io::Result<()> {
    write!(out, "{}: ", format!("object {} {}", object.label, object.name).trim_end())?;
    match &object.numbers {
        Numbers::Curve { area, perimeter, relative, .. } => {
            writeln!(out, "area {}, perimeter {}", *area as f32, *perimeter as f32)?;
            writeln!(out, "harmonic    major    minor rotation    phase")?;
            for (harmonic, &ellipse) in (1..).zip(relative) {
                let [major, minor, rotation, phase]: [f64; 4] = ellipse.into();
                writeln!(out, "{harmonic:8} {major:8.5} {minor:8.5} {rotation:8.4} {phase:8.4}")?;
            }
        }
        Numbers::Surface { volume, area, spectrum, .. } => {
            writeln!(out, "volume {}, area {}\n  degree     size", *volume as f32, *area as f32)?;
            (1..)
                .zip(spectrum)
                .try_for_each(|(degree, size)| writeln!(out, "{degree:8} {size:8.5}"))?;
        }
    }
    Ok(())
}
