//! NRRD, attached or detached, and 3D Slicer's segmentations in it.

mod header;
mod segmentation;
mod space;

use crate::io::array::{Endian, Request, SampleType};
use crate::io::codec::deflate;
use crate::io::error::Outcome;
use crate::io::file;
use crate::io::header::{LabelData, LabelFormat, Legend, Sink, Stored};
use header::Header;
pub use segmentation::Segmentation;
use space::Space;
use std::path::Path;

/// Reads a `.nrrd` or `.nhdr` file.
pub fn read(path: &Path, request: Request) -> Outcome<Stored> {
    let header = Header::read(path)?;
    let space = Space::new(&header.fields, is_sequence(path, &header))?;
    let layout = space.layout()?;
    let view = layout.view(request)?;
    let storage = header.storage()?;
    let files = storage.files.clone();
    let content = storage.content(path, &layout, &view)?;
    let mut warnings = Vec::new();
    let grid = space.grid(view.size, &mut warnings)?;
    let legend = match request {
        Request::Labels { layer, .. } => segmentation::segments(&header.pairs, layer),
        _ => Legend::default(),
    };
    let template = Template { spatial_fields: space.spatial_fields() };
    let stored = Stored::new("NRRD", path, content, view, grid, template).with_data_files(files);
    Ok(Stored { warnings, legend, ..stored })
}

/// Whether Slicer saved the file as a sequence, whose axis of kind `list` is time.
fn is_sequence(path: &Path, header: &Header) -> bool {
    let is_index = |key: &String| key.starts_with("axis ") && key.contains(" index ");
    header.pairs.keys().any(is_index) || file::name(path).to_lowercase().contains(".seq.n")
}

/// The geometry that labels copy from a NRRD image.
#[derive(Clone, Debug)]
pub struct Template {
    /// Lines of the header.
    spatial_fields: String,
}

impl LabelFormat for Template {
    fn file_name(&self, _: SampleType) -> &'static str {
        "labels.nrrd"
    }

    fn write(&self, labels: &LabelData, out: &mut dyn Sink) -> Outcome<()> {
        let endian = if Endian::NATIVE == Endian::Big { "big" } else { "little" };
        writeln!(out, "NRRD0004\ntype: {}\n{}", labels.sample_type.name(), self.spatial_fields)?;
        writeln!(out, "endian: {endian}\nencoding: gzip\n")?;
        Ok(out.write_all(&deflate::gzip(&[labels.bytes])?)?)
    }
}
