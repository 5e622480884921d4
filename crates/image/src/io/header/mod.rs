//! What the readers of all formats share: what they return, and the parts of their headers.

pub mod geometry;
mod legend;
mod stored;
mod template;
pub mod text;
mod warning;
mod words;
pub mod xml;

pub use legend::Legend;
pub use stored::Stored;
pub use template::{LabelData, LabelFormat, LabelTemplate, Sink};
pub use warning::Warning;
pub use words::Words;
