//! Boundary finding with Fourier curves and surfaces, after Staib and Duncan; shape descriptors;
//! and trained priors. `docs/fourier.md` gives the method, and where it departs from the paper.
//!
//! To fit, set [`Settings::model`](crate::Settings::model). This module is for finished shapes:
//!
//! ```
//! use pellicle::fourier::{Ellipses, of_outline};
//!
//! let corners = [[0.0, 0.0], [4.0, 0.0], [4.0, 2.0], [0.0, 2.0]];
//! let first = Ellipses::of(&of_outline(&corners, true, 10)?).refined()[0];
//! assert!(first.major > 2.0 && first.minor > 1.0 && first.rotation.abs() < 1e-9);
//! # Ok::<(), pellicle::Error>(())
//! ```

mod descriptors;
mod fit;
mod prior;

pub use descriptors::decompose::spectrum;
pub use descriptors::{
    DESCRIPTOR_ORDER, Ellipse, Ellipses, MAX_OUTLINE_ORDER, describe, of_outline,
};
#[cfg(feature = "report")]
pub(crate) use descriptors::{cloud::principal_axes, describe_with};
pub(crate) use fit::{WIDEST_BLUR, finish, fit};
pub use prior::instance;
pub use prior::population::{FEWEST_SHAPES, Member, PRIOR_ORDER, Population, train};

use nalgebra::Vector3;

type Vector = Vector3<f64>;
