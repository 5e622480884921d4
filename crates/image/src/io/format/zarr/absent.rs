//! What a build without the feature `zarr` says of a store.

use super::OmeLevel;
use crate::io::array::Request;
use crate::io::error::{ErrorKind, Outcome};
use crate::io::header::{LabelData, Stored};
use std::path::Path;

const REFUSAL: &str = "this build has no support for Zarr; use the `pellicle` command, or TIFF";

pub fn read(_: &Path, _: Request) -> Outcome<Stored> {
    Err(ErrorKind::unsupported(REFUSAL))
}

pub fn write(_: &OmeLevel, _: u8, _: &LabelData, _: &Path) -> Outcome<()> {
    Err(ErrorKind::unsupported(REFUSAL))
}
