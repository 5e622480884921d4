//! What goes into a segmentation and what comes out, as plain data.

mod fourier;
mod prior;
mod segmentation;
mod settings;
mod start;

pub use fourier::{
    FourierFit, FourierSettings, MAX_CURVE_ORDER, MAX_SURFACE_ORDER, Measure, Objective, Order,
    Shape,
};
pub use prior::{Pose, Prior};
pub use segmentation::{Intensity, Object, Progress, Segmentation, Stage, Status};
pub use settings::{Model, Polarity, Preset, Settings};
pub(crate) use start::FLAT;
pub use start::{Hint, MAX_CORRECTIONS, MAX_OBJECTS, Start};
