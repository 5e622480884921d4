//! The tables of programs that give positions as lengths, or under names of their own.

use super::sheet::{self, Row, Sheet, split_unit};
use crate::io::ErrorKind;
use pellicle_image::unit;

/// Columns that ImageJ's "Measure" and "Analyze Particles" write, as it spells them.
const IMAGEJ_COLUMNS: [&str; 10] =
    ["Area", "Mean", "StdDev", "Min", "Max", "IntDen", "Perim.", "Slice", "Feret", "Circ."];

/// Which program wrote a table, where that changes what its numbers mean.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Dialect {
    Plain,
    /// The names, or the rows under them, give the unit of the positions.
    Measured(&'static str),
    /// Lengths from the corner of the first pixel, and slices from 1.
    ImageJ {
        /// Whether its areas are no whole numbers, so that its lengths are not in pixels.
        is_calibrated: bool,
    },
}

impl Dialect {
    /// Tells from the spelling of a header whose `positions` are known. TrackMate's further rows of
    /// names and units are taken out of the sheet.
    pub fn of(sheet: &mut Sheet, positions: &[usize]) -> Result<Self, ErrorKind> {
        let is_words =
            |row: &&Row| positions.iter().all(|&at| sheet::parse(row.cell(at)).is_none());
        let is_track_mate = sheet.spelling[positions[0]] == "POSITION_X";
        let further =
            if is_track_mate { sheet.rows.iter().take(3).take_while(is_words).count() } else { 0 };
        let further: Vec<Row> = sheet.rows.drain(..further).collect();
        // Imaris has a column for the unit.
        let in_column = sheet.column("unit").filter(|_| sheet.header[positions[0]] == "positionx");
        let in_column =
            in_column.zip(sheet.rows.first()).and_then(|(at, row)| unit::symbol(row.cell(at)));
        let unit_of = |&at: &usize| {
            let mut cells =
                further.iter().map(|row| row.cell(at)).chain([sheet.spelling[at].as_str()]);
            cells.find_map(|cell| split_unit(cell).1).or(in_column)
        };
        let units: Vec<_> = positions.iter().map(unit_of).collect();
        let has = |name: &&str| sheet.spelling.iter().any(|own| own == name);
        let is_imagej = matches!(sheet.spelling[positions[0]].as_str(), "X" | "XM")
            && (IMAGEJ_COLUMNS.iter().any(has) || sheet.has_imagej_numbering);
        Ok(match units[0] {
            _ if units.iter().any(|unit| *unit != units[0]) => {
                return Err(ErrorKind::unsuitable(
                    "the positions have several units; give all in one",
                ));
            }
            Some(unit) => Self::Measured(unit),
            None if is_track_mate => Self::Measured(""),
            None if is_imagej => {
                let cells = sheet
                    .column("area")
                    .into_iter()
                    .flat_map(|at| sheet.rows.iter().map(move |row| row.cell(at)));
                Self::ImageJ {
                    is_calibrated: cells.filter_map(sheet::parse).any(|area| area.fract() != 0.0),
                }
            }
            None => Self::Plain,
        })
    }
}
