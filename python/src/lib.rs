//! The compiled half of the Python package. `pellicle/_native.pyi` gives its interface.
//!
//! Python's coordinates are in array order and the library's are x first; [`axes`] turns one into
//! the other.

mod axes;
mod command;
mod engine;
mod errors;
mod image;
mod marks;
mod masks;
mod ome;
mod population;
mod prior;
mod results;
mod settings;
mod shapes;
mod threads;
mod tiles;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        command::run_command,
        engine::{Engine, devices},
        errors::forward_warnings,
        image::read,
        masks::{find_masks, find_typical, masks_of},
        ome::{label_attributes, ome_level},
        population::population,
        prior::{Prior, train},
        shapes::{describe, descriptors},
        tiles::{neighbours, owned, paint},
    };
    use pyo3::prelude::*;

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}
