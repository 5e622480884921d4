//! What people read after a run: the result folder with its table, preview and record, and
//! comparisons with a reference.
//!
//! ```no_run
//! use pellicle::io::{Input, Mark, Reading, StartRequest};
//! use pellicle::report::{ResultFolder, Run};
//! use pellicle::{Engine, Settings};
//!
//! let marks = vec![Mark::Seed(vec![90.0, 108.0, 90.0])];
//! let request = StartRequest { marks, ..Default::default() };
//! let input = Input::open("head.nii.gz", Reading::default())?.with_starts(request)?;
//! let settings = Settings::default();
//! let result = Engine::cpu().segment(&input.image, &input.starts, &settings)?;
//! let run = Run { input: &input, settings: &settings, device: "cpu", segmentation: &result };
//! ResultFolder::new("out").write(&run)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod batch;
mod comparison;
mod descriptors;
mod device;
mod folder;
mod preview;
mod prior_files;
mod record;
mod replacing;
mod staging;
mod summary;
mod table;

pub use comparison::{Agreement, compare};
pub use descriptors::{Descriptors, Numbers, series_of, write_descriptors};
pub use device::engine_on;
pub use folder::{ResultFolder, Run};
pub use preview::write_preview;
pub use prior_files::save_prior;
pub use record::{ImageRecord, Options, SettingsFile};
pub use summary::Summary;
pub use table::{Cell, Column, table_columns, write_table};
