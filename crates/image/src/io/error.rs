//! What can go wrong with a file.

use crate::memory::OutOfMemory;
use std::path::{Path, PathBuf};

/// The result of a call that can fail with an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Readers say what is wrong, and their caller adds the file's name.
pub(crate) type Outcome<T> = Result<T, ErrorKind>;

/// Why a file could not be read or written. Its message names the file, the cause and the cure.
#[derive(Debug, thiserror::Error)]
#[error("{}: {kind}", path.display())]
pub struct Error {
    path: PathBuf,
    kind: ErrorKind,
}

impl Error {
    /// Blames a file.
    pub fn new(path: impl Into<PathBuf>, kind: impl Into<ErrorKind>) -> Self {
        Self { path: path.into(), kind: kind.into() }
    }

    /// The file is not what the job needs. The reason reads "cause; cure".
    pub fn unsuitable(path: impl Into<PathBuf>, reason: impl Into<String>) -> Self {
        Self::new(path, ErrorKind::unsuitable(reason))
    }

    /// The file at fault.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What is wrong with it.
    pub fn kind(&self) -> &ErrorKind {
        &self.kind
    }

    /// What is wrong, to blame another file for.
    pub fn into_kind(self) -> ErrorKind {
        self.kind
    }
}

/// What is wrong with a file. Each reason reads "cause; cure".
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The operating system refused.
    #[error("{0}{cure}", cure = os_cure(.0))]
    Os(std::io::Error),

    /// The file breaks the rules of its format.
    #[error("{0}")]
    Malformed(String),

    /// The file is valid, but uses something that Pellicle does not read or write.
    #[error("{0}")]
    Unsupported(String),

    /// The file is valid, but is not what the job needs.
    #[error("{0}")]
    Unsuitable(String),

    /// The file holds less than its header promises.
    #[error("the file holds less than its header promises; copy or export it again")]
    Truncated,

    /// The file holds several channels, frames or series, and none of them was chosen.
    #[error("{0}")]
    NeedsChoice(String),

    /// The fault is in a file that this one names or holds.
    #[error("{0}")]
    Part(Box<Error>),

    /// What the file holds, or the job on it, does not fit the memory.
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),

    /// What the file describes is not valid in memory either, or the job on it has failed.
    #[error(transparent)]
    Invalid(Box<dyn std::error::Error + Send + Sync>),
}

impl ErrorKind {
    /// The file breaks the rules of its format. The reason reads "cause; cure".
    pub fn malformed(reason: impl Into<String>) -> Self {
        Self::Malformed(reason.into())
    }

    /// The file uses something that Pellicle lacks. The reason reads "cause; cure".
    pub fn unsupported(reason: impl Into<String>) -> Self {
        Self::Unsupported(reason.into())
    }

    /// The file is not what the job needs. The reason reads "cause; cure".
    pub fn unsuitable(reason: impl Into<String>) -> Self {
        Self::Unsuitable(reason.into())
    }

    /// The file is malformed in a way that only a fresh copy cures.
    pub fn damaged(cause: impl std::fmt::Display) -> Self {
        let cause = cause.to_string().replace(char::is_control, " ");
        Self::Malformed(format!("the file is damaged ({cause}); copy or export it again"))
    }

    /// What is wrong at the bottom, in whichever file.
    pub fn root(&self) -> &Self {
        if let Self::Part(part) = self { part.kind.root() } else { self }
    }

    /// Blames a file that `whole` names or holds, unless the two are one.
    pub(crate) fn in_part(self, part: &Path, whole: &Path) -> Self {
        if part == whole { self } else { Error::new(part, self).into() }
    }
}

impl From<crate::Error> for ErrorKind {
    fn from(error: crate::Error) -> Self {
        Self::Invalid(error.into())
    }
}

impl From<Error> for ErrorKind {
    fn from(error: Error) -> Self {
        Self::Part(Box::new(error))
    }
}

impl From<std::io::Error> for ErrorKind {
    /// Decoders report bad data through `std::io::Error` too; only the rest is the system's doing.
    fn from(error: std::io::Error) -> Self {
        use std::io::ErrorKind::{InvalidData, InvalidInput, UnexpectedEof};
        match error.kind() {
            UnexpectedEof => Self::Truncated,
            InvalidData | InvalidInput => Self::damaged(error),
            _ => Self::Os(error),
        }
    }
}

fn os_cure(error: &std::io::Error) -> &'static str {
    use std::io::ErrorKind::*;
    match error.kind() {
        NotFound | NotADirectory => "; check the path",
        IsADirectory => "; name a file",
        PermissionDenied | ReadOnlyFilesystem => "; check its permissions, or use another folder",
        StorageFull | QuotaExceeded | FileTooLarge => "; free some space, or use another disk",
        OutOfMemory => "; crop the image, or use a machine with more memory",
        _ => "",
    }
}

/// Names the file that a failure belongs to.
pub trait InFile<T> {
    /// Turns any failure into an [`Error`] that blames `path`.
    fn in_file(self, path: &Path) -> Result<T>;
}

impl<T, E: Into<ErrorKind>> InFile<T> for Result<T, E> {
    fn in_file(self, path: &Path) -> Result<T> {
        self.map_err(|kind| Error::new(path, kind))
    }
}

/// The start of a file's own text, made safe to print in a message.
pub(crate) fn quote(text: &str) -> String {
    format!("{:?}", text.chars().take(60).collect::<String>())
}
