//! What people read after a run: tables, previews and records.

mod centre_lines;
mod cohort;
mod colours;
mod comparison;
mod descriptors;
pub(crate) mod file_names;
pub(crate) mod folder;
mod pairing;
mod preview;
mod prior_files;
mod record;
pub(crate) mod replacing;
pub(crate) mod staging;
mod summary;
pub(crate) mod table;
pub(crate) mod upright;

pub use cohort::{Cohort, Specimen};
pub use colours::{PALETTE, colour_of, legend_of};
pub use comparison::{Agreement, compare, compare_pairs};
pub use descriptors::{Descriptors, Numbers, write_descriptors};
pub use folder::{ResultFolder, Run};
pub use pairing::{Detection, Pair, pair_by_overlap};
pub use preview::write_preview;
pub use prior_files::save_prior;
pub use record::{ImageRecord, Options, SettingsFile, Sources};
pub use summary::Summary;
pub use table::{Cell, Column, table_columns, write_table};
pub use upright::{Upright, UprightAxis};
