//! Tables of seeds, boxes and outlines, with Slicer's and napari's among them.

use super::columns::{Columns, Geometry};
use super::dialects::Dialect;
use super::placement::Placement;
use super::sheet::{self, Row, Sheet};
use super::{Target, surfaces};
use crate::image::Grid;
use crate::io::mesh::{CellKind, Soup};
use crate::io::{ErrorKind, Space};
use crate::job::{Hint, Start};
use nalgebra::Point3;
use pellicle_image::unit;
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
    let Some(point) = table.columns.outline_point() else {
        return table.starts(&table.placement(target)?);
    };
    let mut soup = table.outlines(point)?;
    if table.dialect != Dialect::Plain {
        let to_voxel = table.placement(target)?.to_voxel();
        soup.points.iter_mut().for_each(|point| *point = to_voxel * *point);
        soup.space = Some(Space::Voxel);
    }
    surfaces::starts(soup, target)
}

/// A sheet whose columns are understood.
pub(super) struct Table {
    sheet: Sheet,
    columns: Columns,
    dialect: Dialect,
}

impl Table {
    /// With no header, rows of as many numbers as there are `axes` are points, x first. `advice`
    /// is the header to ask for otherwise.
    fn parse(bytes: &[u8], axes: usize, advice: &str) -> Result<Self, ErrorKind> {
        let refuse =
            |cause: &str| ErrorKind::unsuitable(format!("{cause}; start the table with {advice}"));
        let no_names = || refuse("no row names the columns");
        let text = sheet::decode(bytes);
        let mut sheet = match Sheet::find(&text, |names| Columns::recognise(names).is_some()) {
            Some(sheet) => sheet,
            None => {
                let mut sheet = Sheet::without_header(&text).ok_or_else(no_names)?;
                if sheet.header.len() != axes {
                    return Err(refuse(&format!(
                        "the table has no header, and its rows are not the {axes} numbers of a point"
                    )));
                }
                sheet.header = ["x", "y", "z"].into_iter().take(axes).map(str::to_owned).collect();
                sheet.spelling = sheet.header.clone();
                sheet
            }
        };
        let mut columns = Columns::recognise(&sheet.header).ok_or_else(no_names)?;
        let dialect = Dialect::of(&mut sheet, &columns.geometry.columns())?;
        columns.check(&sheet.header, dialect == Dialect::Plain)?;
        sheet.check_widths()?;
        sheet.check_one("image")?;
        if dialect != Dialect::Plain || columns.status.is_some() {
            sheet.check_one("frame")?;
        }
        // TrackMate numbers its spots from 0 and across all frames, which makes no labels.
        if sheet.spelling.iter().any(|name| name == "POSITION_X") {
            columns.label.take_if(|column| sheet.header[*column] == "id");
        }
        Ok(Self { dialect, ..Self::new(sheet, columns) })
    }

    /// The space that the table declares; else that of `--space`; else its program's.
    fn placement<'a>(&self, target: &Target<'a>) -> Result<Placement<'a>, ErrorKind> {
        let (grid, asked) = (target.grid, target.space);
        let lacks_size = |grid: &Grid| {
            grid.unit().is_none() && !grid.is_oriented() && grid.spacing() == [1.0; 3]
        };
        let unit = match (self.columns.space, &self.dialect) {
            (Some(declared), _) => return Placement::new(target.slicer_grid, declared),
            (_, Dialect::Measured("pixel")) => return Placement::new(grid, Space::Voxel),
            (_, Dialect::Measured(unit)) if asked != Some(Space::Voxel) => unit,
            (_, &Dialect::ImageJ { is_calibrated })
                if matches!(asked, None | Some(Space::Physical)) =>
            {
                // ImageJ saw the file's own voxel size, unless it was told another.
                let is_told = asked.is_some() || is_calibrated && lacks_size(target.slicer_grid);
                let seen = if is_told { grid } else { target.slicer_grid };
                if is_calibrated && lacks_size(seen) && asked.is_none() {
                    return Err(needs_spacing("the table's unit"));
                } else if let (Some(unit), None) = (seen.unit(), asked) {
                    let unit = unit.escape_debug();
                    log::warn!(
                        "the table looks like ImageJ's, so it is read in the image's unit ({unit}); for pixels, add --space voxel"
                    );
                }
                return Ok(Placement::new(seen, Space::Physical)?.with_origin_at_corner());
            }
            _ => {
                if asked.is_none()
                    && !lacks_size(grid)
                    && self.sheet.spelling.starts_with(&["", "X", "Y"].map(String::from))
                {
                    log::warn!(
                        "the table is read in voxels; for ImageJ's lengths, add --space physical"
                    );
                }
                return target.placement();
            }
        };
        let origin = grid.voxel_to_world() * Point3::origin();
        match asked {
            None if lacks_size(grid) && !unit.is_empty() => Err(needs_spacing(unit)),
            None if *unit == "mm" && origin != Point3::origin() => Err(ErrorKind::unsuitable(
                "millimetres may count from the first voxel or be the patient's; \
                 say which with --space physical, ras or lps",
            )),
            _ => Ok(Placement::new(grid, asked.unwrap_or(Space::Physical))?.measured_in(unit)),
        }
    }

    /// How many of the image's units make one of the radii's: their own, or else the positions'.
    fn radius_scale(&self, grid: &Grid) -> f64 {
        let own = self.columns.radius.and_then(|at| sheet::split_unit(&self.sheet.spelling[at]).1);
        match (own, &self.dialect) {
            (Some("pixel"), _) => grid.spacing()[0],
            (Some(unit), _) | (_, &Dialect::Measured(unit)) => {
                unit::ratio(unit, grid.unit().unwrap_or(unit))
            }
            _ => 1.0,
        }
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
        Self { sheet, columns, dialect: Dialect::Plain }
    }

    /// One start per row.
    pub fn starts(&self, placement: &Placement) -> Result<Vec<Start>, ErrorKind> {
        let mut labels = HashSet::new();
        let is_placed = |row: &&Row| {
            let has_position =
                || row.filled(self.columns.geometry.columns().first().copied()).is_some();
            self.columns.defined.is_none_or(|column| !is_unplaced(row.cell(column)))
                && (self.columns.status.is_none() || has_position())
        };
        let start = |row: &Row| {
            let label = self.sheet.label(row, self.columns.label)?;
            if let Some(label) = label.filter(|&label| !labels.insert(label)) {
                return Err(row.error(format!(
                    "the label {label} is used twice; give each object its own, \
                     or number the points of outlines in a column named vertex"
                )));
            }
            let name = self.columns.name.map_or("", |column| row.cell(column));
            // Pellicle's own table keeps a spreadsheet from running a name as a formula.
            let is_guarded = self.columns.status.is_some()
                && name.starts_with("'")
                && name[1..].starts_with(['=', '+', '-', '@']);
            let name = name[usize::from(is_guarded)..].to_owned();
            Ok(Start { label, name, ..self.hint(row, placement)?.into() })
        };
        let starts: Vec<Start> =
            self.sheet.rows.iter().filter(is_placed).map(start).collect::<Result<_, _>>()?;
        let is_at_origin = |start: &Start| matches!(start.hint, Hint::Seed { centre: [x, y, _], .. } if x.max(y) < 1.0);
        if starts.len() > 1 && starts.iter().all(is_at_origin) {
            return Err(ErrorKind::unsuitable(
                "all points lie in the first pixel; give voxel indices, or name their unit as in x_mm",
            ));
        }
        Ok(starts)
    }

    fn hint(&self, row: &Row, placement: &Placement) -> Result<Hint, ErrorKind> {
        let hint = match &self.columns.geometry {
            Geometry::Point(centre) => {
                let radius = self.sheet.radius(row, self.columns.radius)?;
                let radius = radius.map(|radius| radius * self.radius_scale(placement.grid()));
                let mut point = self.numbers(row, centre)?;
                let slice = self.sheet.column("slice");
                if let (Dialect::ImageJ { .. }, Some(slice), 2, 3) =
                    (&self.dialect, slice, point.len(), placement.grid().dimensions())
                {
                    let step = placement.to_voxel().matrix().m33;
                    point.push((self.sheet.number(row, slice)? - 1.0) / step);
                }
                placement.point(&point).map(|centre| Hint::Seed { centre, radius })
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
            soup.add_cell(CellKind::Line, label, &corners)?;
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

fn needs_spacing(unit: &str) -> ErrorKind {
    ErrorKind::unsuitable(format!(
        "the positions are lengths, but the image has no voxel size; give that in {unit} with --spacing"
    ))
}

/// Whether a word says that a point of Slicer's has not been placed.
pub(super) fn is_unplaced(status: &str) -> bool {
    ["0", "false", "undefined", "preview", "missing"]
        .iter()
        .any(|word| status.trim().eq_ignore_ascii_case(word))
}
