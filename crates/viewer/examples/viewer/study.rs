//! The image, the first seeds, and where the results go.

use anyhow::{Result, ensure};
use pellicle::io::{Input, Mark, Reading};
use pellicle::job::Model;
use pellicle::phantom::{Phantom, as_nrrd};
use pellicle::report::{ResultFolder, Run, Summary};
use pellicle_viewer::{Edit, Editor, Gpu, Viewer};
use std::path::PathBuf;
use tempfile::TempDir;

pub const FIRST_SIZE: [u32; 2] = [1200, 800];

/// What the command line asks for.
pub struct Request {
    pub input: Input<'static>,
    /// In voxel coordinates.
    pub seeds: Vec<[f64; 3]>,
    /// A point that is likely to lie in an object.
    pub inside: [f64; 3],
    pub model: Model,
}

pub struct Results {
    folder: ResultFolder,
    /// Holds the phantom's file until it is saved beside the results.
    _scratch: Option<TempDir>,
}

/// With no path, makes a phantom.
pub fn open(
    path: Option<PathBuf>,
    seeds: Vec<[f64; 3]>,
    model: Model,
    folder: ResultFolder,
) -> Result<(Request, Results)> {
    let (path, inside, scratch) = match path {
        Some(path) => (path, None, None),
        None => {
            let (phantom, scratch) = (Phantom::demo(), tempfile::tempdir()?);
            let path = scratch.path().join("phantom.nrrd");
            std::fs::write(&path, as_nrrd(&phantom.image()))?;
            (path, Some(phantom.ball().0.map(f64::round)), Some(scratch))
        }
    };
    let input = Input::open(path, Reading::default())?;
    let inside = inside.unwrap_or(input.image.grid().size().map(|side| (side / 2) as f64));
    let folder = ResultFolder { with_image: scratch.is_some(), ..folder };
    Ok((Request { input, seeds, inside, model }, Results { folder, _scratch: scratch }))
}

impl Request {
    pub fn viewer(self, gpu: &Gpu) -> Result<Viewer> {
        let dimensions = self.input.image.grid().dimensions();
        let mut viewer = Viewer::new(gpu, self.input, self.model)?;
        viewer.layout.look_at(self.seeds.first().copied().unwrap_or(self.inside));
        if !self.seeds.is_empty() {
            let seed = |seed: &[f64; 3]| Mark::Seed(seed[..dimensions].into());
            viewer.editor.push(Edit::Add(self.seeds.iter().map(seed).collect()));
        }
        Ok(viewer)
    }
}

impl Results {
    /// Writes what `pellicle segment` writes. A later save may replace an earlier one.
    pub fn save(&mut self, editor: &Editor) -> Result<String> {
        ensure!(!editor.is_busy(), "a fit is still running; save when it has ended");
        ensure!(!editor.objects().is_empty(), "there is nothing to save; click in an object");
        self.folder.write(&Run {
            input: &editor.input().clone().with_starts(editor.request())?,
            settings: &editor.settings(),
            device: "gpu",
            segmentation: editor.scene().segmentation(),
        })?;
        self.folder.overwrite = true;
        Ok(format!("saved to {}", self.folder.path.display()))
    }
}

pub fn status(editor: &Editor) -> String {
    let model = editor.settings().model;
    match editor.objects() {
        _ if editor.is_busy() => format!("{model:?}: fitting"),
        [] => format!("{model:?}: click in an object"),
        objects => format!("{model:?}: {}", Summary::of(objects)),
    }
}
