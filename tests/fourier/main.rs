//! Fourier models, from series and kernels to whole fits, on both back ends.

mod awkward;
mod fits;
mod kernels;
mod populations;
mod priors;
mod series;
#[allow(dead_code, reason = "it serves the engine's tests too")]
#[path = "../engine/support.rs"]
mod support;
