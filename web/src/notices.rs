//! Warnings and failures, on their way to the page.

use crate::Result;
use log::{Level, LevelFilter, Metadata, Record};
use wasm_bindgen::prelude::*;

#[wasm_bindgen(raw_module = "../notices.js")]
extern "C" {
    fn warn(text: &str);
    /// After this, only a reload helps.
    pub fn fail(text: &str);
}

struct Logger;

impl log::Log for Logger {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.level() == Level::Error || metadata.target().starts_with("pellicle")
    }

    fn log(&self, record: &Record<'_>) {
        if self.enabled(record.metadata()) {
            warn(&record.args().to_string());
        }
    }

    fn flush(&self) {}
}

pub fn listen() -> Result<()> {
    std::panic::set_hook(Box::new(|panic| fail(&panic.to_string())));
    log::set_max_level(LevelFilter::Warn);
    log::set_logger(&Logger).map_err(|error| JsError::new(&error.to_string()))
}
