//! The tables of single images, and the one that holds them all.
//!
//! That one is made anew from the others at the end of each run, so no kill can lose or repeat a row.

use super::items::Item;
use super::{Batch, Outcome};
use crate::io::{self, ErrorKind, InFile};
use crate::report::folder::TABLE;
use crate::report::table::{PARENT, write_rows};
use crate::report::{Cell, Summary};
use crate::track::past::Row;
use csv::StringRecord;
use std::io::Write;
use std::path::Path;
use std::str::FromStr;

/// The table with a row for each image.
pub(super) const COUNTS: &str = "per_image.csv";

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

    pub fn numbers<T: FromStr>(&self, name: &str) -> impl Iterator<Item = Option<T>> {
        self.column(name).map(|cell| cell.parse().ok())
    }

    /// The objects that have voxels.
    pub fn tracked(&self) -> Vec<Row> {
        let colour = |text: &str| {
            u32::from_str_radix(text.strip_prefix('#')?, 16)
                .ok()?
                .to_be_bytes()
                .last_chunk()
                .copied()
        };
        let (mut names, mut colours) = (self.column("name"), self.column("colour").map(colour));
        let (mut parents, mut voxels) = (self.numbers(PARENT), self.numbers::<u64>("voxels"));
        let mut means = self.numbers::<f32>("mean_intensity");
        let row = |label: Option<u32>| {
            let (name, colour, parent) = (names.next()?.into(), colours.next()?, parents.next()?);
            let mean = means.next()?.unwrap_or(f32::NAN).into();
            (voxels.next()?? > 0).then_some(Row { label: label?, name, colour, parent, mean })
        };
        self.numbers("label").filter_map(row).collect()
    }

    /// `None` unless the table is one that a run could have written.
    pub fn summary(&self) -> Option<Summary> {
        Summary::of_rows(self.column("status").zip(self.column("confidence")))
            .filter(|summary| summary.has_fitted() || self.rows.is_empty())
    }
}

/// Writes the rows of all results in a batch's folder, holding one table at a time.
pub(super) fn combine(
    batch: &Batch,
    items: &[Item],
    outcomes: &[Outcome],
    out: &mut impl Write,
) -> std::io::Result<()> {
    let results = || items.iter().zip(outcomes).filter(|(_, outcome)| outcome.result.is_ok());
    let read = |outcome: &Outcome| {
        ObjectTable::read(&batch.path.join(&outcome.folder)).map_err(std::io::Error::other)
    };
    // Pictures and volumes differ in some columns.
    let mut names = Vec::new();
    for (_, outcome) in results() {
        add_new(&mut names, &read(outcome)?.header);
    }
    add_new(&mut names, batch.track.then_some(PARENT));
    names.push(FOLDER.into());
    let lead = Lead::of(items, outcomes);
    write_rows([lead.header(&names).iter().chain(&names)], out)?;
    names.pop();
    for (item, outcome) in results() {
        let (lead, table) = (lead.cells(item, outcome), read(outcome)?);
        let mut columns: Vec<_> = names.iter().map(|name| table.column(name)).collect();
        let row = |_| {
            let cells = columns.iter_mut().filter_map(Iterator::next);
            Vec::from_iter(
                lead.iter().map(String::as_str).chain(cells).chain([outcome.folder.as_str()]),
            )
        };
        write_rows((0..table.rows.len()).map(row), out)?;
    }
    Ok(())
}

/// Writes a row for each image: also for one that holds no object, or has failed.
pub(super) fn counts(
    items: &[Item],
    outcomes: &[Outcome],
    out: &mut impl Write,
) -> std::io::Result<()> {
    let (lead, names) =
        (Lead::of(items, outcomes), ["count", "doubtful", "error", FOLDER].map(String::from));
    write_rows([lead.header(&names).iter().chain(&names)], out)?;
    let row = |(item, outcome): (&Item, &Outcome)| {
        let own = match &outcome.result {
            Ok(summary) => {
                let [count, doubtful] = summary.fitted().map(|count| count.to_string());
                [count, doubtful, String::new(), outcome.folder.clone()]
            }
            Err(error) => [
                String::new(),
                String::new(),
                Cell::Text(&error.to_string()).to_string(),
                String::new(),
            ],
        };
        lead.cells(item, outcome).into_iter().chain(own)
    };
    write_rows(items.iter().zip(outcomes).map(row), out)
}

const FOLDER: &str = "folder";

fn add_new<'a>(names: &mut Vec<String>, more: impl IntoIterator<Item = &'a str>) {
    for name in more {
        if !names.iter().any(|known| known == name) {
            names.push(name.into());
        }
    }
}

/// A column that says which part of an image a row is from.
type Choice = (&'static str, fn(&Outcome) -> Option<String>);

const CHOICES: [Choice; 2] = [
    ("channel", Outcome::channel_text),
    ("frame", |outcome| outcome.frame.map(|frame| frame.to_string())),
];

/// The columns that say which image a row is from, and those that the manifest has for it.
struct Lead {
    choices: Vec<Choice>,
    carried: Vec<String>,
}

impl Lead {
    fn of(items: &[Item], outcomes: &[Outcome]) -> Self {
        let is_used = |choice: &Choice| outcomes.iter().any(|outcome| choice.1(outcome).is_some());
        let mut carried = Vec::new();
        add_new(
            &mut carried,
            items.iter().flat_map(|item| &item.entry.columns).map(|(name, _)| name.as_str()),
        );
        Self { choices: CHOICES.into_iter().filter(is_used).collect(), carried }
    }

    /// A manifest's column gives way to one of the table's own with its name.
    fn header(&self, others: &[String]) -> Vec<String> {
        let mut names = Vec::from_iter(
            ["image"]
                .into_iter()
                .chain(self.choices.iter().map(|choice| choice.0))
                .map(String::from),
        );
        for name in &self.carried {
            let is_taken = names.iter().chain(others).any(|other| other.eq_ignore_ascii_case(name));
            names.push(if is_taken {
                format!("manifest_{name}")
            } else {
                Cell::Text(name).to_string()
            });
        }
        names
    }

    fn cells(&self, item: &Item, outcome: &Outcome) -> Vec<String> {
        let carried = |name: &String| {
            item.entry.columns.iter().find(|(own, _)| own == name).map(|(_, text)| text.clone())
        };
        let texts = self
            .choices
            .iter()
            .map(|choice| choice.1(outcome))
            .chain(self.carried.iter().map(carried));
        // A negative number is no formula.
        let spelt = |text: String| {
            if text.parse::<f64>().is_ok_and(f64::is_finite) {
                text
            } else {
                Cell::Text(&text).to_string()
            }
        };
        [Cell::Text(&outcome.image).to_string()]
            .into_iter()
            .chain(texts.map(Option::unwrap_or_default).map(spelt))
            .collect()
    }
}
