//! The options that steer a fit.

use super::numbers;
use crate::Settings;
use crate::io::{InFile, read_prior};
use crate::job::{FourierSettings, Measure, Model, Order, Polarity, Preset, Shape};
use anyhow::Result;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(next_help_heading = "The fit")]
pub struct Knobs {
    /// Keep every voxel of the objects of --from, and only mesh and measure them; two or more seeds in one
    /// split it, and other starts add objects
    #[arg(long)]
    keep: bool,

    /// What is fitted [default: mesh; fourier with any of its options]
    #[arg(long, ignore_case = true)]
    model: Option<Model>,

    /// Weights for one kind of image
    #[arg(long, ignore_case = true)]
    preset: Option<Preset>,

    /// Multiplies the surface's stiffness: 0.01 to 100 [default: 1]
    #[arg(long, value_name = "FACTOR", allow_negative_numbers = true)]
    #[arg(value_parser = knob(|smoothness| Settings { smoothness, ..Settings::default() }))]
    smoothness: Option<f64>,

    /// Multiplies the density of vertices along the surface: 0.25 to 16 [default: 1]
    #[arg(long, value_name = "FACTOR", allow_negative_numbers = true)]
    #[arg(value_parser = knob(|detail| Settings { detail, ..Settings::default() }))]
    detail: Option<f64>,

    /// How the objects differ from their surroundings [default: either way]
    #[arg(long, ignore_case = true)]
    object: Option<Polarity>,

    /// The diameter of a typical object, in the image's unit, if a search guesses it wrong
    #[arg(long, value_name = "D", value_parser = numbers::positive, allow_negative_numbers = true)]
    size: Option<f64>,

    /// For experiments: override a line of what `pellicle policy` prints, as in mesh.contact=3
    #[arg(long = "tune", value_name = "TOML", hide_short_help = true)]
    tuning: Vec<String>,

    /// A JSON file of settings, or the run.json of a run to repeat; options given here win
    #[arg(long, value_name = "FILE")]
    pub settings: Option<PathBuf>,

    #[command(flatten)]
    fourier: FourierKnobs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Fourier models")]
struct FourierKnobs {
    /// The kind of shape [default: closed]
    #[arg(long, ignore_case = true)]
    shape: Option<Shape>,

    /// The highest harmonic, or auto [default: 12 in 2D, 8 in 3D]
    #[arg(long, value_name = "K|auto")]
    order: Option<Order>,

    /// What marks a boundary [default: gradient]
    #[arg(long, ignore_case = true)]
    measure: Option<Measure>,

    /// A shape from `pellicle train`; of several, each object takes the one that fits best
    #[arg(long = "prior", value_name = "FILE", conflicts_with = "order")]
    priors: Vec<PathBuf>,
}

impl Knobs {
    /// The settings with these options in place of the base's.
    pub fn over(&self, base: Settings) -> Result<Settings> {
        let FourierKnobs { shape, order, measure, ref priors } = self.fourier;
        let is_fourier =
            shape.is_some() || order.is_some() || measure.is_some() || !priors.is_empty();
        let priors = priors.iter().map(read_prior).collect::<Result<Vec<_>, _>>()?;
        let base = match self.model {
            Some(Model::Mesh) => Settings { fourier: FourierSettings::default(), ..base },
            _ => base,
        };
        let is_fourier = is_fourier || base.fourier != FourierSettings::default();
        let settings = Settings {
            model: self.model.unwrap_or(if is_fourier { Model::Fourier } else { base.model }),
            preset: self.preset.or(base.preset),
            smoothness: self.smoothness.unwrap_or(base.smoothness),
            detail: self.detail.unwrap_or(base.detail),
            object: self.object.or(base.object),
            size: self.size.or(base.size),
            keep: self.keep || base.keep,
            tuning: [base.tuning, self.tuning.clone()].concat(),
            fourier: FourierSettings {
                shape: shape.unwrap_or(base.fourier.shape),
                order: order.or(base.fourier.order).filter(|_| priors.is_empty()),
                measure: measure.or(base.fourier.measure),
                priors: if priors.is_empty() { base.fourier.priors } else { priors },
                ..base.fourier
            },
            ..base
        };
        match &self.settings {
            Some(path) => settings.validate().in_file(path)?,
            None => settings.validate()?,
        }
        Ok(settings)
    }

    /// The files that the options name.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.settings.iter().chain(&self.fourier.priors).cloned()
    }
}

/// Parses a number, and has the library say whether it is in range for its setting.
fn knob(settings_with: fn(f64) -> Settings) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| {
        let number = numbers::finite(text)?;
        settings_with(number).validate().map(|()| number).map_err(|error| error.to_string())
    }
}
