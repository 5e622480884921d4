//! `pellicle describe`.

use anyhow::Result;
use pellicle::fourier::DESCRIPTOR_ORDER;
use pellicle::io::{InFile, read_shapes};
use pellicle::job::Shape;
use pellicle::report::{Descriptors, Numbers, series_of, write_descriptors};
use rayon::prelude::*;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

/// Print the Fourier descriptors of finished shapes
#[derive(clap::Args)]
pub struct Arguments {
    /// A table of x,y along an outline, a mask, a label image or a mesh
    #[arg(value_name = "SHAPE")]
    path: PathBuf,

    /// The highest harmonic: up to 1000 in 2D and 16 in 3D
    #[arg(long, value_name = "K", default_value_t = DESCRIPTOR_ORDER)]
    order: u32,

    /// The kind of shape
    #[arg(long, ignore_case = true, default_value = "closed")]
    shape: Shape,

    /// Print every coefficient, as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(Arguments { path, order, shape, json }: Arguments) -> Result<()> {
    let shapes = read_shapes(&path)?;
    let objects: Vec<_> = shapes
        .par_iter()
        .zip(&series_of(&shapes, shape, order).in_file(&path)?)
        .map(|(shape, series)| Descriptors::new(shape.label, &shape.name, series))
        .collect();
    let mut out = BufWriter::new(io::stdout());
    if json {
        write_descriptors(objects, &mut out)?;
    } else {
        objects.iter().try_for_each(|object| print(object, &mut out))?;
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
