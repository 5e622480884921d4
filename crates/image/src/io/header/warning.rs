//! Doubts about a file that do not keep it from being read.

use std::path::Path;

/// What was doubtful, and how it was read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Warning {
    /// A voxel size is a guess, which matters only unless the caller has the right one.
    GuessedSpacing(&'static str),
    Other(String),
}

impl<T: Into<String>> From<T> for Warning {
    fn from(text: T) -> Self {
        Self::Other(text.into())
    }
}

impl Warning {
    pub const NO_SLICE_SPACING: Self = Self::GuessedSpacing(
        "the distance between slices is not given, and is taken as a pixel's width",
    );

    /// The words of each warning. `cure` follows those about the spacing.
    pub fn texts(warnings: &[Self], cure: &str) -> Vec<String> {
        let text = |warning: &Self| match warning {
            Self::GuessedSpacing(guess) => format!("{guess}{cure}"),
            Self::Other(text) => text.clone(),
        };
        warnings.iter().map(text).collect()
    }

    pub fn log(path: &Path, texts: &[String]) {
        texts.iter().for_each(|text| log::warn!("{}: {text}", path.display()));
    }
}
