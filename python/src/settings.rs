//! Keyword arguments as the library's settings. Their names and values are the library's own.

use crate::errors::{Raise, invalid};
use crate::prior::Prior;
use pellicle::Settings;
use pellicle::job::{FourierSettings, Model};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use std::sync::LazyLock;

/// The field that nests the Fourier model's settings, which are plain keywords in Python.
const FOURIER: &str = "fourier";

/// Every setting, by name.
static DEFAULTS: LazyLock<Value> = LazyLock::new(|| json!(Settings::default()));

/// The keywords as a JSON object, and the priors.
#[derive(FromPyObject)]
pub struct Knobs<'py>(String, Vec<Bound<'py, Prior>>);

impl Knobs<'_> {
    pub fn settings(&self) -> PyResult<Settings> {
        let keywords: Map<String, Value> = serde_json::from_str(&self.0).map_err(invalid)?;
        let mut fields = json!({});
        for (name, value) in &keywords {
            *field(&mut fields, name)? = value.clone();
            // After each keyword, so that an error can name it.
            serde_json::from_value::<Settings>(fields.clone())
                .map_err(|cause| invalid(format!("{name} cannot be {value}: {cause}")))?;
        }
        let mut settings: Settings = serde_json::from_value(fields).map_err(invalid)?;
        settings.fourier.priors = self.1.iter().map(|prior| prior.get().0.clone()).collect();
        let is_fourier = keywords.keys().any(|name| is_fourier(name))
            || settings.fourier != FourierSettings::default();
        if is_fourier && !keywords.contains_key("model") {
            settings.model = Model::Fourier;
        }
        settings.validate().raise().map(|()| settings)
    }
}

/// The variant of one of the library's enums that has this name.
pub fn choice<T: DeserializeOwned>(keyword: &str, name: &str) -> PyResult<T> {
    serde_json::from_value(name.into()).map_err(|cause| invalid(format!("{keyword}: {cause}")))
}

fn is_fourier(name: &str) -> bool {
    DEFAULTS[FOURIER].get(name).is_some()
}

fn field<'a>(fields: &'a mut Value, name: &str) -> PyResult<&'a mut Value> {
    if is_fourier(name) {
        return Ok(&mut fields[FOURIER][name]);
    }
    if name != FOURIER && DEFAULTS.get(name).is_some() {
        return Ok(&mut fields[name]);
    }
    let groups = [&*DEFAULTS, &DEFAULTS[FOURIER]].into_iter().filter_map(Value::as_object);
    let names: Vec<_> = groups.flat_map(Map::keys).filter(|name| *name != FOURIER).collect();
    Err(PyTypeError::new_err(format!("unexpected keyword `{name}`; the settings are {names:?}")))
}
