//! The kernels on any GPU that wgpu drives, within WebGPU's default features and limits.
//!
//! The device takes meshes through whole phases of a fit, and only their standings come back. The back
//! end never submits or waits: it hands its commands to a [`Task`], which records them into an encoder.

mod adapters;
pub(crate) mod backend;
mod canvas;
#[cfg(feature = "bench")]
mod copies;
mod device;
mod export;
mod field;
mod finding;
mod integral;
mod iteration;
mod label_texture;
mod late_errors;
mod layout;
mod live_shapes;
mod memory;
mod network;
mod page;
mod pipelines;
mod pool;
mod probe;
mod receipt;
mod recorder;
mod repack;
mod schedule;
pub(crate) mod shaders;
mod smooth;
#[cfg(any(feature = "bench", feature = "internals"))]
mod stepwise;
mod stored;
mod surfaces;
mod task;
mod texture;
mod traffic;
mod transfer;
mod volume;

pub use adapters::{DeviceInfo, adapters, devices, wanted_features, wanted_limits};
pub(crate) use backend::Gpu;
pub(crate) use canvas::Canvas;
pub use device::Device;
pub(crate) use field::FieldCache;
pub(crate) use live_shapes::LiveShapes;
pub use surfaces::{SurfaceVertex, Surfaces};
pub use task::Task;
pub(crate) use task::{Runner, Waiting};
pub use traffic::Traffic;
pub use volume::Volume;
