//! The [`Backend`] trait, and the data that crosses it.
//!
//! Each kernel exists twice, in `shaders/` and in `src/cpu/`, under the same name. Everything else
//! is written once, against this trait. Geometry is in an [`ObjectSpace`].

#![allow(missing_docs, reason = "fields of padding have nothing to say")]

mod allowance;
mod blobs;
pub mod constants;
mod embedding;
mod field;
mod integral;
mod lattice;
mod map;
mod network;
mod plan;
mod results;
mod rings;
mod schedule;
mod shared;
mod slot;
mod snapping;
mod space;
mod state;

#[cfg(feature = "report")]
pub use allowance::Share;
pub use allowance::{Allowance, Purpose};
pub use blobs::{Blob, Octave, Sieve};
pub use embedding::{LiveGeometry, LiveShape, RowSpan, SpanStatistics};
pub use field::{Field, Window};
pub use integral::{BasisTable, Integrand, Profile, SeriesModel, Sums};
pub use lattice::{Bits, Lattice};
pub use map::{Map, MapPlace};
pub use network::{Layer, Look, Mark, Network, Row};
pub use plan::{Evidence, Meshing, Occupant, Pin, Plan, Position, Search, Stiffness};
pub use results::{FinishedMesh, Lookout, Surroundings};
pub(crate) use rings::segments;
pub use schedule::{
    Course, Courses, FirstShape, Level, ObjectStart, Objects, Rules, Standing, Track,
};
pub use shared::{Member, Shared};
pub(crate) use shared::{shared_constants, shared_structs};
pub use slot::{Ray, Ring, Slot, Trellis, Vertex};
pub use snapping::{Oval, Rim, Snap, Snapped};
pub use space::ObjectSpace;
pub use state::{Regions, Report};

use crate::{Error, Result};

/// One step of the iteration, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kernel {
    /// Splits, collapses and flips edges towards each vertex's wanted size, and evens them out.
    Remesh,
    /// Normals, search directions, curvature, area, volume and moments.
    Geometry,
    /// Reads the field along each vertex's ray.
    Sample,
    /// The intensities inside the surface.
    Interior,
    /// The intensities around the surface, and what each says about being inside.
    Statistics,
    /// The cost of putting each vertex at each node of its ray.
    Score,
    /// The cheapest smooth choice of nodes: IQRS on a mesh, Viterbi on an outline.
    Search,
    /// The Bayesian step, by conjugate gradients.
    Solve,
    /// Moves the vertices, as far as the guards against folds and collisions allow.
    Displace,
    /// How well the image supports the surface.
    Assess,
}

impl Kernel {
    pub const ALL: [Self; 10] = {
        use Kernel::*;
        [Remesh, Geometry, Sample, Interior, Statistics, Score, Search, Solve, Displace, Assess]
    };
}

/// The kernels of one round, in order.
pub fn round() -> Vec<Kernel> {
    let first = Kernel::ALL.into_iter().filter(|&kernel| kernel != Kernel::Assess);
    let later = first.clone().filter(|&kernel| kernel != Kernel::Interior);
    let later = (1..constants::ROUND_LENGTH).flat_map(|_| later.clone());
    first.chain(later).chain([Kernel::Geometry, Kernel::Assess]).collect()
}

/// A place to run kernels: one image and one batch of objects at a time.
///
/// No method waits for a device, though the CPU's do their work when they are polled. How many rounds
/// lie between two answers is up to the back end, and never changes a result.
#[allow(async_fn_in_trait, reason = "callers are generic, so each future's `Send` is inferred")]
pub trait Backend {
    /// The job's claims on the host's memory.
    fn allowance(&mut self) -> &mut Allowance;

    /// Normalises and smooths a crop of an image, and takes its gradient if asked to.
    async fn load_field(&mut self, field: &Field<'_>) -> Result<()>;

    /// Like [`load_field`](Self::load_field) for the crop that is loaded, whose voxels stay put.
    async fn smooth_again(&mut self, field: &Field<'_>) -> Result<()>;

    /// The smoothed field at the points of each lattice, x fastest.
    async fn probe(&mut self, lattices: &[(ObjectSpace, Lattice)]) -> Result<Vec<Vec<f32>>>;

    /// The image around each lookout.
    async fn survey(&mut self, lookouts: &[Lookout]) -> Result<Vec<Surroundings>>;

    /// Shrinks the field, which is the first octave, to each of the others. With none, frees them.
    async fn load_octaves(&mut self, octaves: &[Octave]) -> Result<()>;

    /// The blobs at the two scales of each sieve, in the order of their cells.
    async fn blobs(&mut self, sieves: &[Sieve]) -> Result<Vec<[Vec<Blob>; 2]>>;

    /// Snaps the ovals of each octave to the edges around them.
    async fn snap(&mut self, ovals: &[(Snap, Vec<Oval>)]) -> Result<Vec<Snapped>>;

    /// The network's logit at each cell of each look. `masks` holds the values of those that have one.
    async fn look(&mut self, looks: &[Look], masks: &[f32]) -> Result<Vec<Vec<f32>>>;

    /// Replaces the batch, and sets each of its objects on a course.
    async fn load_objects(&mut self, objects: &Objects<'_>, courses: &Courses) -> Result<()>;

    /// Sets each object on its next course.
    async fn follow(&mut self, courses: &Courses) -> Result<()>;

    /// Takes the tracks some way along their courses, and says how each object stands.
    async fn run_rounds(&mut self) -> Result<Vec<Standing>>;

    /// The mesh of each object that is given a lattice.
    async fn finish(&mut self, lattices: &[Option<Lattice>]) -> Result<Vec<Option<FinishedMesh>>>;

    /// Sums the boundary measure and the area over each Fourier model.
    async fn integrate(&mut self, models: &[SeriesModel]) -> Result<Vec<Sums>>;

    /// How many models it sums in the time of one, so that a few can afford to try further steps at once.
    fn models_at_once(&self) -> usize {
        1
    }

    /// The field across each Fourier model, at every point of its grid.
    async fn profiles(&mut self, models: &[SeriesModel]) -> Result<Vec<Vec<Profile>>>;

    /// Reads runs of a volume that the back end has borrowed, which only a GPU can.
    async fn summarise(&mut self, _runs: &[RowSpan]) -> Result<Vec<SpanStatistics>> {
        Err(Error::NEEDS_GPU)
    }

    /// Hears the shapes that the next round works on. A back end that nobody draws from never
    /// runs the iterator, so they cost it nothing.
    fn show(&mut self, _shapes: impl Iterator<Item = LiveShape>) {}
}

/// A back end that also runs single kernels on given slots, for tests and benchmarks.
#[cfg(any(feature = "bench", feature = "internals"))]
#[allow(async_fn_in_trait, reason = "callers are generic, so each future's `Send` is inferred")]
pub trait Stepwise: Backend {
    /// Replaces the batch.
    async fn load_batch(&mut self, slots: Vec<Slot>) -> Result<()>;

    /// Runs the kernels in order, with a plan for each slot, and returns their reports.
    async fn advance(&mut self, plans: &[Plan], kernels: &[Kernel]) -> Result<Vec<Report>>;

    /// Marks the lattice points inside each slot's surface. There is one lattice per slot.
    async fn rasterise(&mut self, lattices: &[Lattice]) -> Result<Vec<Bits>>;

    /// A copy of every slot, with what the kernels hand to each other.
    async fn fetch(&mut self) -> Result<Vec<Slot>>;
}
