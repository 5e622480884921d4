//! Image files: reading any of them, and writing labels that overlay them.
//!
//! A format's reader describes its array as a `Layout`, and asks that for the `View` which holds
//! the chosen channel and frame. It returns a `Stored`, whose samples are not decoded yet.
//! [`ImageHeader`] and [`LabelImage`] then turn them into intensities or into label numbers.

mod array;
mod codec;
#[cfg_attr(target_arch = "wasm32", path = "provided.rs")]
mod disk;
mod error;
mod file;
mod format;
mod header;
mod image_file;
mod label_frames;
mod label_image;
mod resampling;

pub use array::{Axis, Mapping, Selection};
#[cfg(target_arch = "wasm32")]
pub use disk::{Files, provide};
pub use error::{Error, ErrorKind, InFile, Result};
pub use format::{LabelsFormat, OmeLevel, is_image, is_zarr};
pub use header::{LabelTemplate, Legend};
pub use image_file::{ImageFile, ImageHeader, read_image};
pub use label_frames::write_label_frames;
pub use label_image::LabelImage;
pub use resampling::{MAX_LABELS, masks_of};
