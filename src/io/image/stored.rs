//! What every reader returns.

use super::content::Content;
use super::layout::{Request, View};
use super::template::Output;
use super::{LabelTemplate, Mapping, Result, Selection, format};
use crate::image::Rescale;
use crate::{Grid, Image};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// The chosen part of a file, not yet taken as intensities or as labels.
pub struct Stored {
    pub format: &'static str,
    pub content: Content,
    pub view: View,
    pub grid: Grid,
    pub output: Output,
    pub files: Vec<PathBuf>,
    pub rescale: Rescale,
    pub itk_grid: Option<Grid>,
    pub warnings: Vec<String>,
    /// The names that a segmentation gives to the values in this view.
    pub names: BTreeMap<u32, String>,
    /// Whether compression may have changed the values.
    pub lossy: bool,
}

impl Stored {
    /// Exact, unscaled samples from one file that raised no doubts.
    pub fn new(
        format: &'static str,
        path: &Path,
        content: impl Into<Content>,
        view: View,
        grid: Grid,
        output: Output,
    ) -> Self {
        Self {
            format,
            content: content.into(),
            view,
            grid,
            output,
            files: vec![path.to_owned()],
            rescale: Rescale::NONE,
            itk_grid: None,
            warnings: Vec::new(),
            names: BTreeMap::new(),
            lossy: false,
        }
    }

    /// Finds one channel and one frame of a file, or of a folder of slices.
    pub fn intensities(path: &Path, selection: Selection) -> Result<Self> {
        format::read(path, Request::Intensities(selection))
    }

    pub fn template(&self) -> LabelTemplate {
        LabelTemplate::new(self.output.clone(), self.grid.size())
    }

    /// The samples as intensities, which may stay in their file if there is a mapping.
    pub fn into_image(self, mapping: Option<&mut Mapping>) -> Result<Image<'_>> {
        Ok(self.content.into_image(&self.view, self.grid, mapping)?.rescaled(self.rescale))
    }
}
