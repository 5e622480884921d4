//! What can be wrong with an image in memory.

/// The most voxels in one image: 2048 x 2048 x 1024.
pub const MAX_VOXELS: u64 = 1 << 32;

/// The result of a call that can fail with an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a grid or an image could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error("an image of {} x {} x {} voxels is empty; each side needs at least one", size[0], size[1], size[2])]
    EmptyImage { size: [usize; 3] },

    #[error(
        "the array is {array:?} voxels (x first) but its grid is {grid:?}; arrays are indexed [z, y, x]"
    )]
    GridMismatch { array: [usize; 3], grid: [usize; 3] },

    #[error(
        "the voxel size is zero or not finite, or two axes coincide; give the image a valid spacing"
    )]
    DegenerateGrid,

    #[error("the image has {count} voxels, and the limit is {MAX_VOXELS}; crop it")]
    TooManyVoxels { count: u64 },
}
