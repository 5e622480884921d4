//! `pellicle policy`.

use super::knobs::Knobs;
use crate::report::SettingsFile;
use anyhow::Result;
use std::io::{self, Write};

/// Print the levels, weights and thresholds that some options choose, for use with --tune
#[derive(clap::Args)]
pub struct Arguments {
    /// Those for a picture, rather than a volume
    #[arg(long)]
    picture: bool,

    #[command(flatten)]
    knobs: Knobs,
}

pub fn run(Arguments { picture, knobs }: Arguments) -> Result<()> {
    let file = knobs.settings.as_ref().map(SettingsFile::read).transpose()?;
    let settings = knobs.over(file.map(|file| file.settings).unwrap_or_default())?;
    Ok(write!(io::stdout(), "{}", crate::policy_of(&settings, picture)?)?)
}
