//! The kernels of finding, the network and the mesh model, one at a time, on both back ends. `cargo kernels` builds no more than these.

mod agreement;
mod field;
mod finding;
mod iteration;
mod meshing;
mod network;
mod schedule;
#[allow(dead_code, reason = "it serves the engine's tests too")]
#[path = "../engine/support.rs"]
mod support;
mod tint;
