//! Arrays as files hold them: the order and type of their samples, and how to get at those.

mod content;
mod layout;
mod mapping;
mod raw;
mod samples;

pub use content::{Checking, Content};
pub use layout::{Axis, Layout, Request, Selection, View, choose};
pub use mapping::Mapping;
pub use raw::{Encoding, Lead, Skip, Storage};
pub(crate) use samples::with_samples;
pub use samples::{Endian, Sample, SampleType, Samples, gather};
