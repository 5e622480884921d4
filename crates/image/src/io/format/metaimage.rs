//! MetaImage: `.mha` with its data, or `.mhd` beside it. Its space is always LPS.

use crate::Grid;
use crate::io::array::{Axis, Encoding, Endian, Layout, Lead, Request, SampleType, Skip, Storage};
use crate::io::codec::deflate;
use crate::io::error::{ErrorKind, Outcome, quote};
use crate::io::file;
use crate::io::header::text::{self, Fields, Lines};
use crate::io::header::{LabelData, LabelFormat, Sink, Stored, Warning, geometry};
use std::io::BufRead;
use std::path::Path;

/// MetaIO's limit on axes.
const MAX_AXES: usize = 10;

/// The field that ends the header.
const DATA_FILE: &str = "ElementDataFile";

/// MetaIO's `LONG` has 32 bits on every machine.
const ELEMENT_TYPES: [(&str, SampleType); 12] = [
    ("MET_CHAR", SampleType::I8),
    ("MET_UCHAR", SampleType::U8),
    ("MET_SHORT", SampleType::I16),
    ("MET_USHORT", SampleType::U16),
    ("MET_INT", SampleType::I32),
    ("MET_UINT", SampleType::U32),
    ("MET_LONG", SampleType::I32),
    ("MET_ULONG", SampleType::U32),
    ("MET_LONG_LONG", SampleType::I64),
    ("MET_ULONG_LONG", SampleType::U64),
    ("MET_FLOAT", SampleType::F32),
    ("MET_DOUBLE", SampleType::F64),
];

/// Reads a `.mha` or `.mhd` file.
pub fn read(path: &Path, request: Request) -> Outcome<Stored> {
    let mut lines = Lines::new(file::open(path)?);
    let mut fields = Fields::default();
    while fields.get(DATA_FILE).is_none() {
        let line = lines.next_line()?.ok_or_else(|| text::missing(DATA_FILE))?;
        if let Some((name, value)) = line.split_once('=') {
            fields.insert(name.trim(), value);
        }
    }
    let rank = fields.number("NDims")?.filter(|rank| (1..=MAX_AXES).contains(rank));
    let rank = rank.ok_or_else(|| text::invalid("NDims"))?;
    let lengths = fields.numbers("DimSize", rank)?.ok_or_else(|| text::missing("DimSize"))?;
    let storage = storage(path, &fields, &mut lines)?;
    // The format does not mark colour, and ITK writes it as three or four bytes a voxel.
    let components = match fields.number("ElementNumberOfChannels")?.unwrap_or(1) {
        count @ (3 | 4) if storage.sample_type == SampleType::U8 => (Axis::Colour, count),
        count => (Axis::Channel, count),
    };
    let layout = Layout::new([components].into_iter().chain(Axis::unnamed().zip(lengths)))?;
    let view = layout.view(request)?;
    let files = storage.files.clone();
    let content = storage.content(path, &layout, &view)?;

    let template = Template::new(&fields, rank)?;
    let mut warnings = Vec::new();
    let grid = template.grid(view.size, &mut warnings)?;
    let stored =
        Stored::new("MetaImage", path, content, view, grid, template).with_data_files(files);
    Ok(Stored { warnings, ..stored })
}

fn storage(path: &Path, fields: &Fields, rest: &mut Lines<impl BufRead>) -> Outcome<Storage> {
    let flag = |name| fields.get(name).map(|value| value.starts_with(['T', 't', '1']));
    let folder = path.parent().unwrap_or(path);
    let source = fields.require(DATA_FILE)?;
    let (files, attached_length) = if source.eq_ignore_ascii_case("LOCAL") {
        (vec![path.to_owned()], rest.position())
    } else if source.split(' ').next() == Some("LIST") {
        (rest.file_list(folder)?, 0)
    } else {
        (text::numbered_files(source, folder)?.unwrap_or_else(|| vec![folder.join(source)]), 0)
    };
    let encoding = match (flag("BinaryData"), flag("CompressedData")) {
        (Some(false), _) => Encoding::Text,
        (_, Some(true)) => Encoding::Deflate,
        _ => Encoding::Raw,
    };
    let (bytes, skip) = match fields.number::<i64>("HeaderSize")?.unwrap_or(0) {
        0 => (attached_length, Skip::Bytes(0)),
        -1 if encoding == Encoding::Raw => (attached_length, Skip::Rest),
        ..0 => return Err(text::invalid("HeaderSize")),
        size => (size as u64, Skip::Bytes(0)),
    };
    let is_big = flag("BinaryDataByteOrderMSB").or(flag("ElementByteOrderMSB")).unwrap_or(false);
    let endian = if is_big { Endian::Big } else { Endian::Little };
    let sample_type = sample_type(fields.require("ElementType")?)?;
    Ok(Storage { files, sample_type, endian, encoding, lead: Lead { bytes, lines: 0 }, skip })
}

fn sample_type(name: &str) -> Outcome<SampleType> {
    let scalar = name.trim_end_matches("_ARRAY");
    let found = ELEMENT_TYPES.iter().find(|entry| entry.0.eq_ignore_ascii_case(scalar));
    found.map(|entry| entry.1).ok_or_else(|| {
        ErrorKind::unsupported(format!(
            "its element type {} is no number; save the voxels as integers or floats",
            quote(name)
        ))
    })
}

/// The geometry of a MetaImage's first three axes, which labels copy.
#[derive(Clone, Debug)]
pub struct Template {
    spacing: Vec<f64>,
    directions: Vec<Vec<f64>>,
    origin: Vec<f64>,
    unit: Option<String>,
}

impl Template {
    fn new(fields: &Fields, rank: usize) -> Outcome<Self> {
        let first_of = |names: &[&str], count| {
            names.iter().find_map(|name| fields.numbers::<f64>(name, count).transpose()).transpose()
        };
        let kept = rank.min(3);
        // A matrix of zeros is what old versions of MetaIO wrote for "none".
        let matrix = first_of(&["TransformMatrix", "Rotation", "Orientation"], rank * rank)?
            .filter(|matrix| matrix.iter().any(|&entry| entry != 0.0));
        let entry = |axis: usize, component: usize| match &matrix {
            Some(matrix) => matrix[axis * rank + component],
            None => f64::from(axis == component),
        };
        Ok(Self {
            spacing: first_of(&["ElementSpacing", "ElementSize"], kept)?.unwrap_or(vec![1.0; kept]),
            directions: (0..kept)
                .map(|axis| (0..kept).map(|at| entry(axis, at)).collect())
                .collect(),
            origin: first_of(&["Offset", "Position", "Origin"], kept)?.unwrap_or(vec![0.0; kept]),
            unit: fields.get("DistanceUnits").map(str::to_owned),
        })
    }

    fn grid(&self, size: [usize; 3], warnings: &mut Vec<Warning>) -> Outcome<Grid> {
        let signed = geometry::vector(&self.spacing);
        let spacing = geometry::usable_spacing(signed.into(), size, warnings);
        let steps = self.directions.iter().enumerate().map(|(axis, direction)| {
            geometry::vector(direction)
                * if signed[axis] < 0.0 { -spacing[axis] } else { spacing[axis] }
        });
        let origin = geometry::vector(&self.origin);
        let grid =
            geometry::oriented(size, &steps.collect::<Vec<_>>(), origin, geometry::LPS_TO_RAS)?;
        Ok(geometry::with_unit(grid, self.unit.as_deref()))
    }
}

impl LabelFormat for Template {
    fn file_name(&self, _: SampleType) -> &'static str {
        "labels.mha"
    }

    fn write(&self, labels: &LabelData, out: &mut dyn Sink) -> Outcome<()> {
        let data = deflate::zlib(labels.bytes)?;
        let rank = self.spacing.len();
        let element_type = ELEMENT_TYPES.iter().find(|entry| entry.1 == labels.sample_type);
        let is_big = if Endian::NATIVE == Endian::Big { "True" } else { "False" };
        writeln!(out, "ObjectType = Image\nNDims = {rank}")?;
        writeln!(out, "BinaryData = True\nBinaryDataByteOrderMSB = {is_big}")?;
        writeln!(out, "CompressedData = True\nCompressedDataSize = {}", data.len())?;
        writeln!(out, "TransformMatrix = {}", text::join(self.directions.iter().flatten(), " "))?;
        writeln!(out, "Offset = {}", text::join(&self.origin, " "))?;
        if let Some(unit) = &self.unit {
            writeln!(out, "DistanceUnits = {unit}")?;
        }
        writeln!(out, "ElementSpacing = {}", text::join(&self.spacing, " "))?;
        writeln!(out, "DimSize = {}", text::join(&labels.size[..rank], " "))?;
        writeln!(out, "ElementType = {}", element_type.map_or("", |entry| entry.0))?;
        writeln!(out, "{DATA_FILE} = LOCAL")?;
        Ok(out.write_all(&data)?)
    }
}
