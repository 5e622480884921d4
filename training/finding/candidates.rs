//! Prints what the search measures of each candidate in an image, as little-endian floats, for `odds.py`.
//!
//! The arguments are the image, `bright` or `dark`, and the spacing along x, y and z.

use pellicle::find;
use pellicle::io::{Input, Reading};
use pellicle::job::Polarity;
use std::error::Error;
use std::io::Write;

const PER_SCALE: usize = 1500;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let [path, polarity, spacing @ ..] = &arguments[..] else {
        return Err("give an image, its polarity and its spacing".into());
    };
    let spacing = spacing.iter().map(|step| step.parse()).collect::<Result<_, _>>()?;
    let input = Input::open(path, Reading { spacing: Some(spacing), ..Reading::default() })?;
    let polarity = if polarity == "dark" { Polarity::Dark } else { Polarity::Bright };
    let rows = find::candidates(&input.image, polarity, PER_SCALE)?.concat();
    Ok(std::io::stdout().write_all(&Vec::from_iter(rows.into_iter().flat_map(f32::to_le_bytes)))?)
}
