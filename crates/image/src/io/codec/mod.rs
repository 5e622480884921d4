//! Compression, and other ways in which samples are packed. Every decoder reads its stream to the
//! end, and checks whatever the stream offers to check.

pub mod bits;
pub mod colour;
pub mod deflate;
pub mod inflate;
pub mod jpeg;
pub mod jpeg_2000;
mod lossless_jpeg;
mod markers;
pub mod packbits;
mod shape;

pub use shape::Shape;
