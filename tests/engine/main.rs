//! Whole fits, on both back ends.

mod awkward;
mod batches;
mod corrections;
mod embedding;
mod failures;
mod host;
mod keeping;
mod masks;
mod policy;
mod proposals;
mod scenes;
mod seams;
mod searches;
mod shapes;
mod statuses;
#[allow(unused, reason = "it serves the tests of kernels and of Fourier models too")]
mod support;
mod traffic;
mod volumes;
