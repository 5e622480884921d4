//! What can go wrong between an image in memory and its segmentation.

/// The result of a call that can fail with an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an image could not be segmented.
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

    #[error(
        "the image is blank: it has no two different finite values; check the file, channel and frame"
    )]
    BlankImage,

    #[error(
        "the job has {count} {what}, and the limit is {limit}; crop the image or split the job"
    )]
    TooLarge { what: &'static str, count: u64, limit: u64 },

    #[error(
        "{what} at {point:?} lies outside the image of {} x {} x {} voxels; coordinates are 0-based voxel indices, x first",
        size[0], size[1], size[2]
    )]
    OutsideImage { what: String, point: [f64; 3], size: [usize; 3] },

    #[error("the start of object {label} is unusable: {reason}")]
    BadStart { label: u32, reason: &'static str },

    #[error("two starts have the label {label}; give each object its own")]
    DuplicateLabel { label: u32 },

    #[error("the setting `{name}` is {value}, but must be between {min} and {max}")]
    BadSetting { name: &'static str, value: f64, min: f64, max: f64 },

    #[error("{0}")]
    Conflict(&'static str),

    #[error("the prior `{name}` is unusable: {reason}")]
    BadPrior { name: String, reason: &'static str },

    #[error("the shape is unusable: {0}")]
    BadShape(&'static str),

    #[error("a prior needs at least {least} shapes, and there are {count}; give more")]
    TooFewShapes { count: usize, least: usize },

    #[error("no GPU was found; install a Vulkan, Metal or Direct3D 12 driver, or use the CPU")]
    NoGpu,

    #[error("no GPU's name holds `{name}`; the GPUs here are {known:?}")]
    UnknownGpu { name: String, known: Vec<String> },

    #[error("the job needs {count} {what}, and this GPU allows {limit}; use the CPU")]
    GpuLimit { what: &'static str, count: u64, limit: u64 },

    #[error("the GPU failed ({0}); free some of its memory, or use the CPU")]
    Gpu(String),

    #[error("the run was cancelled")]
    Cancelled,
}

impl Error {
    pub(crate) fn gpu(cause: impl std::fmt::Display) -> Self {
        Self::Gpu(cause.to_string().split_whitespace().collect::<Vec<_>>().join(" "))
    }
}
