//! The kernels on any GPU that wgpu drives, within WebGPU's default features and limits.
//!
//! A round runs kernel by kernel over all objects, in one compute pass, and only the reports come
//! back. The back end never submits or waits: it hands its commands to a [`Task`], which records
//! them into an encoder of the caller's.

mod adapters;
pub(crate) mod backend;
mod canvas;
#[cfg(feature = "bench")]
mod copies;
mod device;
mod field;
mod integral;
mod label_texture;
mod layout;
mod live_shapes;
mod page;
mod pipelines;
mod rasterise;
mod rearrange;
mod receipt;
mod recorder;
mod shaders;
mod stored;
mod surfaces;
mod task;
mod texture;
mod traffic;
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
