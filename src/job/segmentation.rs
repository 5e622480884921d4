//! The result of a job.

use super::FourierFit;
use crate::geometry::{Measures, Surface};
use crate::image::Labels;
use std::time::Duration;

/// How far to trust an object's result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// The shape has stopped changing, and its [confidence](Object::confidence) is high.
    Converged,
    /// The shape was still changing when its iterations ran out, or it misses a correction.
    NotConverged,
    /// Its confidence is low: the boundary is faint or uneven, or the start could mean several things.
    WeakBoundary,
    /// The image shows no boundary here. The object has no voxels.
    NoBoundary,
    /// The surface shrank to nothing, or lost all to others. The object has no voxels.
    Collapsed,
    /// It has the voxels that it was given, and the image was not asked.
    Kept,
}

impl Status {
    /// Whether someone should look at the object.
    pub fn is_doubtful(self) -> bool {
        !matches!(self, Self::Converged | Self::Kept)
    }

    /// Whether the object has a surface.
    pub fn is_fitted(self) -> bool {
        !matches!(self, Self::NoBoundary | Self::Collapsed)
    }

    /// The status as `objects.csv` spells it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Converged => "converged",
            Self::NotConverged => "not_converged",
            Self::WeakBoundary => "weak_boundary",
            Self::NoBoundary => "no_boundary",
            Self::Collapsed => "collapsed",
            Self::Kept => "kept",
        }
    }
}

/// The real values of an object's finite voxels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Intensity {
    /// Their mean.
    pub mean: f64,
    /// Their sum.
    pub sum: f64,
    /// Their standard deviation, as of a whole population.
    pub sd: f64,
    /// The highest.
    pub max: f64,
}

/// What was found from one start.
#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    /// The object's number in the label image.
    pub label: u32,
    /// The start's name; if it has none, that of the prior that fitted best.
    pub name: String,
    /// The start's red, green and blue, if it has any.
    pub colour: Option<[u8; 3]>,
    /// In a series, the label of the object that divided into this one.
    pub parent: Option<u32>,
    /// How far to trust the result.
    pub status: Status,
    /// The Dice to expect of it, from 0 to 1. One that is kept is taken at its word.
    pub confidence: f64,
    /// The boundary in world coordinates, if the object was fitted.
    pub surface: Option<Surface>,
    /// The surface's measures in world coordinates; zero without a surface. The content leaves out objects nested in it.
    pub measures: Measures,
    /// Whether the object reaches the image's border or missing data, and so may be cut off.
    pub touches_border: bool,
    /// The number of voxels that the object owns.
    pub voxels: u64,
    /// The mean real value of its finite voxels, if it has any.
    pub mean_intensity: Option<f64>,
    /// That and more, in the image that was fitted.
    pub intensity: Option<Intensity>,
    /// The same in each image that has been [measured](Segmentation::measure_channel) since.
    pub channels: Vec<Option<Intensity>>,
    /// Whether a quarter or more of its voxels are saturated. Its edge then seems to lie further out than it does.
    pub is_clipped: bool,
    /// The share of the boundary that an edge supports, from 0 to 1.
    pub edge_support: f64,
    /// The iterations that led to this surface.
    pub iterations: u32,
    /// The series and its curvatures, if a Fourier model was fitted.
    pub fourier: Option<FourierFit>,
}

/// One timed part of a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stage {
    /// What was done.
    pub name: &'static str,
    /// How long it took on the clock.
    pub time: Duration,
}

/// The result of a job.
#[derive(Clone, Debug)]
pub struct Segmentation {
    /// One entry per start, in label order.
    pub objects: Vec<Object>,
    /// The owner of each voxel, on the image's grid.
    pub labels: Labels,
    /// The name of the device that did the work.
    pub device: String,
    /// The time that each stage took, in order.
    pub stages: Vec<Stage>,
}

/// How far a job has come.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Progress {
    /// What is being done.
    pub stage: &'static str,
    /// An estimate of the share of the whole job that is done, from 0 to 1. It never falls.
    pub fraction: f32,
}
