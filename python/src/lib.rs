//! The compiled half of the Python package. `pellicle/_native.pyi` gives its interface.
//!
//! Python's coordinates are in array order and the library's are x first; [`axes`] turns one into
//! the other.

mod axes;
mod engine;
mod errors;
mod image;
mod marks;
mod masks;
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
        engine::{Engine, devices},
        image::read,
        masks::{find_masks, find_typical, masks_of},
        population::population,
        prior::{Prior, train},
        shapes::{describe, descriptors},
        tiles::{neighbours, owned, paint},
    };
    use pyo3::prelude::*;

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        super::errors::forward_warnings();
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}
