//! The tables of single images, and the one that holds them all.
//!
//! That one is made anew from the others at the end of each run, so no kill can lose or repeat a row.

use super::Outcome;
use crate::io::{self, ErrorKind, InFile};
use crate::report::folder::TABLE;
use crate::report::table::write_rows;
use crate::report::{Cell, Summary};
use csv::StringRecord;
use std::io::Write;
use std::path::Path;

/// The `objects.csv` of one image.
pub(super) struct ObjectTable {
    header: StringRecord,
    rows: Vec<StringRecord>,
}

impl ObjectTable {
    pub fn read(folder: &Path) -> io::Result<Self> {
        let path = folder.join(TABLE);
        let bytes = std::fs::read(&path).in_file(&path)?;
        let mut reader = csv::Reader::from_reader(bytes.as_slice());
        let mut parse = || {
            let header = reader.headers()?.clone();
            csv::Result::Ok(Self { header, rows: reader.records().collect::<Result<_, _>>()? })
        };
        parse().map_err(ErrorKind::damaged).in_file(&path)
    }

    /// A cell per row, which is empty if there is no such column.
    pub fn column(&self, name: &str) -> impl Iterator<Item = &str> {
        let column = self.header.iter().position(|own| own == name);
        self.rows
            .iter()
            .map(move |row| column.and_then(|column| row.get(column)).unwrap_or_default())
    }

    /// `None` unless the table is one that a run could have written.
    pub fn summary(&self) -> Option<Summary> {
        Summary::of_rows(self.column("status").zip(self.column("confidence")))
            .filter(Summary::has_fitted)
    }
}

/// Writes the rows of all results in a batch's folder, holding one table at a time.
pub(super) fn combine(
    folder: &Path,
    outcomes: &[Outcome],
    out: &mut impl Write,
) -> std::io::Result<()> {
    let results = || outcomes.iter().filter(|outcome| outcome.result.is_ok());
    let read = |outcome: &Outcome| {
        ObjectTable::read(&folder.join(&outcome.folder)).map_err(std::io::Error::other)
    };
    // Pictures and volumes differ in some columns.
    let mut names = Vec::<String>::new();
    for outcome in results() {
        for name in &read(outcome)?.header {
            if !names.iter().any(|known| known == name) {
                names.push(name.to_owned());
            }
        }
    }
    let is_used = |choice: &&Choice| outcomes.iter().any(|outcome| choice.1(outcome).is_some());
    let choices: Vec<_> = CHOICES.iter().filter(is_used).collect();

    let header = ["image"].into_iter().chain(choices.iter().map(|choice| choice.0));
    write_rows([header.chain(names.iter().map(String::as_str)).chain(["folder"])], out)?;
    for outcome in results() {
        let index =
            |choice: &&Choice| choice.1(outcome).map_or(Cell::Empty, |at| Cell::Integer(at as u64));
        let lead = [Cell::Text(&outcome.image)].into_iter().chain(choices.iter().map(index));
        let (lead, table): (Vec<_>, _) =
            (lead.map(|cell| cell.to_string()).collect(), read(outcome)?);
        let mut columns: Vec<_> = names.iter().map(|name| table.column(name)).collect();
        let row = |_| {
            let cells = columns.iter_mut().filter_map(Iterator::next);
            lead.iter()
                .map(String::as_str)
                .chain(cells)
                .chain([outcome.folder.as_str()])
                .collect::<Vec<_>>()
        };
        write_rows((0..table.rows.len()).map(row), out)?;
    }
    Ok(())
}

/// A column that says which part of an image a row is from.
type Choice = (&'static str, fn(&Outcome) -> Option<usize>);

const CHOICES: [Choice; 2] =
    [("channel", |outcome| outcome.channel), ("frame", |outcome| outcome.frame)];
