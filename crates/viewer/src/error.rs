//! What can go wrong in a viewer.

/// The result of a call that can fail with an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Its message names the cause and the cure.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A fit has failed, or the device has.
    #[error(transparent)]
    Engine(#[from] pellicle::Error),

    /// The image's file is at fault.
    #[error(transparent)]
    File(#[from] pellicle::io::Error),

    /// The adapter gives no device.
    #[error("the GPU could not be opened ({0}); update its driver")]
    Device(#[from] pellicle::wgpu::RequestDeviceError),

    /// The adapter and the surface have no format in common.
    #[error("the GPU cannot draw here; update its driver")]
    Surface,

    /// A correction has nothing to correct.
    #[error("there is no object to correct yet; click in one first")]
    NothingToCorrect,

    /// Cells have nothing to grow from.
    #[error("cells grow from their nuclei; find those first, and then choose the cells' channel")]
    NoNuclei,
}
