//! The `pellicle` program, within Python's process.

use pyo3::prelude::*;
use std::ffi::OsString;

/// Runs the program on its name and arguments, and returns its exit code.
#[pyfunction]
pub fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| pellicle::cli::run(arguments))
}
