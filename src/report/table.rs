//! `objects.csv`: a row of measurements per object.

use super::centre_lines::tube_columns;
use crate::image::Grid;
use crate::job::{Intensity, Object, Status};
use Cell::{Boolean, Colour, Empty, Integer, Number, Text};
use std::fmt;
use std::io::{self, Write};

/// One value of the table. It prints as `objects.csv` spells it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell<'a> {
    /// A measure.
    Number(f64),
    /// A count or a label.
    Integer(u64),
    /// Yes or no.
    Boolean(bool),
    /// Text, as it was given.
    Text(&'a str),
    /// Red, green and blue, if it has any. They print as `#rrggbb`.
    Colour(Option<[u8; 3]>),
    /// A measure that this object does not have.
    Empty,
}

/// One column of the table. Its cells are all of one kind, but numbers may be empty.
#[derive(Clone, Debug, PartialEq)]
pub struct Column<'a> {
    /// The name in the header of `objects.csv`.
    pub name: String,
    /// One cell per object.
    pub cells: Vec<Cell<'a>>,
}

/// A column's name in 3D, its name in 2D (empty to leave it out), and its cell.
type ColumnSpec = (&'static str, &'static str, for<'a> fn(&'a Object, &'a Grid) -> Cell<'a>);

const COLUMNS: [ColumnSpec; 22] = [
    ("label", "label", |object, _| Integer(object.label.into())),
    ("name", "name", |object, _| Text(&object.name)),
    ("status", "status", |object, _| Text(object.status.as_str())),
    ("touches_border", "touches_border", |object, _| Boolean(object.touches_border)),
    ("volume", "area", |object, _| Number(object.measures.content)),
    ("area", "perimeter", |object, _| Number(object.measures.boundary)),
    ("voxels", "voxels", |object, _| Integer(object.voxels)),
    ("centroid_x", "centroid_x", |object, _| if_fitted(object, object.measures.centroid.x)),
    ("centroid_y", "centroid_y", |object, _| if_fitted(object, object.measures.centroid.y)),
    ("centroid_z", "centroid_z", |object, _| if_fitted(object, object.measures.centroid.z)),
    ("centroid_i", "centroid_i", |object, grid| centroid_index(object, grid, 0)),
    ("centroid_j", "centroid_j", |object, grid| centroid_index(object, grid, 1)),
    ("centroid_k", "", |object, grid| centroid_index(object, grid, 2)),
    ("major_axis", "major_axis", |object, _| if_fitted(object, object.measures.axes[0])),
    ("middle_axis", "minor_axis", |object, _| if_fitted(object, object.measures.axes[1])),
    ("minor_axis", "", |object, _| if_fitted(object, object.measures.axes[2])),
    ("sphericity", "sphericity", |object, _| if_fitted(object, object.measures.sphericity)),
    ("mean_intensity", "mean_intensity", |object, _| object.mean_intensity.map_or(Empty, Number)),
    ("edge_support", "edge_support", |object, _| match object.status {
        Status::Kept => Empty,
        _ => Number(object.edge_support),
    }),
    ("iterations", "iterations", |object, _| Integer(object.iterations.into())),
    ("unit", "unit", |_, grid| Text(grid.unit().unwrap_or_default())),
    ("confidence", "confidence", |object, _| Number(object.confidence)),
];

/// Each is there only if some object has something to say in it.
const OPTIONAL: [ColumnSpec; 3] = [
    ("colour", "colour", |object, _| Colour(object.colour)),
    ("clipped", "clipped", |object, _| Boolean(object.is_clipped)),
    (PARENT, PARENT, |object, _| object.parent.map_or(Empty, |label| Integer(label.into()))),
];
pub(crate) const PARENT: &str = "parent";

/// How the names of an intensity's columns begin, and their values.
type Statistic = (&'static str, fn(Intensity) -> f64);
const STATISTICS: [Statistic; 4] = [
    ("mean", |own| own.mean),
    ("sum", |own| own.sum),
    ("sd", |own| own.sd),
    ("max", |own| own.max),
];

/// The columns of `objects.csv` for the objects of an image on `grid`, in order.
pub fn table_columns<'a>(objects: &'a [Object], grid: &'a Grid) -> Vec<Column<'a>> {
    let column = |&(in_3d, in_2d, cell): &ColumnSpec| {
        let name = if grid.dimensions() == 3 { in_3d } else { in_2d };
        let cells = || objects.iter().map(|object| cell(object, grid)).collect();
        (!name.is_empty()).then(|| Column { name: name.into(), cells: cells() })
    };
    let measure = |channel: Option<usize>, &(name, value): &Statistic| {
        let own = |object: &Object| {
            channel.map_or(object.intensity, |channel| *object.channels.get(channel)?)
        };
        Column {
            name: format!(
                "{name}_intensity{}",
                channel.map(|channel| format!("_{channel}")).unwrap_or_default()
            ),
            cells: objects
                .iter()
                .map(|object| own(object).map_or(Empty, |own| Number(value(own))))
                .collect(),
        }
    };
    let has_news = |column: &Column| {
        column.cells.iter().any(|cell| !matches!(cell, Colour(None) | Boolean(false) | Empty))
    };
    let mut columns = Vec::from_iter(COLUMNS.iter().filter_map(column));
    columns.extend(STATISTICS[1..].iter().map(|statistic| measure(None, statistic)));
    for channel in 0..objects.first().map_or(0, |object| object.channels.len()) {
        columns.extend(STATISTICS.iter().map(|statistic| measure(Some(channel), statistic)));
    }
    columns.extend(tube_columns(objects));
    columns.extend(OPTIONAL.iter().filter_map(column).filter(has_news));
    columns
}

/// Writes the objects of an image on `grid` as CSV.
pub fn write_table(objects: &[Object], grid: &Grid, out: &mut impl Write) -> io::Result<()> {
    write_columns(&table_columns(objects, grid), out)
}

pub(super) fn write_columns(columns: &[Column], out: &mut impl Write) -> io::Result<()> {
    write_rows([columns.iter().map(|column| &column.name)], out)?;
    let row = |row: usize| columns.iter().map(move |column| column.cells[row].to_string());
    write_rows((0..columns[0].cells.len()).map(row), out)
}

pub(crate) fn write_rows(
    rows: impl IntoIterator<Item: IntoIterator<Item: AsRef<[u8]>>>,
    out: &mut impl Write,
) -> io::Result<()> {
    // The CSV writer would hide the kind of a failed write, which says how to cure it.
    let mut writer = csv::Writer::from_writer(Vec::new());
    rows.into_iter().try_for_each(|row| writer.write_record(row))?;
    writer.flush()?;
    out.write_all(writer.get_ref())
}

impl fmt::Display for Cell<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            // Single precision is all that a fit has.
            Number(value) => (value as f32).fmt(formatter),
            Integer(value) => value.fmt(formatter),
            Boolean(value) => value.fmt(formatter),
            // An apostrophe keeps a spreadsheet from running the text as a formula.
            Text(text) if is_formula(text) => write!(formatter, "'{text}"),
            Text(text) => text.fmt(formatter),
            Colour(Some([red, green, blue])) => {
                write!(formatter, "#{red:02x}{green:02x}{blue:02x}")
            }
            Colour(None) | Empty => Ok(()),
        }
    }
}

fn is_formula(text: &str) -> bool {
    text.trim_start().starts_with(['=', '+', '-', '@']) || text.starts_with(['\t', '\r'])
}

fn centroid_index(object: &Object, grid: &Grid, axis: usize) -> Cell<'static> {
    if_fitted(object, (grid.world_to_voxel() * object.measures.centroid)[axis])
}

fn if_fitted(object: &Object, value: f64) -> Cell<'static> {
    if object.status.is_fitted() { Number(value) } else { Empty }
}
