//! The library's errors as Python's exceptions, and its warnings in Python's log.

use crate::axes::reversed;
use pellicle::Error;
use pellicle::image::OutOfMemory;
use pellicle::io::{self, ErrorKind};
use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

/// What the library's messages call an option, and what Python does.
const SPELLINGS: [(&str, &str); 5] = [
    ("--overwrite", "overwrite=True"),
    ("--spacing", "spacing="),
    ("--channel", "channel="),
    ("--frame", "frame="),
    ("--from", "start_file="),
];

/// Turns the library's failure into an exception.
pub trait Raise<T> {
    fn raise(self) -> PyResult<T>;
}

impl<T> Raise<T> for pellicle::Result<T> {
    fn raise(self) -> PyResult<T> {
        self.map_err(|error| match error {
            _ if error.is_gpu_failure() || matches!(error, Error::NoGpu) => {
                PyRuntimeError::new_err(error.to_string())
            }
            Error::HostMemory(_) => PyMemoryError::new_err(error.to_string()),
            Error::OutsideImage { what, point, size } => {
                let dimensions = if size[2] == 1 { 2 } else { 3 };
                outside(&what, &reversed(&point[..dimensions]), &reversed(&size[..dimensions]))
            }
            _ => invalid(error),
        })
    }
}

impl<T> Raise<T> for Result<T, pellicle::image::Error> {
    fn raise(self) -> PyResult<T> {
        self.map_err(invalid)
    }
}

impl<T> Raise<T> for Result<T, OutOfMemory> {
    fn raise(self) -> PyResult<T> {
        self.map_err(Error::from).raise()
    }
}

impl<T> Raise<T> for io::Result<T> {
    fn raise(self) -> PyResult<T> {
        self.map_err(|error| match error.kind().root() {
            ErrorKind::OutOfMemory(_) => PyMemoryError::new_err(error.to_string()),
            ErrorKind::Os(cause) => std::io::Error::new(cause.kind(), error.to_string()).into(),
            _ => invalid(error),
        })
    }
}

impl<T> Raise<T> for Result<T, ErrorKind> {
    fn raise(self) -> PyResult<T> {
        self.map_err(invalid)
    }
}

/// A `ValueError`.
pub fn invalid(reason: impl ToString) -> PyErr {
    PyValueError::new_err(respelled(reason.to_string()))
}

/// The error for a point that misses an array. Both are in array order.
pub fn outside(what: &str, point: &[f64], shape: &[usize]) -> PyErr {
    invalid(format!(
        "{what} at {point:?} lies outside the array of shape {shape:?}; \
         coordinates are indices in array order"
    ))
}

fn respelled(message: String) -> String {
    SPELLINGS.iter().fold(message, |message, (flag, keyword)| message.replace(flag, keyword))
}

/// Sends the library's warnings to the logger `pellicle`.
#[pyfunction]
pub fn forward_warnings() {
    if log::set_logger(&Forwarder).is_ok() {
        log::set_max_level(log::LevelFilter::Warn);
    }
}

/// It takes the GIL on any thread, so whatever may warn must run with the GIL released.
struct Forwarder;

impl log::Log for Forwarder {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.target().starts_with("pellicle")
    }

    fn log(&self, record: &log::Record) {
        let warn = |py: Python<'_>| {
            let logger = py.import("logging")?.call_method1("getLogger", ("pellicle",))?;
            logger.call_method1("warning", (respelled(record.args().to_string()),)).map(drop)
        };
        if self.enabled(record.metadata()) {
            Python::try_attach(|py| warn(py).map_err(|error| error.write_unraisable(py, None)));
        }
    }

    fn flush(&self) {}
}
