//! The engine, from single kernels to whole fits, on both back ends.

mod awkward;
mod batches;
mod corrections;
mod embedding;
mod failures;
mod field;
mod host;
mod kernels;
mod masks;
mod meshing;
mod scenes;
mod shapes;
mod statuses;
mod support;
mod traffic;
mod volumes;
