//! NRRD, attached or detached, and 3D Slicer's segmentations in it.

mod header;
mod space;

use crate::io::array::{Endian, Request, SampleType};
use crate::io::codec::deflate;
use crate::io::error::Outcome;
use crate::io::file;
use crate::io::header::{LabelData, LabelFormat, Legend, Stored};
use header::Header;
use space::Space;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufWriter, Write};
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
        Request::Labels { layer, .. } => segments(&header.pairs, layer),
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

/// The name and colour of each value in one layer of a Slicer segmentation. Before Slicer 4.11 each segment
/// had the value 1 in a layer of its own, and the header did not say so.
fn segments(pairs: &BTreeMap<String, String>, layer: usize) -> Legend {
    let mut legend = Legend::default();
    let named = pairs.iter().filter_map(|(key, name)| {
        Some((key.strip_prefix("Segment")?.strip_suffix("_Name")?, name))
    });
    for (segment, name) in named {
        let property =
            |property: &str| pairs.get(&format!("Segment{segment}_{property}")).map(String::as_str);
        if property("Layer").unwrap_or(segment).parse() == Ok(layer)
            && let Ok(value) = property("LabelValue").map_or(Ok(1), str::parse)
        {
            legend.add(value, name, property("Color").unwrap_or_default().split_whitespace());
        }
    }
    legend
}

/// The geometry that labels copy from a NRRD image.
#[derive(Clone, Debug)]
pub struct Template {
    spatial_fields: String,
}

impl LabelFormat for Template {
    fn file_name(&self, _: SampleType) -> &'static str {
        "labels.nrrd"
    }

    fn write(&self, labels: &LabelData, out: &mut BufWriter<File>) -> Outcome<()> {
        let endian = if Endian::NATIVE == Endian::Big { "big" } else { "little" };
        writeln!(out, "NRRD0004\ntype: {}\n{}", labels.sample_type.name(), self.spatial_fields)?;
        writeln!(out, "endian: {endian}\nencoding: gzip\n")?;
        Ok(out.write_all(&deflate::gzip(&[labels.bytes])?)?)
    }
}
