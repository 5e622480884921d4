//! `pellicle info`.

use crate::image::Voxel;
use crate::io::{ErrorKind, ImageFile, Reading, Selection};
use crate::{Image, with_voxels};
use anyhow::Result;
use serde::Serialize;
use std::io::{self, Write};
use std::path::PathBuf;

/// Print an image's size, geometry, type and range of values
#[derive(clap::Args)]
pub struct Arguments {
    /// An image file, or a folder of slices
    image: PathBuf,

    /// The channel to take the values from, by its number from 0 or its name [default: the first, or grey]
    #[arg(long, value_name = "N|NAME")]
    channel: Option<String>,

    /// The time point to take the values from, from 0 [default: the first]
    #[arg(long, value_name = "N")]
    frame: Option<usize>,

    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// Sizes are x first. An image with no orientation has no `voxel_to_ras`.
#[derive(Serialize)]
struct Info<'a> {
    format: &'a str,
    size: [usize; 3],
    spacing: [f64; 3],
    unit: Option<&'a str>,
    voxel_to_ras: Option<[[f64; 4]; 4]>,
    r#type: &'a str,
    channels: usize,
    channel_names: &'a [String],
    frames: usize,
    #[serde(flatten)]
    values: Statistics,
}

/// Of the finite, scaled values, as other readers give them. Padding is among them, and is also
/// counted as `missing`.
#[derive(Serialize)]
struct Statistics {
    min: Option<f64>,
    max: Option<f64>,
    mean: Option<f64>,
    missing: usize,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let file = open(&arguments)?;
    let grid = file.image.grid();
    let info = Info {
        format: file.format,
        size: grid.size(),
        spacing: grid.spacing(),
        unit: grid.unit(),
        voxel_to_ras: grid.is_oriented().then(|| grid.voxel_to_world().matrix().transpose().into()),
        r#type: file.stored_type,
        channels: file.channels,
        channel_names: &file.channel_names,
        frames: file.frames,
        values: Statistics::of(&file.image),
    };
    if arguments.json {
        writeln!(io::stdout(), "{}", serde_json::to_string(&info)?)?;
    } else {
        info.print(grid.dimensions(), &mut io::stdout())?;
    }
    Ok(())
}

/// This command is how one learns what there is to choose from, so it asks for no choice.
fn open(arguments: &Arguments) -> crate::io::Result<ImageFile> {
    let Arguments { image, channel, frame, .. } = arguments;
    let reading = Reading { frame: frame.or(Some(0)), ..Reading::default() };
    let selection = channel
        .iter()
        .fold(reading, |reading, channel| reading.with_channel(channel))
        .selection(image)?;
    let file = match ImageFile::open(image, selection) {
        Err(error) if matches!(error.kind(), ErrorKind::NeedsChoice(_)) && channel.is_none() => {
            let file = ImageFile::open(image, Selection { channel: Some(0), ..selection })?;
            log::info!("the values are those of channel 0; choose another with --channel");
            file
        }
        outcome => outcome?,
    };
    if frame.is_none() && file.frames > 1 {
        log::info!("the values are those of frame 0; choose another with --frame");
    }
    Ok(file)
}

impl Info<'_> {
    fn print(&self, dimensions: usize, out: &mut impl Write) -> io::Result<()> {
        let mut line = |name: &str, value: &str| writeln!(out, "{name:14}{}", value.trim_end());
        let size = self.size.map(|side| side.to_string())[..dimensions].join(" x ");
        let spacing = self.spacing.map(short)[..dimensions].join(" x ");
        line("format", self.format)?;
        line("size", &size)?;
        line("spacing", &format!("{spacing} {}", self.unit.unwrap_or_default().escape_debug()))?;
        match self.voxel_to_ras {
            Some(rows) => {
                for (name, row) in ["voxel_to_ras", "", "", ""].into_iter().zip(rows) {
                    line(name, &row.map(|entry| format!("{entry:<13.6}")).concat())?;
                }
            }
            None => line("voxel_to_ras", "none: the image has no orientation")?,
        }
        line("type", self.r#type)?;
        let named = self.channel_names.iter().any(|name| !name.is_empty());
        let names = if named { format!(" {:?}", self.channel_names) } else { String::new() };
        line("channels", &format!("{}{names}", self.channels))?;
        line("frames", &self.frames.to_string())?;
        let Statistics { min, max, mean, missing } = self.values;
        for (name, value) in [("min", min), ("max", max), ("mean", mean)] {
            line(name, &value.map_or("none".into(), short))?;
        }
        if missing > 0 {
            line("missing", &format!("{missing} voxels are NaN, infinite or padding"))?;
        }
        Ok(())
    }
}

/// A number without the digits that only rounding put there.
fn short(number: f64) -> String {
    if number.fract() == 0.0 { number.to_string() } else { (number as f32).to_string() }
}

impl Statistics {
    fn of(image: &Image) -> Self {
        let (mut min, mut max, mut sum, mut count) = (f64::INFINITY, f64::NEG_INFINITY, 0.0, 0);
        let mut missing = 0;
        with_voxels!(image.voxels(), array => array.for_each(|stored| {
            let value = image.rescale().apply(stored.to_f64());
            missing += usize::from(!value.is_finite() || image.is_padding(stored.to_f64()));
            if value.is_finite() {
                (min, max, sum, count) = (min.min(value), max.max(value), sum + value, count + 1);
            }
        }));
        let [min, max, mean] =
            [min, max, sum / count as f64].map(|value| (count > 0).then_some(value));
        Self { min, max, mean, missing }
    }
}
