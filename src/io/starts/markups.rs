//! 3D Slicer's markups: `.mrk.json`, and the older `.fcsv`.

use super::Target;
use super::columns::Columns;
use super::placement::Placement;
use super::sheet::{self, Sheet};
use super::table::{Table, is_unplaced};
use crate::io::{ErrorKind, Space};
use crate::job::{Hint, Start};
use nalgebra::Matrix3;
use serde::Deserialize;

/// The number of the status of a placed point, after "undefined" and "preview".
const DEFINED: u64 = 2;

#[derive(Deserialize)]
struct MarkupsFile {
    markups: Vec<Markup>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Markup {
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    name: String,
    coordinate_system: Option<String>,
    coordinate_units: Option<Units>,
    #[serde(default)]
    control_points: Vec<ControlPoint>,
    center: Option<[f64; 3]>,
    size: Option<[f64; 3]>,
    /// Row by row; the columns are the box's axes.
    orientation: Option<[f64; 9]>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Units {
    Code(String),
    /// The code, its scheme and its meaning.
    Term([String; 3]),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ControlPoint {
    #[serde(default)]
    label: String,
    /// Slicer writes an empty string for a point that has not been placed.
    #[serde(default)]
    position: serde_json::Value,
    /// A word, or its number in Slicer's list of them.
    #[serde(default)]
    position_status: serde_json::Value,
}

pub(super) fn parse_json(bytes: &[u8], target: &Target) -> Result<Vec<Start>, ErrorKind> {
    let file: MarkupsFile = serde_json::from_str(&sheet::decode(bytes)).map_err(|cause| {
        ErrorKind::malformed(format!(
            "these are not Slicer markups ({cause}); save a point list or an ROI as .mrk.json"
        ))
    })?;
    let mut starts = Vec::new();
    for markup in &file.markups {
        let space = space_named(markup.coordinate_system.as_deref().unwrap_or("LPS"))?;
        let placement = Placement::new(target.slicer_grid, space)?;
        // Slicer says "mm" by default, whatever the image's numbers stand for.
        let placement = match &markup.coordinate_units {
            Some(Units::Code(unit) | Units::Term([unit, ..])) if unit != "mm" => {
                placement.measured_in(unit)
            }
            _ => placement,
        };
        match markup.kind.as_str() {
            "Fiducial" => {
                for point in markup.control_points.iter().filter(|point| point.is_placed()) {
                    starts.push(Start::seed(point.place(&placement)?).named(&point.label));
                }
            }
            "Line" | "Curve" => {
                let placed = markup.control_points.iter().filter(|point| point.is_placed());
                let points =
                    placed.map(|point| point.place(&placement)).collect::<Result<Vec<_>, _>>()?;
                starts.push(Start::line(points).named(&markup.name));
            }
            "ROI" => starts.push(markup.bounds(&placement)?),
            kind => {
                let reason = format!(
                    "a markup of type {kind:?} is not a start; use a point list, a curve or an ROI"
                );
                return Err(ErrorKind::unsuitable(reason));
            }
        }
    }
    Ok(starts)
}

impl ControlPoint {
    fn is_placed(&self) -> bool {
        match &self.position_status {
            serde_json::Value::String(word) => is_placed(word),
            serde_json::Value::Bool(is_placed) => *is_placed,
            number => number.as_u64().is_none_or(|number| number == DEFINED),
        }
    }

    fn place(&self, placement: &Placement) -> Result<[f64; 3], ErrorKind> {
        let position = <[f64; 3]>::deserialize(&self.position).map_err(ErrorKind::damaged)?;
        placement.point(&position).map_err(ErrorKind::unsuitable)
    }
}

fn is_placed(status: &str) -> bool {
    let status = status.trim();
    // Slicer's constants are named `PositionDefined` and so on.
    let word = status
        .get(..8)
        .filter(|start| start.eq_ignore_ascii_case("position"))
        .map_or(status, |_| &status[8..]);
    status.parse().map_or(!is_unplaced(word), |number: u64| number == DEFINED)
}

impl Markup {
    fn bounds(&self, placement: &Placement) -> Result<Start, ErrorKind> {
        let (centre, size) = self
            .center
            .zip(self.size)
            .ok_or_else(|| ErrorKind::damaged("an ROI has no center or size"))?;
        let axes =
            self.orientation.map_or_else(Matrix3::identity, |rows| Matrix3::from_row_slice(&rows));
        let bounds =
            placement.bounds(centre.into(), axes * Matrix3::from_diagonal(&size.into()) / 2.0);
        Ok(Start::from(Hint::Box(bounds)).named(&self.name))
    }
}

/// Files that name no coordinate system are from the time when Slicer saved in RAS.
pub(super) fn parse_fcsv(bytes: &[u8], target: &Target) -> Result<Vec<Start>, ErrorKind> {
    const COLUMNS: &str = "id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label";
    let text = sheet::decode(bytes);
    let setting = |name: &str| {
        let mut settings = text.lines().filter_map(|line| line.strip_prefix('#')?.split_once('='));
        Some(settings.find(|(key, _)| key.trim() == name)?.1.trim().trim_end_matches(','))
    };
    let space = space_named(setting("CoordinateSystem").unwrap_or("RAS"))?;
    let header: Vec<_> = setting("columns")
        .unwrap_or(COLUMNS)
        .split(',')
        .map(|name| name.trim().to_owned())
        .collect();
    let columns = Columns::recognise(&header)
        .ok_or_else(|| ErrorKind::damaged("it has no columns x, y and z"))?;
    let rows = sheet::rows(&text, b',').filter(|row| !row.cell(0).starts_with('#'));
    // Slicer 5 adds the status after the columns that it names.
    let rows = rows.filter(|row| header.len() != 14 || is_placed(row.cell(14))).collect();
    let table =
        Table::new(Sheet::new(header, rows, b','), Columns { space: Some(space), ..columns });
    table.starts(&Placement::new(target.slicer_grid, space)?)
}

fn space_named(name: &str) -> Result<Space, ErrorKind> {
    match name.trim().to_ascii_uppercase().as_str() {
        "RAS" | "0" => Ok(Space::Ras),
        "LPS" | "1" => Ok(Space::Lps),
        _ => Err(ErrorKind::unsupported(format!(
            "the coordinate system is {name:?}; save the markups in LPS or RAS"
        ))),
    }
}
