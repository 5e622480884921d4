//! Tables of seeds, boxes and outlines, with Slicer's and napari's among them.

use super::columns::{Columns, Geometry};
use super::placement::Placement;
use super::sheet::{self, Row, Sheet};
use super::{Target, surfaces};
use crate::io::mesh::{Cell, Soup};
use crate::io::{ErrorKind, Space};
use crate::job::{Hint, Start};
use std::collections::{HashMap, HashSet};

/// The rows as points along outlines: one for each label and loop.
pub(super) fn parse_outlines(bytes: &[u8]) -> Result<Soup, ErrorKind> {
    let table = Table::parse(bytes, 2, "x,y")?;
    match &table.columns.geometry {
        Geometry::Point(point) => table.outlines(point),
        Geometry::Box(_) => Err(ErrorKind::unsuitable(
            "the table holds boxes; give points along an outline, as x,y",
        )),
    }
}

pub(super) fn parse(bytes: &[u8], target: &Target) -> Result<Vec<Start>, ErrorKind> {
    let axes = target.grid.dimensions();
    let advice = match axes {
        2 => "label,x,y for seeds or label,x0,y0,x1,y1 for boxes",
        _ => "label,x,y,z for seeds or label,x0,y0,z0,x1,y1,z1 for boxes",
    };
    let table = Table::parse(bytes, axes, advice)?;
    if let (Geometry::Point(point), Some(_)) = (&table.columns.geometry, table.columns.vertex) {
        return surfaces::starts(table.outlines(point)?, target);
    }
    table.starts(&match table.columns.space {
        Some(declared) => Placement::new(target.slicer_grid, declared)?,
        None => target.placement()?,
    })
}

/// A sheet whose columns are understood.
pub(super) struct Table {
    sheet: Sheet,
    columns: Columns,
}

impl Table {
    /// With no header, rows of as many numbers as there are `axes` are points, x first. `advice`
    /// is the header to ask for otherwise.
    fn parse(bytes: &[u8], axes: usize, advice: &str) -> Result<Self, ErrorKind> {
        let refuse =
            |cause: &str| ErrorKind::unsuitable(format!("{cause}; start the table with {advice}"));
        let no_names = || refuse("no row names the columns");
        let text = sheet::decode(bytes);
        let sheet = match Sheet::find(&text, |names| Columns::recognise(names).is_some()) {
            Some(sheet) => sheet,
            None => {
                let mut sheet = Sheet::without_header(&text).ok_or_else(no_names)?;
                if sheet.header.len() != axes {
                    return Err(refuse(&format!(
                        "the table has no header, and its rows are not the {axes} numbers of a point"
                    )));
                }
                sheet.header = ["x", "y", "z"].into_iter().take(axes).map(str::to_owned).collect();
                sheet
            }
        };
        let columns = Columns::recognise(&sheet.header).ok_or_else(no_names)?;
        columns.check(&sheet.header)?;
        sheet.check_widths()?;
        Ok(Self::new(sheet, columns))
    }

    /// A `label` column without a single number holds names, as Slicer's always does.
    pub fn new(sheet: Sheet, mut columns: Columns) -> Self {
        let is_slicer =
            columns.vertex.is_none() && matches!(columns.space, Some(Space::Ras | Space::Lps));
        let is_text = |column: &mut usize| {
            sheet.rows.iter().all(|row| sheet::parse(row.cell(*column)).is_none())
        };
        let names = columns.label.take_if(|column| is_slicer || is_text(column));
        columns.name = columns.name.or(names);
        Self { sheet, columns }
    }

    /// One start per row.
    pub fn starts(&self, placement: &Placement) -> Result<Vec<Start>, ErrorKind> {
        let mut labels = HashSet::new();
        let is_placed =
            |row: &&Row| self.columns.defined.is_none_or(|column| row.cell(column) != "0");
        let start = |row: &Row| {
            let label = self.sheet.label(row, self.columns.label)?;
            if let Some(label) = label.filter(|&label| !labels.insert(label)) {
                return Err(row.error(format!(
                    "the label {label} is used twice; give each object its own, \
                     or number the points of outlines in a column named vertex"
                )));
            }
            let name = self.columns.name.map_or("", |column| row.cell(column)).to_owned();
            Ok(Start { label, name, ..self.hint(row, placement)?.into() })
        };
        self.sheet.rows.iter().filter(is_placed).map(start).collect()
    }

    fn hint(&self, row: &Row, placement: &Placement) -> Result<Hint, ErrorKind> {
        let hint = match &self.columns.geometry {
            Geometry::Point(centre) => {
                let radius = self.sheet.radius(row, self.columns.radius)?;
                placement
                    .point(&self.numbers(row, centre)?)
                    .map(|centre| Hint::Seed { centre, radius })
            }
            Geometry::Box([corner, opposite]) => placement
                .corners(&self.numbers(row, corner)?, &self.numbers(row, opposite)?)
                .map(Hint::Box),
        };
        hint.map_err(|reason| row.error(reason))
    }

    /// Joins the points of each object and loop in the order of their numbers. Objects that have
    /// names but no labels are numbered as they appear.
    fn outlines(&self, point: &[usize]) -> Result<Soup, ErrorKind> {
        let [label, name] = [self.columns.label, self.columns.name]
            .map(|column| column.filter(|&column| self.groups_rows(column)));
        let mut soup = Soup { space: self.columns.space, ..Soup::default() };
        let (mut vertices, mut named) = (Vec::new(), HashMap::new());
        for row in &self.sheet.rows {
            let mut coordinates = self.numbers(row, point)?;
            coordinates.resize(3, 0.0);
            let (name, next) = (name.map_or("", |column| row.cell(column)), named.len() as u32 + 1);
            let label = match label {
                None if !name.is_empty() => *named.entry(name).or_insert(next),
                _ => self.sheet.label(row, label)?.unwrap_or(0),
            };
            name.clone_into(&mut soup.groups.entry(label).or_default().name);
            let order = |column| {
                self.sheet.optional_number(row, column).map(|number| number.unwrap_or(0.0) as i64)
            };
            let outline = (label, order(self.columns.outline)?);
            vertices.push((outline, order(self.columns.vertex)?, soup.add_points(&coordinates)?));
        }
        vertices.sort_unstable();
        for outline in vertices.chunk_by(|one, next| one.0 == next.0) {
            let ((label, _), ..) = outline[0];
            let corners: Vec<_> = outline.iter().map(|&(_, _, point)| point).collect();
            soup.add_cell(Cell::Line, label, &corners)?;
        }
        Ok(soup)
    }

    /// An outline has several points, so a column whose cells seldom repeat names the points.
    fn groups_rows(&self, column: usize) -> bool {
        let cells: HashSet<_> = self.sheet.rows.iter().map(|row| row.cell(column)).collect();
        2 * cells.len() <= self.sheet.rows.len()
    }

    fn numbers(&self, row: &Row, columns: &[usize]) -> Result<Vec<f64>, ErrorKind> {
        columns.iter().map(|&column| self.sheet.number(row, column)).collect()
    }
}
