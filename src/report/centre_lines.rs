//! `centre_lines.csv`, and a tube's columns in `objects.csv`.

use super::table::{Cell, Column, write_rows};
use crate::geometry::series::Station;
use crate::job::Object;
use std::io::{self, Write};

fn stations(object: &Object) -> Vec<Station> {
    object.fourier.iter().flat_map(|fit| fit.series.centre_line()).collect()
}

/// A row for each station of each tube.
pub fn write_centre_lines(objects: &[Object], out: &mut impl Write) -> io::Result<()> {
    write_rows([["label", "distance", "x", "y", "z", "diameter"]], out)?;
    let rows = objects.iter().flat_map(|object| {
        stations(object).into_iter().map(|Station { distance, centre, diameter }| {
            let numbers = [distance, centre.x, centre.y, centre.z, diameter].map(Cell::Number);
            [Cell::Integer(object.label.into())]
                .into_iter()
                .chain(numbers)
                .map(|cell| cell.to_string())
        })
    });
    write_rows(rows, out)
}

/// There are none unless some object is a tube.
pub fn tube_columns(objects: &[Object]) -> Vec<Column<'static>> {
    let measures = |object| {
        let stations = stations(object);
        let (length, diameters) =
            (stations.last()?.distance, stations.iter().map(|at| at.diameter));
        let strips = stations
            .array_windows()
            .map(|[a, b]| (b.distance - a.distance) * (a.diameter + b.diameter) / 2.0);
        Some([
            length,
            strips.sum::<f64>() / length,
            diameters.clone().fold(f64::MAX, f64::min),
            diameters.fold(0.0, f64::max),
        ])
    };
    let rows = Vec::from_iter(objects.iter().map(measures));
    let column = |(at, name): (usize, &str)| Column {
        name: name.into(),
        cells: rows
            .iter()
            .map(|row| row.map_or(Cell::Empty, |row| Cell::Number(row[at])))
            .collect(),
    };
    let names = ["length", "mean_diameter", "min_diameter", "max_diameter"];
    names.into_iter().enumerate().filter(|_| rows.iter().any(Option::is_some)).map(column).collect()
}
