//! Segments 2D and 3D images by deformable models, on any GPU or the CPU, with nothing to train.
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
//! embeds it through a [`Volume`] and a [`Scene`]. `docs/library.md` shows how the code is laid out.

mod assess;
#[cfg(feature = "bench")]
mod bench;
#[cfg(feature = "cli")]
pub mod cli;
mod cpu;
mod engine;
mod error;
pub mod find;
pub mod fourier;
mod geometry;
pub mod gpu;
pub mod image;
#[cfg(feature = "io")]
pub mod io;
pub mod job;
mod kernel;
mod masks;
mod mesh;
mod policy;
mod proposal;
mod start;
#[cfg(feature = "report")]
mod study;
mod track;

// These two folders are public together with others, which they must not import.
#[path = "phantom/mod.rs"]
mod phantoms;
#[cfg(feature = "report")]
#[path = "report/mod.rs"]
mod reports;

pub use engine::{Engine, Scene, Snapshot, Source, tiles};
pub use error::{Error, Result};
pub use gpu::{
    DeviceInfo, SurfaceVertex, Surfaces, Task, Traffic, Volume, devices, wanted_features,
    wanted_limits,
};
pub use image::{Grid, Image, Labels};
pub use job::{Progress, Segmentation, Settings, Start, Status};
pub use kernel::Window;
pub use pellicle_image::{with_labels, with_voxels};
pub use policy::policy_of;
pub use track::Tracker;

/// The version of wgpu whose devices the engine can borrow.
#[cfg(feature = "wgpu-30")]
pub extern crate wgpu_30 as wgpu;
/// The version of wgpu whose devices the engine can borrow.
#[cfg(not(feature = "wgpu-30"))]
pub extern crate wgpu_31 as wgpu;

/// Meshes, outlines and series as plain geometry, and their measures.
pub mod shape {
    pub use crate::geometry::{Cells, Measures, Surface, series};
}

/// What people read after a run: the result folder with its table, preview and record, and
/// comparisons with a reference.
///
/// ```no_run
/// use pellicle::io::{Input, Mark, Reading, StartRequest};
/// use pellicle::report::{ResultFolder, Run};
/// use pellicle::{Engine, Settings};
///
/// let marks = vec![Mark::Seed(vec![90.0, 108.0, 90.0])];
/// let request = StartRequest { marks, ..Default::default() };
/// let input = Input::open("head.nii.gz", Reading::default())?.with_starts(request)?;
/// let settings = Settings::default();
/// let result = Engine::cpu().segment(&input.image, &input.starts, &settings)?;
/// let run = Run { input: &input, settings: &settings, device: "cpu", segmentation: &result };
/// ResultFolder::new("out").write(&run)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[cfg(feature = "report")]
pub mod report {
    pub use crate::engine::device::engine_on;
    pub use crate::reports::*;

    /// Whole studies and time series: a result folder per image, one table and one contact sheet.
    ///
    /// ```no_run
    /// use pellicle::Engine;
    /// use pellicle::io::read_manifest;
    /// use pellicle::report::batch::Batch;
    /// use std::ops::ControlFlow;
    ///
    /// let batch = Batch::new(read_manifest("study.csv")?, "out");
    /// for outcome in batch.plan()?.run(&Engine::auto()?, |_| ControlFlow::Continue(()))? {
    ///     match outcome.result {
    ///         Ok(summary) => println!("{}: {summary}", outcome.folder),
    ///         Err(error) => println!("{error}"),
    ///     }
    /// }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub mod batch {
        pub use crate::study::*;
    }
}

/// Made-up images with exact answers, for the demo, tests and benchmarks.
///
/// A solid of intensity 200 lies on a ground of 100. Voxels on its boundary hold a mixture, and
/// the noise depends only on its seed, so an image is the same on any number of threads.
///
/// ```
/// use pellicle::phantom::{Figure, Phantom};
///
/// let phantom = Phantom::new(Figure::Sphere).with_noise(0.5, 7);
/// let (centre, radius) = phantom.ball();
/// assert!(phantom.distance(centre) < -radius);
/// assert_eq!(phantom.image().grid().size(), [96; 3]);
/// ```
pub mod phantom {
    pub use crate::phantoms::*;

    /// The benchmark: each kernel and each kind of whole job, on every back end. Print what
    /// [`Benchmark::run`](bench::Benchmark::run) returns.
    #[cfg(feature = "bench")]
    pub mod bench {
        pub use crate::bench::*;
    }
}

/// Single kernels, for the project's own tests and benchmarks.
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals {
    pub use crate::cpu::Cpu;
    pub use crate::geometry::{Ellipsoid, Index3, Vec3};
    pub use crate::gpu::backend::Gpu;
    pub use crate::gpu::shaders::all_sources;
    pub use crate::kernel::*;
    pub use crate::mesh::first_round;
    pub use crate::policy::Policy;
    pub use crate::start::{Kind, PlacedStart, mesh_of};
    use crate::{Result, Task, gpu::Device};

    /// A job on a fresh back end.
    pub fn task<'a, T>(
        device: &Device,
        job: impl AsyncFnOnce(&mut Gpu) -> Result<T> + 'a,
    ) -> Task<'a, T> {
        Task::new(device, job)
    }
}
