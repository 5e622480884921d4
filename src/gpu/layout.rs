//! The structs and constants that only the host and the shaders share.

use crate::geometry::{Index3, Vec3};
use crate::kernel::{
    Integrand, Kernel, Lattice, Layer, ObjectSpace, Plan, Regions, Ring, Rules, Standing, Track,
    Vertex, shared_constants, shared_structs,
};
use std::mem::offset_of;

shared_constants! {
    /// Threads per workgroup: the most that WebGPU guarantees.
    pub const THREADS: u32 = 256;
    /// Threads per Fourier model: one for each factor in u, of which there are at most this many.
    pub const MODEL_THREADS: u32 = 64;
    /// Voxels along x in a workgroup of an image kernel.
    pub const TILE_WIDTH: u32 = 32;
    /// Voxels along y.
    pub const TILE_HEIGHT: u32 = 8;
    /// The slices that it goes through.
    pub const MARCH: u32 = 32;
    /// The objects that one workgroup judges, and the threads that prepare one slot.
    pub const CLUSTER_SIZE: u32 = 64;
    /// The cells in a workgroup of one of the network's layers.
    pub const LAYER_THREADS: u32 = 64;
    /// The values in a row of the maps' texture, and the rows in a slice.
    pub const MAP_SIDE: u32 = 1024;

    /// The words that kernels work in for each vertex, and the more that a spread mesh needs.
    pub const CHANNELS: u32 = 8;
    pub const LEDGERS: u32 = 4;
    /// The words of a slot's [`Regions`], and where each part begins among them.
    pub const REGION_WORDS: u32 = size_of::<Regions>() as u32 / 4;
    pub const CORE: u32 = offset_of!(Regions, core) as u32 / 4;
    pub const INSIDE: u32 = offset_of!(Regions, inside) as u32 / 4;
    pub const EVIDENCE: u32 = offset_of!(Regions, evidence) as u32 / 4;

    /// Each kernel's bit.
    pub const REMESH: u32 = 1 << Kernel::Remesh as u32;
    pub const GEOMETRY: u32 = 1 << Kernel::Geometry as u32;
    pub const SAMPLE: u32 = 1 << Kernel::Sample as u32;
    pub const INTERIOR: u32 = 1 << Kernel::Interior as u32;
    pub const STATISTICS: u32 = 1 << Kernel::Statistics as u32;
    pub const SCORE: u32 = 1 << Kernel::Score as u32;
    pub const SEARCH: u32 = 1 << Kernel::Search as u32;
    pub const SOLVE: u32 = 1 << Kernel::Solve as u32;
    pub const DISPLACE: u32 = 1 << Kernel::Displace as u32;
    pub const ASSESS: u32 = 1 << Kernel::Assess as u32;
}

shared_structs! {
    /// One slot of a page in one round.
    pub struct SlotJob {
        pub plan: Plan,
        /// Where its vertices begin, and how many the page has room for there.
        pub first_vertex: u32,
        pub room: u32,
        /// How many remeshing may leave.
        pub capacity: u32,
        /// 0 if it sits this round out.
        pub is_due: u32,
        /// An entry of the list of the jobs that do not, which is no part of this job.
        pub due_job: u32,
        pub padding: [u32; 3],
    }

    /// A slot's room in a page.
    pub struct Place {
        pub page: u32,
        pub first_vertex: u32,
        pub room: u32,
    }

    /// A track, and where it lies.
    pub struct PlacedTrack {
        pub track: Track,
        pub place: Place,
        /// Where its vertices still are if it has just grown, or `NONE`.
        pub moves_from: u32,
        /// Whether it was in the round that is judged next.
        pub was_due: u32,
        pub padding: [u32; 3],
    }

    /// How an object stands, and where it lies.
    pub struct PlacedStanding {
        pub standing: Standing,
        pub place: Place,
        /// 1 if it has found no room to grow, so that the host must pack all anew.
        pub is_stalled: u32,
    }

    /// A slot to fill with its first shape.
    pub struct Entry {
        pub place: Place,
        pub slot: u32,
        /// The shape's mesh, among the originals.
        pub first_original: u32,
        pub vertex_count: u32,
    }

    /// A vertex of a mesh that first shapes are made from.
    pub struct Original {
        pub vertex: Vertex,
        pub ring: Ring,
    }

    /// Objects that lie near each other, and their bounds in the image.
    pub struct Cluster {
        pub low: Vec3,
        pub padding: u32,
        pub high: Vec3,
        pub more_padding: u32,
        /// `NONE` follows the last.
        pub members: [u32; CLUSTER_SIZE as usize],
    }

    /// What a judgement goes by.
    pub struct Judging {
        /// The largest capacity that a track may grow to without the host.
        pub most_resident: u32,
        /// 1 to begin new courses, 0 to take in a round.
        pub begins: u32,
        pub padding: u32,
        pub more_padding: u32,
        pub rules: Rules,
    }

    /// How slices that are too wide for a texture are cut into squares, which are stacked along z.
    pub struct Fold {
        /// The logarithm of a square's side.
        pub shift: u32,
        /// The slices of the texture from one square to the next along x, and along y.
        pub x_stride: u32,
        pub y_stride: u32,
        pub padding: u32,
    }

    /// The part of the image that the field's textures hold.
    pub struct Crop {
        /// Its first voxel.
        pub corner: Index3,
        pub padding: u32,
        pub size: Index3,
        pub more_padding: u32,
        pub fold: Fold,
    }

    /// One dispatch of the Gaussian.
    pub struct Blur {
        /// Its corner is where it begins among the stored voxels.
        pub crop: Crop,
        /// One voxel along the axis, if it takes one at a time; or an octave's shrinkage.
        pub axis: Index3,
        /// The slices of the crop that it fills.
        pub first_slice: u32,
        pub end_slice: u32,
        /// The stored value that becomes 0.
        pub offset: f32,
        /// Multiplies the difference from it.
        pub scale: f32,
        pub padding: u32,
    }

    /// How to read stored voxels. A texture needs only the first three fields.
    pub struct Encoding {
        pub fold: Fold,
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
        /// Its slot.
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

    /// A layer of the network, and where its tensors lie among a look's, in quads of channels.
    pub struct PlacedLayer {
        pub layer: Layer,
        pub dimensions: u32,
        pub source_side: u32,
        pub look_quads: u32,
        pub first_source: u32,
        pub first_target: u32,
        pub padding: u32,
        pub more_padding: u32,
        pub last_padding: u32,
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

    /// A finished mesh to pack and to rasterise.
    pub struct Export {
        /// The points to test.
        pub lattice: Lattice,
        pub centre: Vec3,
        pub first_vertex: u32,
        pub vertex_count: u32,
        /// The corners of its faces, or its vertices' successors.
        pub index_count: u32,
        /// Where its bits begin, and the rest.
        pub first_word: u32,
        pub first_packed: u32,
    }
}
