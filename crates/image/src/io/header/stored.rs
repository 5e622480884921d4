//! What every reader returns.

use super::Legend;
use super::template::LabelFormat;
use super::warning::Warning;
use crate::io::array::{Content, View};
use crate::{Grid, Rescale};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The chosen part of a file, not yet decoded as intensities or as labels.
pub struct Stored {
    pub format: &'static str,
    pub content: Content,
    pub view: View,
    pub grid: Grid,
    pub label_format: Arc<dyn LabelFormat>,
    pub files: Vec<PathBuf>,
    pub rescale: Rescale,
    /// The stored values that mark missing data.
    pub padding: Option<RangeInclusive<f64>>,
    pub itk_grid: Option<Grid>,
    pub warnings: Vec<Warning>,
    /// The names and colours that a segmentation gives to the values in this view.
    pub legend: Legend,
    /// What the file calls its channels, as far as it does.
    pub channel_names: Vec<String>,
    /// Whether compression may have changed the values.
    pub lossy: bool,
}

impl Stored {
    /// Exact, unscaled samples from one file that raised no doubts.
    pub fn new(
        format: &'static str,
        path: &Path,
        content: Content,
        view: View,
        grid: Grid,
        label_format: impl LabelFormat + 'static,
    ) -> Self {
        Self {
            format,
            content,
            view,
            grid,
            label_format: Arc::new(label_format),
            files: vec![path.to_owned()],
            rescale: Rescale::NONE,
            padding: None,
            itk_grid: None,
            warnings: Vec::new(),
            legend: Legend::default(),
            channel_names: Vec::new(),
            lossy: false,
        }
    }

    /// The same, with the data files that its header names.
    pub fn with_data_files(mut self, files: Vec<PathBuf>) -> Self {
        let header = self.files[0].clone();
        self.files.extend(files.into_iter().filter(|file| *file != header));
        self
    }
}
