//! The list of workloads.

use super::clock::{Clock, Effort, Trial};
use super::images::Size;
use super::jobs::Job;
use super::looks::Looks;
use super::machine::Machine;
use super::meshes::Meshes;
use super::models::Models;
use super::volumes::Volumes;
use crate::Result;
use crate::kernel::Stepwise;
use serde::{Serialize, Serializer};

/// Rows that share an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum), value(rename_all = "snake_case"))]
pub enum Workload {
    /// Uploading, smoothing and differentiating a volume of 256 cubed
    Volume,
    /// The same at 512 cubed; by default only with a real GPU
    LargeVolume,
    /// Each kernel of an iteration, and rasterising, on 1,024 meshes
    Mesh,
    /// The objective and its gradient, on 1,024 Fourier models
    Fourier,
    /// The proposal network, on one crop of 32 cubed and on 32 such
    Network,
    /// The whole job on one small object
    SmallObject,
    /// The whole job on one head-sized surface
    Head,
    /// The whole job on one surface of tens of thousands of vertices
    LargeMesh,
    /// The whole job on 2,048 nuclei in 512 cubed 16-bit voxels
    Nuclei,
    /// The same with no start
    Search,
    /// The whole job on 2,048 Fourier models, from boxes
    FourierModels,
    /// The whole job on a picture of 1,024 nuclei
    Picture,
}

/// A workload with its image made.
pub(super) trait Prepared {
    /// A trial per row, in the same order on any machine.
    fn run(&self, machine: &Machine, effort: Effort) -> Result<Vec<Trial>>;
}

/// A scene that calls a back end's kernels itself.
pub(super) trait Kernels: Sync {
    async fn trials(&self, backend: &mut impl Stepwise, clock: &Clock) -> Result<Vec<Trial>>;
}

impl<T: Kernels> Prepared for T {
    fn run(&self, machine: &Machine, effort: Effort) -> Result<Vec<Trial>> {
        machine.run_kernels(self, &machine.clock(effort))
    }
}

impl Workload {
    /// Every workload: kernels, then whole jobs.
    pub const ALL: [Self; 12] = [
        Self::Volume,
        Self::LargeVolume,
        Self::Mesh,
        Self::Fourier,
        Self::Network,
        Self::SmallObject,
        Self::Head,
        Self::LargeMesh,
        Self::Nuclei,
        Self::Search,
        Self::FourierModels,
        Self::Picture,
    ];

    /// The name in results, and on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Volume => "volume",
            Self::LargeVolume => "large_volume",
            Self::Mesh => "mesh",
            Self::Fourier => "fourier",
            Self::Network => "network",
            Self::SmallObject => "small_object",
            Self::Head => "head",
            Self::LargeMesh => "large_mesh",
            Self::Nuclei => "nuclei",
            Self::Search => "search",
            Self::FourierModels => "fourier_models",
            Self::Picture => "picture",
        }
    }

    pub(super) fn prepare(self, size: Size) -> Result<Box<dyn Prepared>> {
        Ok(match self {
            Self::Volume => Box::new(Volumes::new(size.choose(256, 40))?),
            Self::LargeVolume => Box::new(Volumes::new(size.choose(512, 56))?),
            Self::Mesh => Box::new(Meshes::new(size)?),
            Self::Fourier => Box::new(Models::new(size)?),
            Self::Network => Box::new(Looks::new(size)?),
            Self::SmallObject => Box::new(Job::small_object(size)?),
            Self::Head => Box::new(Job::head(size)?),
            Self::LargeMesh => Box::new(Job::large_mesh(size)?),
            Self::Nuclei => Box::new(Job::nuclei(size)?),
            Self::Search => Box::new(Job::search(size)?),
            Self::FourierModels => Box::new(Job::fourier_models(size)?),
            Self::Picture => Box::new(Job::picture(size)?),
        })
    }
}

impl Serialize for Workload {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
