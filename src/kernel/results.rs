//! What a back end says of a start's surroundings, and of a finished mesh.

use super::constants::MAX_SHELLS;
use super::shared::shared_structs;
use super::{Bits, ObjectSpace};
use crate::geometry::{Cells, Vec3};

shared_structs! {
    /// A point from which to survey the image.
    pub struct Lookout {
        pub space: ObjectSpace,
        pub centre: Vec3,
        /// Views have the radii 2, 4, 8 and so on, and each shows two shells.
        pub view_count: u32,
    }

    /// The image around a lookout.
    pub struct Surroundings {
        /// The median difference between points three voxels apart.
        pub grain: f32,
        /// The robust deviation in the first view, whose median is the level.
        pub noise: f32,
        /// The shells before the first that holds no data.
        pub shell_count: u32,
        /// In each shell, the median distance from the level, and a high quantile of it.
        pub typical: [f32; MAX_SHELLS],
        pub high: [f32; MAX_SHELLS],
    }
}

/// A mesh or an outline as it leaves a back end, in object space.
#[derive(Clone, Debug)]
pub struct FinishedMesh {
    pub points: Vec<Vec3>,
    pub cells: Cells,
    /// Whether it is clearly star-shaped about its centroid, so that it cannot cross itself.
    pub is_star_shaped: bool,
    /// The points of its lattice that lie inside.
    pub bits: Bits,
}
