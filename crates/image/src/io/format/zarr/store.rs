//! The arrays of a store, read and written by `zarrs`.

use super::{OmeLevel, Template, ome};
use crate::io::array::{Content, Layout, Request, SampleType, Samples, View};
use crate::io::error::{ErrorKind, Outcome};
use crate::io::header::{LabelData, Stored, Warning, geometry};
use crate::{Bounds, Grid};
use rayon::prelude::*;
use serde_json::{Value, json};
use std::path::Path;
use std::sync::Arc;
use zarrs::array::{Array, ArrayBytes, ArraySubset};
use zarrs::filesystem::FilesystemStore;
use zarrs::group::Group;

/// The side of a chunk of labels, in a picture and in a volume.
const CHUNK_SIDES: [usize; 2] = [1024, 128];
/// About so many voxels are decoded at a time by each thread, where chunks are smaller.
const BLOCK: usize = 1 << 21;

type Store = Arc<FilesystemStore>;

fn damaged(cause: impl std::fmt::Display) -> ErrorKind {
    ErrorKind::malformed(format!(
        "the Zarr store cannot be read ({cause}); copy or export it again"
    ))
}

/// Reads the metadata of the finest level.
pub fn read(path: &Path, request: Request) -> Outcome<Stored> {
    let store = Arc::new(FilesystemStore::new(path).map_err(damaged)?);
    let (array, level, attributes) = open(&store)?;
    let lengths = Vec::from_iter(array.shape().iter().map(|&length| length as usize));
    if lengths.len() != level.axes.len() {
        return Err(damaged("its axes are not those of its array"));
    }
    let layout = Layout::new(level.axes.iter().copied().zip(lengths.iter().copied()).rev())?;
    let stored_view = layout.view(request)?;
    let size = stored_view.size;

    let (spatial, mut warnings) = (Vec::from_iter(level.spatial_axes()), Vec::<Warning>::new());
    let steps = [0, 1, 2].map(|axis| spatial.get(axis).map_or(1.0, |&axis| level.scale[axis]));
    let grid = Grid::new(size, geometry::usable_spacing(steps, size, &mut warnings))?;
    let grid = geometry::with_unit(grid, level.unit.as_deref());
    let mut template = Template::for_grid(&grid);
    template.level.translation =
        spatial[..grid.dimensions()].iter().rev().map(|&axis| level.translation[axis]).collect();
    template.zarr_format = if path.join("zarr.json").is_file() { 3 } else { 2 };

    // The view's first sample tells the chosen index along each other axis.
    let (mut first, mut rest) = (vec![0; lengths.len()], stored_view.first);
    for (index, length) in first.iter_mut().zip(&lengths).rev() {
        (*index, rest) = ((rest % length) as u64, rest / length);
    }
    let voxels = Voxels { sample_type: sample_type(&array)?, array, first, spatial, size };
    let content = Content::chunked(voxels.sample_type, size, move |part| voxels.read(part));
    let view =
        View { channels: stored_view.channels, frames: stored_view.frames, ..View::standard(size) };
    Ok(Stored {
        warnings,
        channel_names: ome::channel_names(&attributes),
        legend: ome::legend(&attributes),
        ..Stored::new(
            if attributes.is_null() { "Zarr" } else { "OME-Zarr" },
            path,
            content,
            view,
            grid,
            template,
        )
    })
}

/// An array, what its axes mean, and the attributes of its image.
fn open(store: &Store) -> Outcome<(Array<FilesystemStore>, OmeLevel, Value)> {
    let attributes_at = |path| {
        Group::open(store.clone(), path).map(|group| Value::from(group.attributes().clone()))
    };
    let Ok(root) = attributes_at("/") else {
        let array = Array::open(store.clone(), "/").map_err(damaged)?;
        let count = array.dimensionality();
        if !(2..=3).contains(&count) {
            return Err(ErrorKind::unsuitable(format!(
                "the Zarr array has {count} axes, and does not say what they are; name its OME-Zarr image"
            )));
        }
        return Ok((
            array,
            OmeLevel::spatial(vec![1.0; count], vec![0.0; count], None),
            Value::Null,
        ));
    };
    let has = |key| ome::attributes_of(&root).get(key).is_some();
    // bioformats2raw numbers the images of a file from 0.
    let is_wrapped = has("bioformats2raw.layout") && !has("multiscales");
    if has("plate") || has("well") || is_wrapped && attributes_at("/1").is_ok() {
        return Err(ErrorKind::NeedsChoice(
            "the OME-Zarr store holds several images; name the folder of one, such as 0 or A/1/0, \
             or give them all to `pellicle batch`"
                .into(),
        ));
    }
    let (home, attributes) =
        if is_wrapped { ("/0", attributes_at("/0").map_err(damaged)?) } else { ("", root) };
    let level = OmeLevel::parse(&attributes, 0)?;
    let array = Array::open(store.clone(), &format!("{home}/{}", level.path)).map_err(damaged)?;
    Ok((array, level, attributes))
}

fn sample_type(array: &Array<FilesystemStore>) -> Outcome<SampleType> {
    use SampleType::*;
    let name = array.data_type().name_v3().unwrap_or_default();
    let own = if name == "bool" { "uint8" } else { &name };
    let found = [U8, I8, U16, I16, U32, I32, U64, I64, F16, F32, F64]
        .into_iter()
        .find(|one| one.name() == own);
    found.ok_or_else(|| {
        ErrorKind::unsupported(format!(
            "the Zarr array holds {name}; save it as integers or floats"
        ))
    })
}

/// One channel of one frame of an array.
struct Voxels {
    array: Array<FilesystemStore>,
    sample_type: SampleType,
    /// The index of its first voxel.
    first: Vec<u64>,
    /// The array's axes along x, y and z.
    spatial: Vec<usize>,
    size: [usize; 3],
}

impl Voxels {
    /// All voxels, of which only a part is filled in. Slabs of whole chunks are decoded in turn, so none is decoded twice.
    fn read(&self, part: Bounds<usize>) -> Outcome<Samples> {
        let ([width, height, _], bytes) = (self.size, self.sample_type.size());
        let count = self.size.iter().product();
        let mut samples = match part.count() == count {
            true => Samples::zeroed(self.sample_type, count)?,
            false => Samples::sparse(self.sample_type, count)?,
        };
        let chunk = self.array.chunk_shape(&vec![0; self.first.len()]).map_err(damaged)?;
        let [columns, rows, slices] = part.ranges();
        let depth = self.spatial.get(2).map_or(1, |&axis| chunk[axis].get() as usize);
        let depth = depth * (BLOCK / depth.saturating_mul(columns.len() * rows.len())).max(1);
        let slabs = samples
            .bytes_mut()
            .par_chunks_mut(depth.saturating_mul(width * height * bytes))
            .enumerate();
        slabs.try_for_each(|(slab, place)| {
            let slices = slices.start.max(slab * depth)..slices.end.min((slab + 1) * depth);
            if slices.is_empty() {
                return Ok(());
            }
            let mut ranges = Vec::from_iter(self.first.iter().map(|&index| index..index + 1));
            for (&axis, range) in self.spatial.iter().zip([&columns, &rows, &slices]) {
                ranges[axis] = range.start as u64..range.end as u64;
            }
            let decoded: ArrayBytes = self
                .array
                .retrieve_array_subset(&ArraySubset::new_with_ranges(&ranges))
                .map_err(damaged)?;
            let starts = slices
                .flat_map(|z| rows.clone().map(move |y| ((z - slab * depth) * height + y) * width));
            for (start, row) in
                starts.zip(decoded.into_fixed().map_err(damaged)?.chunks(columns.len() * bytes))
            {
                place[(start + columns.start) * bytes..][..row.len()].copy_from_slice(row);
            }
            Outcome::Ok(())
        })?;
        Ok(samples)
    }
}

/// Writes a store of labels in place of any that is there. A chunk without a label takes no file.
pub fn write(level: &OmeLevel, zarr_format: u8, labels: &LabelData, path: &Path) -> Outcome<()> {
    if super::is_zarr(path) {
        std::fs::remove_dir_all(path)?;
    }
    std::fs::create_dir(path)?;
    std::fs::create_dir(path.join(&level.path))?;
    let shape = Vec::from_iter(labels.size.into_iter().take(level.axes.len()).rev());
    let chunks = Vec::from_iter(shape.iter().map(|&side| side.min(CHUNK_SIDES[shape.len() - 2])));
    let (attributes, bytes) =
        (level.label_attributes(labels.legend, zarr_format), labels.sample_type.size());
    let array_file = |name: &str| format!("{}/{name}", level.path);
    let files = match zarr_format {
        3 => vec![
            (
                "zarr.json".into(),
                json!({"zarr_format": 3, "node_type": "group", "attributes": attributes}),
            ),
            (
                array_file("zarr.json"),
                json!({
                    "zarr_format": 3, "node_type": "array", "shape": shape, "fill_value": 0,
                    "data_type": labels.sample_type.name(), "dimension_names": level.names(),
                    "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": chunks}},
                    "chunk_key_encoding": {"name": "default"},
                    "codecs": [
                        {"name": "bytes", "configuration": {"endian": "little"}},
                        {"name": "zstd", "configuration": {"level": 1, "checksum": true}},
                    ],
                }),
            ),
        ],
        _ => vec![
            (".zgroup".into(), json!({"zarr_format": 2})),
            (".zattrs".into(), attributes),
            (
                array_file(".zarray"),
                json!({
                    "zarr_format": 2, "shape": shape, "chunks": chunks, "fill_value": 0, "order": "C",
                    "dtype": format!("{}u{bytes}", if bytes == 1 { '|' } else { '<' }),
                    "compressor": {"id": "zlib", "level": 2}, "filters": null, "dimension_separator": "/",
                }),
            ),
        ],
    };
    // As they are: `zarrs` would shorten them to forms that zarr-python does not read.
    for (name, metadata) in files {
        std::fs::write(path.join(name), format!("{metadata:#}\n"))?;
    }
    let store = || -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
        let array =
            Array::open(Arc::new(FilesystemStore::new(path)?), &format!("/{}", level.path))?;
        Ok(array.store_array_subset(&array.subset_all(), ArrayBytes::new_flen(labels.bytes))?)
    };
    store().map_err(|cause| ErrorKind::Os(std::io::Error::other(cause)))
}
