//! Training-free segmentation of 2D and 3D images by deformable models, on any GPU or the CPU.
//!
//! A click, a box, a rough mask or nothing at all goes in. A watertight sub-voxel surface, a label
//! image and measurements per object come out.
//!
//! ```
//! use pellicle::phantom::{Figure, Phantom};
//! use pellicle::{Engine, Settings, Start, Status};
//!
//! // Or `pellicle::io::read_image("head.nii.gz")?`, or `Image::new(array, grid)?`.
//! let image = Phantom::new(Figure::Ellipsoid).with_noise(0.3, 1).image();
//! let starts = [Start::seed([50.0, 45.0, 48.0])];
//! let result = Engine::auto()?.segment(&image, &starts, &Settings::default())?;
//! assert_eq!(result.objects[0].status, Status::Converged);
//! assert_eq!(result.labels.get([48, 48, 48]), 1);
//! # Ok::<(), pellicle::Error>(())
//! ```
//!
//! [`Engine`] is the way in, and [`job`] holds what goes in and what comes out. A renderer
//! embeds it through a [`Volume`] and a [`Scene`]. The modules
//! [`kernel`], [`cpu`], [`gpu`], [`start`] and [`das`] are public so that tests and benchmarks can
//! reach single kernels; they may change in any release.

pub mod cpu;
pub mod das;
mod engine;
mod error;
pub mod fourier;
pub mod gpu;
pub mod image;
pub mod job;
pub mod kernel;
pub mod phantom;
pub mod shape;
pub mod start;

#[cfg(feature = "io")]
pub mod io;
#[cfg(feature = "report")]
pub mod report;

pub use engine::{Engine, Scene, Source};
pub use error::{Error, Result};
pub use gpu::{
    DeviceInfo, SurfaceVertex, Surfaces, Task, Traffic, Volume, devices, wanted_features,
    wanted_limits,
};
pub use image::{Grid, Image, Labels};
pub use job::{Progress, Segmentation, Settings, Start, Status};
pub use pellicle_image::{with_labels, with_voxels};

/// The version of wgpu whose devices the engine can borrow.
#[cfg(feature = "wgpu-30")]
pub extern crate wgpu_30 as wgpu;
/// The version of wgpu whose devices the engine can borrow.
#[cfg(not(feature = "wgpu-30"))]
pub extern crate wgpu_31 as wgpu;
