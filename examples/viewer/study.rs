//! The image, the user's seeds, and where the results go.

use anyhow::{Result, ensure};
use pellicle::io::{Input, Mark, Reading, StartRequest};
use pellicle::phantom::{Figure, Phantom, as_nrrd};
use pellicle::report::{ResultFolder, Run};
use pellicle::{Segmentation, Settings};
use std::path::PathBuf;
use tempfile::TempDir;

pub struct Study {
    pub input: Input<'static>,
    /// In voxel coordinates. The first has the label 1.
    pub seeds: Vec<[f64; 3]>,
    pub settings: Settings,
    /// A point that is likely to lie in an object.
    pub focus: [f64; 3],
    folder: ResultFolder,
    /// Holds the phantom's file until it is saved beside the results.
    _scratch: Option<TempDir>,
}

impl Study {
    /// With no path, makes a phantom.
    pub fn open(
        path: Option<PathBuf>,
        seeds: Vec<[f64; 3]>,
        settings: Settings,
        folder: ResultFolder,
    ) -> Result<Self> {
        let (path, inside, scratch) = match path {
            Some(path) => (path, None, None),
            None => {
                let (phantom, scratch) =
                    (Phantom::new(Figure::U).with_noise(0.5, 1), tempfile::tempdir()?);
                let path = scratch.path().join("phantom.nrrd");
                std::fs::write(&path, as_nrrd(&phantom.image()))?;
                (path, Some(phantom.ball().0.map(f64::round)), Some(scratch))
            }
        };
        let input = Input::open(path, Reading::default())?;
        let middle = input.image.grid().size().map(|side| (side / 2) as f64);
        Ok(Self {
            focus: seeds.first().copied().or(inside).unwrap_or(middle),
            folder: ResultFolder { with_image: scratch.is_some(), ..folder },
            input,
            seeds,
            settings,
            _scratch: scratch,
        })
    }

    /// Writes what `pellicle segment` writes. A later save may replace an earlier one.
    pub fn save(&mut self, segmentation: &Segmentation) -> Result<String> {
        ensure!(!segmentation.objects.is_empty(), "there is nothing to save; click in an object");
        let dimensions = self.input.image.grid().dimensions();
        let marks = self.seeds.iter().map(|seed| Mark::Seed(seed[..dimensions].into())).collect();
        let input =
            self.input.clone().with_starts(StartRequest { marks, ..StartRequest::default() })?;
        self.folder.write(&Run {
            input: &input,
            settings: &self.settings,
            device: "gpu",
            segmentation,
        })?;
        self.folder.overwrite = true;
        Ok(format!("saved to {}", self.folder.path.display()))
    }
}
