//! The shapes that `describe` and `train` read.

use crate::io::{self, NamedShape, shape_files};
use crate::job::Shape;
use crate::report::Specimen;
use anyhow::Result;
use rayon::prelude::*;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct ShapeOptions {
    /// Masks, label images, meshes, tables of x,y along an outline, or folders of them
    #[arg(required = true, value_name = "SHAPE")]
    paths: Vec<PathBuf>,

    /// Take only the objects with these labels [default: all]
    #[arg(long, value_name = "N,...", value_delimiter = ',')]
    label: Vec<u32>,

    /// Let a shape stand for its mirror image, as a left organ for a right one
    #[arg(long)]
    pub mirror: bool,
}

impl ShapeOptions {
    /// `read` gives those shapes of a file that have some labels.
    pub fn specimens(
        &self,
        read: fn(&Path, &[u32]) -> io::Result<Vec<NamedShape>>,
        kind: Shape,
        order: u32,
    ) -> Result<Vec<Specimen>> {
        let files = self.paths.iter().map(shape_files).collect::<Result<Vec<_>, _>>()?.concat();
        let of_file = |file: &PathBuf| {
            Specimen::all_of(&file.to_string_lossy(), read(file, &self.label), kind, order)
        };
        Ok(files.par_iter().flat_map(of_file).collect())
    }
}
