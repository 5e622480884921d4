//! A live viewer: click in a slice, and watch the surface grow.
//!
//! This is only the window. The library beside it, which the web page shares, fits and draws.

mod screenshot;
mod study;
mod window;

use anyhow::Result;
use clap::Parser;
use pellicle::job::Model;
use pellicle::report::ResultFolder;
use std::path::PathBuf;

const CONTROLS: &str = "\
In a slice:      click or drag to use the tool; shift-click to move the last seed; wheel to go
                 through the slices, with Ctrl to zoom; right-click to centre the others there
In the 3D view:  drag to orbit; wheel to zoom
Tools:           C clicks; B draws a box and D a diameter; A adds to an object and X cuts from it;
                 E erases one; L only looks
Keys:            S saves; Z undoes; F switches between meshes and Fourier models; Backspace removes
                 the last object; Escape quits";

/// Segment an image by clicking on it
#[derive(Parser)]
#[command(after_help = CONTROLS)]
struct Arguments {
    /// Any image that `pellicle segment` reads [default: a noisy phantom]
    image: Option<PathBuf>,

    /// A first seed, in voxel indices; repeatable
    #[arg(long, value_name = "X,Y[,Z]", value_parser = parse_point)]
    seed: Vec<[f64; 3]>,

    /// What is fitted
    #[arg(long, value_enum, default_value_t)]
    model: Model,

    /// The folder that S saves to
    #[arg(short, long, value_name = "DIR", default_value = "pellicle-viewer")]
    output: PathBuf,

    /// Let S replace an earlier result in the folder
    #[arg(long)]
    overwrite: bool,

    /// Open no window: fit the seeds, or else the middle of the image, and save the frame as a PNG
    #[arg(long, value_name = "FILE")]
    screenshot: Option<PathBuf>,
}

fn parse_point(text: &str) -> Result<[f64; 3]> {
    match text.split(',').map(str::parse).collect::<Result<Vec<f64>, _>>()?[..] {
        [x, y] => Ok([x, y, 0.0]),
        [x, y, z] => Ok([x, y, z]),
        _ => anyhow::bail!("a point has two or three numbers"),
    }
}

fn main() -> Result<()> {
    let Arguments { image, seed: seeds, model, output, overwrite, screenshot } = Arguments::parse();
    env_logger::init_from_env(env_logger::Env::new().default_filter_or("pellicle=warn"));
    let folder = ResultFolder { overwrite, ..ResultFolder::new(output) };
    let (request, results) = study::open(image, seeds, model, folder)?;
    match screenshot {
        Some(path) => screenshot::save(request, &path),
        None => {
            println!("{CONTROLS}");
            window::run(request, results)
        }
    }
}
