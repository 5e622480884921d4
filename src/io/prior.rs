//! Trained priors as JSON.

use super::{ErrorKind, InFile, Result};
use crate::job::Prior;
use serde::{Deserialize, Serialize};
use std::io::{self, Write};
use std::path::Path;

/// Format 1 has curves alone, and no slack.
const FORMAT: u64 = 2;

#[derive(Serialize, Deserialize)]
struct PriorFile<P> {
    format: u64,
    prior: P,
}

/// Reads and checks a file that [`write_prior`] wrote.
pub fn read_prior(path: impl AsRef<Path>) -> Result<Prior> {
    let path = path.as_ref();
    parse(&std::fs::read(path).in_file(path)?).in_file(path)
}

fn parse(bytes: &[u8]) -> Result<Prior, ErrorKind> {
    let invalid = |cause| {
        ErrorKind::malformed(format!(
            "this is not a prior ({cause}); make one with `pellicle train`"
        ))
    };
    let text = encoding_rs::UTF_8.decode(bytes).0;
    let PriorFile::<Option<serde::de::IgnoredAny>> { format, .. } =
        serde_json::from_str(&text).map_err(invalid)?;
    if !(1..=FORMAT).contains(&format) {
        return Err(ErrorKind::unsupported(format!(
            "the prior is of format {format}, and this version reads 1 to {FORMAT}; update Pellicle, or train it again"
        )));
    }
    let PriorFile::<Prior> { prior, .. } = serde_json::from_str(&text).map_err(invalid)?;
    prior.validate()?;
    Ok(prior)
}

/// Writes a prior with its format version.
pub fn write_prior(prior: &Prior, out: &mut impl Write) -> io::Result<()> {
    serde_json::to_writer(&mut *out, &PriorFile { format: FORMAT, prior })?;
    writeln!(out)
}
