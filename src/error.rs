//! What can go wrong between an image in memory and its segmentation.

/// The result of a call that can fail with an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an image could not be segmented.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error(transparent)]
    Image(#[from] crate::image::Error),

    #[error(transparent)]
    HostMemory(#[from] pellicle_image::memory::OutOfMemory),

    #[error(
        "the image is blank: it has no two different finite values; check the file, channel and frame"
    )]
    BlankImage,

    #[error("the job has {count} {what}, and the limit is {limit}; {cure}")]
    TooLarge { what: &'static str, count: u64, limit: u64, cure: &'static str },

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

    #[error("the tuning is unusable: {0}; `pellicle policy` prints the keys")]
    BadTuning(String),

    #[error("{0}")]
    Conflict(&'static str),

    #[error("the prior `{name}` is unusable: {reason}")]
    BadPrior { name: String, reason: &'static str },

    #[error("the shape is unusable: {0}")]
    BadShape(&'static str),

    #[error("a prior needs at least {least} shapes, but was given {count}; give more")]
    TooFewShapes { count: usize, least: usize },

    #[error("no GPU was found; install a Vulkan, Metal or Direct3D 12 driver, or use the CPU")]
    NoGpu,

    #[error("no GPU's name holds `{name}`; the GPUs here are {known:?}")]
    UnknownGpu { name: String, known: Vec<String> },

    #[error("the job needs {count} {what}, and this GPU allows {limit}; use the CPU")]
    GpuLimit { what: &'static str, count: u64, limit: u64 },

    #[error("the GPU is out of memory; free some of it, crop the image, or use the CPU")]
    OutOfMemory,

    #[error("the GPU was lost, as when its driver is reset; open it again, or use the CPU")]
    DeviceLost,

    #[error("the volume is unusable: {0}")]
    BadVolume(&'static str),

    #[error("the GPU failed ({0}); update its driver, or use the CPU")]
    Gpu(String),

    #[error(
        "the kernel `{kernel}` did not compile for this GPU ({cause}); update its driver, or use the CPU"
    )]
    KernelCompilation { kernel: &'static str, cause: String },

    #[error(
        "the GPU's driver ended a kernel's loops early, as a software one does on a very large object; use the CPU"
    )]
    KernelCutShort,

    #[error("the job needs voxels that have not been read; run it through `Input::segment`")]
    Unread(pellicle_image::Bounds<usize>),

    #[error("the run was cancelled")]
    Cancelled,
}

impl Error {
    /// Whether the GPU is at fault, so that the CPU may still do the job.
    pub fn is_gpu_failure(&self) -> bool {
        matches!(
            self,
            Self::GpuLimit { .. }
                | Self::OutOfMemory
                | Self::DeviceLost
                | Self::Gpu(_)
                | Self::KernelCompilation { .. }
                | Self::KernelCutShort
        )
    }

    pub(crate) const NEEDS_GPU: Self = Self::Conflict(
        "tasks, scenes and volumes need an engine on a GPU; use `Engine::with_device`",
    );

    pub(crate) fn check_gpu_limit(what: &'static str, count: u64, limit: u64) -> Result<()> {
        if count > limit { Err(Self::GpuLimit { what, count, limit }) } else { Ok(()) }
    }

    pub(crate) fn gpu(cause: impl std::fmt::Display) -> Self {
        Self::Gpu(cause.to_string().split_whitespace().collect::<Vec<_>>().join(" "))
    }
}
