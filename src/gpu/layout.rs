//! The structs and constants that only the host and the shaders share.

use crate::geometry::{Index3, Vec3};
use crate::kernel::{Integrand, Lattice, ObjectSpace, Plan, shared_constants, shared_structs};

shared_constants! {
    /// Threads per workgroup: the most that WebGPU guarantees.
    pub const THREADS: u32 = 256;
    /// Threads per Fourier model: one for each factor in u, of which there are at most this many.
    pub const MODEL_THREADS: u32 = 64;
    /// Voxels along x in a workgroup of an image kernel.
    pub const TILE_WIDTH: u32 = 32;
    /// Voxels along y.
    pub const TILE_HEIGHT: u32 = 8;
}

/// The bytes of a vertex's `Scratch`, which only shaders look into.
pub const SCRATCH_BYTES: usize = 48;

shared_structs! {
    /// One workgroup's object.
    pub struct SlotJob {
        /// Its plan, with the slot counted within its page.
        pub plan: Plan,
        /// Where its vertices begin.
        pub first_vertex: u32,
        /// How many there may be.
        pub capacity: u32,
        pub padding: [u32; 2],
    }

    /// The part of the image that the field's textures hold.
    pub struct Crop {
        /// Its first voxel.
        pub corner: Index3,
        pub padding: u32,
        /// Its size.
        pub size: Index3,
        pub more_padding: u32,
    }

    /// One pass of the Gaussian.
    pub struct Blur {
        /// One voxel along the pass's axis.
        pub axis: Index3,
        /// The number of weights.
        pub tap_count: u32,
        /// Where the crop begins among the stored voxels.
        pub corner: Index3,
        /// The first slice of the crop that this dispatch fills.
        pub first_slice: u32,
        /// The stored value that becomes 0.
        pub offset: f32,
        /// Multiplies the difference from it.
        pub scale: f32,
        pub padding: u32,
        pub more_padding: u32,
    }

    /// How to read stored voxels. A texture needs only the first two fields.
    pub struct Encoding {
        /// 1 if they are floats.
        pub is_float: u32,
        /// The sign bit of integers that are read as unsigned, or 0.
        pub sign_bit: u32,
        /// The bytes of one voxel.
        pub bytes: u32,
        /// The voxels in a row.
        pub width: u32,
        /// The rows in a slice.
        pub height: u32,
        /// The first slice that is bound.
        pub first_slice: u32,
        /// Where it begins in the binding.
        pub first_byte: u32,
        pub padding: u32,
    }

    /// A running mesh to draw.
    pub struct DrawnMesh {
        /// The x axis of its space, in the world.
        pub x: Vec3,
        /// Its slot, counted within its page.
        pub slot: u32,
        /// The y axis.
        pub y: Vec3,
        /// Where its vertices begin in the page.
        pub first_vertex: u32,
        /// The z axis.
        pub z: Vec3,
        /// Where they begin among those that are drawn.
        pub first_drawn: u32,
        /// The origin.
        pub origin: Vec3,
        /// Its object's label.
        pub label: u32,
    }

    /// Part of an array that moves to another, in units of 16 bytes.
    pub struct Stretch {
        /// Where it begins.
        pub source: u32,
        /// Where it will begin.
        pub destination: u32,
        /// How long it is.
        pub length: u32,
    }

    /// A lattice to sample.
    pub struct Probe {
        /// Its space.
        pub space: ObjectSpace,
        /// Its points.
        pub lattice: Lattice,
        /// Where its values begin.
        pub first_value: u32,
        pub padding: [u32; 3],
    }

    /// A Fourier model, and where its parts lie in the shared arrays.
    pub struct PlacedModel {
        /// What is integrated over it.
        pub integrand: Integrand,
        /// Where its table begins.
        pub table: u32,
        /// Points along u.
        pub columns: u32,
        /// Points along v.
        pub rows: u32,
        /// Factors in u.
        pub waves: u32,
        /// Terms.
        pub terms: u32,
        /// Where its coefficients begin.
        pub first_coefficient: u32,
        /// Where its results begin.
        pub first_result: u32,
        pub padding: u32,
    }

    /// A surface to rasterise.
    pub struct RasterJob {
        /// The points to test.
        pub lattice: Lattice,
        /// Where its vertices begin.
        pub first_vertex: u32,
        /// How many there are.
        pub vertex_count: u32,
        /// Where its bits begin.
        pub first_word: u32,
        pub padding: u32,
    }
}
